import type { Scope } from '../model/memory.js';
import { Locks } from '../pacing/locks.js';
import { keyOf } from '../session-index/digest.js';
import type { Upstream } from '../store/record.js';
import type { Replica } from '../store/replica.js';
import { scopeKeyOf } from '../store/scope-store.js';
import type { Batches } from '../pacing/batches.js';
import type { Database } from './database/database.js';
import { ScopeCopies } from './scope-copies.js';
import { Copies } from './sessions/copies.js';
import { type Standing, standingColumns, standingOf } from './sessions/standing.js';
import { Unnamed } from './sessions/unnamed.js';

/** How many sessions are copied at once, and looked up in one statement. */
const COPIED_AT_ONCE = 8;
const LOOKED_UP = 500;

const SWEEP_EVERY_MS = 60_000;

/** A session whose work did not end, as in a stall, is taken up again after this long. */
const CLAIM_STANDS = '10 minutes';

/** Keeps a replica true to PostgreSQL. */
export class PostgresUpstream implements Upstream {
  readonly copies: Copies;
  readonly scopes: ScopeCopies;
  readonly #database: Database;
  readonly #replica: Replica;
  readonly #checks: Batches<string, Standing | undefined>;
  readonly #following = new Locks();
  /** The record's counts, up to which the replica has dropped what was deleted. */
  #followed: { deletions: number; erasures: number } | undefined;
  #nextSweep = performance.now() + SWEEP_EVERY_MS * Math.random();

  constructor(database: Database, replica: Replica) {
    this.#database = database;
    this.#replica = replica;
    this.copies = new Copies(database, replica);
    this.scopes = new ScopeCopies(database, replica);
    this.#checks = database.batches(async (names, deadline) => {
      const text = `SELECT name, ${standingColumns(database.schema)} FROM ${database.schema}.sessions s WHERE name = ANY ($1)`;
      const rows = await database.read(text, [names], deadline);
      const byName = new Map(rows.map(([name, ...columns]) => [name, standingOf(columns)]));
      return names.map((name) => byName.get(name));
    });
  }

  async session(id: string): Promise<Standing | undefined> {
    if (!this.#replica.find(id)) return this.pull(id);
    const standing = await this.#checks.add(keyOf('session', id));
    return this.copies.isCurrent(id, standing) ? this.#withScope(standing) : this.pull(id);
  }

  /** `session`, for one whose copy is known to be old. */
  async pull(id: string): Promise<Standing | undefined> {
    return this.#withScope(await this.copies.pull(id));
  }

  async recopy(id: string): Promise<void> {
    await this.copies.locks.exclusively(id, () => this.#replica.folder.delete(id));
    await this.pull(id);
  }

  memories(scope: Scope): Promise<void> {
    return this.scopes.pull(scopeKeyOf(scope));
  }

  async scope(scope: Scope): Promise<void> {
    const { schema } = this.#database;
    const key = scopeKeyOf(scope);
    const members = `SELECT id, ${standingColumns(schema)} FROM ${schema}.sessions s WHERE scope_name = $1`;
    const [rows] = await Promise.all([this.#database.read(members, [key]), this.scopes.pull(key)]);
    const standings = new Map(rows.map(([id, ...columns]) => [JSON.parse(id!) as string, standingOf(columns)]));
    const ids = new Set([...standings.keys(), ...this.#replica.copiesIn(key).map(({ header }) => header.id)]);
    const left = ids.values();
    const copy = async (): Promise<void> => {
      let looked = 0;
      for (let next = left.next(); !next.done; next = left.next()) {
        if (!this.copies.isCurrent(next.value, standings.get(next.value))) await this.copies.pull(next.value);
        else if (++looked % 32 === 0) await new Promise(setImmediate);
      }
    };
    await Promise.all(Array.from({ length: COPIED_AT_ONCE }, copy));
  }

  async claimAbandoned(afterMs: number, limit: number): Promise<string[]> {
    const table = `${this.#database.schema}.sessions`;
    const claimed = await this.#database.write(
      `UPDATE ${table} SET claimed_at = now() WHERE name = ANY (ARRAY (
         SELECT name FROM ${table} WHERE is_pending AND changed_at < now() - $1 * interval '1 ms' AND (
           claimed_at IS NULL OR claimed_at < now() - interval '${CLAIM_STANDS}' OR claimed_at < changed_at AND NOT is_stalled
         ) ORDER BY incarnation LIMIT $2 FOR UPDATE SKIP LOCKED
       )) RETURNING id`,
      [afterMs, limit],
    );
    return claimed.map(([id]) => JSON.parse(id!) as string);
  }

  dropDeleted(): Promise<boolean> {
    return this.#following.exclusively('drop', async () => {
      const [counts] = await this.#database.read(`SELECT deletions, erasures FROM ${this.#database.schema}.historian`);
      const [deletions, erasures] = counts!.map(Number) as [number, number];
      if (deletions === this.#followed?.deletions) return false;
      // A copy that is on its way may be of what has been deleted since.
      await Promise.all([this.copies.locks.settled(), this.scopes.locks.settled()]);
      const dropped = (await this.#dropSessions()) + (await this.#dropScopes());
      this.#followed = { deletions, erasures };
      // A new replica has held nothing.
      if (this.#replica.erasures === undefined) await this.#replica.noteErasures(erasures);
      return dropped > 0;
    });
  }

  eraseDropped(rewrite: () => Promise<void>): Promise<void> {
    return this.#following.exclusively('erase', async () => {
      const { erasures } = this.#followed!;
      if (this.#replica.erasures === erasures) return;
      await rewrite();
      await this.#replica.noteErasures(erasures);
    });
  }

  async sweepLeftovers(): Promise<void> {
    if (performance.now() < this.#nextSweep) return;
    this.#nextSweep = performance.now() + SWEEP_EVERY_MS;
    await new Unnamed(this.#database).sweepLeftovers();
    await this.#database.forgetReceipts();
  }

  async #withScope(standing: Standing | undefined): Promise<Standing | undefined> {
    if (standing?.scope) await this.scopes.pullTo(standing.scope, standing.scopeRevision);
    return standing;
  }

  async #dropSessions(): Promise<number> {
    let dropped = 0;
    const gone = `SELECT place FROM unnest($1::bigint[]) WITH ORDINALITY AS copies (incarnation, place)
      WHERE NOT EXISTS (SELECT FROM ${this.#database.schema}.sessions s WHERE s.incarnation = copies.incarnation)`;
    for (let copies = this.#replica.copiesAfter(0, LOOKED_UP); copies.length > 0;) {
      const places = await this.#database.read(gone, [copies.map(({ header }) => header.origin.incarnation)]);
      await Promise.all(places.map(([place]) => this.copies.drop(copies[Number(place) - 1]!)));
      dropped += places.length;
      copies = this.#replica.copiesAfter(copies.at(-1)!.store.key, LOOKED_UP);
    }
    return dropped;
  }

  /** Memories go with a deleted session, also from the scopes of another group. */
  async #dropScopes(): Promise<number> {
    let changed = 0;
    const revisions = `SELECT name, revision FROM ${this.#database.schema}.scopes WHERE name = ANY ($1)`;
    const keys = this.#replica.scopeKeys();
    for (let at = 0; at < keys.length; at += LOOKED_UP) {
      const some = keys.slice(at, at + LOOKED_UP);
      const now = new Map((await this.#database.read(revisions, [some])) as [string, string][]);
      for (const key of some) changed += Number(await this.scopes.pullTo(key, Number(now.get(key) ?? 0)));
    }
    return changed;
  }
}
