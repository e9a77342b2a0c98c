import { changeFrom, type Edits, mayBringWork, type SessionHeader } from '../model/change.js';
import { HistorianError } from '../model/errors.js';
import type { Row } from '../model/row.js';
import { SessionIndex } from '../model/session-index.js';
import type { SessionState, SessionView } from '../model/state.js';
import { SummaryTree } from '../model/summary-tree.js';
import { sealHead } from '../plan/heads.js';
import type { SessionStore } from '../store/session-store.js';
import type { Pacer } from './pacer.js';

/** Another process changed the session first. The turn is taken again, from the new revision. */
class Overtaken extends Error {}

export function notFound(id: string): HistorianError {
  return new HistorianError('session-not-found', `there is no session ${JSON.stringify(id)}`);
}

/** A session in memory, kept equal to the store's. All reading and changing is done in turns, one after another. */
export class OpenSession implements SessionView {
  readonly store: SessionStore;
  readonly index = new SessionIndex();
  tree = new SummaryTree();
  state!: SessionState;
  /** The last revision that changed more than the lease. A snapshot is fresh while this stands. */
  changedAt = 0;
  /** It has changed since the trigger last found nothing to do. */
  mayHaveWork = true;
  isDeleted = false;
  readonly #pacer: Pacer;
  #header: SessionHeader;
  /** The index may differ from the store's. */
  #isAhead = false;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #turns = 0;

  constructor(store: SessionStore, pacer: Pacer) {
    this.#pacer = pacer;
    this.store = store;
    this.#header = { ...store.header(), revision: 0, lastSeq: 0 };
    this.#catchUp();
  }

  get id(): string {
    return this.#header.id;
  }

  get revision(): number {
    return this.#header.revision;
  }

  get isBusy(): boolean {
    return this.#turns > 0;
  }

  /** Runs `work` on the latest revision, after all earlier turns. It runs again if its commit is overtaken. */
  turn<T>(work: () => T | Promise<T>): Promise<T> {
    this.#turns++;
    const result = this.#lastTurn.then(() => this.#take(work));
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  /** Stays the same until another turn is asked for. */
  get lastTurn(): object {
    return this.#lastTurn;
  }

  /** Resolves once every turn that was asked for so far is over. */
  async turnsTaken(): Promise<void> {
    await this.#lastTurn;
  }

  /** Takes the session to its next revision. Call it within a turn. */
  async commit(edits: Edits, { durably = false } = {}): Promise<void> {
    if (edits.rows?.[0]) this.#writeIndex(edits.rows);
    const state = this.#withInvariants(edits.state ?? {});
    const change = changeFrom(this.#header, { ...edits, state }, Date.now());
    const isApplied = await this.store.apply(change, { durably });
    await this.#pacer.admit();
    if (!isApplied) throw new Overtaken();
    this.#isAhead = false;
    this.#header = change.header;
    this.mayHaveWork ||= mayBringWork(change);
    if (Object.keys(state).length > 0) this.state = Object.assign({}, this.state, state);
    if (edits.withdrawn?.length) this.tree = new SummaryTree(this.store.summaries());
    else for (const { record } of edits.summaries ?? []) this.tree.put({ ...record });
    const isLeaseOnly = Object.keys(edits).length === 1 && Object.keys(state).every((field) => field === 'lease');
    if (!isLeaseOnly) this.changedAt = this.revision;
  }

  /**
   * After an await, reads may see another process's commit that the index lacks. A commit would notice that, but a
   * refusal makes none, so call this before one stands.
   */
  retakeIfOvertaken(): void {
    if (this.store.latestRevision() !== this.revision) throw new Overtaken();
  }

  async #take<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      await this.#pacer.admit();
      for (;;) {
        try {
          this.#catchUp();
          return await work();
        } catch (error) {
          if (!(error instanceof Overtaken)) throw error;
        }
      }
    } finally {
      this.#turns--;
    }
  }

  #catchUp(): void {
    const { store } = this;
    const known = this.#header;
    const revision = store.latestRevision();
    this.isDeleted = revision === undefined;
    if (revision === undefined) throw notFound(known.id);
    if (revision === known.revision && !this.#isAhead) return;
    const header = store.header();
    const first = this.#isAhead || header.rowsChangedAt > known.revision ? 1 : known.lastSeq + 1;
    this.#isAhead = true;
    this.index.load(first, header.lastSeq, store.packedRows({ first, last: header.lastSeq }));
    if (header.summariesChangedAt > known.revision) this.tree = new SummaryTree(store.summaries());
    this.state = store.state();
    this.#header = header;
    this.#isAhead = false;
    this.changedAt = revision;
    this.mayHaveWork = true;
  }

  /** The index moves first, because what follows from new rows is worked out on it. */
  #writeIndex(rows: readonly { seq: number; row: Row }[]): void {
    const { lastSeq } = this.#header;
    const first = this.index.exchangeStart(rows[0]!.seq);
    const all = first > lastSeq ? [] : [...this.store.rows({ first, last: lastSeq })];
    for (const { seq, row } of rows) all[seq - first] = row;
    this.#isAhead = true;
    this.index.write(first, first + all.length - 1, all);
  }

  /** Adds what any change may bring with it: a head that is full is sealed, and a newer prompt clears the mark. */
  #withInvariants(changes: Partial<SessionState>): Partial<SessionState> {
    const { topics = this.state.topics, options = this.state.options, floorMark = this.state.floorMark } = changes;
    const sealed = sealHead(this.index, topics, options.headTokens);
    return {
      ...changes,
      ...(sealed !== topics && { topics: sealed }),
      ...(floorMark !== null && floorMark !== this.index.livePrompt && { floorMark: null }),
    };
  }
}
