import { randomUUID } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE_MS } from '../../../machines/patience.js';
import type { Snapshot } from '../../plan/snapshot.js';
import type { Access, LoadedSession } from '../loaded/loaded-session.js';
import { reportNoop } from './planner.js';

const WATCH_EVERY_MS = 200;

/** A name for an engine. What follows its `@` is the same for processes that can see each other's pids. */
export function newHolder(): string {
  const id = randomUUID();
  if (process.platform !== 'linux') return `${id}@${hostname()}`;
  try {
    return `${id}@${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return `${id}@${id}`;
  }
}

/** All processes of a machine share this clock, and nobody sets it. */
const tick = (): number => Number(process.hrtime.bigint() / 1_000_000n);

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The right to run one session's cycle. It is part of the session's state, so the check of a revision covers it. */
export class Lease {
  readonly #session: LoadedSession;
  readonly #holder: string;
  #epoch: number | undefined;
  /** Another's lease as it was last written, and since when we have seen it so. Wall clocks jump, and differ. */
  #seen: { stamp: string; since: number } | undefined;

  constructor(session: LoadedSession, holder: string) {
    this.#session = session;
    this.#holder = holder;
  }

  /** As of the last turn. */
  get isHeld(): boolean {
    const { lease } = this.#session.state;
    return lease?.holder === this.#holder && lease.epoch === this.#epoch && lease.expires !== 0;
  }

  take(snapshot: Snapshot): Promise<boolean> {
    return this.#session.exclusively(async (access) => {
      if (this.isHeld) return true;
      if (!this.#isFree()) return reportNoop(this.#session, 'lease-held', snapshot);
      this.#epoch = (this.#session.state.lease?.epoch ?? 0) + 1;
      await this.#write(access, Date.now() + LEASE_MS);
      return true;
    });
  }

  renew(): Promise<void> {
    return this.#setExpiry(Date.now() + LEASE_MS);
  }

  release(): Promise<void> {
    return this.#setExpiry(0);
  }

  /** Resolves when the other holder is done or gone. */
  async freed(signal: AbortSignal): Promise<void> {
    do await sleep(WATCH_EVERY_MS, undefined, { ref: false, signal });
    while (!(await this.#look().catch(() => true)));
  }

  async #look(): Promise<boolean> {
    const { id, runtime } = this.#session;
    const told = await runtime.record.upstream?.session(id);
    return this.#session.exclusively(({ session }) => {
      // A shared record has a clock of its own, which knows how long the lease stood before we first saw it.
      if (told?.revision === session.revision)
        this.#seen = { stamp: this.#stamp, since: performance.now() - told.leaseAgeMs };
      return this.#isFree();
    });
  }

  get #stamp(): string {
    const { lease } = this.#session.state;
    return `${lease?.epoch} ${lease?.expires}`;
  }

  #isFree(): boolean {
    const { lease } = this.#session.state;
    if (lease === null || lease.expires === 0 || lease.holder === this.#holder) return true;
    if (lease.holder.split('@')[1] === this.#holder.split('@')[1] && !isAlive(lease.pid)) return true;
    // A host that runs for seconds never sees a whole term. On one machine, two clocks that agree can tell it.
    const isRecent = lease.tick !== undefined && Math.abs(tick() - lease.tick) < LEASE_MS;
    if (!this.#session.runtime.record.upstream && lease.expires < Date.now() && !isRecent) return true;
    const stamp = this.#stamp;
    if (this.#seen?.stamp !== stamp) this.#seen = { stamp, since: performance.now() };
    return performance.now() - this.#seen.since >= LEASE_MS;
  }

  /** A lease that cannot be written runs out by itself. */
  #setExpiry(expires: number): Promise<void> {
    return this.#session
      .exclusively((access) => (this.isHeld ? this.#write(access, expires) : undefined))
      .catch(() => {});
  }

  #write(access: Access, expires: number): Promise<void> {
    return access.commit({
      state: { lease: { holder: this.#holder, pid: process.pid, epoch: this.#epoch!, expires, tick: tick() } },
    });
  }
}
