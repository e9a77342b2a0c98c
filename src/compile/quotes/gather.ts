import { clamp, sum } from '../../basics/arithmetic.js';
import type { QuotedSentence } from '../../model/layout.js';
import type { Message } from '../../model/message.js';
import { escapeTags } from '../../wording/quote.js';
import { contains, intersect, type Range, subtract, union } from '../../model/range.js';
import type { SessionIndex } from '../../session-index/session-index.js';
import type { SessionView } from '../../session-index/session-view.js';
import type { Texts } from '../../model/texts.js';
import { paced, type Steps } from '../../pacing/pause.js';
import { WRAPPER_TOKENS } from '../../plan/budgets.js';
import { type Candidate, Ranking } from '../../salience/ranking.js';
import type { Sentence } from '../../salience/sentences.js';
import { sentencesTypedIn } from '../../salience/typed.js';
import type { Improviser } from '../improviser.js';
import { messageAt } from '../reading.js';
import { type Turn, turnOf } from './lines.js';

/** What a seq adds to its line, and a date to the first line of its day. */
const LINE_TOKENS = 4;
const DATE_TOKENS = 7;

/** A swap reads this much of the user's unread turns, and later swaps go on with the rest. */
const READ = { windows: 2, leastTokens: 200_000 };

/** Of more than that, this share goes to the oldest turns, which tend to set the rules. */
const OLDEST_SHARE = 0.25;

/** A turn counts as at least and at most this many tokens of reading: most of a very long one is passed over. */
const TURN_TOKENS = { least: 16, most: 20_000 };

/** A turn with more characters of pasted log or code is quoted without them, whatever room there is. */
const PASTED_CHARACTERS = 4_000;
const TURN_CHARACTERS = 4 * TURN_TOKENS.most;

export interface Quotable extends Candidate {
  turn: Turn;
  end: number;
}

/** All that a swap chooses from. */
export interface Gathered {
  ranking: Ranking<Quotable>;
  /** The room that every sentence would take. */
  wanted: number;
  read: Range[];
}

/** What the quotes of a range might take, by the index alone. */
export function guessQuoteTokens(index: SessionIndex, range: Range): number {
  const prompts = index.promptCount(range);
  return prompts && Math.ceil((index.tokens(range) * prompts) / index.liveCount(range));
}

/** Gives the room that each sentence takes beside those that it was given before. */
export function roomMeter(): (sentence: Quotable) => number {
  const seen = new Set<number | string | undefined>([undefined]);
  const once = (key: number | string | undefined, tokens: number): number =>
    seen.size < seen.add(key).size ? tokens : 0;
  return ({ tokens, turn }) =>
    tokens + 1 + once('', WRAPPER_TOKENS) + once(turn.seq, LINE_TOKENS) + once(turn.date, DATE_TOKENS);
}

/** The sentences that the last swap kept and those of newly folded turns, less what is dropped or raw again. */
export async function gatherSentences(
  { index, state }: SessionView,
  folded: readonly Range[],
  texts: Texts,
  { count, pause }: Improviser,
): Promise<Gathered> {
  const { quotes } = state.layout;
  const readable = Math.max(READ.windows * state.options.contextLimit, READ.leastTokens);
  const fresh = withinReach(index, subtract(folded, quotes.read), readable);
  const kept = new Map(quotes.turns.map(({ seq, sentences }) => [seq, sentences]));
  const dropped = new Set(state.drops.map(({ seq }) => seq));
  const seqs = [...kept.keys(), ...fresh.flatMap((range) => promptsIn(index, range))]
    .filter((seq) => !dropped.has(seq) && folded.some((range) => contains(range, seq)))
    .sort((a, b) => a - b);

  const ranking = new Ranking<Quotable>();
  const roomOf = roomMeter();
  let wanted = 0;
  for (const seq of new Set(seqs)) {
    const message = await paced(messageAt(texts, seq), pause);
    if (!message) continue;
    const turn = turnOf(message);
    for (const [start, end, counted, isPasted] of kept.get(seq) ?? (await paced(typedSentences(message), pause))) {
      const text = turn.text.slice(start, end);
      const tokens = counted || count(escapeTags(text));
      const sentence = {
        text,
        tokens,
        seq,
        start,
        end,
        turn,
        turnCharacters: turn.text.length,
        isPasted: isPasted === 1,
      };
      ranking.add(sentence);
      wanted += roomOf(sentence);
      await pause();
    }
  }
  return { ranking, wanted, read: union(intersect(quotes.read, folded), fresh) };
}

function promptsIn(index: SessionIndex, { first, last }: Range): number[] {
  const seqs: number[] = [];
  for (let seq = index.nextPrompt(first); seq <= last; seq = index.nextPrompt(seq + 1)) seqs.push(seq);
  return seqs;
}

/** The start and the end of what is unread, as far as `tokens` of prompts reach. */
function withinReach(index: SessionIndex, unread: readonly Range[], tokens: number): Range[] {
  const cost = (seq: number): number =>
    clamp(index.tokens({ first: seq, last: seq }), TURN_TOKENS.least, TURN_TOKENS.most);
  let [first, last, left] = [0, index.lastSeq + 1, tokens];
  for (const range of unread) {
    for (let seq = index.nextPrompt(range.first); seq <= range.last && left > (1 - OLDEST_SHARE) * tokens;) {
      left -= cost((first = seq));
      seq = index.nextPrompt(seq + 1);
    }
  }
  for (const range of unread.toReversed()) {
    for (let seq = index.previousPrompt(range.last); seq >= range.first && seq > first;) {
      if (left <= 0) return subtract(unread, [{ first: first + 1, last: last - 1 }]);
      left -= cost((last = seq));
      seq = index.previousPrompt(seq - 1);
    }
  }
  return [...unread];
}

/** The sentences that the user typed, not yet counted. Of a very long turn, those near its ends. */
function* typedSentences(message: Message): Steps<QuotedSentence[]> {
  const all = yield* sentencesTypedIn(message);
  const length = ({ start, end }: Sentence): number => end - start;
  const hasBulk = sum(all, (each) => (each.isPasted ? length(each) : 0)) > PASTED_CHARACTERS;
  const typed = hasBulk ? all.filter(({ isPasted }) => !isPasted) : all;
  const total = sum(typed, length);
  let passed = 0;
  return typed
    .filter(
      (each) => (passed += length(each)) <= TURN_CHARACTERS / 2 || total - passed + length(each) <= TURN_CHARACTERS / 2,
    )
    .map(({ start, end, isPasted }) => [start, end, 0, isPasted ? 1 : 0, 0]);
}
