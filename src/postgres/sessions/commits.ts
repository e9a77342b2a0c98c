import { type Change, isBookkeeping, mayBringWork } from '../../model/change.js';
import { isQuarantined } from '../../model/refusals.js';
import { keyOf } from '../../session-index/digest.js';
import type { Origin } from '../../store/replica.js';
import { listingOf } from '../../store/scope-writes.js';
import type { Batches } from '../../pacing/batches.js';
import type { Query } from '../database/connection.js';
import { type Database, failure } from '../database/database.js';
import { groupName } from '../names.js';
import type { Entries } from './entries.js';
import { newStamp, stampAt } from './stamps.js';

export interface Commit {
  change: Change;
  entries: Entries;
  /** The stamp of the revision before. A first change has none. */
  base?: string;
  /** For a first change whose parts are there already. */
  incarnation?: number;
  /** The commit is also on condition that the session's scope is at this revision. */
  scopeRevision?: number | undefined;
}

/** Nothing where the session has left the revision before, or the id is taken. */
type Outcome = Origin | undefined | 'in-doubt';

/** What the session's own row keeps of a change, so that it can be found without reading its entries. */
function columnsOf({ change, base, incarnation, scopeRevision }: Commit): { name: string } & Record<string, unknown> {
  const { header, state = {} } = change;
  return {
    name: keyOf('session', header.id),
    id: base === undefined ? JSON.stringify(header.id) : undefined,
    incarnation,
    revision: header.revision,
    time: header.time,
    base,
    header: JSON.stringify(header),
    group_name: state.options && groupName(state.options.group),
    scope_name: state.options && listingOf(state.options),
    scope: state.options && JSON.stringify(state.options.scope ?? null),
    is_stalled: state.stall === undefined ? undefined : state.stall !== null,
    has_quarantined: state.refusals?.some(isQuarantined),
    brings_work: mayBringWork(change),
    is_use: !isBookkeeping(change),
    sets_lease: state.lease !== undefined,
    scope_revision: scopeRevision,
  };
}

/** Applies changes in PostgreSQL, each on condition of the revision before it. */
export class Commits {
  readonly #database: Database;
  readonly #batches: Batches<Commit, Outcome>;

  constructor(database: Database) {
    this.#database = database;
    this.#batches = database.batches((commits, deadline) => {
      const doubt = { isRaised: false };
      return this.#send((text, values) => database.write(text, values!, { deadline, doubt }), commits, doubt);
    });
  }

  /** It shares a round trip with the commits of other sessions. */
  async apply(commit: Commit): Promise<Origin | undefined> {
    const outcome = await this.#batches.add(commit, commit.entries.characters);
    if (outcome !== 'in-doubt') return outcome;
    throw failure('its answer was lost, and the session has moved far on since', true);
  }

  async applyWithin(query: Query, commit: Commit): Promise<Origin | undefined> {
    return (await this.#send(query, [commit], { isRaised: false }))[0] as Origin | undefined;
  }

  /** A commit that was sent twice finds its own stamp the second time. */
  async #send(query: Query, commits: readonly Commit[], doubt: { isRaised: boolean }): Promise<Outcome[]> {
    const stamps = commits.map(newStamp);
    // All nodes lock in one order.
    const changes = commits
      .map((commit, at) => Object.assign(columnsOf(commit), { place: at + 1, stamp: stamps[at] }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    const rows = await query(`SELECT * FROM ${this.#database.schema}.commit_changes($1, $2, $3, $4, $5, $6)`, [
      JSON.stringify(changes),
      `{${commits.flatMap(({ entries }, at) => entries.kinds.map(() => at + 1)).join()}}`,
      `{${commits.flatMap(({ entries }) => entries.kinds).join()}}`,
      `{${commits.flatMap(({ entries }) => entries.seqs).join()}}`,
      commits.flatMap(({ entries }) => entries.names),
      commits.flatMap(({ entries }) => entries.values),
    ]);
    const outcomes: Outcome[] = [];
    for (const [place, incarnation, revision, kept] of rows) {
      const at = Number(place) - 1;
      const stamp = stampAt({ revision: Number(revision), stamps: kept ?? '' }, commits[at]!.change.header.revision);
      if (stamp === stamps[at]) outcomes[at] = { incarnation: Number(incarnation), stamp: stamp! };
      else outcomes[at] = stamp === undefined && doubt.isRaised ? 'in-doubt' : undefined;
    }
    return outcomes;
  }
}
