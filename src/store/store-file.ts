import { chownSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { RootDatabase } from 'lmdb';
import { HistorianError, messageOf } from '../model/errors.js';
import type { OnProgress } from '../model/progress.js';
import type { VacuumResult } from '../model/vacuum.js';
import { copyEntries, syncFolder } from './copy.js';
import { type Databases, openDatabases, type Opening } from './databases.js';
import { closeAtOnce, LOCK_FILE, openEnvironment, READER_BYTES, redirect } from './environment.js';
import { DATA_FILE } from './folder.js';
import { blockFor } from './claims.js';
import { Unnamed } from './unnamed.js';
import { newDraft } from './vacuum-draft.js';

/** How long an opener that came too late for the old file is given to let go of it. */
const LATECOMER = { looks: 25, everyMs: 10 };

/**
 * The file under an open store. Each method closes it and opens it again within one turn of the event loop, so reads go
 * on, and writes only wait. The caller sees to it that no history is frozen, and that no other thread has the store open.
 */
export class StoreFile {
  readonly #db: Databases;
  readonly #path: string;
  readonly #opening: Opening;

  constructor(db: Databases, path: string, opening: Opening = {}) {
    this.#db = db;
    this.#path = resolve(path);
    this.#opening = { ...opening, create: false };
  }

  /** Throws `store-in-use` if the store is open elsewhere. */
  requireAlone(): Promise<void> {
    return this.#holdingWrites(async () => {
      if (this.#whileClosed(() => lastCommitIfAlone(this.#path)) === undefined) throw inUse(this.#path);
    });
  }

  /** Replaces it with one that holds only what is live. Until one rename at the end, the store is as it was. */
  async rewrite(onProgress?: OnProgress): Promise<VacuumResult> {
    await this.requireAlone();
    await new Unnamed(this.#db).sweepLeftovers({ isAlone: true });
    return this.#holdingWrites(async () => {
      const draft = newDraft(this.#path);
      try {
        return await this.#replaceWith(draft, onProgress);
      } catch (cause) {
        // Whoever opens the store removes the draft.
        throw (cause as NodeJS.ErrnoException).code === 'ENOENT' && !existsSync(draft) ? inUse(this.#path) : cause;
      } finally {
        rmSync(draft, { force: true });
      }
    });
  }

  async #replaceWith(draft: string, onProgress: OnProgress | undefined): Promise<VacuumResult> {
    const path = this.#path;
    const file = join(path, DATA_FILE);
    const { size: bytesBefore, uid, gid } = statSync(file);
    const copied = lastCommit(this.#db.root);
    const entries = await copyEntries(this.#db.root, draft, onProgress);
    const { size: bytesAfter, uid: writer } = statSync(draft);
    // Run by root, it would otherwise lock the store's owner out.
    if (writer !== uid) chownSync(draft, uid, gid);
    this.#whileClosed(() => {
      if (lastCommitIfAlone(path) !== copied) throw inUse(path);
      renameSync(draft, file);
      syncFolder(path);
      outwaitLatecomer(path);
    });
    return { entries, bytesBefore, bytesAfter };
  }

  async #holdingWrites<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await this.#db.writes.hold(work);
    } catch (cause) {
      if (cause instanceof HistorianError) throw cause;
      const problem = `cannot rewrite the store at ${this.#path}: ${messageOf(cause)}`;
      throw new HistorianError('store-failed', problem, { cause });
    }
  }

  #whileClosed<T>(work: () => T): T {
    closeAtOnce(this.#db.root);
    try {
      return work();
    } finally {
      this.#reopen();
    }
  }

  #reopen(): void {
    try {
      const { writes: _writes, ...handles } = openDatabases(this.#path, this.#opening);
      for (const [name, handle] of Object.entries(handles)) redirect(this.#db[name as keyof typeof handles], handle);
    } catch (error) {
      this.#db.writes.giveUp(error);
      throw error;
    }
  }
}

function inUse(path: string): HistorianError {
  return new HistorianError('store-in-use', `the store at ${path} is in use; stop what has it open, and try again`);
}

function lastCommit(root: RootDatabase): number {
  return (root.getStats() as { lastTxnId: number }).lastTxnId;
}

/**
 * LMDB enlarges its table of readers only for an opener that has the file lock to itself, so asking for a larger one
 * tells whether the store is open elsewhere. The table's entries would not: an idle process may have none.
 */
function lastCommitIfAlone(path: string): number | undefined {
  const lockBytes = (): number => statSync(join(path, LOCK_FILE)).size;
  const before = lockBytes();
  const root = openEnvironment({ path, noSubdir: false, maxDbs: 64, maxReaders: Math.ceil(before / READER_BYTES) });
  try {
    return lockBytes() === before ? undefined : lastCommit(root);
  } finally {
    closeAtOnce(root);
  }
}

/** While it has the lock file, that describes the old file. Whoever stays for longer has opened the new one. */
function outwaitLatecomer(path: string): void {
  for (let looks = 0; looks < LATECOMER.looks && !isFree(path); looks++) blockFor(LATECOMER.everyMs);
}

function isFree(path: string): boolean {
  try {
    return lastCommitIfAlone(path) !== undefined;
  } catch {
    return false;
  }
}
