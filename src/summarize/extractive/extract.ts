import type { Passage } from '../../model/summarizer.js';
import type { Counter } from '../../model/tokenizer.js';
import { collect } from './collect.js';
import { ARROW, type Entry } from './entry.js';
import { factorRoot, LABEL, LATEST, lineOf, ROOT, SHORT_LABEL } from './layout.js';
import { clip, shorten } from './quote.js';
import { rank, type Section } from './rank.js';

/** Below this target, the full label and the legend would crowd out the lines. */
const TINY_TARGET = 120;
const MIN_WIDTH = 16;
const MAX_WIDENING = 16;
/** A section stops after this many lines that do not fit, so that counting follows the target and not the source. */
const MAX_MISSES = 3;

interface Pick {
  section: Section;
  line: string;
  width: number;
  tokens: number;
}

/** Summarizes with no model, by quoting. Deterministic, never blank, and within any target that a letter fits in. */
export function extract(passages: Passage[], targetTokens: number, count: Counter): string {
  const isTiny = targetTokens < TINY_TARGET;
  const collected = collect(passages);
  const { legend, entries } = isTiny ? { legend: [], entries: collected } : factorRoot(collected);
  const sections = rank(entries);
  const label = isTiny ? SHORT_LABEL : LABEL;
  const picks = select(sections, targetTokens - count([label, ...legend, ''].join('\n')), count);

  // A counter need not be additive, so only a count of the whole is proof.
  const picked = entries.filter((entry) => picks.has(entry));
  for (const entry of [...picks.keys()].reverse()) {
    const body = sections.flatMap((section) => {
      const lines = picked.flatMap((one) => (picks.get(one)?.section === section ? (picks.get(one)?.line ?? []) : []));
      return lines.length > 0 ? [section.heading, ...lines] : [];
    });
    const text = [label, ...(body.some((line) => line.includes(ROOT)) ? legend : []), ...body].join('\n');
    if (count(text) <= targetTokens) return text;
    picks.delete(entry);
  }
  return count(SHORT_LABEL) <= targetTokens ? SHORT_LABEL : SHORT_LABEL.charAt(0);
}

/** The lines to print, in the order in which they won their place. */
function select(sections: Section[], budget: number, count: Counter): Map<Entry, Pick> {
  const picks = new Map<Entry, Pick>();
  const spent = new Map<Section, number>();
  let left = budget;

  /** Adds an entry, or widens it, if its section then has spent no more than `allowance`. */
  const take = (section: Section, entry: Entry, width: number, allowance: number): boolean => {
    const earlier = picks.get(entry);
    if (earlier && earlier.width >= width) return true;
    const line = lineOf(entry, fit(entry, width), section.heading);
    const tokens = line === earlier?.line ? earlier.tokens : count(`${line}\n`);
    const cost = tokens - (earlier?.tokens ?? 0) + (spent.has(section) ? 0 : count(`${section.heading}\n`));
    const total = cost + (spent.get(section) ?? 0);
    if (cost > left || total > allowance) return false;
    left -= cost;
    spent.set(section, total);
    picks.set(entry, { section, line, width, tokens });
    return true;
  };
  /** Every line gets a place before any is widened. */
  const fill = (section: Section, allowance: number): void => {
    for (let widening = 1, misses = 0; widening <= MAX_WIDENING && misses === 0; widening *= 1.5) {
      for (const entry of section.entries) {
        if (!take(section, entry, section.width * widening, allowance) && ++misses === MAX_MISSES) return;
      }
    }
  };

  // The earliest request and the latest state come first, however narrow they must be.
  const anchors = sections.filter(({ heading }, at) => at === 0 || heading === LATEST);
  for (const section of anchors) {
    const [entry] = section.entries;
    const allowance = section === anchors.at(-1) ? left : left * 0.55;
    let width = Math.max(160, budget * (section.heading === LATEST ? 0.5 : 0.7));
    while (entry && width >= MIN_WIDTH && !take(section, entry, width, allowance)) width *= 0.8;
  }
  // All shares grow in step, so what one section leaves unused goes to the others in proportion.
  for (const growth of [0.8, 1, 1.25, 1.6, 2, 3, 5, Infinity]) {
    for (const section of sections) fill(section, (budget * section.share * growth) / 100);
  }
  return picks;
}

function fit({ kind, text }: Entry, width: number): string {
  // A clipped path names another file.
  if (kind === 'changed' || kind === 'read') return text;
  if (kind === 'user' || kind === 'assistant' || kind === 'summary') return shorten(text, width);
  const [action = '', ...outcome] = text.split(ARROW);
  if (outcome.length === 0) return clip(action, width * 0.6);
  return clip(action, width * 0.5) + ARROW + clip(outcome.join(ARROW), width * 0.6);
}
