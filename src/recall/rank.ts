import { sum } from '../model/arithmetic.js';
import type { QueryWord } from './query.js';
import type { DocumentId, Scores, TermIndex } from './term-index.js';

export interface Ranked {
  id: DocumentId;
  score: number;
}

interface Sought {
  term: string;
  holders: DocumentId[];
  /** How much of its score counts. */
  share: number;
}

/** How many documents are scored in full, unless more hits than that are asked for. */
const CANDIDATES = 1_000;

/** A term in this share of a large index tells nothing and costs the most, so it is scored only for want of others. */
const EVERYWHERE = 0.9;

/** What a name's parts share where the whole name is found: too little for any of them to pass it. */
const PARTS_SHARE = 0.15;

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
const SPEAKER_BOOST = 1.5;

/** A summary is long and second-hand: its score is cut, and it gets few places while originals are waiting. */
const SUMMARY = { share: 0.6, places: 0.1 };

export function speakerTerm(term: string): string {
  return `@${term}`;
}

/** The best documents that hold a word of the query, and how telling each term is. */
export function rank(
  index: TermIndex,
  words: readonly QueryWord[],
  limit: number,
): { ranked: Ranked[]; weights: Map<string, number> } {
  const sought = soughtTerms(index, words, limit);
  const weights = new Map(
    sought.map(({ term, holders, share }) => [term, share * Math.log(1 + index.size / holders.length)]),
  );
  const candidates = candidatesOf(sought, weights, Math.max(CANDIDATES, limit));
  const totals = new Map<DocumentId, number>();
  for (const { term, share } of sought) {
    for (const [id, score] of withNeighbours(index.scores(term, candidates), candidates))
      totals.set(id, (totals.get(id) ?? 0) + share * score);
  }
  const spoken = new Set(words.flatMap(({ whole }) => index.holders(speakerTerm(whole))));
  const wholeQuery = sum(sought, ({ term }) => weights.get(term)!);
  const scored = Array.from(candidates, ([id, held]) => {
    const standing = typeof id === 'string' ? SUMMARY.share : spoken.has(id) ? SPEAKER_BOOST : 1;
    return { id, score: totals.get(id)! * standing * (1 + (COVERAGE_BOOST * held) / wholeQuery) };
  });
  return { ranked: fillPlaces(scored.sort(byScore), limit), weights };
}

function soughtTerms(index: TermIndex, words: readonly QueryWord[], limit: number): Sought[] {
  const sought = new Map<string, Sought>();
  const seek = (term: string, share: number): number => {
    const known = sought.get(term) ?? { term, holders: index.holders(term), share };
    sought.set(term, { ...known, share: Math.max(share, known.share) });
    return known.holders.length;
  };
  for (const { whole, parts } of words) {
    // Words such as "self-care" are as often written apart.
    const isProse = /^\p{L}+-\p{L}+$/u.test(whole);
    const found = seek(whole, 1);
    // A name that fills every place needs no parts, and they are the commonest terms.
    if (found >= limit && !isProse) continue;
    const share = found > 0 ? (isProse ? 1 : PARTS_SHARE) / parts.length : 1;
    for (const part of parts) seek(part, share);
  }
  const rarestFirst = [...sought.values()]
    .filter(({ holders }) => holders.length > 0)
    .sort((a, b) => a.holders.length - b.holders.length);
  const mostHolders = Math.max(CANDIDATES, limit, EVERYWHERE * index.size);
  return rarestFirst.filter(({ holders }, at) => at === 0 || holders.length <= mostHolders);
}

/** The documents that hold most of the query, going by presence alone, each with the weight that it holds. */
function candidatesOf(sought: readonly Sought[], weights: ReadonlyMap<string, number>, most: number): Scores {
  const held = new Map<DocumentId, number>();
  for (const { term, holders } of sought) {
    const weight = weights.get(term)!;
    for (const id of holders) held.set(id, (held.get(id) ?? 0) + weight);
  }
  if (held.size <= most) return held;
  const ranked: Ranked[] = [];
  held.forEach((score, id) => ranked.push({ id, score }));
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
function byScore(a: Ranked, b: Ranked): number {
  return b.score - a.score || seqOf(b) - seqOf(a) || Number(a.id > b.id) - Number(a.id < b.id);
}

function fillPlaces(sorted: readonly Ranked[], limit: number): Ranked[] {
  const originals = sorted.filter(({ id }) => typeof id === 'number').length;
  let places = Math.max(Math.round(limit * SUMMARY.places), limit - originals);
  return sorted.filter(({ id }) => typeof id === 'number' || places-- > 0).slice(0, limit);
}
