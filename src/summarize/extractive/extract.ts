import type { Passage } from '../../model/summarizer.js';
import { mapping, type Steps } from '../../pacing/pause.js';
import { type Counter, counting } from '../../tokens/tokenizer.js';
import { dayLine, LABEL, ROOT, SHORT_LABEL } from '../../salience/summary-lines.js';
import { collect } from './collect.js';
import { bodyOf, factorRoot } from './layout.js';
import { select } from './select.js';

/** Below this target, the full label and the legend would crowd out the lines. */
const TINY_TARGET = 120;

/** Summarizes with no model, by quoting. Deterministic, never blank, and within any target that a letter fits in. */
export function* extracting(passages: Passage[], targetTokens: number, count: Counter): Steps<string> {
  const isTiny = targetTokens < TINY_TARGET;
  const all = yield* collect(passages);
  yield;
  const day = all.every(({ date }) => date === all[0]?.date) ? all[0]?.date : undefined;
  const collected = day ? yield* mapping(all, (entry) => ({ ...entry, date: undefined })) : all;
  const { legend, entries } = isTiny ? { legend: [], entries: collected } : factorRoot(collected);
  yield;
  const label = isTiny ? SHORT_LABEL : LABEL;
  const dated = day ? [dayLine(day)] : [];
  const picks = yield* select(entries, targetTokens - count([label, ...legend, ...dated, ''].join('\n')), count);

  // A counter need not be additive, so only a count of the whole is proof.
  const picked = entries.filter((entry) => picks.has(entry));
  for (const entry of [...picks.keys()].reverse()) {
    const body = bodyOf(picked.flatMap((one) => picks.get(one) ?? []));
    const text = [label, ...(body.some((line) => line.includes(ROOT)) ? legend : []), ...dated, ...body].join('\n');
    if ((yield* counting(text, count)) <= targetTokens) return text;
    picks.delete(entry);
  }
  return count(SHORT_LABEL) <= targetTokens ? SHORT_LABEL : SHORT_LABEL.charAt(0);
}
