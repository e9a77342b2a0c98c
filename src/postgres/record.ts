import { goesWith } from '../memory/rules.js';
import type { AccountChange } from '../model/budget.js';
import { type Change, headerAfter, type Held, heldAfter, NOTHING_HELD } from '../model/change.js';
import type { HistorianEvent } from '../model/events.js';
import type { SessionPage } from '../model/interface.js';
import type { Memory, MemoryAuthor, Scope } from '../model/memory.js';
import { keyOf } from '../session-index/digest.js';
import type { SessionKey } from '../store/databases.js';
import { endingWith } from '../store/journal.js';
import type { ListQuery } from '../store/listing.js';
import type { CommitOptions, Fill, Holdings, StoreRecord } from '../store/record.js';
import type { Origin, Replica } from '../store/replica.js';
import { changeAccount } from './accounts.js';
import { afterCommit, type Database } from './database/database.js';
import { Deletions } from './deletions.js';
import { MemoryWrites } from './memories.js';
import { type Commit, Commits } from './sessions/commits.js';
import { entriesOf } from './sessions/entries.js';
import { Journals } from './sessions/journals.js';
import { listSessions } from './sessions/listing.js';
import { Unnamed } from './sessions/unnamed.js';
import { PostgresUpstream } from './upstream.js';

/** Another node took the id while the parts were written. */
class Taken extends Error {}

/** The replica's memories follow PostgreSQL's, so its copy of a change names no revised messages. */
function copyOf(change: Change, origin: Origin): Change {
  return { ...change, revised: [], header: Object.assign({ origin }, change.header) };
}

/** PostgreSQL as the record. Each write commits there, and then goes to the replica. */
export class PostgresRecord implements StoreRecord {
  readonly upstream: PostgresUpstream;
  readonly #database: Database;
  readonly #replica: Replica;
  readonly #commits: Commits;
  readonly #journals: Journals;
  readonly #unnamed: Unnamed;
  readonly #deletions: Deletions;

  constructor(database: Database, replica: Replica) {
    this.#database = database;
    this.#replica = replica;
    this.#commits = new Commits(database);
    this.#journals = new Journals(database);
    this.#unnamed = new Unnamed(database);
    this.#deletions = new Deletions(database, this.#unnamed);
    this.upstream = new PostgresUpstream(database, replica);
  }

  async create(change: Change): Promise<boolean> {
    const { id } = change.header;
    const { isMade, isCopied } = await this.upstream.copies.locks.exclusively(id, async () => {
      const origin = await this.#commits.apply({ change, entries: entriesOf(change) });
      const copied = origin && (await afterCommit(this.#replica.folder.create(copyOf(change, origin))));
      return { isMade: origin !== undefined, isCopied: copied };
    });
    if (!isCopied) await this.upstream.pull(id);
    return isMade;
  }

  /** The replica takes each part too, since `fill` looks among them. */
  async createInParts(fill: Fill): Promise<boolean> {
    const incarnation = await this.#unnamed.begin();
    let id: string | undefined;
    const fillBoth: Fill = async (add, seqNamed) => {
      let held: Held = NOTHING_HELD;
      const first = await fill(async (part) => {
        held = heldAfter(held, part);
        await this.#unnamed.add(incarnation, entriesOf(part));
        await add(part);
      }, seqNamed);
      const change = { ...first, header: headerAfter(first.header, held) };
      const origin = await this.#database.transaction(async (query) => {
        const named = await this.#commits.applyWithin(query, { change, entries: entriesOf(change), incarnation });
        if (named) await this.#unnamed.finish(query, incarnation);
        return named;
      });
      if (!origin) throw new Taken();
      id = change.header.id;
      return copyOf(change, origin);
    };
    try {
      const making = (): Promise<boolean> => this.#replica.folder.createInParts(fillBoth);
      if (!(await this.upstream.copies.locks.exclusively(`\0${incarnation}`, making))) await this.upstream.pull(id!);
      return true;
    } catch (error) {
      if (id !== undefined) return afterCommit(Promise.reject(error as Error));
      // The first error is the one to tell. What cannot be swept now keeps its mark, and goes later.
      await this.#unnamed.sweep([incarnation]).catch(() => {});
      if (error instanceof Taken) return false;
      throw error;
    }
  }

