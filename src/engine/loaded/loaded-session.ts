import {
  changeFrom,
  type Edits,
  isBookkeeping,
  mayBringWork,
  onlyAdds,
  type SessionHeader,
} from '../../model/change.js';
import { HistorianError, notFound } from '../../model/errors.js';
import { scopeOf } from '../../model/memory.js';
import type { Row } from '../../model/row.js';
import { SessionIndex } from '../../session-index/session-index.js';
import type { SessionState } from '../../model/state.js';
import type { SessionView } from '../../session-index/session-view.js';
import { SummaryTree } from '../../session-index/summary-tree.js';
import { sealHead } from '../../plan/heads.js';
import { type LongRead, longRead, type ReadAhead, readAhead } from '../../store/read-ahead.js';
import type { CommitOptions } from '../../store/record.js';
import type { SessionStore } from '../../store/session-store.js';
import type { StepAside } from '../runtime/queues.js';
import type { Runtime } from '../runtime/runtime.js';
import type { LastRender } from '../../compile/render-history.js';
import { ShrunkViews } from '../../compile/shrunk-views.js';
import { Journal } from './journal.js';

/** What work is handed for its turn, and the only value that can change a session. */
export interface Access {
  session: LoadedSession;
  /** Takes the session to its next revision. If another process was first, the work is run again from its start. */
  commit: (edits: Edits, options?: { durably: boolean }) => Promise<void>;
  /** Runs the work again if another process has changed the session, as a commit would. */
  confirm(): void;
  /** For a host's call. The session may have changed when it resolves. */
  stepAside: StepAside;
}

/** Another process changed the session first. */
class Overtaken extends Error {}

/** After an await, reads may see another process's commit that the index lacks. These errors can come of that. */
function mayBeStale(error: unknown): boolean {
  return !(error instanceof HistorianError) || error.code === 'store-damaged' || error.code === 'id-conflict';
}

/** A session in memory, kept equal to the store's. It is read and changed in turns, one after another. */
export class LoadedSession implements SessionView {
  readonly id: string;
  readonly store: SessionStore;
  readonly runtime: Runtime;
  readonly journal: Journal;
  readonly index = new SessionIndex();
  tree = new SummaryTree();
  state!: SessionState;
  /** The last revision that changed more than the lease, the spend, a stall or what was learned. A snapshot is fresh while this stands. */
  changedAt = 0;
  isDeleted = false;
  /** Told when a turn finds that another process has deleted it. */
  onDeleted: (() => void) | undefined;
  #header: SessionHeader;
  /** The index may differ from the store's. */
  #isAhead = false;
  #shrunk = { views: new ShrunkViews(), at: 0 };

