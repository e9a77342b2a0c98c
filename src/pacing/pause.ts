const SLICE_MS = 8;

/** Long work awaits this often. It gives a promise only where the event loop is due a turn. */
export type Pause = () => Promise<void> | undefined;

/** Long work that waits for nothing. It yields wherever it may be paused. */
export type Steps<Result> = Generator<void, Result>;

const immediate = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** The first immediate may run in the same turn of the loop, before any timer or I/O. */
export async function wholeTurn(): Promise<void> {
  await immediate();
  await immediate();
}

/** For one long piece of work, which calls it often: it lets the event loop turn whenever the work has run for a while. */
export function pauser(): Pause {
  let since = performance.now();
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    return wholeTurn().then(() => void (since = performance.now()));
  };
}

export async function paced<Result>(steps: Steps<Result>, pause: Pause = pauser()): Promise<Result> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    const paused = pause();
    if (paused) await paused;
  }
}

/** `Array.from`, with a step for each item. */
export function* mapping<Item, Made>(items: Iterable<Item>, make: (item: Item, at: number) => Made): Steps<Made[]> {
  const made: Made[] = [];
  for (const item of items) {
    made.push(make(item, made.length));
    yield;
  }
  return made;
}

export function atOnce<Result>(steps: Steps<Result>): Result {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}
