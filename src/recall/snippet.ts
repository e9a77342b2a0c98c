import { sum } from '../basics/arithmetic.js';
import { sliceWhole } from '../wording/quote.js';
import { sentencesOf } from '../salience/sentences.js';
import { excerptsOf, passage, type Probe } from './excerpts.js';
import { readWords } from './words.js';

const SNIPPET_CHARACTERS = 400;
/** Of a log or of code, whose next line is seldom the rest of a thought. */
const LISTING_CHARACTERS = 200;
/** Matches this close together are shown together. */
const SPAN_CHARACTERS = 140;
/** The most that is shown before a match while there is more to show after it. */
const LEAD_CHARACTERS = 100;
const READ_WHOLE_CHARACTERS = 4_000;

const SENTENCE_END = /[.!?]["'’”»)]?\s|(?![.!?])\p{Sentence_Terminal}/u;

interface Span {
  start: number;
  end: number;
}

interface Match extends Span {
  terms: string[];
}

/** The stretches of a text that a snippet may come from. */
export function stretchesOf(text: string, probes: readonly Probe[]): string[] {
  const excerpts = text.length > READ_WHOLE_CHARACTERS ? probes.flatMap((probe) => excerptsOf(text, probe)) : [];
  return excerpts.length > 0 ? excerpts : [text];
}

/** One line: all of a short text, or else the place where the weightiest terms meet, and what follows it. */
export function snippetOf(stretches: readonly string[], weights: ReadonlyMap<string, number>): string {
  const lines = stretches.map((text) => ({ text, line: text.replace(/\s+/g, ' ').trim() }));
  if (lines.length === 1 && lines[0]!.line.length <= SNIPPET_CHARACTERS) return lines[0]!.line;
  const { text, line, span } = lines
    .map((each) => ({ ...each, span: bestSpan(matchesIn(each.line, weights), weights) }))
    .sort((a, b) => b.span.weight - a.span.weight || roomAfter(b) - roomAfter(a))[0]!;
  const { end } = span;
  const start = Math.max(span.start, end - LISTING_CHARACTERS);
  const near = line.slice(Math.max(0, start - LEAD_CHARACTERS), start + SNIPPET_CHARACTERS);
  const isListing = text.split('\n', 6).length > 5 && !SENTENCE_END.test(near);
  if (isListing) return passage(line, start, end, Math.floor((LISTING_CHARACTERS - (end - start)) / 2));
  return sentencesAround(line, { start, end });
}

/** Stretches overlap, and the same match may lie at the end of one and in the middle of another. */
function roomAfter({ line, span }: { line: string; span: Span }): number {
  return Math.min(line.length - span.end, SNIPPET_CHARACTERS - LEAD_CHARACTERS);
}

/** An answer mostly follows the words that lead to it, so the room goes there first. */
function sentencesAround(line: string, match: Span): string {
  const earliest = Math.max(0, Math.min(match.start - LEAD_CHARACTERS, line.length - SNIPPET_CHARACTERS));
  // Read from a little further out, so that the cuts are not taken for the ends of sentences.
  const offset = Math.max(0, earliest - LEAD_CHARACTERS);
  const sentences = sentencesOf(line.slice(offset, match.end + SNIPPET_CHARACTERS)).map(({ start, end }) => ({
    start: offset + start,
    end: offset + end,
  }));
  const opening = sentences.find(({ start }) => start >= earliest && start <= match.start);
  const from = opening?.start ?? earliest + line.slice(earliest, match.start).search(/(?<=^\S{0,30} )/);
  const start = Math.max(earliest, from);
  const latest = start + SNIPPET_CHARACTERS;
  const closing = sentences.findLast((each) => each.start >= match.end && each.end <= latest);
  const end = latest >= line.length ? line.length : closing?.end;
  const shown = sliceWhole(line, start, end ?? latest);
  return [
    start > 0 && !shown.startsWith('…') ? '…' : '',
    end === undefined ? shown.replace(/ \S{0,30}$/, '') : shown,
    end === line.length ? '' : '…',
  ].join('');
}

function matchesIn(line: string, weights: ReadonlyMap<string, number>): Match[] {
  const matches: Match[] = [];
  readWords(line, ({ whole, parts }, start, end) => {
    const terms = [whole, ...parts].filter((term) => weights.has(term));
    if (terms.length > 0) matches.push({ start, end, terms });
  });
  return matches;
}

function bestSpan(matches: readonly Match[], weights: ReadonlyMap<string, number>): Span & { weight: number } {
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
