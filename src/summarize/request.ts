import { type Entry, repairPairs } from '../compile/pairs.js';
import { withoutReasoning } from '../compile/views.js';
import { sum } from '../model/arithmetic.js';
import type { Message, Tool } from '../model/message.js';
import { escapeTags, escapeTokens } from '../model/quote.js';
import type { Range } from '../model/range.js';
import type { SessionView } from '../model/state.js';
import type { Passage, Reader, SummaryRequest } from '../model/summarizer.js';
import type { Texts } from '../model/texts.js';
import { type Context, contextBefore, type Item, itemTokens, NO_CONTEXT } from './context.js';
import { PASSAGE_FRAME_TOKENS, passagesOf, quotePassages } from './passages.js';
import { instruction, recallPrompt, sourceNote, SYSTEM_PROMPT, withheldNote } from './prompts.js';
import { type Assignment, sourceOf, type Source } from './source.js';

/** The summarizer's tokenizer may count higher than ours. */
const USABLE_SHARE = 0.9;
const PROMPT_TOKENS = 360;

/** What context leaves free of the window of a model that reasons. */
const REASONING = { share: 1 / 5, mostTokens: 8_000 };

/** All that the calls for one summary are made from. It is read at one revision, and outlives later changes. */
export interface Brief extends Range {
  session: string;
  kind: SummaryRequest['kind'];
  targetTokens: number;
  /** What an answer must be smaller than. */
  sourceTokens: number;
  source: Passage[];
  contextLimit: number;
  /** How much source one call can take. */
  room: number;
  /** The one request, or nothing where the source must be read in parts. */
  whole: SummaryRequest | undefined;
  /** The lowest and highest seq in view, also through summaries. */
  shown: Range;
}

type Heading = Pick<Brief, 'session' | 'kind' | 'first' | 'last' | 'targetTokens'> &
  Pick<SummaryRequest, 'part' | 'maxTokens'>;

/** The one builder of requests, for chunks, merges and transitions. It reads nothing after the range. */
export function buildBrief(session: SessionView, texts: Texts, assignment: Assignment, reader: Reader): Brief {
  const { kind, first, last } = assignment;
  const { options, tools } = session.state;
  const { contextLimit } = reader;
  const usable = USABLE_SHARE * contextLimit - PROMPT_TOKENS;
  const source = sourceOf(session, assignment, usable);
  const { targetTokens } = source;
  const room = Math.floor(usable - 2 * targetTokens);
  const passages = source.items.flatMap((item) => passagesIn(item, texts));
  const heading = { session: assignment.session, kind, first, last, targetTokens };
  // A transition replaces nothing, so it need not be smaller than its topic.
  const sourceTokens = kind === 'transition' ? Infinity : source.tokens;
  const brief = { ...heading, sourceTokens, source: passages, contextLimit, room };
  const left = room - source.tokens - overheadOf(passages);
  if (left < 0) return { ...brief, whole: undefined, shown: inView(session, source.items, first) };

  // After `setTools([])` there is no tool to declare, and some providers refuse tool blocks without one.
  const isNative = reader.transcript === 'native' && tools?.list.length !== 0 && (tools?.tokens ?? 0) <= left;
  const free = left - (isNative ? (tools?.tokens ?? 0) : 0);
  const reasoning = reader.reasons ? Math.min(REASONING.share * contextLimit, REASONING.mostTokens) : 0;
  const contextRoom = Math.min(free - reasoning, options.contextLimit);
  const contextWithin = (tokens: number): Context =>
    assignment.isAlone ? NO_CONTEXT : contextBefore(session, first, tokens);
  // The index knows nothing of labels and escapes, so the context is chosen again with room for them.
  const { head, past } = contextWithin(contextRoom);
  const labels = overheadOf([...head, ...past].flatMap((item) => passagesIn(item, texts)));
  const context = contextWithin(contextRoom - labels);
  const shown = [...context.head, ...context.past];
  const contextTokens = shown.length === 0 ? 0 : labels + sum(shown, (item) => itemTokens(session, item));
  const maxTokens = answerRoom(contextLimit, room - free + contextTokens);
  const asIs = (item: Item): boolean => isNative && (tools !== null || !session.index.holdsTools(item));
  return {
    ...brief,
    whole: requestOf({ ...heading, maxTokens }, passages, {
      context: contextEntries(context, texts, asIs),
      source: kind === 'chunk' && source.items.every(asIs) ? nativeSource(source, heading, texts) : undefined,
      tools: isNative ? tools?.list : undefined,
    }),
    shown: inView(session, [...shown, ...source.items], first),
  };
}

