import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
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
      bytes: statSync(join(path, 'data.mdb')).size,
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

export async function* steps({ scale, samples }) {
  const [few, many] = [scale(16_000), scale(160_000)];
  const compare = (name, [small, large], atMost) => ({
    ...against(`${name} at ${many} messages`, large, 'ms', { name: `that at ${few}`, value: small }, { atMost }),
    points: [
      { line: name, messages: few, ms: small },
      { line: name, messages: many, ms: large },
    ],
  });
  const json = { name: "the messages' JSON", value: (JSON.stringify(talk(1_000)).length * many) / 1e9 };
  yield* await withHistory(few, (small) =>
    withHistory(many, async (large) => [
      compare('one step', await inTurns([small.step, large.step], samples), 1.5),
      compare(
        'first compile after a restart',
        await inTurns([small.restart, large.restart], Math.ceil(samples / 20)),
        3,
      ),
      against(`store of ${many} messages; search stores nothing`, large.bytes / 1e6, 'MB', json, { atMost: 1.5 }),
    ]),
  );
}
