import { randomInt } from 'node:crypto';
import { closeSync, constants, fchownSync, openSync, readSync, statSync, writeSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// When lmdb-js opens a store, it reads the number of the last commit and then writes it to the lock file, with no lock.
// A commit of another process between the two is forgotten, and the next one overwrites it. So openers and writers take
// turns: each sets a mark in a file and then looks for the other's, and writers give way.

const TURNS_FILE = '.turns';

/** The file is a table of times, in which each side has its own slots. Zero is no mark. */
interface Side {
  first: number;
  slots: number;
}
const OPENERS: Side = { first: 0, slots: 128 };
const WRITERS: Side = { first: OPENERS.slots, slots: 1_920 };

/** Then its process is taken to be dead or suspended. Nobody waits for longer. */
const MARK_STANDS_MS = 1_000;
const LOOK_EVERY_MS = 5;

/** This thread's. It cannot wait for itself, and need not: lmdb-js opens a store once in a process. */
const ownSlots = new Set<number>();

/** A folder that is full or read-only must still open, so a failure here only leaves it without marks. */
function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function blockFor(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

class Mark {
  #file: number | undefined;
  #slot: number | undefined;
  readonly #side: Side;
  readonly #others: Side;
  readonly #times: Float64Array;

  constructor(path: string, side: Side, others: Side) {
    this.#side = side;
    this.#others = others;
    this.#times = new Float64Array(others.slots);
    orNothing(() => {
      this.#file = openSync(join(path, TURNS_FILE), constants.O_RDWR | constants.O_CREAT, 0o600);
      // Made by root, it would otherwise lock the store's owner out.
      if (process.getuid?.() === 0) fchownSync(this.#file, statSync(path).uid, -1);
    });
  }

  /** Sets or renews the mark, and tells whether the other side has none. */
  claim(): boolean {
    const now = Date.now();
    this.#slot ??= this.#side.first + randomInt(this.#side.slots);
    ownSlots.add(this.#slot);
    this.#write(now);
    const [times, { first }] = [this.#times.fill(0), this.#others];
    orNothing(() => readSync(this.#file!, times, 0, times.byteLength, first * times.BYTES_PER_ELEMENT));
    return !times.some((time, at) => Math.abs(now - time) < MARK_STANDS_MS && !ownSlots.has(first + at));
  }

  clear(): void {
    if (this.#slot === undefined) return;
    this.#write(0);
    ownSlots.delete(this.#slot);
    this.#slot = undefined;
  }

  close(): void {
    this.clear();
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #write(time: number): void {
    const value = Float64Array.of(time);
    orNothing(() => writeSync(this.#file!, value, 0, value.byteLength, this.#slot! * value.byteLength));
  }
}

/** Waits on this thread, and gives the function that ends the claim. */
export function claimFolder(path: string, purpose: 'open' | 'write'): () => void {
  const mark = purpose === 'open' ? new Mark(path, OPENERS, WRITERS) : new Mark(path, WRITERS, OPENERS);
  for (const until = performance.now() + MARK_STANDS_MS; !mark.claim() && performance.now() < until; blockFor(1))
    if (purpose === 'write') mark.clear();
  return () => mark.close();
}

export function withClaim<T>(path: string, purpose: 'open' | 'write', work: () => T): T {
  const end = claimFolder(path, purpose);
  try {
    return work();
  } finally {
    end();
  }
}

/** The claims of an open store's writes, which wait without holding up the thread. */
export class WriteClaims {
  readonly #path: string;
  /** Made by the first write, so a store that is only read holds no file open. */
  #made: Mark | undefined;
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  #lookedAt = 0;

  constructor(path: string) {
    this.#path = resolve(path);
  }

  get #mark(): Mark {
    return (this.#made ??= new Mark(this.#path, WRITERS, OPENERS));
  }

  /** Gives nothing to wait for if it may commit at once. Those that wait go on in the order asked. */
  begin(): Promise<void> | undefined {
    const isMarked = this.#running > 0 && performance.now() - this.#lookedAt < LOOK_EVERY_MS;
    if (this.#waiting.length === 0 && (isMarked || this.#claim())) {
      this.#running++;
      return undefined;
    }
    return new Promise((goOn) => {
      if (this.#waiting.push(goOn) === 1) void this.#giveWay();
    });
  }

  end(): void {
    if (--this.#running === 0) this.#mark.clear();
  }

  close(): void {
    this.#made?.close();
  }

  #claim(): boolean {
    this.#lookedAt = performance.now();
    return this.#mark.claim();
  }

  async #giveWay(): Promise<void> {
    do {
      if (this.#running === 0) this.#mark.clear();
      await sleep(1);
    } while (!this.#claim());
    this.#running += this.#waiting.length;
    for (const goOn of this.#waiting.splice(0)) goOn();
  }
}
