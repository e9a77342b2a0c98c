import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { against } from './rows.js';
import { appendTalk, BRIEF, talk, withEngine } from './stores.js';
import { elapsedMs, inTurns } from './timing.js';

const RESTART = fileURLToPath(new URL('restart.js', import.meta.url));

/** Runs `work` with a store of one session, whose history is summarized. */
function withHistory(messages, work) {
  return withEngine({ summarizer: BRIEF }, async (historian, path) => {
    const session = await historian.session('long');
    await appendTalk(session, messages);
    await session.wrapup();
    await session.compile({ flush: true });
    let appended = 0;
    return work({
      async step() {
        await session.settled();
        return elapsedMs(() => Promise.all([session.append(talk(1, appended++)), session.compile()]));
      },
      async restart() {
        await historian.close();
        return Number(execFileSync(process.execPath, [RESTART, path, 'long']));
      },
    });
  });
}

/** Tool steps of 2,000 characters a message, as in a coding agent's transcript. */
function toolSteps(count, from = 0) {
  return Array.from({ length: count }, (_, offset) => {
    const at = from + offset;
    const [id, text] = [`call-${at >> 1}`, `Step ${at}. ${'One more line of a source file.\n'.repeat(58)}`];
    const block =
      at % 2 === 0
        ? { type: 'tool_call', id, name: 'write', input: { path: `src/${at}.ts`, text } }
        : { type: 'tool_result', callId: id, content: text };
    return { role: at % 2 === 0 ? 'assistant' : 'tool', content: [block], id: `message-${at}`, tokens: 500 };
  });
}

/** A host that gives its whole history at each step, with one new message. */
function syncRow(messages, samples) {
  return withEngine({ summarizer: BRIEF }, async (historian) => {
    const session = await historian.session('long');
    const history = toolSteps(messages);
    await session.sync(history);
    const sync = async () => {
      history.push(...toolSteps(1, history.length));
      await session.settled();
      return elapsedMs(() => session.sync(history));
    };
    const [ms, value] = await inTurns([sync, () => elapsedMs(() => JSON.stringify(history))], samples);
    return against(`sync of ${messages} messages, one of them new`, ms, 'ms', { name: 'their JSON.stringify', value });
  });
}

export async function* steps({ scale, samples }) {
  const [few, many] = [scale(16_000), scale(160_000)];
  const compare = (name, [small, large], atMost) => ({
    ...against(`${name} at ${many} messages`, large, 'ms', { name: `that at ${few}`, value: small }, { atMost }),
    points: [
      { line: name, messages: few, ms: small },
      { line: name, messages: many, ms: large },
    ],
  });
  yield* await withHistory(few, (small) =>
    withHistory(many, async (large) => [
      compare('one step', await inTurns([small.step, large.step], samples), 1.5),
      compare(
        'first compile after a restart',
        await inTurns([small.restart, large.restart], Math.ceil(samples / 20)),
        3,
      ),
    ]),
  );
  yield await syncRow(few, Math.ceil(samples / 10));
}
