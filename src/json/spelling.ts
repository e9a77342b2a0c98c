import { sizeUpTo } from './size.js';
import type { Steps } from '../pacing/pause.js';

/** In values and characters of text. So much is spelled in a few milliseconds. */
const PIECE = 2 ** 15;

/** Each level measures what it holds again, so what lies deeper is spelled at once. */
const DEEPEST = 16;

/** Gives what `JSON.stringify` gives, for plain data. A large value is spelled piece by piece. */
export function* spelling(value: unknown): Steps<string> {
  if (sizeUpTo(value, PIECE) <= PIECE) return JSON.stringify(value);
  const pieces: string[] = [];
  yield* spellingLarge(value, pieces, 0);
  return pieces.join('');
}

function* spellingLarge(value: unknown, pieces: string[], depth: number): Steps<void> {
  yield;
  if (typeof value === 'string') yield* spellingText(value, pieces);
  else if (depth === DEEPEST) pieces.push(JSON.stringify(value));
  else if (Array.isArray(value)) yield* spellingList(value, pieces, depth);
  else yield* spellingObject(value as Record<string, unknown>, pieces, depth);
}

const inside = (value: unknown): string => JSON.stringify(value).slice(1, -1);

function* spellingText(text: string, pieces: string[]): Steps<void> {
  pieces.push('"');
  for (let at = 0; at < text.length;) {
    // Half of a surrogate pair would be escaped.
    const end = at + PIECE + ((text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff ? 1 : 0);
    pieces.push(inside(text.slice(at, end)));
    at = end;
    yield;
  }
  pieces.push('"');
}

function* spellingList(list: readonly unknown[], pieces: string[], depth: number): Steps<void> {
  pieces.push('[');
  for (let at = 0; at < list.length;) {
    if (at > 0) pieces.push(',');
    let end = at;
    for (let room = PIECE; end < list.length && (room -= sizeUpTo(list[end], room)) >= 0;) end++;
    if (end === at) yield* spellingLarge(list[end++], pieces, depth + 1);
    else pieces.push(inside(list.slice(at, end)));
    at = end;
    yield;
  }
  pieces.push(']');
}

function* spellingObject(object: Record<string, unknown>, pieces: string[], depth: number): Steps<void> {
  let comma = '';
  pieces.push('{');
  for (const key of Object.keys(object)) {
    const value = object[key];
    if (value === undefined) continue;
    pieces.push(`${comma}${JSON.stringify(key)}:`);
    if (sizeUpTo(value, PIECE) <= PIECE) pieces.push(JSON.stringify(value));
    else yield* spellingLarge(value, pieces, depth + 1);
    comma = ',';
    yield;
  }
  pieces.push('}');
}
