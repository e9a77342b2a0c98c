import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openHistorian } from '../../dist/src/index.js';

/** An engine on a store of its own. Both go when the test ends. */
export async function scratchHistorian(test, options) {
  const path = mkdtempSync(join(tmpdir(), 'historian-hosts-'));
  const historian = await openHistorian({ path, ...options });
  test.after(async () => {
    await historian.close();
    rmSync(path, { recursive: true });
  });
  return historian;
}
