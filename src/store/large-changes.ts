import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Change } from '../model/change.js';
import { HistorianError, messageOf } from '../model/errors.js';
import type { Databases, SessionKey } from './databases.js';
import { FolderRecord } from './folder-record.js';
import { pageCount } from './pages.js';
import { slicesOf } from './parts.js';

/** More entries than these would hold the event loop for too long while they are handed to LMDB. */
const MOST_ENTRIES = 6_000;

/** A change that may take memories with it is written by this thread, and not only handed over. */
const MOST_SCOPED_ENTRIES = 3_000;

const LISTS = ['rows', 'bodies', 'names', 'summaries', 'withdrawn', 'revised'] as const;

/** A commit as it crosses to a thread. Text is copied at once, where so many objects would take a second. */
export interface PackedCommit {
  path: string;
  session: SessionKey;
  /** Its lists are empty. */
  change: Change;
  slices: [list: (typeof LISTS)[number], json: string][];
}

/** Has another thread make a commit, and gives what that gave. */
export type CommitElsewhere = (commit: PackedCommit) => Promise<boolean>;

export function unpacked({ change, slices }: PackedCommit): Change {
  for (const [list, json] of slices) (change[list] as unknown[]).push(...(JSON.parse(json) as unknown[]));
  return change;
}

/** A change cannot be written in slices, since readers would see them. So a large one is left to another thread. */
export class ThreadedRecord extends FolderRecord {
  readonly #db: Databases;
  readonly #path: string;
  readonly #elsewhere: CommitElsewhere;

  constructor(db: Databases, path: string, elsewhere: CommitElsewhere) {
    super(db);
    this.#db = db;
    this.#path = path;
    this.#elsewhere = elsewhere;
  }

  override commit(session: SessionKey, change: Change, options: { durably: boolean }): Promise<boolean> {
    const { rows = [], bodies = [], names = [], summaries = [], withdrawn = [], revised = [] } = change;
    const entries = bodies.length + names.length + 2 * (summaries.length + withdrawn.length + pageCount(rows));
    const isScoped = revised.length > 0 && this.#db.sessionScopes.doesExist(session);
    const here = (): Promise<boolean> => super.commit(session, change, options);
    return entries <= (isScoped ? MOST_SCOPED_ENTRIES : MOST_ENTRIES) ? here() : this.#handOver(session, change, here);
  }

  async #handOver(session: SessionKey, change: Change, here: () => Promise<boolean>): Promise<boolean> {
    const { root, headers, writes } = this.#db;
    const slices: PackedCommit['slices'] = [];
    for (const list of LISTS) {
      for (const slice of slicesOf<unknown>(change[list] ?? [])) {
        slices.push([list, JSON.stringify(slice)]);
        await nextTurn();
      }
    }
    const bare = { ...change, rows: [], bodies: [], names: [], summaries: [], withdrawn: [], revised: [] };
    try {
      const committing = this.#elsewhere({ path: this.#path, session, change: bare, slices });
      return await writes.watching(committing).finally(() => root.resetReadTxn());
    } catch (cause) {
      // A slow commit is better than none, and if the store is at fault, it says how.
      if (!writes.mayStand(() => headers.getEntry(session)?.version !== change.header.revision - 1)) return here();
      const problem = `the store could not be written: ${messageOf(cause)}; the change may stand, so read before you repeat it`;
      throw new HistorianError('store-failed', problem, { cause, mayStand: true });
    }
  }
}
