import type { Json } from '../model/message.js';
import type { Steps } from '../pacing/pause.js';

/** In characters. This much JSON is parsed in a few milliseconds, whatever its shape. */
export const PARSED_AT_ONCE = 2 ** 19;
const PIECE = 2 ** 16;
const LONGEST_ESCAPE = '\\u0000'.length;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** The places of a long value's brackets or quotes, and between brackets those of the commas at which it is cut. */
type Cuts = number[];

/** Each long value, by the place after its end. One that lies in another is a piece by itself there. */
type Outline = Map<number, Cuts>;

/** Gives what `JSON.parse` gives, and refuses what that refuses. A long list, object or text is parsed piece by piece. */
export function* parsing(json: string): Steps<Json> {
  if (json.length <= PARSED_AT_ONCE) return JSON.parse(json) as Json;
  const outline = yield* outlining(json);
  const whole = outline.get(json.length);
  return whole?.[0] === 0 ? yield* assembling(json, whole, outline) : (JSON.parse(json) as Json);
}

function* outlining(json: string): Steps<Outline> {
  const outline: Outline = new Map();
  const open: { cuts: Cuts; memberStart: number }[] = [];
  const addLong = (cuts: Cuts, end: number): void => {
    outline.set(end + 1, [...cuts, end]);
    const outer = open.at(-1);
    if (outer && outer.cuts.at(-1) !== outer.memberStart) outer.cuts.push(outer.memberStart);
  };
  const readPiece = (from: number): number => {
    let at = from;
    for (const end = Math.min(json.length, from + PIECE); at < end; at++) {
      const code = json.charCodeAt(at);
      if (code === QUOTE) {
        const opening = at;
        at = closingQuote(json, at);
        if (at - opening > PIECE) addLong([opening], at);
      } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        open.push({ cuts: [at], memberStart: at });
      } else if (code === COMMA) {
        const inner = open.at(-1);
        if (inner && (inner.memberStart = at) - inner.cuts.at(-1)! > PIECE) inner.cuts.push(at);
      } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
        const closed = open.pop();
        if (closed && at - closed.cuts[0]! > PIECE) addLong(closed.cuts, at);
      }
    }
    return at;
  };
  for (let at = 0; at < json.length; at = readPiece(at)) yield;
  return outline;
}

function closingQuote(json: string, opening: number): number {
  for (let at = json.indexOf('"', opening + 1); at !== -1; at = json.indexOf('"', at + 1))
    if (!isEscaped(json, at, opening)) return at;
  return json.length;
}

/** No escape that begins before `from` reaches it. */
function isEscaped(json: string, at: number, from: number): boolean {
  let start = at;
  while (start > from && json.charCodeAt(start - 1) === BACKSLASH) start--;
  return (at - start) % 2 === 1;
}

/** `end`, or the start of an escape that it may lie in. */
function cutOutsideEscapes(json: string, from: number, end: number): number {
  for (let at = end - 1; at > end - LONGEST_ESCAPE; at--)
    if (json.charCodeAt(at) === BACKSLASH) return isEscaped(json, at, from) ? end : at;
  return end;
}

function* assemblingText(json: string, opening: number, closing: number): Steps<string> {
  const pieces: string[] = [];
  for (let at = opening + 1; at < closing;) {
    const end = at + PIECE < closing ? cutOutsideEscapes(json, at, at + PIECE) : closing;
    pieces.push(JSON.parse(`"${json.slice(at, end)}"`) as string);
    at = end;
    yield;
  }
  return pieces.join('');
}

function* assembling(json: string, cuts: Cuts, outline: Outline): Steps<Json> {
  if (json.charCodeAt(cuts[0]!) === QUOTE) return yield* assemblingText(json, cuts[0]!, cuts[1]!);
  const enclosed = (members: string): Json[] | Record<string, Json> =>
    JSON.parse(json[cuts[0]!] + members + json[cuts.at(-1)!]) as Json[] | Record<string, Json>;
  const whole = enclosed('');
  for (let at = 1; at < cuts.length; at++) {
    yield;
    const inner = outline.get(cuts[at]!);
    const members = json.slice(cuts[at - 1]! + 1, inner?.[0] ?? cuts[at]) + (inner ? 'null' : '');
    if (cuts.length > 2 && members.trim() === '') throw new SyntaxError('a comma in JSON has no value beside it');
    const piece = enclosed(members);
    const long = inner && (yield* assembling(json, inner, outline));
    if (Array.isArray(whole)) {
      for (const value of piece as Json[]) whole.push(long ?? value);
    } else {
      // An assignment would take a key named `__proto__` for the prototype.
      for (const [key, value] of Object.entries(piece))
        Object.defineProperty(whole, key, {
          value: long ?? value,
          writable: true,
          enumerable: true,
          configurable: true,
        });
    }
  }
  return whole;
}
