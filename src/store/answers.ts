/** Waits for LMDB's answers. Once it has given up on a file, some never come. */
export class Answers {
  /** A commit that is never answered keeps a lock of lmdb-js, and closing would block this thread on it. */
  isLockLost = false;
  readonly #waits = new Map<(cause: unknown) => void, 'commit' | 'flush'>();

  wait<T>(kind: 'commit' | 'flush', asked: PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waits.set(reject, kind);
      asked.then(
        (result) => (this.#waits.delete(reject), resolve(result)),
        (error: unknown) => causeOf(error).then((cause) => (this.#waits.delete(reject), reject(cause))),
      );
    });
  }

  abandon(cause: unknown): void {
    for (const [reject, kind] of this.#waits) {
      this.isLockLost ||= kind === 'commit';
      reject(cause);
    }
    this.#waits.clear();
  }
}

/** LMDB rejects with a bare notice, and gives the cause through a second promise. */
function causeOf(error: unknown): Promise<unknown> {
  return Promise.resolve((error as { commitError?: Promise<never> }).commitError).then(
    () => error,
    (reason: unknown) => reason,
  );
}
