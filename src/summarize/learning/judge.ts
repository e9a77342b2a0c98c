import { sum } from '../../basics/arithmetic.js';
import { BULLET } from '../../salience/pasted.js';
import { Vocabulary } from '../../salience/vocabulary.js';
import type { Proposal } from './proposals.js';
import type { TypedTurn } from './turns.js';

/** A proposal that has passed. Its text is cut from the turn, so no word of it is the summarizer's. */
export interface Lesson {
  turn: TypedTurn;
  text: string;
  key: string | null;
}

const MOST_CHARACTERS = 600;
const MOST_OF_A_TURN = 12;
const MOST_PROPOSALS = 200;

/** A shorter quote must be a whole sentence, since it might be found in any. */
const LEAST_QUOTED = 8;
const LEAST_WORDS = 2;
const LEAST_SUBSTANCE = 0.45;

/** A key is shown to the agent, so it has no room for a sentence. */
const KEY = /^(?=.{1,40}$)[\p{L}\p{N}\p{M}]+(?:-[\p{L}\p{N}\p{M}]+){0,3}$/u;

const ASKS = /[?？؟]\W{0,3}$/;
const SECRET =
  /\b(?:password|passphrase|passwort|contraseña|mot de passe|pin|secret|token|api[ _-]?key)\b[^.]{0,30}?(?:\b(?:is|ist|es|est)\b|[:=]) *["'`]?(?=\S*\d)\S{4}|\b(?:password|passphrase) is \S+$|密码是|\b(?:sk|pk|rk)[-_][\w-]{16}|\b(?:gh[pousr]_|github_pat_|xox[abp]-|AKIA|AIza|eyJ)[\w-]{12}|:\/\/[^\s/:]+:[^\s/@]+@/i;

/** What is left of a text when a model's liberties with case, spacing, quotation marks and escapes are taken out. */
function folded(text: string): string {
  const plain = text.normalize('NFKC').toLowerCase().replaceAll('&lt;', '<');
  return plain.replace(/[\s"'`*‘’“”„«».,!。]/g, '').replace(/[‐-―]/g, '-');
}

/** The proposals that quote these turns and are worth keeping, in the order said. */
export function lessonsOf(proposals: readonly Proposal[], turns: readonly TypedTurn[]): Lesson[] {
  const pages = turns.map((turn) => ({ turn, lines: turn.sentences.map(folded) }));
  const found = proposals.slice(0, MOST_PROPOSALS).flatMap(({ quote, seq, key }) => {
    const sought = folded(quote);
    // Models miscount, so the seq only decides among the turns that hold the quote.
    for (const { turn, lines } of [...pages.filter(({ turn }) => turn.seq === seq), ...pages.toReversed()]) {
      const span = spanOf(sought, lines);
      if (span) return { turn, ...span, text: textOf(turn.sentences, span), key: keyOf(key) };
    }
    return [];
  });
  const worthy = found.filter(({ text }) => isWorthKeeping(text));
  worthy.sort((a, b) => a.turn.seq - b.turn.seq || a.from - b.from || b.to - a.to);
  return turns.flatMap((turn) => {
    let reached = -1;
    const own = worthy.filter((each) => each.turn === turn && reached < (reached = Math.max(reached, each.to)));
    // What is said in one breath does not replace itself.
    return own.slice(0, MOST_OF_A_TURN).map(({ text, key }, at, all) => {
      return { turn, text, key: all.findLastIndex((other) => other.key === key) === at ? key : null };
    });
  });
}

/** The sentences that a quote reaches into, both included. Part of one could say the opposite of the whole. */
function spanOf(sought: string, lines: readonly string[]): { from: number; to: number } | undefined {
  const whole = sought === '' ? -1 : lines.indexOf(sought);
  if (whole !== -1) return { from: whole, to: whole };
  const start = sought.length < LEAST_QUOTED ? -1 : lines.join('').indexOf(sought);
  if (start === -1) return undefined;
  let passed = 0;
  const ends = lines.map(({ length }) => (passed += length));
  return { from: ends.findIndex((end) => end > start), to: ends.findIndex((end) => end >= start + sought.length) };
}

function textOf(sentences: readonly string[], { from, to }: { from: number; to: number }): string {
  return [...openerOf(sentences, from), ...sentences.slice(from, to + 1)].join(' ');
}

/** An item keeps the line that opens its list, which may be "Never:". Items before it may have a second sentence. */
function openerOf(sentences: readonly string[], item: number): string[] {
  const isItem = (at: number): boolean => BULLET.test(sentences[at] ?? '');
  for (let at = item - 1; at >= 0 && isItem(item); at--) {
    if (/[:：]\W{0,2}$/.test(sentences[at]!)) return [sentences[at]!];
    if (!isItem(at) && !isItem(at - 1)) break;
  }
  return [];
}

function keyOf(given = ''): string | null {
  const key = given
    .normalize()
    .toLowerCase()
    .trim()
    .replace(/[\s_./:'’-]+/g, '-');
  return KEY.test(key) ? key : null;
}

function isWorthKeeping(text: string): boolean {
  if (text.length > MOST_CHARACTERS || ASKS.test(text) || SECRET.test(text)) return false;
  const terms = new Vocabulary().termsOf(text);
  const telling = terms.filter(({ weight, isName }) => weight > 0.12 || isName);
  return (
    sum(terms, ({ size }) => size) >= LEAST_WORDS &&
    sum(telling, ({ weight, isName }) => (isName ? 1 : weight)) >= LEAST_SUBSTANCE
  );
}
