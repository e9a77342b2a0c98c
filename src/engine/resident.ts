import { hasCode } from '../model/errors.js';
import type { SessionStore } from '../store/session-store.js';
import { AppendQueue } from './append-queue.js';
import { closed, Cycle } from './cycle.js';
import { Draft } from './draft.js';
import { Journal } from './journal.js';
import { Lease } from './lease.js';
import { OpenSession } from './open-session.js';
import { Planner } from './planner.js';
import type { Services } from './services.js';

const nothing = (): void => {};

/** A session that is in memory, with all that serves it. */
export class Resident {
  readonly session: OpenSession;
  readonly services: Services;
  readonly planner: Planner;
  readonly journal: Journal;
  readonly cycle: Cycle;
  readonly appends: AppendQueue;
  #gate: Promise<void> | undefined;
  usedAt = Date.now();
  readonly #leaving = new AbortController();

  constructor(store: SessionStore, services: Services) {
    const session = (this.session = new OpenSession(store, services.pacer));
    const planner = (this.planner = new Planner(session, services));
    const journal = (this.journal = new Journal(session, services.listeners));
    this.services = services;
    this.cycle = new Cycle({ session, planner, journal, lease: new Lease(session, services.holder), services });
    this.appends = new AppendQueue(session, services.pool, () => this.cycle.stepped());
  }

  /** Aborts a summarizer call that a host's own call is waiting for. */
  get leaving(): AbortSignal {
    return this.#leaving.signal;
  }

  get canLeave(): boolean {
    return (
      (this.cycle.isDormant || this.session.isDeleted) && !this.session.isBusy && !this.#gate && this.journal.isWritten
    );
  }

  /** Starts a host's call in the order made. One that takes several turns `holdsBack` later calls until it is over. */
  inOrder<T>(start: () => Promise<T>, holdsBack = false): Promise<T> {
    if (!this.#gate && !holdsBack) return start();
    let call = this.#gate ? undefined : start();
    const started = (this.#gate ?? Promise.resolve()).then(() => void (call ??= start()));
    const result = started.then(() => call!);
    const gate: Promise<void> = (holdsBack ? result : started).then(nothing, nothing).then(() => {
      if (this.#gate === gate) this.#gate = undefined;
    });
    this.#gate = gate;
    return result;
  }

  /** Makes one durable change in its turn, and tells the cycle. */
  change<T>(write: (draft: Draft) => T | Promise<T>): Promise<T> {
    return this.session.turn(async () => {
      const draft = new Draft(this.session);
      let result: T;
      try {
        result = await write(draft);
      } catch (error) {
        if (hasCode(error, 'id-conflict')) this.session.retakeIfOvertaken();
        throw error;
      }
      if (await draft.commit()) this.cycle.stepped();
      return result;
    });
  }

  /** Gives up background work, and finishes the calls that were made. */
  async leave(): Promise<void> {
    this.#leaving.abort(closed());
    await this.cycle.stop();
    await this.#gate;
    await this.session.turnsTaken();
    await this.journal.flush();
  }
}
