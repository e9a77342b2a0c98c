import { type Edits, firstChange } from '../model/change.js';
import { HistorianError, messageOf } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { closed } from './cycle.js';
import { notFound } from './open-session.js';
import { Resident } from './resident.js';
import type { Services } from './services.js';

/** Beyond this many, idle sessions leave before their time. */
const ROOMY_COUNT = 2_000;
const SWEEP_EVERY_MS = 1_000;

/** The sessions in memory. One is loaded at its first use, and evicted once it has been idle for a while. */
export class Residents {
  readonly #store: Store;
  readonly #services: Services;
  readonly #evictAfterMs: number;
  /** The least recently used first. */
  readonly #byId = new Map<string, Resident>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_EVERY_MS).unref();
  readonly #leaving = new Set<Promise<void>>();
  #resuming: NodeJS.Immediate | undefined;
  #isClosed = false;

  constructor(store: Store, services: Services, evictAfterMs: number) {
    this.#store = store;
    this.#services = services;
    this.#evictAfterMs = evictAfterMs;
  }

  /** It does not wait, so calls reach a session's turns in the order made. */
  get(id: string): Resident {
    if (this.#isClosed) throw closed();
    if (this.#byId.get(id)?.session.isDeleted) this.#evict(id);
    const known = this.#byId.get(id);
    const resident = known ?? this.#load(id);
    this.#byId.delete(id);
    this.#byId.set(id, resident);
    resident.usedAt = Date.now();
    // Work that was pending when the session was last open resumes here.
    if (!known && resident.session.index.lastSeq > 0) resident.cycle.changed();
    return resident;
  }

  /** Gives false if there is a session of this id already. */
  async create(id: string, edits: Edits): Promise<boolean> {
    if (this.#isClosed) throw closed();
    return this.#store.create(firstChange(id, edits, Date.now()));
  }

  /** Deletes a session after the calls that were made on it. */
  async delete(id: string): Promise<boolean> {
    if (this.#isClosed) throw closed();
    if (!this.#store.find(id)) return false;
    const resident = this.get(id);
    const isDeleted = await resident.session
      .turn(() => this.#store.delete(id))
      .catch((error: unknown) => {
        if (!resident.session.isDeleted) throw error;
        return this.#store.delete(id);
      });
    if (this.#byId.get(id) === resident) this.#evict(id);
    return isDeleted;
  }

  pause(): void {
    this.#services.slots.pause();
    for (const { cycle } of this.#byId.values()) cycle.lookForRest();
  }

  /** Loads each session that was left with work, one to a turn of the event loop. */
  resumePending(after = 0): void {
    this.#resuming = setImmediate(() => {
      const store = this.#store.nextPending(after);
      if (!store) return;
      try {
        this.get(store.header().id).cycle.changed();
      } catch (error) {
        process.emitWarning(`a Historian session could not resume; run historian doctor: ${messageOf(error)}`);
      }
      this.resumePending(store.key);
    });
  }

  /** Background work may go on for `drainMs`. */
  async close(drainMs: number): Promise<void> {
    this.#isClosed = true;
    clearImmediate(this.#resuming);
    if (drainMs > 0) {
      let timer: NodeJS.Timeout | undefined;
      const settled = Array.from(this.#byId.values(), (resident) => resident.inOrder(() => resident.cycle.settled()));
      await Promise.race([Promise.all(settled), new Promise((resolve) => (timer = setTimeout(resolve, drainMs)))]);
      clearTimeout(timer);
    }
    clearInterval(this.#sweeper);
    for (const id of this.#byId.keys()) this.#evict(id);
    await Promise.all(this.#leaving);
  }

  #load(id: string): Resident {
    const store = this.#store.find(id);
    if (!store) throw notFound(id);
    try {
      return new Resident(store, this.#services);
    } catch (cause) {
      const problem = `the session ${JSON.stringify(id)} cannot be read: ${messageOf(cause)}`;
      throw new HistorianError('store-damaged', `${problem}; run historian doctor`, { cause });
    }
  }

  #sweep(): void {
    const idleSince = Date.now() - this.#evictAfterMs;
    for (const [id, resident] of this.#byId) {
      const isCrowded = this.#byId.size > ROOMY_COUNT;
      if (resident.usedAt > idleSince && !isCrowded) return;
      // A stalled session stays while there is room, or it would report its stall again.
      if (resident.canLeave && (isCrowded || resident.cycle.stall === null || resident.session.isDeleted))
        this.#evict(id);
    }
  }

  #evict(id: string): void {
    this.#services.recall.forget(this.#byId.get(id)!.session.store.key);
    const leaving = this.#byId
      .get(id)!
      .leave()
      .finally(() => this.#leaving.delete(leaving));
    this.#leaving.add(leaving);
    this.#byId.delete(id);
  }
}
