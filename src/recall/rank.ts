import { sum } from '../basics/arithmetic.js';
import { exactHolders, opaqueHolders } from './exact.js';
import type { QueryWord } from './query.js';
import { rarity, type Search, type Sought, soughtTerms } from './sought.js';
import type { DocumentId, Scores, TermIndex } from './term-index.js';

export interface Ranked {
  id: DocumentId;
  score: number;
}

export interface Ranking {
  /** The hits by words alone. */
  ranked: Ranked[];
  /** How telling each term is. */
  weights: Map<string, number>;
  /** All that were scored, best first. */
  scored: Ranked[];
  /** Those that were scored, each with the weight of the terms that it holds. */
  holders: Scores;
  /** Those that share more than one common word with the query. */
  strong: Set<DocumentId>;
  /** The turns of speakers that the query names. */
  spoken: Set<DocumentId>;
  /** Those that hold a name that the query asks for. */
  exact(): Set<DocumentId>;
}

/** How many documents are scored in full, unless more hits than that are asked for. */
const CANDIDATES = 1_000;

/** A term in this share of a large index tells nothing and costs the most, so it is scored only for want of others. */
const EVERYWHERE = 0.9;

/** An answer seldom repeats the words of its question, so a term counts in part for the turns around it. */
const NEIGHBOURS = [
  { distance: -1, share: 0.6 },
  { distance: 1, share: 0.4 },
  { distance: -2, share: 0.4 },
  { distance: 2, share: 0.3 },
];
/** Of that credit, what is added even where the turn has the term itself. */
const TOPIC_SHARE = 0.25;

/** What a turn gains by holding the whole query itself, so that it passes those that only stand near it. */
const COVERAGE_BOOST = 0.4;

/** People mostly tell of themselves, so a question that names a speaker favours that speaker's turns. */
export const SPEAKER_BOOST = 1.5;

/** A hash is mostly in a long output, whose length would put it behind short turns with the question's other words. */
const OPAQUE_BOOST = 4;

/** A summary is long and second-hand: its score is cut, and it gets few places while originals are waiting. */
const SUMMARY = { share: 0.6, places: 0.1 };

/** A term is common if this many documents hold it, and it tells at most this share of what the query's rarest word does. */
const COMMON = { holders: 5, ofIndex: 0.02, ofRarest: 0.5 };

/** How many hits are given where each shares only a common word with the query. */
const WEAK_PLACES = 3;

export function speakerTerm(term: string): string {
  return `@${term}`;
}

/** The best documents that hold a word of the query. */
export function rank(index: TermIndex, search: Search): Ranking {
  const { words, limit, admits } = search;
  const present = soughtTerms(index, search);
  const mostHolders = Math.max(CANDIDATES, limit, EVERYWHERE * index.size);
  const sought = present.filter(({ holders }, at) => at === 0 || holders.length <= mostHolders);
  const weights = new Map(sought.map(({ term, frequency, share }) => [term, share * rarity(index, frequency)]));
  const candidates = candidatesOf(sought, weights, Math.max(CANDIDATES, limit));
  // A turn that the filter leaves out still tells what its neighbour is about.
  const inView = admits ? surroundingsOf(candidates) : candidates;
  const isCommon = commonAmong(index, present, words);
  const totals = new Map<DocumentId, number>();
  const commonWordOf = new Map<DocumentId, QueryWord>();
  const strong = new Set<DocumentId>();
  for (const entry of sought) {
    const scores = index.scores(entry.term, inView);
    const common = isCommon(entry);
    for (const id of scores.keys()) {
      if (!common || (commonWordOf.get(id) ?? entry.word) !== entry.word) strong.add(id);
      if (common) commonWordOf.set(id, entry.word);
      // The reply to a telling match, or its speaker's next turn, may be the answer.
      else if (typeof id === 'number') strong.add(id + 1).add(id + 2);
    }
    for (const [id, score] of withNeighbours(scores, candidates))
      totals.set(id, (totals.get(id) ?? 0) + entry.share * score);
  }
  const spoken = new Set(words.flatMap(({ whole }) => index.holders(speakerTerm(whole))));
  const wholeQuery = sum(sought, ({ term }) => weights.get(term)!);
  const opaque = opaqueHolders(sought);
  const scored = Array.from(candidates, ([id, held]) => {
    const standing = typeof id === 'string' ? SUMMARY.share : spoken.has(id) ? SPEAKER_BOOST : 1;
    const boost = (opaque.has(id) ? OPAQUE_BOOST : 1) * (1 + (COVERAGE_BOOST * held) / wholeQuery);
    return { id, score: totals.get(id)! * standing * boost };
  }).sort(byScore);
  const best = scored.filter(({ id }) => strong.has(id));
  const ranked = best.length > 0 ? fillPlaces(best, limit) : fillPlaces(scored, Math.min(limit, WEAK_PLACES));
  return { ranked, weights, scored, holders: candidates, strong, spoken, exact: () => exactHolders(sought, search) };
}

