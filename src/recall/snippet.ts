import { sum } from '../model/arithmetic.js';
import { excerptsOf, passage, type Probe } from './excerpts.js';
import { readWords } from './words.js';

const SNIPPET_CHARACTERS = 200;
/** Matches this close together are shown together. */
const SPAN_CHARACTERS = 140;
const READ_WHOLE_CHARACTERS = 4_000;

interface Match {
  start: number;
  end: number;
  terms: string[];
}

/** One line around the place where the weightiest terms meet. */
export function snippetOf(text: string, weights: ReadonlyMap<string, number>, probes: readonly Probe[]): string {
  const excerpts = text.length > READ_WHOLE_CHARACTERS ? probes.flatMap((probe) => excerptsOf(text, probe)) : [];
  const line = (excerpts.length > 0 ? excerpts.join(' ') : text).replace(/\s+/g, ' ').trim();
  if (line.length <= SNIPPET_CHARACTERS) return line;
  const { start, end } = bestSpan(matchesIn(line, weights), weights);
  const length = Math.min(end - start, SNIPPET_CHARACTERS);
  return passage(line, end - length, end, Math.floor((SNIPPET_CHARACTERS - length) / 2));
}

function matchesIn(line: string, weights: ReadonlyMap<string, number>): Match[] {
  const matches: Match[] = [];
  readWords(line, ({ whole, parts }, start, end) => {
    const terms = [whole, ...parts].filter((term) => weights.has(term));
    if (terms.length > 0) matches.push({ start, end, terms });
  });
  return matches;
}

function bestSpan(matches: readonly Match[], weights: ReadonlyMap<string, number>): { start: number; end: number } {
  let best = { start: 0, end: 0, weight: 0 };
  for (const [first, { start }] of matches.entries()) {
    const seen = new Set<string>();
    let weight = 0;
    for (let at = first; at === first || (matches[at]?.end ?? Infinity) - start <= SPAN_CHARACTERS; at++) {
      const { end, terms } = matches[at]!;
      weight += sum(terms, (term) => (seen.has(term) ? 0 : weights.get(term)!));
      for (const term of terms) seen.add(term);
      const isTighter = weight === best.weight && end - start < best.end - best.start;
      if (weight > best.weight || isTighter) best = { start, end, weight };
    }
  }
  return best;
}
