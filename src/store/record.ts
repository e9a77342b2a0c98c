import type { AccountChange } from '../model/budget.js';
import type { Change, Part } from '../model/change.js';
import type { HistorianEvent } from '../model/events.js';
import type { SessionPage } from '../model/interface.js';
import type { Memory, MemoryAuthor, Scope } from '../model/memory.js';
import type { SessionKey } from './databases.js';
import type { ListQuery } from './listing.js';

/**
 * Hands a new session's parts to `add`, one after another, and then gives its first change. `seqNamed` looks among the
 * names of the parts that have been added.
 */
export type Fill = (
  add: (part: Part) => Promise<void>,
  seqNamed: (name: string) => number | undefined,
) => Promise<Change>;

export interface CommitOptions {
  /** Waits for the disk. */
  durably: boolean;
  /** With an upstream, the commit is also on condition that the session's scope is still at this revision. */
  scopeRevision?: number | undefined;
}

export interface Holdings {
  secret: string | undefined;
  accounts: [key: string, json: string][];
  /** Those that have ever had a memory. */
  scopes: Scope[];
}

/** A record that other nodes share. The folder is a replica of it, which may lack any session or be behind. */
export interface Upstream {
  /** Brings a session's copy, and its scope's memories, up to date. Gives nothing if there is no such session. */
  session(id: string): Promise<{ revision: number; leaseAgeMs: number } | undefined>;
  /** `session`, for a copy that may be damaged. */
  recopy(id: string): Promise<void>;
  memories(scope: Scope): Promise<void>;
  /** Its memories, and all of its sessions. */
  scope(scope: Scope): Promise<void>;
  /** Ids of sessions that may have work, and that no node has changed for `afterMs`. Each goes to one node. */
  claimAbandoned(afterMs: number, limit: number): Promise<string[]>;
  /** Drops the copies of what any node has deleted, and tells whether it found any. */
  dropDeleted(): Promise<boolean>;
  /** Calls `rewrite` if some of what has been dropped was to be erased, and the folder was not rewritten since. */
  eraseDropped(rewrite: () => Promise<void>): Promise<void>;
  /** Clears away what nodes that ended early have left, if that is due. */
  sweepLeftovers(): Promise<void>;
}

/**
 * Where sessions are of record. Every write of a session or a memory passes here, and can be read in the store once it has
 * resolved. A write that fails rejects with `store-failed`.
 */
export interface StoreRecord {
  readonly upstream?: Upstream;
  /** Applies a session's first change. Gives false if there is a session of its id already. */
  create(change: Change): Promise<boolean>;
  /**
   * `create`, for a session of any size. A part is one write, so it should hold about a thousand entries or a
   * megabyte. Nobody sees any of them before the first change, whose header is made to count them. If `fill` rejects,
   * or the id is taken by then, they are discarded.
   */
  createInParts(fill: Fill): Promise<boolean>;
  /** Applies a change, or gives false if the session has left the revision before it. */
  commit(session: SessionKey, change: Change, options: CommitOptions): Promise<boolean>;
  /**
   * The journal is no part of a revision. Where another process has taken their numbers, events get later ones.
   * `restedAt` is a revision at which there was nothing to do; if it still stands, the session is no longer pending.
   * It gives the number of the session's last event, or 0 where the session is gone.
   */
  addEvents(session: SessionKey, events: readonly HistorianEvent[], restedAt: number | undefined): Promise<number>;
  /**
   * Reads, changes and writes a group's account, under the record's lock and on its clock. `change` may be run more
   * than once, but what it gives is written once at most.
   */
  account<T>(group: string | null, change: AccountChange<T>): Promise<T>;
  /** The store's secret. `fresh` becomes it if there is none yet. */
  secret(fresh: string): Promise<string>;
  /** What the record holds beside its sessions, for a copy of it. */
  holdings(): Promise<Holdings>;
  /** Takes those of another record's accounts that it has none for. */
  addAccounts(accounts: Holdings['accounts']): Promise<void>;
  /** One page of all the record's sessions, by the rules of `entryOf` and `isWanted`. */
  list(query: ListQuery): Promise<SessionPage>;
  /** The session goes at once, and its entries before this resolves. Gives false if there is no such session. */
  delete(id: string): Promise<boolean>;
  /** Deletes a group's sessions, scopes and account, and gives how many sessions. `erase` is for its replicas. */
  deleteGroup(group: string | null, options: { erase: boolean }): Promise<number>;
  /** The ids of the sessions whose `unusedSince` is at least this long ago, on the record's clock. */
  expired(retainMs: number): Promise<string[]>;
  /** `delete`, on condition that the session is still expired. Its memories stay, and lose their `source`. */
  expire(id: string, retainMs: number): Promise<boolean>;
  /** Applies the rules of `remembering`, and gives what the scope holds of the memory afterwards. */
  remember(scope: Scope, memory: Memory): Promise<Memory | undefined>;
  /** Gives false if the scope has no such memory. */
  forget(scope: Scope, id: string, by: MemoryAuthor): Promise<boolean>;
}