  async commit(session: SessionKey, change: Change, { scopeRevision }: CommitOptions): Promise<boolean> {
    const { id, revision } = change.header;
    const copy = this.#replica.at(session);
    let origin: Origin | undefined;
    if (copy?.header.revision === revision - 1) {
      const entries = entriesOf(change, (summary) => copy.store.summary(summary));
      const commit = { change, entries, base: copy.header.origin.stamp, scopeRevision };
      origin = await (change.revised?.length ? this.#commitAndForget(commit) : this.#commits.apply(commit));
    }
    if (origin) await afterCommit(this.#replica.folder.commit(session, copyOf(change, origin), { durably: false }));
    else await this.upstream.pull(id);
    return origin !== undefined;
  }

  async addEvents(
    session: SessionKey,
    events: readonly HistorianEvent[],
    restedAt: number | undefined,
  ): Promise<number> {
    const copy = this.#replica.at(session);
    if (!copy) return 0;
    const { id, origin } = copy.header;
    const name = keyOf('session', id);
    const numbers = await this.#journals.add({ name, incarnation: origin.incarnation }, events, restedAt);
    const last = (): number => this.#replica.at(session)?.store.lastEventNumber() ?? 0;
    if (events.length === 0) return last();
    // A copy is caught up from its last event, so it must not skip another node's.
    if (numbers?.before !== copy.store.lastEventNumber()) await this.upstream.copies.pull(id);
    else await this.#replica.addEvents(session, [endingWith(events, numbers.after)]);
    return last();
  }

  account<T>(group: string | null, change: AccountChange<T>): Promise<T> {
    return changeAccount(this.#database, group, change);
  }

  async secret(fresh: string): Promise<string> {
    const table = `${this.#database.schema}.historian`;
    const [stored] = (await this.#database.read(`SELECT secret FROM ${table}`)).flat();
    const make = `UPDATE ${table} SET secret = coalesce(secret, $1) RETURNING secret`;
    return stored ?? (await this.#database.write(make, [fresh]))[0]![0]!;
  }

  async holdings(): Promise<Holdings> {
    const { schema } = this.#database;
    const [secret] = (await this.#database.read(`SELECT secret FROM ${schema}.historian`)).flat();
    const accounts = await this.#database.read(
      `SELECT group_name, value FROM ${schema}.accounts WHERE value IS NOT NULL`,
    );
    const scopes = await this.#database.read(`SELECT names FROM ${schema}.scopes ORDER BY born`);
    return {
      secret: secret ?? undefined,
      accounts: accounts as Holdings['accounts'],
      scopes: scopes.map(([names]) => JSON.parse(names!) as Scope),
    };
  }

  async addAccounts(accounts: Holdings['accounts']): Promise<void> {
    const text = `INSERT INTO ${this.#database.schema}.accounts SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING`;
    await this.#database.write(text, [accounts.map(([key]) => key), accounts.map(([, json]) => json)]);
  }

  list(query: ListQuery): Promise<SessionPage> {
    return listSessions(this.#database, query);
  }

  async delete(id: string): Promise<boolean> {
    const isDeleted = await this.#deletions.session(id);
    await afterCommit(this.upstream.copies.pull(id));
    return isDeleted;
  }

  async deleteGroup(group: string | null, { erase }: { erase: boolean }): Promise<number> {
    const count = await this.#deletions.group(group, erase);
    await afterCommit(this.upstream.dropDeleted());
    return count;
  }

  expired(retainMs: number): Promise<string[]> {
    return this.#deletions.expired(retainMs);
  }

  async expire(id: string, retainMs: number): Promise<boolean> {
    const isDeleted = await this.#deletions.expire(id, retainMs);
    if (isDeleted) await afterCommit(this.upstream.copies.pull(id));
    return isDeleted;
  }

  remember(scope: Scope, memory: Memory): Promise<Memory | undefined> {
    return this.#changeMemories(scope, (writes) => writes.remember(scope, memory));
  }

  forget(scope: Scope, id: string, by: MemoryAuthor): Promise<boolean> {
    return this.#changeMemories(scope, (writes) => writes.forget(scope, id, by));
  }

  async #changeMemories<T>(scope: Scope, change: (writes: MemoryWrites) => Promise<T>): Promise<T> {
    const result = await this.#database.transaction((query) => change(new MemoryWrites(query, this.#database.schema)));
    await afterCommit(this.upstream.memories(scope));
    return result;
  }

  #commitAndForget(commit: Commit): Promise<Origin | undefined> {
    return this.#database.transaction(async (query) => {
      const origin = await this.#commits.applyWithin(query, commit);
      const memories = new MemoryWrites(query, this.#database.schema);
      if (origin) await memories.forgetFrom([origin.incarnation], goesWith(commit.change.revised!));
      return origin;
    });
  }
}
