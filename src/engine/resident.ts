import type { SessionStore } from '../store/session-store.js';
import { Cycle } from './cycle.js';
import { Draft } from './draft.js';
import { Journal } from './journal.js';
import { Lease } from './lease.js';
import { OpenSession } from './open-session.js';
import { Planner } from './planner.js';
import type { Services } from './services.js';

/** A session that is in memory, with all that serves it. */
export class Resident {
  readonly session: OpenSession;
  readonly services: Services;
  readonly planner: Planner;
  readonly journal: Journal;
  readonly cycle: Cycle;
  usedAt = Date.now();

  constructor(store: SessionStore, services: Services) {
    const session = (this.session = new OpenSession(store));
    const planner = (this.planner = new Planner(session, services));
    const journal = (this.journal = new Journal(session.id, store, services.listeners));
    this.services = services;
    this.cycle = new Cycle({ session, planner, journal, lease: new Lease(session, services.holder), services });
  }

  get canLeave(): boolean {
    return this.cycle.isDormant && !this.session.isBusy && this.journal.isWritten;
  }

  /** Makes one durable change in its turn, and tells the cycle. */
  change<T>(write: (draft: Draft) => T | Promise<T>): Promise<T> {
    return this.session.turn(async () => {
      const draft = new Draft(this.session);
      const result = await write(draft);
      if (await draft.commit()) this.cycle.changed();
      return result;
    });
  }

  /** Gives up background work, and finishes the calls that were made. */
  async leave(): Promise<void> {
    this.cycle.stop();
    while (this.session.isBusy) await this.session.turnsTaken();
    await this.journal.flush();
  }
}
