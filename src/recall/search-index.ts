import { sum } from '../basics/arithmetic.js';
import type { VectorOwner } from '../model/embedder.js';
import type { ScopeHit, SearchFilter } from '../model/recall.js';
import type { ScopeStore } from '../store/scope-store.js';
import type { SessionStore } from '../store/session-store.js';
import { Vocabulary } from './compounds.js';
import { Documents, firstIdOf, IDS_A_SOURCE, type Source } from './documents.js';
import { isOpaque } from './exact.js';
import { excerptsOf, type Probe, probeOf, probesOf } from './excerpts.js';
import { blend } from './meaning/blend.js';
import { passagesOf } from './meaning/passages.js';
import type { QueryVector } from './meaning/queries.js';
import { VectorSearch } from './meaning/vector-search.js';
import { MemorySource } from './memory-source.js';
import { wordsOfQuery } from './query.js';
import { rank } from './rank.js';
import { SessionSource } from './session-source.js';
import { snippetOf, stretchesOf } from './snippet.js';
import type { Search } from './sought.js';
import type { DocumentId } from './term-index.js';
import { termsOf } from './words.js';

/** What is searched as one: a session, or a scope's sessions and its memories. */
export interface Corpus {
  key: VectorOwner;
  sessions: readonly SessionStore[];
  memories?: ScopeStore;
}

export interface Question {
  query: string;
  limit: number;
  filter?: SearchFilter;
  meaning?: QueryVector;
}

export interface Answer {
  hits: ScopeHit[];
  /** Those with texts that could not be searched by meaning. */
  lackingVectors: VectorOwner[];
  /** Some of the embedder's vectors differ in length from the query's. */
  hasOtherLength: boolean;
}

/** A term that so many scanned texts hold is too common to be worth finding in more. */
const SCANNED_HOLDERS = 100;

/** The search index of one corpus. Its terms are counted over all of it, so scores compare between its sessions. */
export class SearchIndex {
  readonly #documents: Documents;
  /** By their first ids. */
  readonly #sources = new Map<number, Source>();
  #nextFirstId = 0;

  constructor(mostBytes: number) {
    this.#documents = new Documents(mostBytes);
  }

  get bytes(): number {
    return this.#documents.bytes + sum([...this.#sources.values()], ({ bytes }) => bytes);
  }

  get isStale(): boolean {
    return this.#documents.terms.isStale;
  }

  search(corpus: Corpus, { query, limit, filter = {}, meaning }: Question): Answer {
    const { terms, vocabulary } = this.#documents;
    const words = wordsOfQuery(query);
    if (words.length === 0) return { hits: [], lackingVectors: [], hasOtherLength: false };
    this.#catchUp(corpus, filter);
    const isFiltered = Object.values(filter).some((bound) => bound !== undefined);
    const admits = isFiltered ? (id: DocumentId): boolean => this.#sourceOf(id).admits(id, filter) : undefined;
    const pieces = words.flatMap(({ whole, parts }) => (parts.length > 0 ? [] : vocabulary.partsOf(whole)));
    const probes = [...probesOf(words), ...pieces.map((piece) => probeOf(piece))];
    const excerpts = this.#scan(probes, admits);
    const guests = new Map(Array.from(excerpts, ([id, some]) => [id, termsOf(some.join(' '))]));
    const ofGuests = new Vocabulary();
    for (const each of guests.values()) ofGuests.add(each);
    const search = { query, words, limit, admits, vocabularies: [vocabulary, ofGuests] };
    const byWords = terms.including(guests, () => rank(terms, search));
    const vectors = meaning && new VectorSearch(this.#documents, this.#sources, meaning);
    const ranked = vectors && !words.every(isOpaque) ? blend(byWords, vectors, search) : byWords.ranked;

    const stretchesAt = (id: DocumentId): string[] => {
      const { text, message } = this.#sourceOf(id).read(id);
      const at = typeof id === 'number' && !byWords.holders.has(id) ? vectors?.closest(id)?.passage : undefined;
      const passage = at === undefined ? undefined : passagesOf(text, message)[at];
      if (passage === undefined) return stretchesOf(text, probes);
      return [`${at === 0 ? '' : '…'}${passage}${text.trimEnd().endsWith(passage) ? '' : '…'}`];
    };
    const hits = ranked.map(({ id, score }) => {
      const snippet = snippetOf(excerpts.get(id) ?? stretchesAt(id), byWords.weights);
      return { ...this.#sourceOf(id).hitOf(id), snippet, score };
    });
    return { hits, lackingVectors: vectors?.lacking ?? [], hasOtherLength: vectors?.hasOtherLength ?? false };
  }

  #sourceOf(id: DocumentId): Source {
    return this.#sources.get(firstIdOf(id))!;
  }

  #catchUp({ sessions, memories }: Corpus, filter: SearchFilter): void {
    const documents = this.#documents;
    const unknown = new Map<VectorOwner, SessionStore>(sessions.map((session) => [session.key, session]));
    for (const [firstId, source] of this.#sources) {
      if (!(source instanceof SessionSource) || unknown.delete(source.vectors.owner)) continue;
      source.leave();
      this.#sources.delete(firstId);
      documents.unsketched.delete(firstId);
    }
    const enter = (source: Source): void => {
      this.#sources.set(this.#nextFirstId, source);
      this.#nextFirstId += IDS_A_SOURCE;
    };
    if (memories && this.#nextFirstId === 0) enter(new MemorySource(memories, documents, 0));
    for (const session of unknown.values()) enter(new SessionSource(session, documents, this.#nextFirstId));
    for (const source of this.#sources.values()) source.catchUp(filter);
  }

  /** The passages that match, of each text that is not in the index. */
  #scan(probes: readonly Probe[], admits: Search['admits']): Map<DocumentId, string[]> {
    const found = new Map<DocumentId, string[]>();
    const wanted = new Map(probes.map((probe) => [probe, SCANNED_HOLDERS]));
    for (const id of [...this.#documents.scanned].reverse()) {
      if (wanted.size === 0) break;
      if (admits && !admits(id)) continue;
      const { text } = this.#sourceOf(id).read(id);
      const excerpts = new Set<string>();
      for (const [probe, left] of wanted) {
        const some = excerptsOf(text, probe);
        for (const excerpt of some) excerpts.add(excerpt);
        if (some.length === 0) continue;
        if (left > 1) wanted.set(probe, left - 1);
        else wanted.delete(probe);
      }
      if (excerpts.size > 0) found.set(id, [...excerpts]);
    }
    return found;
  }
}
