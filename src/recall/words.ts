import { termOfWord } from './english.js';

/** A word, a name or a path, as the index knows it. */
export interface Word {
  whole: string;
  /** What else finds it: a path's endings, a name's parts, a hash's abbreviation. */
  parts: readonly string[];
}

/** Scripts that are written without spaces, or with particles joined on. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => String.raw`\p{sc=${script}}`)
  .join('');
const CHARACTER = String.raw`[[[${UNSPACED}ーｰ]&&[\p{L}\p{N}]]\p{Emoji_Presentation}][\p{M}ﾞﾟ]{0,3}`;
// Every repeat is bounded, so no text can exhaust the matcher's stack or make a huge term.
const RUN = String.raw`[[\p{L}\p{N}\p{M}_]--[${UNSPACED}ーｰ\uFE0F]]{1,128}`;
const JOINT = String.raw`[.\/\\'’\-]|[\/\\][.@]|(?<=\d),(?=\d{3}\b)`;
const TOKEN = new RegExp(`(${CHARACTER})|${RUN}(?:(?:${JOINT})${RUN}){0,24}`, 'gv');

const HUMP = /_+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const HASH = /^(?=.*\d)(?=.*[a-f])[\da-f]{8,}$/;
const ABBREVIATED_HASH = 7;
const PATH_ENDINGS = 6;
const REMEMBERED_WORDS = 50_000;

const remembered = new Map<string, Word>();

/**
 * Visits the words of a text in order. Unspaced text has no words to go by, so each character is visited with the
 * pair that it ends as its part.
 */
export function readWords(
  text: string,
  visit: (word: Word, start: number, end: number, isUnspaced: boolean) => void,
): void {
  let previous = { character: '', end: -1 };
  for (const match of text.matchAll(TOKEN)) {
    const end = match.index + match[0].length;
    if (match[1] === undefined) {
      visit(wordOf(match[0]), match.index, end, false);
      continue;
    }
    const character = match[1].normalize('NFKC');
    const parts = previous.end === match.index ? [previous.character + character] : [];
    visit({ whole: character, parts }, match.index, end, true);
    previous = { character, end };
  }
}

export function termsOf(text: string): string[] {
  const terms: string[] = [];
  readWords(text, ({ whole, parts }) => terms.push(whole, ...parts));
  return terms;
}

function wordOf(written: string): Word {
  const known = remembered.get(written);
  if (known) return known;
  if (remembered.size >= REMEMBERED_WORDS) remembered.clear();
  // A match is a view of its text, and would keep all of that in memory.
  const copy = Buffer.from(written).toString();
  const word = analyze(plainly(copy));
  remembered.set(copy, word);
  return word;
}

/** Without accents, and with one spelling for each joint. Case stays, since it parts a name. */
function plainly(written: string): string {
  return written
    .normalize('NFKD')
    .replace(/[\u0300-\u036f,]/g, '')
    .replaceAll('ß', 'ss')
    .replaceAll('’', "'")
    .replaceAll('\\', '/')
    .replace(/(?<=.)'s$/, '');
}

function analyze(written: string): Word {
  const segments = written.split('/');
  const endings = segments.map((_, at) => segments.slice(at).join('/')).slice(-PATH_ENDINGS);
  const dotted = segments.flatMap((segment) => segment.split('.'));
  const names = dotted.flatMap((name) => name.split(/-|(?<!n)'(?=\p{L}{3})/u));
  const humps = names.flatMap((name) => name.split(HUMP));
  const termOf = (piece: string): string => termOfWord(piece.toLowerCase());
  const whole = termOf(written) || written;
  const pieces = [...endings, ...segments, ...dotted, ...names, ...humps, ...humps.flatMap(piecesOfCode)];
  const parts = new Set([...new Set(pieces)].map(termOf));
  parts.delete(whole);
  parts.delete('');
  return { whole, parts: [...parts] };
}

/** The number and the unit of `250ms`. The letters and digits of a longer mix mean nothing apart. */
function piecesOfCode(code: string): string[] {
  if (HASH.test(code)) return [code.slice(0, ABBREVIATED_HASH)];
  const pieces = code.match(/\d+|\D+/g) ?? [];
  return pieces.length === 2 ? pieces : [];
}
