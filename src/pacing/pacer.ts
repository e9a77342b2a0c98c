import { clamp } from '../basics/arithmetic.js';

const SLICE_MS = 1;
/** The most is low, since a slice of light work says little of what comes next. */
const QUOTA = { least: 4, most: 24 };

/** Work that is under way goes first. What it holds is then let go before the garbage collector has had to copy it. */
type Stage = 'beginning' | 'resuming';

/**
 * Spreads the work of many sessions over turns of the event loop. One commit can wake a thousand of them at once, and
 * all would ask before any had run, so it admits by count, and learns the count from how long each slice took.
 */
export class Pacer {
  readonly #waiting: Record<Stage, (() => void)[]> = { resuming: [], beginning: [] };
  #quota = 16;
  #admitted = 0;
  #sliceStart = 0;

  /** Gives nothing to wait for while the slice has room. */
  admit(stage: Stage): Promise<void> | undefined {
    if (this.#admitted === 0) this.#beginSlice();
    if (this.#admitted >= this.#quota) return new Promise((resolve) => this.#waiting[stage].push(resolve));
    this.#admitted++;
    return undefined;
  }

  #beginSlice(): void {
    this.#sliceStart = performance.now();
    setImmediate(() => this.#endSlice());
  }

  #endSlice(): void {
    if (this.#admitted >= this.#quota) {
      const fitting = (this.#admitted * SLICE_MS) / (performance.now() - this.#sliceStart);
      this.#quota = Math.round(clamp((this.#quota + fitting) / 2, QUOTA.least, QUOTA.most));
    }
    const next = this.#waiting.resuming.splice(0, this.#quota);
    next.push(...this.#waiting.beginning.splice(0, this.#quota - next.length));
    this.#admitted = next.length;
    if (next.length > 0) this.#beginSlice();
    for (const resolve of next) resolve();
  }
}
