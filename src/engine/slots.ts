/** A second of waiting counts as this many points of usage, so that no session waits for ever. */
const AGEING_PER_SECOND = 2;

export interface Claim {
  group: string | null;
  /** In percent. */
  usage: number;
}

export interface Slot {
  /** Aborted by a pause. */
  revoked: AbortSignal;
  free(): void;
}

interface Waiter {
  rank: number;
  grant(): void;
}

interface Group {
  running: number;
  /** When it last joined the back of the line: on arrival, and whenever it took or freed a slot. */
  queuedAt: number;
  waiters: Set<Waiter>;
}

/** Summarizer slots. They go to the group that holds the fewest, in turn, and within it to the most pressed session. */
export class Slots {
  readonly #groups = new Map<string | null, Group>();
  #free: number;
  #turns = 0;
  readonly #held = new Set<AbortController>();
  #isPaused = false;

  constructor(count: number) {
    this.#free = count;
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  pause(): void {
    this.#isPaused = true;
    for (const held of this.#held) held.abort();
  }

  resume(): void {
    this.#isPaused = false;
    this.#serve();
  }

  /** It never resolves if `signal` aborts first. */
  acquire({ group: name, usage }: Claim, signal: AbortSignal): Promise<Slot> {
    const group = this.#groups.get(name) ?? { running: 0, queuedAt: ++this.#turns, waiters: new Set() };
    this.#groups.set(name, group);
    return new Promise((resolve) => {
      const leave = (): void => {
        group.waiters.delete(waiter);
        this.#serve();
      };
      const waiter = {
        rank: usage - (AGEING_PER_SECOND * performance.now()) / 1000,
        grant: (): void => {
          signal.removeEventListener('abort', leave);
          const held = new AbortController();
          this.#held.add(held);
          const free = (): void => {
            this.#held.delete(held);
            group.running--;
            group.queuedAt = ++this.#turns;
            this.#free++;
            this.#serve();
          };
          resolve({ revoked: held.signal, free });
        },
      };
      signal.addEventListener('abort', leave, { once: true });
      group.waiters.add(waiter);
      this.#serve();
    });
  }

  #serve(): void {
    while (this.#free > 0 && !this.#isPaused) {
      let next: Group | undefined;
      for (const [name, group] of this.#groups) {
        if (group.waiters.size === 0 && group.running === 0) this.#groups.delete(name);
        if (group.waiters.size > 0 && (!next || (group.running - next.running || group.queuedAt - next.queuedAt) < 0))
          next = group;
      }
      if (!next) return;
      let first: Waiter | undefined;
      for (const waiter of next.waiters) if (!first || waiter.rank > first.rank) first = waiter;
      next.waiters.delete(first!);
      next.running++;
      next.queuedAt = ++this.#turns;
      this.#free--;
      first!.grant();
    }
  }
}
