/** Pi cannot stop before its handlers return, and they may be waiting for summaries. The work itself goes on. */
export function unlessAborted<Result>(
  signal: AbortSignal | undefined,
  work: Promise<Result>,
  instead: Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(instead);
    if (signal?.aborted) giveUp();
    signal?.addEventListener('abort', giveUp);
    work.finally(() => signal?.removeEventListener('abort', giveUp)).then(resolve, reject);
  });
}
