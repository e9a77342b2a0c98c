import type { AccountChange } from '../model/budget.js';
import { type Change, headerAfter, heldAfter, NOTHING_HELD, type Part } from '../model/change.js';
import { HistorianError } from '../model/errors.js';
import { keyOf } from '../session-index/digest.js';
import type { SessionPage } from '../model/interface.js';
import type { Memory, MemoryAuthor, Scope } from '../model/memory.js';
import { changeAccount } from './accounts.js';
import { writesOf, writesOfEdits } from './apply.js';
import { type Databases, type SessionKey } from './databases.js';
import { FolderDeletions } from './folder-deletions.js';
import { listSessions } from './folder-listing.js';
import type { ListQuery } from './listing.js';
import { folderJournals } from './journal.js';
import type { CommitOptions, Fill, Holdings, StoreRecord } from './record.js';
import { forget, forgetRevised, remember } from './scope-writes.js';
import { SessionStore } from './session-store.js';
import { Unnamed } from './unnamed.js';

/** Whatever became of a part, no reader sees it before its session has a name. */
const unseen = (): boolean => false;

/** The store's own folder as the record. */
export class FolderRecord implements StoreRecord {
  readonly addEvents: StoreRecord['addEvents'];
  readonly #db: Databases;
  readonly #unnamed: Unnamed;
  readonly #deletions: FolderDeletions;

  constructor(db: Databases) {
    this.addEvents = folderJournals(db);
    this.#db = db;
    this.#unnamed = new Unnamed(db);
    this.#deletions = new FolderDeletions(db);
  }

  create(change: Change): Promise<boolean> {
    return this.#db.writes.transaction(
      () => this.#name(change, () => this.#newKey()),
      () => this.#exists(change.header.id),
    );
  }

  async createInParts(fill: Fill): Promise<boolean> {
    const { writes, pending } = this.#db;
    const unnamed = this.#unnamed;
    const key = await writes.transaction(() => {
      const key = this.#newKey();
      unnamed.noteMaking(key);
      return key;
    }, unseen);
    let held = NOTHING_HELD;
    const goOn = (): void => {
      if (!unnamed.isBeingMade(key))
        throw new HistorianError('store-failed', 'the new session stood unfinished and was cleared away; try again');
      unnamed.noteMaking(key);
    };
    const add = (part: Part): void => {
      goOn();
      held = heldAfter(held, part);
      writesOfEdits(this.#db, key, part, held.lastSeq)();
    };
    let isNamed = false;
    try {
      const made = new SessionStore(this.#db, key);
      const change = await fill(
        (part) => writes.transaction(() => add(part), unseen),
        (name) => made.seqNamed(name),
      );
      isNamed = await writes.transaction(
        () => {
          goOn();
          if (!this.#name({ ...change, header: headerAfter(change.header, held) }, () => key)) return false;
          pending.putSync(key, '');
          unnamed.unmark(key);
          return true;
        },
        () => this.#db.headers.doesExist(key),
      );
      return isNamed;
    } finally {
      // The first error is the one to tell. What cannot be swept now keeps its mark, and goes later.
      if (!isNamed) await unnamed.sweep(key).catch(() => {});
    }
  }

  async commit(session: SessionKey, change: Change, options: CommitOptions): Promise<boolean> {
    if (change.revised?.length && this.#db.sessionScopes.doesExist(session))
      return this.#commitAndForget(session, change);
    const { headers, writes } = this.#db;
    const puts = writesOf(this.#db, session, change);
    return writes.batch(
      () => headers.ifVersion(session, change.header.revision - 1, puts),
      () => this.#hasReached(session, change),
      options,
    );
  }

  account<T>(group: string | null, change: AccountChange<T>): Promise<T> {
    return changeAccount(this.#db, group, change);
  }

  async secret(fresh: string): Promise<string> {
    const { meta } = this.#db;
    return (
      meta.get('secret') ??
      this.#db.writes.transaction(() => {
        if (!meta.doesExist('secret')) meta.putSync('secret', fresh);
        return meta.get('secret')!;
      })
    );
  }

  async holdings(): Promise<Holdings> {
    const { meta, accounts, scopes } = this.#db;
    const names = Array.from(scopes.getRange(), ({ value }) => JSON.parse(value) as Partial<Scope>);
    return {
      secret: meta.get('secret'),
      accounts: Array.from(accounts.getRange(), ({ key, value }) => [key, value]),
      scopes: names.flatMap(({ group = null, scope }) => (scope === undefined ? [] : [{ group, scope }])),
    };
  }

  addAccounts(added: Holdings['accounts']): Promise<void> {
    const { writes, accounts } = this.#db;
    return writes.transaction(() => {
      for (const [key, json] of added) if (!accounts.doesExist(key)) accounts.putSync(key, json);
    });
  }

  list(query: ListQuery): Promise<SessionPage> {
    return listSessions(this.#db, query);
  }

  delete(id: string): Promise<boolean> {
    return this.#deletions.session(id);
  }

  deleteGroup(group: string | null): Promise<number> {
    return this.#deletions.group(group);
  }

  expired(retainMs: number): Promise<string[]> {
    return this.#deletions.expired(retainMs);
  }

  expire(id: string, retainMs: number): Promise<boolean> {
    return this.#deletions.expire(id, retainMs);
  }

  remember(scope: Scope, memory: Memory): Promise<Memory | undefined> {
    return this.#db.writes.transaction(() => remember(this.#db, scope, memory));
  }

  forget(scope: Scope, id: string, by: MemoryAuthor): Promise<boolean> {
    return this.#db.writes.transaction(() => forget(this.#db, scope, id, by));
  }

  #exists(id: string): boolean {
    return this.#db.sessionKeys.doesExist(keyOf('session', id));
  }

  #hasReached(session: SessionKey, { header }: Change): boolean {
    return (this.#db.headers.getEntry(session)?.version ?? 0) >= header.revision;
  }

  #newKey(): SessionKey {
    const key = Number(this.#db.meta.get('lastSessionKey') ?? 0) + 1;
    this.#db.meta.putSync('lastSessionKey', String(key));
    return key;
  }

  /** Applies a first change, unless its id is taken. */
  #name(change: Change, takeKey: () => SessionKey): boolean {
    const name = keyOf('session', change.header.id);
    if (this.#db.sessionKeys.doesExist(name)) return false;
    const key = takeKey();
    this.#db.sessionKeys.putSync(name, String(key));
    writesOf(this.#db, key, change)();
    return true;
  }

  /** A memory may be saved at any moment, so those of the changed messages are looked up within the commit. */
  #commitAndForget(session: SessionKey, change: Change): Promise<boolean> {
    const writes = writesOf(this.#db, session, change);
    return this.#db.writes.transaction(
      () => {
        if (this.#db.headers.getEntry(session)?.version !== change.header.revision - 1) return false;
        writes();
        forgetRevised(this.#db, session, change.revised!);
        return true;
      },
      () => this.#hasReached(session, change),
    );
  }
}
