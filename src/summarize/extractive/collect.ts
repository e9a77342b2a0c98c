import { dateOf } from '../../wording/date.js';
import type { Passage } from '../../model/summarizer.js';
import { mapping, type Steps } from '../../pacing/pause.js';
import { actionEntries, type Call, NO_RESULT } from './action.js';
import { ARROW, type Entry, isFailure, type Kind } from './entry.js';
import { parse } from './layout.js';
import { outcomeOf } from './outcome.js';
import { assistantWords, summaryLines, userWords } from './prose.js';
import { ends, oneLine } from './quote.js';

const LOOKS_LIKE_OUTPUT =
  /^\s{0,9}(?:<(?:return_?code|output|observation|stdout|result)>|(?:observation|output):|exit code:? \d)/i;

/** A command is the same command however much of its output is shown. */
const PAGING = / 2>&1| \| (?:head|tail)(?: -n)? -?\d+$/g;

/** Every line worth quoting, in order of seq, with repeats folded. */
export function* collect(passages: Passage[]): Steps<Entry[]> {
  const entries: Entry[] = [];
  const merged = new Set<number>();
  const open = new Map<string, Call[]>();
  const fenced = yield* mapping(passages, fencedCall);
  // In a chat, the turn after a fenced command is the user's own. In an agent's loop it is output, marked or not.
  const turns = passages.filter(({ kind }) => kind === 'assistant').length;
  const isLoop = fenced.filter(Boolean).length >= Math.max(5, turns * 0.9);

  for (const [at, passage] of passages.entries()) {
    yield;
    const { seq, text } = passage;
    const add = (kind: Kind, words: string, last?: number): void => {
      if (words) entries.push({ kind, seq, last, text: words, times: 1 });
    };
    const answer = (call: Call | undefined, isError: boolean): void => {
      if (call) return void entries.push(...actionEntries(call, { text, isError }));
      const outcome = outcomeOf({ text, isError }, true);
      add(outcome.failed ? 'error' : 'other', `result${ARROW}${outcome.text}`);
    };
    switch (passage.kind) {
      case 'user':
      case 'notice': {
        const call = fenced[at - 1];
        if (LOOKS_LIKE_OUTPUT.test(text) || (call && isLoop)) answer(call, false);
        else if (passage.kind === 'user') add('user', userWords(text));
        else add('other', oneLine(userWords(text)));
        break;
      }
      case 'system':
        add('other', oneLine(userWords(text)));
        break;
      case 'assistant':
        // A turn that is all code, and no command, is quoted as it is.
        add('assistant', assistantWords(text) || (text.startsWith('```') && !isLoop ? userWords(text) : ''));
        break;
      case 'tool_call':
        if (!open.get(passage.id)?.push(passage)) open.set(passage.id, [passage]);
        break;
      case 'tool_result':
        answer(open.get(passage.id)?.pop(), passage.isError);
        break;
      case 'summary': {
        const own = parse(text);
        for (const entry of own ?? []) merged.add(entry.seq);
        if (own) entries.push(...own);
        else for (const line of summaryLines(text)) add('summary', line, passage.last);
      }
    }
  }
  for (const call of [...open.values()].flat()) {
    entries.push(...actionEntries(call));
    yield;
  }
  const dates = new Map<number, string | undefined>();
  for (const { kind, seq, time } of passages) {
    dates.set(seq, kind === 'summary' ? undefined : dateOf(time));
    yield;
  }
  const dated = yield* mapping(entries, (entry) => ({ ...entry, date: entry.date ?? dates.get(entry.seq) }));
  const folded = (yield* fold(dated.sort(bySeq))).sort(bySeq);
  yield;
  // A merge tells how things stand, so a failure goes once its command has passed.
  const passed = new Set(folded.filter((entry) => entry.kind === 'command' && hasPassed(entry)).map(actionOf));
  return folded.filter((entry) => !(entry.kind === 'error' && merged.has(entry.seq) && passed.has(actionOf(entry))));
}

function actionOf({ text }: Entry): string {
  return (text.split(ARROW)[0] ?? '').replace(PAGING, '');
}

function hasPassed(entry: Entry): boolean {
  return !isFailure(entry) && !entry.text.endsWith(NO_RESULT);
}

function bySeq(a: Entry, b: Entry): number {
  return a.seq - b.seq;
}

/** The command in the fence that ends an assistant turn. */
function fencedCall({ kind, seq, text }: Passage): Call | undefined {
  if (kind !== 'assistant') return undefined;
  const parts = ends(text, 16_000).trimEnd().split('```');
  const command = parts.at(-1) === '' ? /^(?:\w*sh\w*|console)?\r?\n([^]+)/.exec(parts.at(-2) ?? '')?.[1] : undefined;
  return command ? { seq, name: 'shell', text: JSON.stringify({ command }) } : undefined;
}

/** A repeat takes the newest seq and outcome, but a request keeps its first, so that the earliest stays earliest. */
function* fold(entries: Entry[]): Steps<Entry[]> {
  const folded = new Map<string, Entry>();
  const put = (entry: Entry): void => {
    const key = `${entry.kind} ${entry.kind === 'command' ? actionOf(entry) : entry.text}`;
    const earlier = folded.get(key);
    const kept = earlier && entry.kind === 'user' ? earlier : entry;
    folded.set(key, { ...kept, times: entry.times + (earlier?.times ?? 0) });
    if (earlier && earlier.text !== entry.text && isFailure(earlier)) put({ ...earlier, kind: 'error', times: 1 });
  };
  for (const entry of entries) {
    put(entry);
    yield;
  }
  return [...folded.values()].filter(({ kind, text }) => kind !== 'read' || !folded.has(`changed ${text}`));
}
