/** A second of waiting counts as this many points of usage, so that no session waits for ever. */
const AGEING_PER_SECOND = 2;

interface Claim {
  group: string | null;
  /** In percent. */
  usage: number;
}

export interface Slot {
  /** It never resolves if the slot is freed first. */
  granted: Promise<void>;
  /** Gives up the slot, or the place in line. It may be called again. */
  free: () => void;
}

interface Waiter {
  rank: number;
  grant(): void;
}

interface Group {
  running: Set<Waiter>;
  waiters: Set<Waiter>;
  /** When it last joined the back of the line: on arrival, and whenever it took or freed a slot. */
  queuedAt: number;
}

/** Summarizer slots. They go to the group that holds the fewest, in turn, and within it to the most pressed session. */
export class Slots {
  readonly #groups = new Map<string | null, Group>();
  #free: number;
  #clock = 0;

  constructor(count: number) {
    this.#free = count;
  }

  claim({ group: name, usage }: Claim): Slot {
    const group = this.#groups.get(name) ?? { running: new Set(), waiters: new Set(), queuedAt: ++this.#clock };
    this.#groups.set(name, group);
    const waiter = { rank: usage - (AGEING_PER_SECOND * performance.now()) / 1000, grant: (): void => {} };
    const granted = new Promise<void>((resolve) => (waiter.grant = resolve));
    group.waiters.add(waiter);
    this.#serve();
    const free = (): void => {
      if (group.running.delete(waiter)) {
        group.queuedAt = ++this.#clock;
        this.#free++;
      } else if (!group.waiters.delete(waiter)) return;
      if (group.waiters.size + group.running.size === 0) this.#groups.delete(name);
      this.#serve();
    };
    return { granted, free };
  }

  #serve(): void {
    while (this.#free > 0) {
      let next: Group | undefined;
      for (const group of this.#groups.values()) {
        if (group.waiters.size === 0) continue;
        if (!next || (group.running.size - next.running.size || group.queuedAt - next.queuedAt) < 0) next = group;
      }
      if (!next) return;
      let first: Waiter | undefined;
      for (const waiter of next.waiters) if (!first || waiter.rank > first.rank) first = waiter;
      next.waiters.delete(first!);
      next.running.add(first!);
      next.queuedAt = ++this.#clock;
      this.#free--;
      first!.grant();
    }
  }
}
