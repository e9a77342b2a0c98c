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
  #isClosed = false;

  constructor(store: Store, services: Services, evictAfterMs: number) {
    this.#store = store;
    this.#services = services;
    this.#evictAfterMs = evictAfterMs;
  }

  /** It does not wait, so calls reach a session's turns in the order made. */
  get(id: string): Resident {
    if (this.#isClosed) throw closed();
    const known = this.#byId.get(id);
    const resident = known ?? this.#load(id);
    this.#byId.delete(id);
    this.#byId.set(id, resident);
    resident.usedAt = Date.now();
    // Work that was pending when the session was last open resumes here.
    if (!known && resident.session.index.lastSeq > 0) resident.cycle.changed();
    return resident;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#sweeper);
    await Promise.all(Array.from(this.#byId.values(), (resident) => resident.leave()));
    this.#byId.clear();
  }

  #load(id: string): Resident {
    const store = this.#store.find(id);
    if (!store) throw notFound(id);
    return new Resident(store, this.#services);
  }

  #sweep(): void {
    const idleSince = Date.now() - this.#evictAfterMs;
    for (const [id, resident] of this.#byId) {
      if (resident.usedAt > idleSince && this.#byId.size <= ROOMY_COUNT) return;
      if (!resident.canLeave) continue;
      this.#byId.delete(id);
      void resident.leave();
    }
  }
}
