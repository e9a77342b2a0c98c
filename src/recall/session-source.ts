import { sum } from '../basics/arithmetic.js';
import type { Range } from '../model/range.js';
import type { SearchFilter } from '../model/recall.js';
import type { SummaryRecord } from '../model/summary.js';
import type { SessionStore } from '../store/session-store.js';
import type { VectorStore } from '../store/vector-store.js';
import { Catalogue, roleOf } from './catalogue.js';
import type { Documents, Source } from './documents.js';
import { searchableText, speakerOf } from './searchable.js';
import type { DocumentId } from './term-index.js';

/** One session's messages and summaries in an index. The store must not move during a search. */
export class SessionSource implements Source {
  readonly #store: SessionStore;
  readonly #documents: Documents;
  /** A message's id is this and its seq. */
  readonly #firstId: number;
  readonly #catalogue = new Catalogue();
  /** By seq, less one. */
  readonly #digests: number[] = [];
  /** By their ids as documents. */
  #summaries = new Map<string, SummaryRecord>();
  #revision = 0;
  /** An edit of a message's time alone leaves its digest as it was. */
  #timesMayBeStale = false;

  constructor(store: SessionStore, documents: Documents, firstId: number) {
    this.#store = store;
    this.#documents = documents;
    this.#firstId = firstId;
  }

  get vectors(): VectorStore {
    return this.#store.vectors;
  }

  get bytes(): number {
    return this.#catalogue.bytes;
  }

  catchUp({ since, until }: SearchFilter): void {
    if (this.#store.revision() !== this.#revision) this.#catchUpTexts();
    if ((since ?? until) === undefined || !this.#timesMayBeStale) return;
    for (const message of this.#store.messages({ first: 1, last: this.#digests.length })) this.#catalogue.add(message);
    this.#timesMayBeStale = false;
  }

  /** For a session that has left the index's scope. */
  leave(): void {
    for (const id of [...this.ids(), ...this.#summaries.keys()]) this.#documents.discard(id);
  }

  *ids(): Generator<number> {
    for (let seq = 1; seq <= this.#digests.length; seq++) if (this.#catalogue.has(seq)) yield this.#firstId + seq;
  }

  admits(id: DocumentId, filter: SearchFilter): boolean {
    if (typeof id === 'number') return this.#catalogue.admits(id - this.#firstId, filter);
    return this.#catalogue.admitsSummary(this.#summaries.get(id)!, filter);
  }

  read(id: DocumentId): ReturnType<Source['read']> {
    if (typeof id === 'string') return { text: this.#store.summary(this.#summaries.get(id)!.id) };
    const [message] = this.#store.messages(this.#rangeOf(id));
    return { text: searchableText(message!), message };
  }

  vectorNameOf(id: number): number {
    return id - this.#firstId;
  }

  hitOf(id: DocumentId): ReturnType<Source['hitOf']> {
    const range = this.#rangeOf(id);
    const [message] = this.#store.messages(range);
    const { seq, time, synthetic } = message!;
    const tokens = sum([...this.#store.rows(range)], (row) => row.tokens);
    const hit = { session: this.#store.header().id, seq, tokens, ...(time !== undefined && { time }) };
    if (typeof id === 'string') return { ...hit, summary: this.#summaries.get(id)!.id };
    return { ...hit, role: roleOf(message!), ...(synthetic && { synthetic }) };
  }

  #rangeOf(id: DocumentId): Range {
    return typeof id === 'number' ? { first: id - this.#firstId, last: id - this.#firstId } : this.#summaries.get(id)!;
  }

  #catchUpTexts(): void {
    const { revision, lastSeq, rowsChangedAt, summariesChangedAt } = this.#store.header();
    const known = this.#digests.length;
    let seq = rowsChangedAt > this.#revision ? 1 : known + 1;
    this.#timesMayBeStale ||= seq <= known;
    const changed: number[] = [];
    for (const { digest } of this.#store.rows({ first: seq, last: lastSeq })) {
      // As much of it as one number holds.
      const short = digest[0] * 2 ** 21 + (digest[1] >>> 11);
      if (seq <= known && this.#digests[seq - 1] !== short) changed.push(seq);
      this.#digests[seq++ - 1] = short;
    }
    for (const each of changed) {
      this.#documents.discard(this.#firstId + each);
      this.#catalogue.discard(each);
      this.#addMessages({ first: each, last: each });
    }
    this.#addMessages({ first: known + 1, last: lastSeq });
    if (summariesChangedAt > this.#revision) this.#catchUpSummaries();
    this.#revision = revision;
  }

  /** An outdated summary may quote what has since been edited or removed. */
  #catchUpSummaries(): void {
    const before = this.#summaries;
    const current = this.#store.summaries().filter(({ outdated }) => !outdated);
    this.#summaries = new Map(current.map((record) => [`${this.#firstId} ${record.id}`, record]));
    for (const id of before.keys()) if (!this.#summaries.has(id)) this.#documents.discard(id);
    for (const [id, { revision, time }] of this.#summaries) {
      const known = before.get(id);
      if (known?.revision === revision && known.time === time) continue;
      this.#documents.discard(id);
      this.#documents.add(id, this.read(id).text);
    }
  }

  #addMessages(range: Range): void {
    for (const message of this.#store.messages(range)) {
      const text = searchableText(message);
      this.#catalogue.add(message);
      this.#documents.add(this.#firstId + message.seq, text, speakerOf(message, text));
    }
  }
}
