import { type Edits, firstChange } from '../model/change.js';
import { hasCode, messageOf } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { closed } from './cycle.js';
import type { Draft } from './draft.js';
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
  readonly #comings = new Map<string, Promise<void>>();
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
    return this.#use(id);
  }

  #use(id: string): Resident {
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
  create(id: string, edits: Edits): Promise<boolean> {
    return this.#store.create(firstChange(id, edits, Date.now()));
  }

  /** Applies `write` to a session. One that is missing is made from `edits`, if they are given. */
  open(id: string, write: (draft: Draft) => void, edits: Edits | undefined): Promise<void> {
    return this.#inOrderOf(id, async () => {
      for (;;) {
        try {
          const resident = this.#use(id);
          return await resident.inOrder(() => resident.change(write));
        } catch (error) {
          if (!edits || !hasCode(error, 'session-not-found')) throw error;
          if (await this.create(id, edits)) return;
        }
      }
    });
  }

  /** Deletes a session after the calls that were made on it, and also one that cannot be read. */
  delete(id: string): Promise<boolean> {
    return this.#inOrderOf(id, async () => {
      try {
        const resident = this.#use(id);
        return await resident.inOrder(() => resident.session.turn(() => this.#store.delete(id)));
      } catch (error) {
        if (!hasCode(error, 'session-not-found') && !hasCode(error, 'store-damaged')) throw error;
        return await this.#store.delete(id);
      } finally {
        if (this.#byId.has(id)) this.#evict(id);
      }
    });
  }

  /** Openings and deletions of one id keep their order, though there may be no session to take turns on. */
  async #inOrderOf<T>(id: string, work: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw closed();
    const result = this.#comings.get(id)?.then(work) ?? work();
    const over: Promise<void> = Promise.allSettled([result]).then(() => {
      if (this.#comings.get(id) === over) this.#comings.delete(id);
    });
    this.#comings.set(id, over);
    await over;
    return result;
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
    if (this.#comings.size > 0) await Promise.all(this.#comings.values());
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
    return new Resident(store, this.#services);
  }

  #sweep(): void {
    const idleSince = Date.now() - this.#evictAfterMs;
    for (const [id, resident] of this.#byId) {
      const isCrowded = this.#byId.size > ROOMY_COUNT;
      const isIdle = resident.usedAt <= idleSince;
      if (!isIdle && !isCrowded) return;
      // A stalled session stays while there is room, to try again by itself and not to report its stall twice.
      const mayGo = resident.cycle.stall === null || resident.session.isDeleted || (isCrowded && isIdle);
      if (resident.canLeave && mayGo) this.#evict(id);
    }
  }

  #evict(id: string): void {
    this.#services.recall.forget(this.#byId.get(id)!.session.store.key);
    this.#services.lastSyncs.forget(id);
    const leaving = this.#byId
      .get(id)!
      .leave()
      .finally(() => this.#leaving.delete(leaving));
    this.#leaving.add(leaving);
    this.#byId.delete(id);
  }
}
