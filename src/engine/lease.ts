import type { Lease as LeaseRecord } from '../model/state.js';
import type { OpenSession } from './open-session.js';

const LEASE_MS = 15_000;
const RENEW_EVERY_MS = 5_000;
const WATCH_EVERY_MS = 200;

/** Taking a live holder for dead, as across containers, costs one answer and no more: its epoch ends. */
function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function isFree(lease: LeaseRecord | null): boolean {
  return lease === null || lease.expires <= Date.now() || !isAlive(lease.pid);
}

/** The right to run one session's cycle. It is part of the session's state, so the check of a revision covers it. */
export class Lease {
  readonly #session: OpenSession;
  readonly #holder: string;
  #epoch: number | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #watch: NodeJS.Timeout | undefined;

  constructor(session: OpenSession, holder: string) {
    this.#session = session;
    this.#holder = holder;
  }

  /** Read it within a turn. */
  get isHeld(): boolean {
    const { lease } = this.#session.state;
    return lease?.holder === this.#holder && lease.epoch === this.#epoch;
  }

  get isWatching(): boolean {
    return this.#watch !== undefined;
  }

  /** Call it within a turn. */
  async take(): Promise<boolean> {
    if (this.isHeld) return true;
    const { lease } = this.#session.state;
    if (lease?.holder !== this.#holder && !isFree(lease)) return false;
    const epoch = (lease?.epoch ?? 0) + 1;
    await this.#write(epoch, Date.now() + LEASE_MS);
    this.#epoch = epoch;
    this.#renewal ??= setInterval(() => this.#extend(LEASE_MS), RENEW_EVERY_MS).unref();
    return true;
  }

  release(): void {
    if (this.#renewal) this.#extend(0);
  }

  /** Calls back once, when the other holder is done or gone. */
  watch(onFree: () => void): void {
    this.#watch ??= setInterval(() => {
      const look = this.#session.turn(() => isFree(this.#session.state.lease)).catch(() => true);
      void look.then((free) => {
        if (!free || !this.#watch) return;
        this.#stopWatching();
        onFree();
      });
    }, WATCH_EVERY_MS).unref();
  }

  stop(): void {
    this.#stopWatching();
    this.release();
  }

  #stopWatching(): void {
    clearInterval(this.#watch);
    this.#watch = undefined;
  }

  #extend(ms: number): void {
    const extended = this.#session.turn(async () => {
      if (this.isHeld) await this.#write(this.#epoch!, ms === 0 ? 0 : Date.now() + ms);
      if (ms === 0) this.#forget();
    });
    // A lease that cannot be written expires by itself.
    extended.catch(() => this.#forget());
  }

  #forget(): void {
    clearInterval(this.#renewal);
    this.#renewal = this.#epoch = undefined;
  }

  #write(epoch: number, expires: number): Promise<void> {
    return this.#session.commit({ state: { lease: { holder: this.#holder, pid: process.pid, epoch, expires } } });
  }
}
