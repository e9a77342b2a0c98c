import { getHeapStatistics } from 'node:v8';
import { LRUCache } from 'lru-cache';
import type { LastRender, RenderedHistory } from '../../compile/render-history.js';
import { heapBytesOf } from '../../json/size.js';

/** A history of fewer bytes is soon rendered again. It is kept only between quick steps, so idle sessions stay small. */
const SMALL = { size: 2 ** 16, keptMs: 2_000 };
/** Over all sessions. */
const MOST_SIZE = Math.min(2 ** 27, Math.floor(getHeapStatistics().heap_size_limit / 16));

/** The history of the last request of each owner, for as many as there is room for. */
export class LastRenders {
  readonly #byOwner = new LRUCache<object, { history: RenderedHistory; size: number }>({
    maxSize: MOST_SIZE,
    sizeCalculation: ({ size }) => size,
  });

  of(owner: object): LastRender {
    return { get: () => this.#byOwner.get(owner)?.history, set: (history) => this.#keep(owner, history) };
  }

  forget(owner: object): void {
    this.#byOwner.delete(owner);
  }

  sweep(): void {
    this.#byOwner.purgeStale();
  }

  #keep(owner: object, history: RenderedHistory): void {
    const { entries } = history.repairs;
    const last = this.#byOwner.peek(owner);
    const before = last?.history.repairs.entries ?? [];
    // Only what a history adds to the last one is measured.
    const isLonger = last && before.at(-1) === entries[before.length - 1];
    const size = isLonger ? last.size + heapBytesOf(entries.slice(before.length)) : heapBytesOf(entries);
    this.#byOwner.set(owner, { history, size }, { ttl: size < SMALL.size ? SMALL.keptMs : 0 });
  }
}
