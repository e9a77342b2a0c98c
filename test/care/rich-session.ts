import { engine } from '../support/engine.js';
import { call, exchange, prompt, turns } from '../support/messages.js';

export const ODD_TEXT = 'odd \ud800 \0 \u2028 \u009b <|endoftext|>';

/** A session with some of everything. Seqs 4 and 5 are an exchange, 10 and the last are holes, and a call is open. */
export async function richSession(id = 'private-id') {
  const opened = await engine();
  const options = { auto: false, chunkTokens: 500, mergeFanIn: 2, group: 'private-group', meta: { n: 'private-meta' } };
  const session = await opened.historian.session(id, options);
  await session.setSystem('private-system');
  await session.setTools([{ name: 'private-tool' }]);
  await session.append([
    { role: 'user', content: ODD_TEXT, id: 'private-message', native: JSON.parse('{"__proto__":1}') },
    ...turns(1),
    ...exchange({ id: 'private-call' }),
    ...turns(16),
  ]);
  await session.resetHead('private-topic');
  await session.append([...exchange({ id: 'private-call' }), ...turns(3), call('open'), prompt()]);
  await session.remove([10, 48]);
  await session.pin(44);
  await session.hold(45);
  await session.wrapup({ keep: 10 });
  await session.compile({ flush: true });
  return { ...opened, session };
}
