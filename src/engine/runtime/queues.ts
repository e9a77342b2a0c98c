import { Gate } from '../../pacing/gate.js';
import type { Pacer } from '../../pacing/pacer.js';

/** Waits outside the queue. Background work passes meanwhile, and later calls do not. */
export type StepAside = <T>(wait: () => Promise<T>) => Promise<T>;

export interface Place {
  /** The engine's own work, as opposed to a host's call. */
  isBackground?: boolean;
  /** What later calls may join while this one is last, and has not begun. */
  batch?: object;
}

/** Runs work one piece at a time, in the order given. */
class Queue {
  readonly waiting: { place: Place; begin: () => void }[] = [];
  readonly #gate: Gate;
  readonly #pacer: Pacer;
  readonly #onEmpty: () => void;
  #isRunning = false;
  #isOneAside = false;

  constructor(gate: Gate, pacer: Pacer, onEmpty: () => void) {
    this.#gate = gate;
    this.#pacer = pacer;
    this.#onEmpty = onEmpty;
  }

  async run<T>(work: (stepAside: StepAside) => T | Promise<T>, place: Place): Promise<T> {
    await this.#reach(place);
    await this.#pacer.admit('beginning');
    try {
      return await work(this.#stepAside);
    } finally {
      this.#gate.leave();
      this.#next();
    }
  }

  readonly #stepAside: StepAside = async (wait) => {
    this.#isOneAside = true;
    this.#gate.leave();
    this.#next();
    try {
      return await wait();
    } finally {
      await this.#reach({ isBackground: true });
      this.#isOneAside = false;
    }
  };

  #reach(place: Place): Promise<void> {
    // Not at once, so that the calls which a host makes in one go can share a batch.
    if (!this.#isRunning) queueMicrotask(() => this.#next());
    this.#isRunning = true;
    return new Promise((begin) => this.waiting.push({ place, begin }));
  }

  #next(): void {
    const at = this.#isOneAside ? this.waiting.findIndex(({ place }) => place.isBackground) : 0;
    const next = at > 0 ? this.waiting.splice(at, 1)[0] : at === 0 ? this.waiting.shift() : undefined;
    this.#isRunning = next !== undefined;
    if (next) this.#gate.enter(next.begin);
    else if (!this.#isOneAside) this.#onEmpty();
  }
}

/** A queue for each key, which exists while it holds something. */
export class Queues {
  readonly #byKey = new Map<string, Queue>();
  readonly #gate = new Gate();
  readonly #pacer: Pacer;

  constructor(pacer: Pacer) {
    this.#pacer = pacer;
  }

  /** It takes its place before it first waits. */
  run<T>(key: string, work: (stepAside: StepAside) => T | Promise<T>, place: Place = {}): Promise<T> {
    let queue = this.#byKey.get(key);
    if (!queue) this.#byKey.set(key, (queue = new Queue(this.#gate, this.#pacer, () => this.#byKey.delete(key))));
    return queue.run(work, place);
  }

  /** Resolves after the work so far, but for a call that has stepped aside and those behind it. */
  passed(key: string): Promise<void> {
    return this.run(key, () => {}, { isBackground: true });
  }

  /** Runs `work` once all that is running has ended or stepped aside. Nothing begins until it ends. */
  hold<T>(work: () => Promise<T>): Promise<T> {
    return this.#gate.hold(work);
  }

  isBusy(key: string): boolean {
    return this.#byKey.has(key);
  }

  busyKeys(): string[] {
    return [...this.#byKey.keys()];
  }

  openBatch(key: string): object | undefined {
    return this.#byKey.get(key)?.waiting.at(-1)?.place.batch;
  }

  async emptied(): Promise<void> {
    while (this.#byKey.size > 0) await Promise.all(this.busyKeys().map((key) => this.run(key, () => {})));
  }
}