/** A word that nothing holds is the rarest of all. The only word of a query is never common. */
function commonAmong(
  index: TermIndex,
  present: readonly Sought[],
  words: readonly QueryWord[],
): (entry: Sought) => boolean {
  const rarest = Math.min(...words.map((word) => present.find((each) => each.word === word)?.frequency ?? 0));
  return ({ frequency }) =>
    words.length > 1 &&
    frequency >= Math.max(COMMON.holders, COMMON.ofIndex * index.size) &&
    rarity(index, frequency) <= COMMON.ofRarest * rarity(index, rarest);
}

function surroundingsOf(candidates: Scores): Set<DocumentId> {
  const ids = new Set(candidates.keys());
  for (const id of candidates.keys())
    if (typeof id === 'number') for (const { distance } of NEIGHBOURS) ids.add(id + distance);
  return ids;
}

/** The documents that hold most of the query, going by presence alone, each with the weight that it holds. */
function candidatesOf(sought: readonly Sought[], weights: ReadonlyMap<string, number>, most: number): Scores {
  const held = new Map<DocumentId, number>();
  const lastPlace = (): number => Float64Array.from(held.values()).sort()[held.size - most] ?? 0;
  let isOpen = true;
  for (const [at, { term, holders }] of sought.entries()) {
    const weight = weights.get(term)!;
    // A document that has none of the terms so far cannot catch up once those that are left weigh too little.
    isOpen &&= lastPlace() <= sum(sought.slice(at), (each) => weights.get(each.term)!);
    for (const id of holders) {
      const before = held.get(id);
      if (isOpen || before !== undefined) held.set(id, (before ?? 0) + weight);
    }
  }
  if (held.size <= most) return held;
  const [ranked, least] = [[] as Ranked[], lastPlace()];
  held.forEach((score, id) => score >= least && ranked.push({ id, score }));
  return new Map(
    ranked
      .sort(byScore)
      .slice(0, most)
      .map(({ id, score }) => [id, score]),
  );
}

function withNeighbours(own: Scores, candidates: Scores): Scores {
  const credits = new Map<number, number>();
  for (const [id, score] of own) {
    if (typeof id === 'string') continue;
    for (const { distance, share } of NEIGHBOURS) {
      const seq = id - distance;
      if (candidates.has(seq)) credits.set(seq, Math.max(credits.get(seq) ?? 0, share * score));
    }
  }
  for (const [seq, credit] of credits) own.set(seq, Math.max(own.get(seq) ?? 0, credit) + TOPIC_SHARE * credit);
  return own;
}

function seqOf({ id }: Ranked): number {
  return typeof id === 'number' ? id : 0;
}

/** Of equals, the newer message comes first, and summaries come last. */
export function byScore(a: Ranked, b: Ranked): number {
  return b.score - a.score || seqOf(b) - seqOf(a) || Number(a.id > b.id) - Number(a.id < b.id);
}

export function fillPlaces(sorted: readonly Ranked[], limit: number): Ranked[] {
  const originals = sorted.filter(({ id }) => typeof id === 'number').length;
  let places = Math.max(Math.round(limit * SUMMARY.places), limit - originals);
  return sorted.filter(({ id }) => typeof id === 'number' || places-- > 0).slice(0, limit);
}
