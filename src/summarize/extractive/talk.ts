import { type Candidate, Ranking } from '../../salience/ranking.js';
import { type Sentence, sentencesOf } from '../../salience/sentences.js';
import { GAP } from '../../salience/summary-lines.js';
import type { Steps } from '../../pacing/pause.js';
import { type Entry, isTalk } from './entry.js';
import { clip, oneLine, widthOf } from './quote.js';

/** A sentence of an entry. */
export interface Said extends Candidate {
  entry: Entry;
  end: number;
}

/** Gives the next best sentence, or nothing once all have been given. */
export type NextSaid = () => Steps<Said | undefined>;

/** The engine quotes the user by itself, so in a summary the other side comes first. */
const WEIGHTS = { user: 0.4, opening: 1.2, task: 4, aside: 0.7 };
const PASTE_WIDTH = 160;
const WIDTH_OF_TOKEN = 4;
const LINE_TOKENS = 3;
/** The space before an item of a list that an earlier summary put on one line. */
const BEFORE_ITEM = / (?=\d{1,2}\) )(?<!\([^()]{0,80})/g;
/** A lead-in of up to this width says nothing without what it leads to. */
const BARE_LEAD_IN = 40;

/** The sentences of the talk among `entries`, best first, less those that later ones have overtaken. None is wider than `width`. */
export function* bestSaid(entries: Entry[], opening: Entry | undefined, width: number): Steps<NextSaid> {
  const talk = entries.filter(isTalk);
  const hasWork = entries.some(({ kind }) => kind === 'command' || kind === 'changed');
  const ranking = new Ranking<Said>();
  let task: Said | undefined;
  for (const [at, entry] of talk.entries()) {
    // At work, what is said last before the user speaks again is the conclusion of a turn, and the rest is said in passing.
    const isAside = hasWork && entry.kind === 'assistant' && talk[at + 1]?.kind === 'assistant';
    const weight =
      entry === opening ? WEIGHTS.opening : entry.kind === 'user' ? WEIGHTS.user : isAside ? WEIGHTS.aside : 1;
    for (const said of saidIn(entry, width)) {
      if (entry === opening) task ??= said;
      said.weight = said === task ? WEIGHTS.task : weight;
      ranking.add(said);
      yield;
    }
  }
  const ordered = inOrder(ranking, task, yield* ranking.overtaken());
  return function* () {
    for (;;) {
      const { done, value } = ordered.next();
      if (done || value) return value;
      yield;
    }
  };
}

/** Gives `undefined` wherever it may be paused. */
function* inOrder(
  ranking: Ranking<Said>,
  task: Said | undefined,
  overtaken: Set<Said>,
): Generator<Said | undefined, undefined> {
  // The task comes first in any case. Its weight in the ranking brings whatever corrects it soon after.
  if (task) yield task;
  for (const said of ranking.bestInSteps()) yield said && said !== task && !overtaken.has(said) ? said : undefined;
}

/** An entry's best sentences, within `width`. The first is favoured, since it tells what the rest is about. */
export function shorten(entry: Entry, width: number): string {
  const whole = oneLine(entry.text);
  if (widthOf(whole) <= width) return whole;
  const ranking = new Ranking<Said>();
  for (const [nth, said] of saidIn(entry, width).entries()) ranking.add({ ...said, weight: nth === 0 ? 3 : 1 });
  const kept: Said[] = [];
  let room = width;
  for (const said of ranking.best()) {
    room -= widthOf(said.text) + 1;
    if (room < 0 && kept.length > 0) break;
    kept.push(said);
  }
  return joined(kept) || clip(whole, width);
}

/** Sentences of one entry in the order said, with a mark wherever something between them is left out. */
export function joined(sentences: Said[]): string {
  const parts = sentences
    .toSorted((a, b) => a.start - b.start)
    .map(({ entry, start, text }, at, all) => {
      const between = at === 0 ? '' : entry.text.slice(all[at - 1]?.end, start);
      return (/\S/.test(between) ? GAP : between && ' ') + text;
    });
  return parts.join('').replaceAll(`…${GAP}`, GAP);
}

/** Joins a sentence that ends in a colon to the next, and drops a short one that leads to a cut. */
function withLeadIns(text: string, sentences: Sentence[]): Sentence[] {
  const leadsIn = ({ end, isPasted }: Sentence): boolean => !isPasted && /[:：]/.test(text.charAt(end - 1));
  const whole: Sentence[] = [];
  for (const sentence of sentences) {
    const last = whole.at(-1);
    if (last && leadsIn(last) && !sentence.isPasted && !/\S/.test(text.slice(last.end, sentence.start)))
      last.end = sentence.end;
    else whole.push(sentence);
  }
  return whole.filter((one) => !leadsIn(one) || widthOf(text.slice(one.start, one.end)) > BARE_LEAD_IN);
}

function saidIn(entry: Entry, width: number): Said[] {
  // Each mark of an earlier cut gives way to a blank line of its length, so that offsets hold.
  const text = entry.text.replace(/\s…\s/g, '\n\n\n');
  const sentences =
    entry.kind === 'user' ? sentencesOf(text) : withLeadIns(entry.text, sentencesOf(text.replace(BEFORE_ITEM, '\n')));
  return sentences.flatMap(({ start, end, isPasted }) => {
    const whole = oneLine(entry.text.slice(start, end));
    const words = clip(whole, isPasted ? Math.min(width, PASTE_WIDTH) : width);
    if (!/[\p{L}\p{N}\p{So}]/u.test(words)) return [];
    const cost = { tokens: widthOf(words) / WIDTH_OF_TOKEN + LINE_TOKENS, turnCharacters: text.length };
    return { entry, text: words, seq: entry.seq, start, end, isPasted, isReply: entry.kind !== 'user', ...cost };
  });
}
