import { closeSync, fsyncSync, openSync, rmSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database, RootDatabase } from 'lmdb';
import { sum } from '../basics/arithmetic.js';
import type { OnProgress } from '../model/progress.js';
import { openEnvironment } from './environment.js';

const BATCH_BYTES = 8 * 2 ** 20;

/** Bytes as they are stored, so that versions and compression are carried over unread. */
const RAW = { encoding: 'binary', keyEncoding: 'binary' } as const;

type Entry = { key: Buffer; value: Buffer };

const entryCount = (db: Database<Buffer, Buffer>): number => (db.getStats() as { entryCount: number }).entryCount;

/**
 * Writes each entry of one snapshot, of whatever databases there are, into a new file. LMDB's own compacting copy
 * would not do: it takes pages whole, with the deleted bytes in their gaps.
 */
export async function copyEntries(source: RootDatabase, file: string, onProgress?: OnProgress): Promise<number> {
  const names = [...source.getKeys()].map(String);
  const databases = names.map((name) => source.openDB<Buffer, Buffer>(name, RAW));
  const options = {
    path: file,
    noSubdir: true,
    maxDbs: names.length,
    maxReaders: 8,
    noSync: true,
    permissionsMode: 0o600,
  };
  const target = openEnvironment(options);
  source.resetReadTxn();
  const transaction = source.useReadTransaction();
  let done = 0;
  try {
    const total = sum(databases, entryCount);
    for (const [at, from] of databases.entries()) {
      const to = target.openDB<Buffer, Buffer>(names[at]!, RAW);
      const before = done;
      for (const batch of batchesOf(from.getRange({ transaction }))) {
        target.transactionSync(() => {
          for (const { key, value } of batch) to.putSync(key, value, { append: true });
        });
        done += batch.length;
        onProgress?.(done, total);
        await nextTurn();
      }
      target.resetReadTxn();
      if (entryCount(to) !== done - before) throw new Error(`the copy of ${names[at]} lacks entries`);
    }
  } finally {
    transaction.done();
    await target.close();
    rmSync(`${file}-lock`, { force: true });
  }
  syncToDisk(file, 'r+');
  return done;
}

function* batchesOf(entries: Iterable<Entry>): Generator<Entry[]> {
  let batch: Entry[] = [];
  let bytes = 0;
  for (const { key, value } of entries) {
    batch.push({ key: Buffer.from(key), value });
    bytes += key.length + value.length;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Makes a rename last. Windows cannot open a folder, and needs no such step. */
export function syncFolder(path: string): void {
  if (process.platform !== 'win32') syncToDisk(path, 'r');
}

function syncToDisk(path: string, flags: string): void {
  const file = openSync(path, flags);
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}