  constructor(store: SessionStore, runtime: Runtime) {
    this.store = store;
    this.runtime = runtime;
    this.#header = { ...store.header(), revision: 0, lastSeq: 0 };
    this.id = this.#header.id;
    this.journal = new Journal(this.id, store, runtime);
    // A long history is left to the first turn.
    if (this.#catchUp()) this.state = store.state();
  }

  get revision(): number {
    return this.#header.revision;
  }

  /** They hold until a stored message changes. */
  get shrunkViews(): ShrunkViews {
    const at = this.#header.rowsChangedAt;
    if (this.#shrunk.at !== at) this.#shrunk = { views: new ShrunkViews(), at };
    return this.#shrunk.views;
  }

  get lastRender(): LastRender {
    return this.runtime.lastRenders.of(this);
  }

  /** Gives the engine's own work a turn, after those that were asked for earlier. */
  exclusively<T>(work: (access: Access) => T | Promise<T>): Promise<T> {
    return this.runtime.queues.run(this.id, (stepAside) => this.takeTurn(work, stepAside), { isBackground: true });
  }

  /** Runs `work` on the latest revision. It is for whoever the queue has reached, and so has a `stepAside`. */
  async takeTurn<T>(work: (access: Access) => T | Promise<T>, stepAside: StepAside): Promise<T> {
    let [hasCommitted, isOver] = [false, false];
    let scopeRevision: number | undefined;
    const isOvertaken = (): boolean => this.store.latestRevision() !== this.revision;
    const access: Access = {
      session: this,
      commit: async (edits, { durably } = { durably: false }) => {
        if (isOver) throw new Error('a session was changed outside its turn');
        await this.#commit(edits, { durably, scopeRevision: edits.state?.sent ? scopeRevision : undefined });
        hasCommitted = true;
      },
      confirm() {
        if (isOvertaken()) throw new Overtaken();
      },
      stepAside: (wait) => stepAside(wait).then(async (result) => (await this.#catchUpSlowly(), result)),
    };
    for (;;) {
      const reading = this.#catchUpSlowly();
      if (reading) await reading;
      if (this.runtime.record.upstream) scopeRevision = this.#scopeRevision();
      try {
        isOver = false;
        return await work(access);
      } catch (error) {
        if (!(error instanceof Overtaken || (!hasCommitted && mayBeStale(error) && isOvertaken()))) throw error;
      } finally {
        isOver = true;
      }
    }
  }

  /** A request that is handed out must not rest on memories that another node has changed. */
  #scopeRevision(): number | undefined {
    const scope = scopeOf(this.state.options);
    return scope && this.store.scope(scope).header().revision;
  }

  async #commit(edits: Edits, options: CommitOptions): Promise<void> {
    if (edits.rows?.[0]) this.#writeIndex(edits.rows);
    const state = this.#withInvariants(edits.state ?? {});
    const change = changeFrom(this.#header, { ...edits, state }, Date.now());
    const isApplied = await this.runtime.record.commit(this.store.key, change, options);
    await this.runtime.pacer.admit('resuming');
    if (!isApplied) throw new Overtaken();
    this.#isAhead = false;
    if (!onlyAdds(change, this.#header.lastSeq)) this.runtime.lastRenders.forget(this);
    this.#header = change.header;
    if (change.bodies?.length || state.options?.embed) this.runtime.onTexts(this.store);
    if (Object.keys(state).length > 0) this.state = Object.assign({}, this.state, state);
    this.tree = this.tree.after(change);
    if (!isBookkeeping(change)) this.changedAt = this.revision;
    if (this.journal.restedAt !== undefined) this.journal.restedAt = mayBringWork(change) ? undefined : this.revision;
  }

  #catchUpSlowly(): Promise<unknown> | undefined {
    const long = this.#catchUp();
    return long && readAhead(this.store, long).then((ahead) => this.#catchUp(ahead));
  }

  /** Where there is much to read, it changes nothing and says what to read ahead. */
  #catchUp(ahead?: ReadAhead): LongRead | undefined {
    const { store } = this;
    const known = this.#header;
    const revision = store.latestRevision();
    this.isDeleted = revision === undefined;
    if (this.isDeleted) this.onDeleted?.();
    if (revision === undefined) throw notFound(known.id);
    if (revision === known.revision && !this.#isAhead) return undefined;
    const header = store.header();
    let first = this.#isAhead || header.rowsChangedAt > known.revision ? 1 : known.lastSeq + 1;
    const lacksSummaries = header.summariesChangedAt > known.revision;
    const long = !ahead && longRead(header, first, lacksSummaries);
    if (long) return long;
    this.#isAhead = true;
    this.runtime.lastRenders.forget(this);
    if (ahead?.index && header.rowsChangedAt <= ahead.revision) {
      this.index.adopt(ahead.index);
      first = this.index.lastSeq + 1;
    }
    this.index.load(first, header.lastSeq, store.packedRows({ first, last: header.lastSeq }));
    if (ahead?.tree && header.summariesChangedAt <= ahead.revision) this.tree = ahead.tree;
    else if (lacksSummaries) this.tree = new SummaryTree(store.summaries());
    this.state = store.state();
    this.#header = header;
    this.#isAhead = false;
    this.changedAt = revision;
    this.journal.restedAt = undefined;
    return undefined;
  }

  /** The index moves first, because what follows from new rows is worked out on it. */
  #writeIndex(rows: readonly { seq: number; row: Row }[]): void {
    const { lastSeq } = this.#header;
    const first = this.index.exchangeStart(rows[0]!.seq);
    this.#isAhead = true;
    this.index.load(first, lastSeq, this.store.packedRows({ first, last: lastSeq }), rows);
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
