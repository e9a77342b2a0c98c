import { type Entry, repairingPairs } from '../compile/pairs.js';
import { messageAt } from '../compile/reading.js';
import { sum } from '../basics/arithmetic.js';
import { joined } from '../basics/lists.js';
import type { Message, Tool } from '../model/message.js';
import { escapeTags, escapeTokens } from '../wording/quote.js';
import type { Range } from '../model/range.js';
import type { SessionIndex } from '../session-index/session-index.js';
import type { SessionView } from '../session-index/session-view.js';
import type { Passage, Reader, SummaryRequest } from '../model/summarizer.js';
import type { ChangingTexts, Texts } from '../model/texts.js';
import { mapping, paced, type Steps } from '../pacing/pause.js';
import { type Context, contextBefore, type Item, itemTokens, NO_CONTEXT } from './context.js';
import { daysOf, type Span, spanOf } from './dates.js';
import { instructionsOf, instructionTokens, subjectOf } from './guidance.js';
import { nativeEntries } from './native.js';
import { frameTokens, quoting, readingPassages } from './passages.js';
import {
  type Guidance,
  instruction,
  PROMPT_TOKENS,
  recallPrompt,
  sourceNote,
  systemPrompt,
  withheldNote,
} from './prompts.js';
import { type Assignment, sourceOf, type Source } from './source.js';

/** The summarizer's tokenizer may count higher than ours. */
const USABLE_SHARE = 0.9;

/** The most of what is usable that the host's instructions may take. With more, a source would go in crumbs. */
const INSTRUCTIONS_SHARE = 1 / 2;

/** With less, two of the longest answers would be far from fitting one call, so parts could not be combined. */
const LEAST_USABLE_TOKENS = 340;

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
  guidance: Guidance;
  contextLimit: number;
  /** Why the summarizer cannot be asked at all, if it cannot. */
  misfit: string | undefined;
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
export function buildBrief(
  session: SessionView,
  texts: ChangingTexts,
  assignment: Assignment,
  reader: Reader,
): Promise<Brief> {
  // Another process may change the history during a pause.
  return texts.frozen((frozen) => paced(briefing(session, frozen, assignment, reader)));
}

function* briefing(session: SessionView, texts: Texts, assignment: Assignment, reader: Reader): Steps<Brief> {
  const { kind, first, last } = assignment;
  const { index } = session;
  const { options, tools } = session.state;
  const { contextLimit } = reader;
  const instructions = instructionsOf(session);
  const misfit = misfitOf(instructions, contextLimit);
  const usable = USABLE_SHARE * contextLimit - PROMPT_TOKENS - instructionTokens(instructions);
  const source = sourceOf(session, assignment, usable);
  const { targetTokens } = source;
  const room = Math.floor(usable - 2 * targetTokens);
  const passages = yield* gathering(source.items, (item) => passagesIn(item, texts, index));
  const guidance = { subject: subjectOf(session, assignment, source.talk, passages), instructions };
  const heading = { session: assignment.session, kind, first, last, targetTokens };
  // A transition replaces nothing, so it need not be smaller than its topic.
  const sourceTokens = kind === 'transition' ? Infinity : source.tokens;
  const brief = { ...heading, sourceTokens, source: passages, guidance, contextLimit, misfit, room };
  const left = room - source.tokens - (yield* overheadOf(passages));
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
  let labels = 0;
  for (const item of [...head, ...past]) labels += yield* overheadOf(yield* passagesIn(item, texts, index));
  const context = contextWithin(contextRoom - labels);
  const shown = [...context.head, ...context.past];
  const contextTokens = shown.length === 0 ? 0 : labels + sum(shown, (item) => itemTokens(session, item));
  const maxTokens = answerRoom(brief, room - free + contextTokens);
  const asIs = (item: Item): boolean => isNative && (tools !== null || !index.holdsTools(item));
  return {
    ...brief,
    whole: yield* requestOf({ ...heading, maxTokens }, guidance, passages, {
      context: yield* gathering(shown, (item) => contextEntries(item, texts, index, asIs(item))),
      source: kind === 'chunk' && source.items.every(asIs) ? yield* nativeSource(source, heading, texts) : undefined,
      tools: isNative ? tools?.list : undefined,
    }),
    shown: inView(session, [...shown, ...source.items], first),
  };
}

