import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open } from 'lmdb';
import { Piscina } from 'piscina';
import { medianMs } from './timing.js';

/** The task of an empty round trip. */
export default function nothing() {}

export async function emptyRoundTripMs(options) {
  const pool = new Piscina({ filename: import.meta.url, maxThreads: 1 });
  try {
    return await medianMs(() => pool.run(null), options);
  } finally {
    await pool.destroy();
  }
}

/** Runs `work` with bare LMDB, on its own defaults. */
export async function withBareStore(work) {
  const path = mkdtempSync(join(tmpdir(), 'historian-bench-'));
  const db = open({ path, noSubdir: false, encoding: 'string' });
  try {
    return await work(db);
  } finally {
    await db.close();
    rmSync(path, { recursive: true });
  }
}
