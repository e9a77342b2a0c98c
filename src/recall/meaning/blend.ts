import { clamp } from '../../basics/arithmetic.js';
import { byScore, fillPlaces, type Ranked, type Ranking, SPEAKER_BOOST } from '../rank.js';
import type { Search } from '../sought.js';
import type { DocumentId } from '../term-index.js';
import type { VectorSearch } from './vector-search.js';

/** How much of a score is meaning's. The rest is the words'. */
const MEANING_SHARE = 0.4;

/** How many vectors are read: of those whose sketches are closest, of the best by words, and to tell what is usual. */
const READ = { closest: 500, byWords: 200, sample: 64, leastSample: 8 };

/** A hit that shares no word needs this cosine, and this share of the closest one's lead over what is usual. */
const NEEDED = { cosine: 0.15, lead: 0.4 };

/** Where nothing comes this share of the way from the usual cosine to 1, even the closest counts only in part. */
const FULL_LEAD = 0.25;

/**
 * One ranking by words and by meaning. Each side's scores are scaled so that its best is 1, and then added, since ranks
 * alone would hide how far a clear winner leads.
 */
export function blend(byWords: Ranking, vectors: VectorSearch, { limit, admits }: Search): Ranked[] {
  const { sketches, query } = vectors;
  const scored = byWords.scored.slice(0, Math.max(READ.byWords, limit));
  const wordScores = new Map([...scored, ...byWords.ranked].map(({ id, score }) => [id, score / scored[0]!.score]));
  const cosines = new Map<DocumentId, number>();
  for (const id of new Set([
    ...sketches.shortlist(query, Math.max(READ.closest, limit), admits),
    ...wordScores.keys(),
  ])) {
    const cosine = typeof id === 'number' ? vectors.closest(id)?.cosine : undefined;
    if (cosine !== undefined) cosines.set(id, cosine);
  }
  if (cosines.size === 0) return byWords.ranked;

  const best = [...cosines.values()].reduce((a, b) => Math.max(a, b));
  const usual = Math.min(best, usualCosine(vectors));
  const fullLead = Math.max(best - usual, FULL_LEAD * (1 - usual), Number.EPSILON);
  const needed = Math.max(NEEDED.cosine, usual + NEEDED.lead * (best - usual));
  const exact = byWords.exact();
  const given = new Set(byWords.ranked.map(({ id }) => id));
  const ids = [...new Set([...wordScores.keys(), ...cosines.keys()])].filter(
    (id) => given.has(id) || byWords.strong.has(id) || (cosines.get(id) ?? 0) >= needed,
  );
  const blended = ids.map((id) => {
    const words = wordScores.get(id) ?? 0;
    const cosine = cosines.get(id);
    const standing = byWords.spoken.size === 0 || byWords.spoken.has(id) ? 1 : 1 / SPEAKER_BOOST;
    // A text with no vector yet is taken to mean what its words say.
    const sense = cosine === undefined ? words : standing * clamp((cosine - usual) / fullLead, 0, 1);
    // With full marks for meaning, an exact match is passed by nothing that its words alone would have beaten.
    return { id, score: (1 - MEANING_SHARE) * words + MEANING_SHARE * (exact.has(id) ? 1 : sense) };
  });
  return fillPlaces(blended.sort(byScore), limit);
}

/** Some models put all texts close together, so a cosine tells something only beside the median. */
function usualCosine(vectors: VectorSearch): number {
  const cosines = vectors.sketches.sample(READ.sample).flatMap((id) => vectors.closest(id)?.cosine ?? []);
  return cosines.length < READ.leastSample ? 0 : cosines.sort((a, b) => a - b)[cosines.length >> 1]!;
}
