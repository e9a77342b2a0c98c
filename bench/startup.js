import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { against } from './rows.js';
import { withEngine } from './stores.js';
import { elapsedMs, inTurns } from './timing.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

const APPEND_ONE = `
import { openHistorian } from 'historian-engine';
const historian = await openHistorian({ path: process.argv[1] });
await (await historian.session('a')).append([{ role: 'user', content: 'Hello.', tokens: 2 }]);
await historian.close();`;

/** Whole processes, with an empty environment, so that no setting of the machine slows the bare start. */
export async function* startup({ samples }) {
  const [bare, help, opening] = await withEngine({}, async (historian, path) => {
    await historian.close();
    const programs = [
      ['-e', ''],
      ['dist/src/cli/main.js', '--help'],
      ['--input-type=module', '-e', APPEND_ONE, path],
    ];
    const time = (flags) => () => elapsedMs(() => execFileSync(process.execPath, flags, { cwd: ROOT, env: {} }));
    return inTurns(programs.map(time), Math.ceil(samples / 10));
  });
  const floor = { name: 'a bare Node start', value: bare };
  yield against('historian --help', help, 'ms', floor, { atMost: 3 });
  yield against('opening a store and appending one message', opening, 'ms', floor, { atMost: 11 });
}
