import type { RootDatabase } from 'lmdb';
import { HistorianError, messageOf } from '../model/errors.js';
import { Gate } from '../pacing/gate.js';
import { Answers } from './answers.js';
import { WriteClaims } from './claims.js';

/** A write that has waited this long is reported, by its process and by the doctor. */
export const PATIENCE_SECONDS = 10;

/** Whether the store, as it reads now, may hold a write that was reported as failed. */
type Stands = () => boolean;

const ignore = (): void => {};

/** Every write to an open store passes here. It has reached the disk when it resolves, or it is `store-failed`. */
export class Writes {
  readonly #root: RootDatabase;
  readonly #path: string;
  /** A replica need not: what it loses, it is given again. */
  readonly #awaitsDisk: boolean;
  readonly #gate = new Gate();
  readonly #answers = new Answers();
  readonly #claims: WriteClaims;
  #watch: NodeJS.Timeout | undefined;
  /** Ticks and not the clock, so that a process that was itself asleep blames no other. */
  #secondsWaited = 0;
  #unfinished = 0;
  readonly #closers: (() => void)[] = [];
  #hasWritten = false;
  #readersCheckedAt = 0;
  #hasFailed = false;
  /** LMDB gives up on a file whose meta page it could not write. */
  #fatal: unknown;
  /** As of the last tick. The answers that still come have had a second by the next. */
  #wasFatal = false;

  constructor(root: RootDatabase, path: string, { awaitsDisk }: { awaitsDisk: boolean }) {
    this.#awaitsDisk = awaitsDisk;
    this.#root = root;
    this.#path = path;
    this.#claims = new WriteClaims(path);
  }

  /** Runs `work` under the write lock. If it throws, none of it is written. */
  transaction<T>(work: () => T, stands?: Stands): Promise<T> {
    return this.batch(() => this.#root.childTransaction(work), stands);
  }

  /** `queue` hands LMDB's own thread its writes. With `durably: false`, it is enough that they can be read. */
  batch<T>(queue: () => Promise<T>, stands?: Stands, { durably } = { durably: true }): Promise<T> {
    const write = (): Promise<T> => this.#write(queue, stands, durably && this.#awaitsDisk, this.#gate);
    return this.#gate.tryEnter() ? write() : new Promise((resolve) => this.#gate.enter(() => resolve(write())));
  }

  /** Gives another thread's write the same warning if it waits. A worker's own does not reach the host. */
  watching<T>(write: Promise<T>): Promise<T> {
    this.#begin();
    return write.finally(() => this.#end());
  }

  /** Runs `work` once every write so far is on the disk. Later ones wait for its end. */
  hold<T>(work: () => Promise<T>): Promise<T> {
    return this.#gate.hold(async () => {
      if (this.#hasWritten) await this.#write(() => this.#root.childTransaction(ignore), undefined, true);
      return work();
    });
  }

  /** The store is closed, and could not be opened again. */
  giveUp(cause: unknown): void {
    this.#fatal ??= cause;
  }

  /** Moves reads on to the newest commit of any process. */
  showLatest(): void {
    this.#requireAlive();
    this.#root.resetReadTxn();
    this.#checkForPanic();
    this.#requireAlive();
  }

  /** LMDB shows a commit to readers before it flushes it, and does not take it back if that fails. */
  mayStand(stands: Stands | undefined): boolean {
    try {
      this.showLatest();
      this.#root.doesExist('meta');
      return stands?.() ?? true;
    } catch (cause) {
      this.#fatal ??= cause;
      return true;
    }
  }

  /** Closes the store, after the writes that were asked for. */
  async close(): Promise<void> {
    while (this.#unfinished > 0) await new Promise<void>((goOn) => this.#closers.push(goOn));
    clearInterval(this.#watch);
    this.#claims.close();
    if (this.#answers.isLockLost) return;
    // lmdb-js would wait for the flush of its last commit, which never comes if that one failed.
    if (this.#hasFailed) Object.assign(this.#root, { _endWrites: undefined });
    await this.#root.close();
  }

  /** A thousand sessions may write at once, so this makes as few promises as it can. */
  async #write<T>(queue: () => Promise<T>, stands: Stands | undefined, durably: boolean, gate?: Gate): Promise<T> {
    this.#hasWritten = true;
    const claimed = this.#claims.begin();
    let flushed: PromiseLike<unknown> | undefined;
    this.#begin();
    try {
      let result: T;
      try {
        if (claimed) await claimed;
        this.#requireAlive();
        this.#freeDeadReaders();
        const committed = queue();
        // It is asked for now, since later it would be another commit's.
        if (durably) flushed = this.#root.flushed.then(undefined, ignore);
        result = await this.#answers.wait('commit', committed);
      } finally {
        this.#claims.end();
      }
      // LMDB reports success even where the meta page that follows a flush was not written. Only a read shows it.
      this.#root.doesExist('meta');
      if (flushed) await this.#answers.wait('flush', flushed);
      return result;
    } catch (cause) {
      if (cause instanceof HistorianError) throw cause;
      this.#hasFailed = true;
      const mayStand = this.mayStand(stands);
      const outcome = mayStand
        ? 'the change may stand, so read before you repeat it; a power cut may still lose it'
        : 'nothing was changed';
      const problem = `the store could not be written: ${messageOf(cause)}; ${outcome}`;
      throw new HistorianError('store-failed', problem, { cause, mayStand });
    } finally {
      gate?.leave();
      this.#end();
    }
  }

  #begin(): void {
    if (this.#unfinished++ === 0) (this.#watch ??= setInterval(() => this.#tick(), 1_000)).ref();
  }

  #end(): void {
    this.#secondsWaited = 0;
    if (--this.#unfinished > 0) return;
    this.#watch?.unref();
    for (const goOn of this.#closers.splice(0)) goOn();
  }

  /** The snapshot of a reader that was killed keeps every later page from being used again. LMDB looks every 10 minutes. */
  #freeDeadReaders(): void {
    const now = Date.now();
    if (now !== this.#readersCheckedAt) this.#root.readerCheck();
    this.#readersCheckedAt = now;
  }

  /** Only a read shows it. Any other failure is left to the read that follows. */
  #checkForPanic(): void {
    try {
      this.#root.doesExist('meta');
    } catch (cause) {
      if (messageOf(cause).includes('MDB_PANIC')) this.#fatal ??= cause;
    }
  }

  #requireAlive(): void {
    if (this.#fatal === undefined) return;
    const cure = 'close it and open it again, and if that fails, start the process again';
    const problem = `the store at ${this.#path} cannot be used after a failed write; ${cure}`;
    throw new HistorianError('store-failed', problem, { cause: this.#fatal, mayStand: false });
  }

  #tick(): void {
    if (this.#unfinished === 0) {
      clearInterval(this.#watch);
      this.#watch = undefined;
      return;
    }
    if (this.#wasFatal) this.#answers.abandon(this.#fatal);
    else this.#checkForPanic();
    this.#wasFatal = this.#fatal !== undefined;
    if (++this.#secondsWaited === PATIENCE_SECONDS) {
      const wait = `a write to the Historian store at ${this.#path} has waited ${PATIENCE_SECONDS} s, and waits on`;
      const why = 'another process may be suspended in a commit, or the disk does not answer; run historian doctor';
      process.emitWarning(`${wait}: ${why}`, { code: 'HISTORIAN_STORE_BLOCKED' });
    }
  }
}
