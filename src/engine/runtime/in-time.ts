/** Gives the answer, or what `late` gives or throws if there is none within `ms`, or when `signal` aborts. */
export function inTime<T, Late>(
  answer: T | Promise<T>,
  ms: number,
  late: () => Late,
  signal?: AbortSignal,
): Promise<T | Late> {
  let giveUp!: () => void;
  const timeout = new Promise<void>((resolve) => (giveUp = resolve)).then(late);
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : ms);
  signal?.addEventListener('abort', giveUp);
  return Promise.race([answer, timeout]).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  });
}
