import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { against } from './rows.js';
import { withEngine } from './stores.js';
import { medianMs } from './timing.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

const APPEND_ONE = `
import { openHistorian } from 'historian-engine';
const historian = await openHistorian({ path: process.argv[1] });
await (await historian.session('a')).append([{ role: 'user', content: 'Hello.', tokens: 2 }]);
await historian.close();`;

/** Whole processes, with an empty environment, so that no setting of the machine slows the bare start. */
export async function* startup({ samples }) {
  const time = (...flags) =>
    medianMs(() => execFileSync(process.execPath, flags, { cwd: ROOT, env: {} }), { samples: Math.ceil(samples / 20) });
  const floor = { name: 'a bare Node start', value: await time('-e', '') };
  yield against('historian --help', await time('dist/src/cli/main.js', '--help'), 'ms', floor, { atMost: 2 });
  const opening = await withEngine({}, (_, path) => time('--input-type=module', '-e', APPEND_ONE, path));
  yield against('opening a store and appending one message', opening, 'ms', floor, { atMost: 6 });
}