function misfitOf(instructions: string | undefined, contextLimit: number): string | undefined {
  const tokens = instructionTokens(instructions);
  const usable = USABLE_SHARE * contextLimit - PROMPT_TOKENS;
  const most = Math.floor(Math.min(INSTRUCTIONS_SHARE * usable, usable - LEAST_USABLE_TOKENS));
  if (tokens <= most) return undefined;
  return `summaryInstructions take about ${tokens} tokens, and the summarizer's window of ${contextLimit} has room for ${most}; shorten them, or use a larger window`;
}

/** What is left of a window beside the prompts and `shownTokens` of history. */
export function answerRoom(
  { contextLimit, guidance }: Pick<Brief, 'contextLimit' | 'guidance'>,
  shownTokens: number,
): number {
  return Math.floor(
    contextLimit - (PROMPT_TOKENS + instructionTokens(guidance.instructions) + shownTokens) / USABLE_SHARE,
  );
}

interface Setting {
  context: Entry[];
  /** The source as the messages that it is, where it does not go as text. */
  source?: Entry[] | undefined;
  tools?: Tool[] | undefined;
}

export function* requestOf(
  heading: Heading,
  guidance: Guidance,
  source: Passage[],
  setting: Setting = { context: [] },
): Steps<SummaryRequest> {
  const before = (yield* repairingPairs(setting.context)).entries.length;
  const entries = [
    ...setting.context,
    ...(setting.source ?? [said('user', yield* quoting('source', source))]),
    said('user', instruction({ ...heading, source }, guidance)),
  ];
  return {
    ...heading,
    system: systemPrompt(guidance),
    messages: (yield* repairingPairs(entries)).entries.map(({ message }) => message),
    breakpoints: before > 0 ? [before - 1] : [],
    ...(setting.tools && { tools: setting.tools }),
    source,
  };
}

function* gathering<Made>(items: readonly Item[], make: (item: Item) => Steps<Made[]>): Steps<Made[]> {
  const lists: Made[][] = [];
  for (const item of items) lists.push(yield* make(item));
  return joined(lists);
}

function* contextEntries(item: Item, texts: Texts, index: SessionIndex, isAsIs: boolean): Steps<Entry[]> {
  if (item.kind === 'summary') {
    const days = daysOf(yield* timesOf(item, texts, index));
    return [said('user', recallPrompt(item, days)), said('assistant', escapeTags(texts.summary(item.summary.id)))];
  }
  if (item.kind === 'withheld') return [said('user', withheldNote(item))];
  if (isAsIs) return yield* nativeEntries(texts, item);
  return [said('user', yield* quoting('context', yield* passagesIn(item, texts, index)))];
}

function* nativeSource({ items }: Source, range: Range, texts: Texts): Steps<Entry[]> {
  return [said('user', sourceNote(range)), ...(yield* gathering(items, (item) => nativeEntries(texts, item)))];
}

function* overheadOf(passages: readonly Passage[]): Steps<number> {
  const frames = yield* mapping(
    passages,
    (passage, at) => frameTokens(passage, passages[at - 1]) + escapeTokens(passage.text),
  );
  return sum(frames, (tokens) => tokens);
}

function* passagesIn(item: Item, texts: Texts, index: SessionIndex): Steps<Passage[]> {
  if (item.kind === 'raw') return yield* readingPassages(texts, item);
  if (item.kind !== 'summary') return [{ kind: 'notice', seq: item.first, text: withheldNote(item) }];
  const text = texts.summary(item.summary.id);
  return [{ kind: 'summary', seq: item.first, last: item.last, ...(yield* timesOf(item, texts, index)), text }];
}

function* timesOf(range: Range, texts: Texts, index: SessionIndex): Steps<{ span?: Span }> {
  if (index.liveCount(range) === 0) return {};
  const first = yield* messageAt(texts, index.nextLive(range.first));
  return spanOf(first, yield* messageAt(texts, index.previousLive(range.last)));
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
