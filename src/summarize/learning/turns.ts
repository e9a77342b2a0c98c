import { isRetold } from '../../agents/injected.js';
import { blocksOf, type StoredMessage, textOf } from '../../model/message.js';
import { type Range, subtract } from '../../model/range.js';
import type { Texts } from '../../model/texts.js';
import type { Steps } from '../../pacing/pause.js';
import { atOnce } from '../../pacing/pause.js';
import { sentencesTypedIn } from '../../salience/typed.js';
import type { SessionView } from '../../session-index/session-view.js';
import { instructionTokens } from '../guidance.js';
import { PASSAGE_FRAME_TOKENS } from '../passages.js';

/** What a person typed in one turn: all that a memory can be made of. */
export interface TypedTurn {
  seq: number;
  time: number | undefined;
  /** Each on one line. */
  sentences: string[];
}

/** The turns that one call learns from. With them, all up to `last` has been read. */
export interface Reading extends Range {
  turns: TypedTurn[];
}

/** One reading goes through no more than this many tokens of messages, however little of them is typed. */
const MOST_READ_TOKENS = 50_000;
const LEAST_TURN_TOKENS = 100;

/**
 * What is marked as somebody else's: a line that opens with `>`, our own blocks, which a host may hand back, and any
 * element that opens a line, as Pi's attached files do. Some agents wrap the typed words themselves.
 */
const CITED =
  /(?:<(history)|^[ \t]*<(?!(?:user_query|user_message|task)>)([a-z][\w:-]*))[\s>][^]*?(?:<\/\1\2>|(?![^]))|^[ \t]*>.*/gim;

/** The oldest turns up to `through` that have not been learned from, as far as `room` takes them. */
export function* nextReading(
  session: SessionView,
  texts: Texts,
  through: number,
  room: number,
): Steps<Reading | undefined> {
  const { index, state } = session;
  const dropped = new Set(state.drops.map(({ seq }) => seq));
  const turns: TypedTurn[] = [];
  let [first, read, left] = [0, 0, room];
  for (const range of subtract([{ first: 1, last: through }], state.learned)) {
    for (let seq = index.nextPrompt(range.first); seq <= range.last; seq = index.nextPrompt(seq + 1)) {
      yield;
      first ||= seq;
      if (read >= MOST_READ_TOKENS) return { first, last: seq - 1, turns };
      read += Math.max(LEAST_TURN_TOKENS, index.tokens({ first: seq, last: seq }));
      const [message] = dropped.has(seq) ? [] : texts.messages({ first: seq, last: seq });
      const { sentences, tokens } = endsWithin(message ? ownSentences(message) : [], room);
      if (sentences.length === 0) continue;
      if (tokens > left) return { first, last: seq - 1, turns };
      turns.push({ seq, time: message!.time, sentences });
      left -= tokens;
    }
  }
  return first === 0 ? undefined : { first, last: through, turns };
}

function ownSentences(message: StoredMessage): string[] {
  const content = blocksOf(message.content).filter((block) => block.type === 'text' && !isRetold(block.text));
  const text = textOf(content);
  const cited = text.matchAll(CITED);
  let citation = cited.next().value;
  return atOnce(sentencesTypedIn({ ...message, content })).flatMap(({ start, end, isPasted }) => {
    while (citation && citation.index + citation[0].length <= start) citation = cited.next().value;
    return isPasted || (citation && citation.index < end) ? [] : text.slice(start, end).replace(/\s+/g, ' ');
  });
}

/** Of a turn that no call could take whole, the sentences nearest its two ends. */
function endsWithin(all: readonly string[], room: number): { sentences: string[]; tokens: number } {
  let [head, tail, tokens] = [0, 0, 2 * PASSAGE_FRAME_TOKENS];
  while (head + tail < all.length) {
    const size = instructionTokens(head <= tail ? all[head] : all.at(-1 - tail)) + 1;
    if (tokens + size > room) break;
    tokens += size;
    if (head <= tail) head++;
    else tail++;
  }
  return { sentences: [...all.slice(0, head), ...all.slice(all.length - tail)], tokens };
}