/** What is left of a window beside the prompts and `shownTokens` of history. */
export function answerRoom(contextLimit: number, shownTokens: number): number {
  return Math.floor(contextLimit - (PROMPT_TOKENS + shownTokens) / USABLE_SHARE);
}

interface Setting {
  context: Entry[];
  /** The source as the messages that it is, where it does not go as text. */
  source?: Entry[] | undefined;
  tools?: Tool[] | undefined;
}

export function requestOf(heading: Heading, source: Passage[], setting: Setting = { context: [] }): SummaryRequest {
  const before = repairPairs(setting.context).entries.length;
  const entries = [
    ...setting.context,
    ...(setting.source ?? [said('user', quotePassages('source', source))]),
    said('user', instruction(heading)),
  ];
  return {
    ...heading,
    system: SYSTEM_PROMPT,
    messages: repairPairs(entries).entries.map(({ message }) => message),
    breakpoints: before > 0 ? [before - 1] : [],
    ...(setting.tools && { tools: setting.tools }),
    source,
  };
}

function contextEntries({ head, past }: Context, texts: Texts, asIs: (item: Item) => boolean): Entry[] {
  return [...head, ...past].flatMap((item) => {
    if (item.kind === 'summary') {
      return [said('user', recallPrompt(item)), said('assistant', escapeTags(texts.summary(item.summary.id)))];
    }
    if (item.kind === 'withheld') return [said('user', withheldNote(item))];
    return asIs(item) ? nativeEntries(item, texts) : [said('user', quotePassages('context', passagesIn(item, texts)))];
  });
}

function nativeSource({ items }: Source, range: Range, texts: Texts): Entry[] {
  return [said('user', sourceNote(range)), ...items.flatMap((item) => nativeEntries(item, texts))];
}

/** Reasoning is signed over a prefix that this request does not have, and a system message would give orders. */
function nativeEntries(range: Range, texts: Texts): Entry[] {
  return Array.from(texts.messages(range), (stored): Entry => {
    const { seq, ...message } = stored;
    if (message.role === 'system') return said('user', quotePassages('context', passagesOf([stored])));
    return { message: withoutReasoning(message), source: { kind: 'message', seq, view: 'raw' } };
  });
}

function overheadOf(passages: readonly Passage[]): number {
  return sum(passages, ({ text }) => PASSAGE_FRAME_TOKENS + escapeTokens(text));
}

function passagesIn(item: Item, texts: Texts): Passage[] {
  if (item.kind === 'raw') return passagesOf(texts.messages(item));
  if (item.kind !== 'summary') return [{ kind: 'notice', seq: item.first, text: withheldNote(item) }];
  return [{ kind: 'summary', seq: item.first, last: item.last, text: texts.summary(item.summary.id) }];
}

function said(role: Message['role'], content: string): Entry {
  return { message: { role, content }, source: { kind: 'repair' } };
}

function inView({ index }: SessionView, items: readonly Item[], first: number): Range {
  const view = { first, last: first };
  for (const item of items) {
    if (item.kind === 'withheld') continue;
    view.first = Math.min(view.first, item.kind === 'summary' ? item.summary.shownFrom : item.first);
    view.last = Math.max(
      view.last,
      item.kind === 'summary' ? item.summary.shownThrough : index.previousLive(item.last),
    );
  }
  return view;
}
