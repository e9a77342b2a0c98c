import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { against } from './rows.js';
import { appendTalk, BRIEF, talk, withEngine } from './stores.js';
import { elapsedMs, inTurns, medianMs } from './timing.js';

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

/** A host that gives its whole history at each step, with one new message. */
function syncMs(messages, samples) {
  return withEngine({ summarizer: BRIEF }, async (historian) => {
    const session = await historian.session('long');
    const history = talk(messages);
    await session.sync(history);
    const between = () => {
      history.push(...talk(1, history.length));
      return session.settled();
    };
    return medianMs(() => session.sync(history), { samples, between });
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
  yield {
    name: `sync of ${few} messages, one of them new`,
    value: await syncMs(few, Math.ceil(samples / 10)),
    unit: 'ms',
  };
}
