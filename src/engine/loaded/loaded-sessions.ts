import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { type Edits, firstChange } from '../../model/change.js';
import { closed, hasCode, messageOf, notFound } from '../../model/errors.js';
import type { SessionStore } from '../../store/session-store.js';
import type { Store } from '../../store/store.js';
import type { Cycle } from '../cycle/cycle.js';
import { inTime } from '../runtime/in-time.js';
import type { Place, StepAside } from '../runtime/queues.js';
import type { Runtime } from '../runtime/runtime.js';
import type { Journal } from './journal.js';
import { checkedTurn } from './checked-turn.js';
import { type Access, LoadedSession } from './loaded-session.js';

/** Beyond this many, idle sessions leave before their time. */
const ROOMY_COUNT = 2_000;
const SWEEP_EVERY_MS = 1_000;

/** What a host's call does in its turn. It may be run again, until it has committed. */
export type Work<T> = (access: Access, cycle: Cycle) => T | Promise<T>;

export interface Loading {
  evictAfterMs: number;
  cycleFor(session: LoadedSession): Cycle;
  onEvict(session: LoadedSession): void;
}

/** The sessions in memory. One is loaded at its first use, and evicted once it has been idle for a while. */
export class LoadedSessions {
  readonly runtime: Runtime;
  readonly #store: Store;
  readonly #loading: Loading;
  /** The least recently used first. */
  readonly #byId = new Map<string, { cycle: Cycle; usedAt: number }>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_EVERY_MS).unref();
  readonly #leaving = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  #resuming: NodeJS.Immediate | undefined;
  #stage: 'open' | 'draining' | 'stopping' = 'open';
  #isPaused = false;

