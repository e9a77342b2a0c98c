import { randomUUID } from 'node:crypto';
import { linkSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type DatabaseOptions, openAsClass, type RootDatabase, type RootDatabaseOptions } from 'lmdb';
import { withClaim } from './claims.js';

export const LOCK_FILE = 'lock.mdb';
export const READER_BYTES = 64;

/** More than LMDB puts before its table of readers. */
const LOCK_HEADER_BYTES = 512;
/** For the first pages of a data file. Without them it would be left cut short. */
const FIRST_PAGES_BYTES = 128 * 1024;

type Options = RootDatabaseOptions & { path: string; noSubdir: boolean; maxReaders: number };

/** lmdb-js's class of databases, with the members that its types leave out. */
type Opener = new (
  name: string | null,
  options: object,
) => {
  status?: string;
  resetReadTxn(): void;
  ensureReadTxn(): void;
  transactionSync(work: () => unknown, flags?: number): unknown;
};

/**
 * LMDB's `open`, but for three things. A full disk is an error and not a signal. No other process commits meanwhile. And
 * databases that exist are looked up without the write lock, which lmdb-js would wait for on this thread, for as long as
 * another process holds it.
 */
export function openEnvironment(options: Options): RootDatabase {
  allocateLockFile(options);
  const open = (): Opener => openAsClass({ ...options }) as unknown as Opener;
  // A file with no folder of its own is a draft, which nobody else has.
  const Made = options.noSubdir ? open() : withClaim(options.path, 'open', open);
  class Found extends Made {
    override transactionSync(work: () => unknown, flags?: number): unknown {
      // Only the constructor calls this before there is a status.
      if (this.status) return super.transactionSync(work, flags);
      this.resetReadTxn();
      this.ensureReadTxn();
      return work();
    }

    openDB(name: string, given: DatabaseOptions): unknown {
      try {
        return new Found(name, { ...given, create: false });
      } catch {
        return new Made(name, { ...given });
      }
    }
  }
  return new Found(null, { isRoot: true, create: false }) as unknown as RootDatabase;
}

/** Closes before it returns. Every write must have been flushed. */
export function closeAtOnce(root: RootDatabase): void {
  void Object.assign(root, { _endWrites: undefined }).close();
}

/** Makes the handle of a closed database into that of an open one, so that whoever holds it can go on. */
export function redirect(closed: object, open: object): void {
  for (const key of Object.keys(closed)) Reflect.deleteProperty(closed, key);
  Object.assign(Object.setPrototypeOf(closed, Object.getPrototypeOf(open) as object) as object, open);
}

/**
 * LMDB would make a file of holes and map it, and the first touch of a hole on a full disk is a SIGBUS. The file is
 * linked into place, since one that is there may be in use, and even closing it would release this process's locks.
 */
function allocateLockFile({ path, noSubdir, maxReaders }: Options): void {
  const file = noSubdir ? `${path}-lock` : join(path, LOCK_FILE);
  if (statSync(file, { throwIfNoEntry: false })?.blocks) return;
  const [draft, room] = [join(dirname(file), `.lock-${randomUUID()}`), join(dirname(file), `.room-${randomUUID()}`)];
  try {
    writeFileSync(draft, Buffer.alloc(LOCK_HEADER_BYTES + maxReaders * READER_BYTES), { mode: 0o600 });
    writeFileSync(room, Buffer.alloc(FIRST_PAGES_BYTES), { mode: 0o600 });
    try {
      linkSync(draft, file);
    } catch {
      // The file is there, or this file system has no links. Either way there is room for it.
    }
  } finally {
    for (const each of [draft, room]) rmSync(each, { force: true });
  }
}
