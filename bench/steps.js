import { statSync } from 'node:fs';
import { join } from 'node:path';
import { openHistorian } from 'historian-engine';
import { against } from './rows.js';
import { appendTalk, BRIEF, talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

/** A step, and the first compile after a restart, on a history that is summarized. */
function timeHistory(messages, samples) {
  return withEngine({ summarizer: BRIEF }, async (historian, path) => {
    const session = await historian.session('long');
    await appendTalk(session, messages);
    await session.wrapup();
    await session.compile({ flush: true });
    const bytes = statSync(join(path, 'data.mdb')).size;
    let appended = 0;
    const step = await medianMs(() => Promise.all([session.append(talk(1, appended++)), session.compile()]), {
      samples,
      between: () => session.settled(),
    });
    await historian.close();

    let reopened;
    const restart = await medianMs(async () => (await reopened.session('long')).compile(), {
      samples: Math.ceil(samples / 10),
      between: async () => {
        await reopened?.close();
        reopened = await openHistorian({ path, summarizer: BRIEF, resume: false });
      },
    });
    await reopened.close();
    return { step, restart, bytes };
  });
}

export async function* steps({ scale, samples }) {
  const [few, many] = [scale(16_000), scale(160_000)];
  const small = await timeHistory(few, samples);
  const large = await timeHistory(many, samples);
  const atFew = (value) => ({ name: `that at ${few}`, value });
  yield against(`one step at ${many} messages`, large.step, 'ms', atFew(small.step), { atMost: 1.5 });
  yield against(`first compile after a restart at ${many} messages`, large.restart, 'ms', atFew(small.restart), {
    atMost: 3,
  });
  const json = { name: "the messages' JSON", value: (JSON.stringify(talk(1_000)).length * many) / 1e9 };
  yield against(`store of ${many} messages; search stores nothing`, large.bytes / 1e6, 'MB', json, { atMost: 1.5 });
}
