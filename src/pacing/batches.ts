const MOST_ITEMS = 256;
const MOST_CHARACTERS = 2 ** 21;

interface Waiting<Item, Result> {
  item: Item;
  characters: number;
  deadline: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Gives one result an item, in their order. */
export type Send<Item, Result> = (items: Item[], deadline: number) => Promise<Result[]>;

interface BatchRules {
  /** How many batches may be under way. With one, items keep their order. */
  lanes?: number;
  /** An item that has waited this long for a lane is rejected with the error. */
  patience?: { ms: number; error(): Error };
  /** Told whenever nothing is waiting or under way any more. */
  onIdle?(): void;
}

/** Lets calls share a write or a round trip. A lone call goes at once, and those that come meanwhile go together. */
export class Batches<Item, Result> {
  readonly #send: Send<Item, Result>;
  readonly #rules: BatchRules;
  readonly #waiting: Waiting<Item, Result>[] = [];
  #busyLanes = 0;

  constructor(send: Send<Item, Result>, rules: BatchRules = {}) {
    this.#send = send;
    this.#rules = rules;
  }

  add(item: Item, characters = 0): Promise<Result> {
    const { lanes = 1, patience } = this.#rules;
    const deadline = performance.now() + (patience?.ms ?? Infinity);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, characters, deadline, resolve, reject });
      if (this.#busyLanes < lanes) void this.#drive();
    });
  }

  async #drive(): Promise<void> {
    this.#busyLanes++;
    for (let batch = this.#take(); batch.length > 0; batch = this.#take()) {
      try {
        const items = batch.map(({ item }) => item);
        const results = await this.#send(items, batch.at(-1)!.deadline);
        for (const [at, waiting] of batch.entries()) waiting.resolve(results[at]!);
      } catch (error) {
        for (const waiting of batch) waiting.reject(error);
      }
    }
    if (--this.#busyLanes === 0) this.#rules.onIdle?.();
  }

  #take(): Waiting<Item, Result>[] {
    const waiting = this.#waiting;
    const now = performance.now();
    const firstInTime = waiting.findIndex(({ deadline }) => deadline > now);
    for (const late of waiting.splice(0, firstInTime < 0 ? waiting.length : firstInTime))
      late.reject(this.#rules.patience!.error());
    let count = 0;
    for (let characters = 0; count < Math.min(waiting.length, MOST_ITEMS); count++) {
      characters += waiting[count]!.characters;
      if (characters > MOST_CHARACTERS && count > 0) break;
    }
    return waiting.splice(0, count);
  }
}
