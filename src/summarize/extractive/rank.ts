import { ARROW, type Entry, isFailure, KINDS, SECTIONS } from './entry.js';
import { LATEST } from './layout.js';
import { CUE, widthOf } from './quote.js';

export interface Section {
  heading: string;
  share: number;
  width: number;
  /** Best first. */
  entries: Entry[];
}

const LOOKS_AROUND =
  /^(?:ls|cat|pwd|find|grep|rg|head|tail|wc|nl|tree|which|sed -n|git (?:status|diff|log|show))\b(?! ?(?:>|<<))/;
const CHECKS_OR_SHIPS = /test|check|lint|build|commit|push|install|deploy/;

/** Sorts entries, given in order of seq, into sections. The last section is the latest state. */
export function rank(entries: Entry[]): Section[] {
  const talk = entries.filter(({ kind }) => kind === 'user' || kind === 'assistant' || kind === 'summary');
  const requests = talk.filter(({ kind }) => kind === 'user');
  const opening = requests[0]?.seq === talk[0]?.seq ? requests[0] : talk.find(({ kind }) => kind !== 'assistant');
  const said = talk.findLast(({ kind }) => kind !== 'user');
  const done = entries.findLast(({ kind }) => kind === 'changed' || kind === 'command' || kind === 'error');
  const since = [requests.at(-1), done].filter((entry) => entry && entry.seq >= (said?.seq ?? 0));
  const latest = [said, ...since].filter((entry): entry is Entry => entry !== undefined && entry !== opening);

  const worth = new Map(entries.map((entry) => [entry, worthOf(entry)]));
  const raise = (entry: Entry | undefined, by: number): void => {
    if (entry) worth.set(entry, (worth.get(entry) ?? 0) + by);
  };
  let place = 0;
  for (const [at, entry] of talk.entries()) {
    // What is said last before the user speaks again is the conclusion of a turn.
    if (entry.kind === 'assistant' && talk[at + 1]?.kind === 'user') raise(entry, 2);
    // Each summary gives its first sentence before any gives its second.
    place = talk[at - 1]?.seq === entry.seq ? place + 1 : 0;
    if (entry.kind === 'summary') raise(entry, 6 / (place + 1));
  }
  raise(opening, 100);
  raise(requests.at(-1), 2);

  const best = entries
    .filter((entry) => !latest.includes(entry))
    .sort((a, b) => (worth.get(b) ?? 0) - (worth.get(a) ?? 0) || b.seq - a.seq);
  const sections = KINDS.map((kind) => ({ ...SECTIONS[kind], entries: best.filter((entry) => entry.kind === kind) }));
  return [...sections, { heading: LATEST, share: 14, width: 240, entries: latest }].filter(
    (one) => one.entries.length > 0,
  );
}

function worthOf(entry: Entry): number {
  const { kind, text, times } = entry;
  const repeats = Math.min(2, Math.log2(times));
  if (kind === 'user' || kind === 'assistant' || kind === 'summary') {
    return Math.min(2, widthOf(text) / 60) + (CUE.test(text.slice(0, 400)) ? 1.5 : 0);
  }
  if (kind !== 'command') return repeats + (kind === 'error' && text.includes('user said:') ? 3 : 0);
  const [command = ''] = text.split(ARROW);
  if (LOOKS_AROUND.test(command)) return 0;
  return 1 + repeats + (CHECKS_OR_SHIPS.test(command) ? 1 : 0) + (isFailure(entry) ? 0.5 : 0);
}
