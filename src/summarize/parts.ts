import { sum } from '../basics/arithmetic.js';
import { escapeTags, sliceWhole } from '../wording/quote.js';
import type { Passage } from '../model/summarizer.js';
import { joined } from '../basics/lists.js';
import { mapping, paced, pauser, type Steps } from '../pacing/pause.js';
import { frameTokens } from './passages.js';

export type CountAll = (texts: string[]) => Promise<number[]>;

export interface Part {
  passages: Passage[];
  tokens: number;
}

interface Piece {
  passage: Passage;
  text: string;
}

/** Splits passages into parts of about one size, each within `room`. Every character is in exactly one part. */
export async function splitIntoParts(passages: readonly Passage[], room: number, countAll: CountAll): Promise<Part[]> {
  // A character can be three tokens, so a piece is at most a quarter of the room however dense its text.
  const length = Math.max(16, Math.floor(room / 12));
  const cut = (passage: Passage): Piece[] => piecesOf(passage.text, length).map((text) => ({ passage, text }));
  const pause = pauser();
  const pieces = joined(await paced(mapping(passages, cut), pause));
  const sizes = await countAll(
    await paced(
      mapping(pieces, ({ text }) => escapeTags(text)),
      pause,
    ),
  );
  return paced(filling(passages, pieces, sizes, room));
}

function* filling(
  passages: readonly Passage[],
  pieces: readonly Piece[],
  sizes: number[],
  room: number,
): Steps<Part[]> {
  const frames = yield* mapping(passages, (passage, at) => frameTokens(passage, passages[at - 1]));
  const total = sum(sizes.concat(frames), (size) => size);
  const even = total / Math.ceil(total / (0.9 * room));
  const parts: Part[] = [];
  let previous: Passage | undefined;
  for (const [at, { passage, text }] of pieces.entries()) {
    let part = parts.at(-1);
    if (!part || part.tokens >= even || part.tokens + sizes[at]! + frameTokens(passage, previous) > room) {
      parts.push((part = { passages: [], tokens: 0 }));
      previous = undefined;
    }
    if (passage === previous) part.passages.at(-1)!.text += text;
    else part.passages.push({ ...passage, text });
    part.tokens += sizes[at]! + (passage === previous ? 0 : frameTokens(passage, previous));
    previous = passage;
    yield;
  }
  return parts;
}

/** Cuts after a line or a word where one is near, so that names and figures stay in one piece. */
function piecesOf(text: string, length: number): string[] {
  const pieces: string[] = [];
  let at = 0;
  while (text.length - at > length) {
    const window = sliceWhole(text, at, at + length);
    const pause = [window.lastIndexOf('\n'), window.lastIndexOf(' ')].find((place) => place >= length / 2);
    pieces.push(pause === undefined ? window : window.slice(0, pause + 1));
    at += pieces.at(-1)!.length;
  }
  return [...pieces, text.slice(at)];
}