  constructor(store: Store, runtime: Runtime, loading: Loading) {
    this.#store = store;
    this.runtime = runtime;
    this.#loading = loading;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Gives a host's call its turn, in the order made. */
  call<T>(id: string, work: Work<T>, place?: Place): Promise<T> {
    return this.inOrder(id, (stepAside) => this.#turn(id, work, stepAside), place);
  }

  /** `call`, for work that nearly always commits, and does nothing before that which could not be done twice. */
  change<T>(id: string, work: Work<T>, place?: Place): Promise<T> {
    return this.inOrder(id, (stepAside) => this.#turn(id, work, stepAside, { commits: true }), place);
  }

  /** What a call may join instead of taking a place of its own. */
  openBatch(id: string): object | undefined {
    return this.#stage === 'open' ? this.runtime.queues.openBatch(id) : undefined;
  }

  /** `call`, for a session that may be missing. It is then made from `edits`, if they are given. */
  open(id: string, work: Work<void>, edits: Edits | undefined): Promise<void> {
    return this.inOrder(id, async (stepAside) => {
      for (;;) {
        try {
          return await this.#turn(id, work, stepAside);
        } catch (error) {
          if (!edits || !hasCode(error, 'session-not-found')) throw error;
          if (await this.runtime.record.create(firstChange(id, edits, Date.now()))) return;
        }
      }
    });
  }

  /** Deletes a session after the calls that were made on it. It need not be readable. */
  delete(id: string): Promise<boolean> {
    return this.inOrder(id, async () => {
      try {
        const existed = await this.runtime.record.delete(id);
        const session = this.#byId.get(id)?.cycle.session;
        if (session) session.isDeleted = true;
        return existed;
      } finally {
        this.#evict(id);
      }
    });
  }

  /** `delete`, unless the session has been used within `retainMs`. */
  expire(id: string, retainMs: number): Promise<void> {
    return this.inOrder(id, async () => {
      if (await this.runtime.record.expire(id, retainMs)) this.#evictIfDeleted(id);
    });
  }

  /** Stops the work of the sessions that are no longer in the store, and drops them. */
  evictDeleted(): void {
    for (const id of this.#byId.keys()) this.#evictIfDeleted(id);
  }

  /** Resolves after the calls made so far, but for one that has stepped aside and those behind it. */
  async afterCallsMade(): Promise<void> {
    if (this.#stage !== 'open') throw closed();
    const { queues } = this.runtime;
    await Promise.all(queues.busyKeys().map((key) => queues.passed(key)));
  }

  /** Loads the session if need be. Gives nothing for one that is gone or cannot be read. */
  journalOf(store: SessionStore): Journal | undefined {
    if (this.#stage === 'stopping') return undefined;
    try {
      const { session } = this.#use(store.header().id);
      return session.store.key === store.key ? session.journal : undefined;
    } catch {
      return undefined;
    }
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    for (const { cycle } of this.#byId.values()) cycle.setPaused(isPaused);
  }

  /** Whether it can take on work that no host has asked it for. */
  get hasRoom(): boolean {
    return this.#stage === 'open' && !this.#isPaused && this.#byId.size < ROOMY_COUNT / 2;
  }

  /** Takes up the work that another node has left. */
  async resume(id: string): Promise<void> {
    await this.call(id, (_, cycle) => cycle.changed()).catch((error: unknown) => {
      if (!hasCode(error, 'session-not-found') && !hasCode(error, 'closed')) throw error;
    });
  }

  /** Loads each session that was left with work, one to a turn of the event loop. */
  resumePending(after = 0): void {
    this.#resuming = setImmediate(() => {
      const store = this.#store.nextPending(after);
      if (!store) return;
      try {
        this.#use(store.header().id).changed();
      } catch (error) {
        // Another process may have deleted it since it was found.
        if (!hasCode(error, 'session-not-found'))
          process.emitWarning(`a Historian session could not resume; run historian doctor: ${messageOf(error)}`);
      }
      this.resumePending(store.key);
    });
  }

  /** Finishes the calls that were made. Background work may go on for `drainMs`, and no call waits for it after that. */
  async close(drainMs: number): Promise<void> {
    const { queues } = this.runtime;
    const ids = drainMs > 0 ? new Set([...this.#byId.keys(), ...queues.busyKeys()]) : [];
    const settled = Array.from(ids, async (id) => (await this.call(id, (_, cycle) => cycle)).settled());
    this.#stage = 'draining';
    clearImmediate(this.#resuming);
    this.#closing.abort();
    if (settled.length > 0) await inTime(Promise.allSettled(settled), drainMs, () => {});
    this.#stage = 'stopping';
    clearInterval(this.#sweeper);
    for (const { cycle } of this.#byId.values()) cycle.stop();
    await queues.emptied();
    for (const id of this.#byId.keys()) this.#evict(id);
    await Promise.all(this.#leaving);
  }

  /** Gives a host's call its place in the queue of an id, which need not be a session's. */
  inOrder<T>(id: string, work: (stepAside: StepAside) => Promise<T>, place?: Place): Promise<T> {
    return this.#stage === 'open' ? this.runtime.queues.run(id, work, place) : Promise.reject(closed());
  }

  /** A host's call that waits for no other. Closing waits for it. */
  alongside<T>(work: () => Promise<T>): Promise<T> {
    return this.inOrder(randomUUID(), work);
  }

  #turn<T>(id: string, work: Work<T>, stepAside: StepAside, expecting = { commits: false }): Promise<T> {
    const { upstream } = this.runtime.record;
    if (!upstream) return this.#take(id, work, stepAside);
    const turn = async (watch: (access: Access) => Access): Promise<T> =>
      this.#take(id, (access, cycle) => work(watch(access), cycle), stepAside);
    return checkedTurn({ store: this.#store, upstream, pacer: this.runtime.pacer }, id, turn, expecting);
  }

  #take<T>(id: string, work: Work<T>, stepAside: StepAside): Promise<T> {
    const cycle = this.#use(id);
    let hasBegun = false;
    const begin = (access: Access): T | Promise<T> => ((hasBegun = true), work(access, cycle));
    return cycle.session.takeTurn(begin, stepAside).catch((error: unknown) => {
      if (hasBegun || !cycle.session.isDeleted) throw error;
      // The process that deleted it may have made another of its id.
      return this.#take(id, work, stepAside);
    });
  }

  #use(id: string): Cycle {
    if (this.#byId.get(id)?.cycle.session.isDeleted) this.#evict(id);
    const cycle = this.#byId.get(id)?.cycle ?? this.#load(id);
    this.#byId.delete(id);
    this.#byId.set(id, { cycle, usedAt: Date.now() });
    return cycle;
  }

  #load(id: string): Cycle {
    const store = this.#store.find(id);
    if (!store) throw notFound(id);
    const cycle = this.#loading.cycleFor(new LoadedSession(store, this.runtime));
    if (this.#stage === 'stopping') cycle.stop();
    if (this.#isPaused) cycle.setPaused(true);
    // Work that was pending when the session was last open resumes here.
    if (store.header().lastSeq > 0) cycle.changed();
    return cycle;
  }

  #sweep(): void {
    this.runtime.lastRenders.sweep();
    const idleSince = Date.now() - this.#loading.evictAfterMs;
    for (const [id, { cycle, usedAt }] of this.#byId) {
      const isCrowded = this.#byId.size > ROOMY_COUNT;
      const isIdle = usedAt <= idleSince;
      if (!isIdle && !isCrowded) return;
      if (this.runtime.queues.isBusy(id) || !cycle.session.journal.isWritten) continue;
      // A stalled session stays while there is room, to try again by itself and not to report its stall twice.
      const mayGo = cycle.isDormant && ((cycle.stall === null && !cycle.isUnfunded) || (isCrowded && isIdle));
      if (mayGo && cycle.isUnfunded) this.#resumeWhenFunded(id, cycle.session.state.options.group);
      if (mayGo || cycle.session.isDeleted) this.#evict(id);
    }
  }

  /** It ends with the closing, or finds the session gone: neither is news to anyone. */
  #resumeWhenFunded(id: string, group: string | null): void {
    this.runtime.budgets
      .outwait(group, 'spent', this.#closing.signal)
      .then(() => this.call(id, () => {}))
      .catch(() => {});
  }

  #evictIfDeleted(id: string): void {
    const session = this.#byId.get(id)?.cycle.session;
    if (!session || session.store.latestRevision() !== undefined) return;
    session.isDeleted = true;
    this.#evict(id);
  }

  #evict(id: string): void {
    const cycle = this.#byId.get(id)?.cycle;
    if (!cycle) return;
    this.#byId.delete(id);
    this.#loading.onEvict(cycle.session);
    const leaving = cycle.leave().finally(() => this.#leaving.delete(leaving));
    this.#leaving.add(leaving);
  }
}
