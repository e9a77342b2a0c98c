import { sum } from '../basics/arithmetic.js';
import { type Answer, type Corpus, type Question, SearchIndex } from './search-index.js';

/** The indexes that one thread keeps warm, within a budget. */
export class Indexes {
  readonly #mostBytes: number;
  /** The least recently used first. */
  readonly #byKey = new Map<Corpus['key'], { index: SearchIndex; bytes: number }>();

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes;
  }

  get isEmpty(): boolean {
    return this.#byKey.size === 0;
  }

  search(corpus: Corpus, question: Question): Answer {
    const index = this.#byKey.get(corpus.key)?.index ?? new SearchIndex(this.#mostBytes);
    // It is put back only after the search, so one that a failure left half updated is never used again.
    this.forget(corpus.key);
    const answer = index.search(corpus, question);
    const kept = { index, bytes: index.bytes };
    let bytes = sum([kept, ...this.#byKey.values()], (each) => each.bytes);
    for (const [key, other] of this.#byKey) {
      if (bytes <= this.#mostBytes) break;
      bytes -= other.bytes;
      this.forget(key);
    }
    if (!index.isStale) this.#byKey.set(corpus.key, kept);
    return answer;
  }

  forget(key: Corpus['key']): void {
    this.#byKey.delete(key);
  }
}
