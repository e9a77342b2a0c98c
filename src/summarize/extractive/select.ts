import type { Counter } from '../../tokens/tokenizer.js';
import type { Steps } from '../../pacing/pause.js';
import { dateLine } from '../../salience/summary-lines.js';
import { ARROW, type Entry, HEADINGS, isTalk } from './entry.js';
import { datedOf, type Line, lineOf } from './layout.js';
import { clip } from './quote.js';
import { rank, type Section } from './rank.js';
import { bestSaid, joined, type Said, shorten } from './talk.js';

const MIN_WIDTH = 16;
const MAX_WIDENING = 16;
/** A section stops after this many lines that do not fit, so that counting follows the target and not the source. */
const MAX_MISSES = 3;
/** The claim of talk on the target, beside the shares of the sections. */
const TALK_SHARE = 46;

/** The lines to print, in the order in which they won their place. */
export function* select(entries: Entry[], budget: number, count: Counter): Steps<Map<Entry, Line>> {
  const { opening, latest, actions } = rank(entries);
  yield;
  const picks = new Map<Entry, Line & { tokens: number }>();
  const paidFor = new Set<string>();
  const spent = new Map<object, number>();
  let left = budget;

  /** Adds a line, or replaces it, if `claimant` then has spent no more than `allowance`. */
  const put = (claimant: object, entry: Entry, heading: string, words: string, allowance: number): boolean => {
    const text = lineOf(entry, words, heading);
    const earlier = picks.get(entry);
    if (text === earlier?.text) return true;
    const date = datedOf({ entry, heading });
    const above = [heading, ...(date ? [dateLine(date)] : [])].filter((line) => !paidFor.has(heading + line));
    const tokens = count(`${text}\n`);
    const cost = above.reduce((sum, line) => sum + count(`${line}\n`), tokens - (earlier?.tokens ?? 0));
    const total = cost + (spent.get(claimant) ?? 0);
    if (cost > left || total > allowance) return false;
    left -= cost;
    spent.set(claimant, total);
    for (const line of above) paidFor.add(heading + line);
    picks.set(entry, { entry, heading, text, tokens });
    return true;
  };

  const widths = new Map<Entry, number>();
  const take = (section: Section, entry: Entry, width: number, allowance: number): boolean => {
    if ((widths.get(entry) ?? 0) >= width) return true;
    const fits = put(section, entry, section.heading, fit(entry, width), allowance);
    if (fits) widths.set(entry, width);
    return fits;
  };
  /** Every line gets a place before any is widened. */
  const fill = function* (section: Section, allowance: number): Steps<void> {
    for (let widening = 1, misses = 0; widening <= MAX_WIDENING && misses === 0; widening *= 1.5) {
      for (const entry of section.entries) {
        if (!take(section, entry, section.width * widening, allowance) && ++misses === MAX_MISSES) return;
        yield;
      }
    }
  };

  const talk = yield* bestSaid(entries, opening, Math.max(MIN_WIDTH, budget * 1.2));
  const said = new Map<Entry, Said[]>();
  let next = yield* talk();
  /** No sentence is passed over, since the next might be what it corrects. */
  const fillTalk = function* (allowance: number, most = Infinity): Steps<void> {
    for (let taken = 0; next && taken < most; next = yield* talk(), taken++) {
      yield;
      const { entry } = next;
      if (latest.entries.includes(entry)) continue;
      const sentences = [...(said.get(entry) ?? []), next];
      if (!put(talk, entry, HEADINGS[entry.kind], joined(sentences), allowance)) return;
      said.set(entry, sentences);
    }
  };

  // The earliest request and the latest state come first, however narrow they must be.
  yield* fillTalk(left, 1);
  const [state] = latest.entries;
  let width = Math.max(160, budget * 0.5);
  while (state && width >= MIN_WIDTH && !take(latest, state, width, left)) width *= 0.8;
  // All shares grow in step, so what one leaves unused goes to the others in proportion.
  for (const growth of [0.8, 1, 1.25, 1.6, 2, 3, 5, Infinity]) {
    yield* fillTalk((budget * TALK_SHARE * growth) / 100);
    for (const section of [...actions, latest]) yield* fill(section, (budget * section.share * growth) / 100);
  }
  return picks;
}

function fit(entry: Entry, width: number): string {
  const { kind, text } = entry;
  // A clipped path names another file.
  if (kind === 'changed' || kind === 'read') return text;
  if (isTalk(entry)) return shorten(entry, width);
  const [action = '', ...outcome] = text.split(ARROW);
  if (outcome.length === 0) return clip(action, width * 0.6);
  return clip(action, width * 0.5) + ARROW + clip(outcome.join(ARROW), width * 0.6);
}
