import { sum } from '../basics/arithmetic.js';
import { bySeq, intersect, overlaps, type Range, subtract } from '../model/range.js';
import type { SessionView } from '../session-index/session-view.js';
import type { SummaryRecord } from '../model/summary.js';
import { defaultRecallTokens, WRAPPER_TOKENS } from '../plan/budgets.js';
import { headAsOf, pinnedRanges } from '../plan/heads.js';
import { isQuarantined } from '../model/refusals.js';
import { PASSAGE_FRAME_TOKENS } from './passages.js';

/** A stretch of history as a summarizer is shown it. */
export type Item = Range & ({ kind: 'raw' | 'withheld' } | { kind: 'summary'; summary: SummaryRecord });

export interface Context {
  head: Item[];
  /** Recalled summaries and raw messages, in order of seq. */
  past: Item[];
}

export const NO_CONTEXT: Context = { head: [], past: [] };

export function rawItem({ first, last }: Range): Item {
  return { kind: 'raw', first, last };
}

export function summaryItem(summary: SummaryRecord): Item {
  return { kind: 'summary', first: summary.first, last: summary.last, summary };
}

export function itemTokens({ index }: SessionView, item: Item): number {
  if (item.kind === 'raw') return index.tokens(item) + PASSAGE_FRAME_TOKENS * index.liveCount(item);
  return WRAPPER_TOKENS + (item.kind === 'summary' ? item.summary.tokens : 0);
}

/**
 * What a summarizer is shown before a range that starts at `first`: the past as it was then, within `room`. The head
 * has the first claim on the room, then recall from the newest, then raw messages from the newest.
 */
export function contextBefore(session: SessionView, first: number, room: number): Context {
  const { index, state } = session;
  const headRange = headAsOf(index, state, first);
  const head = historyOf(session, headRange, []);
  const earlier = subtract([{ first: 1, last: first - 1 }], [headRange]);
  const past = earlier.flatMap((range) => historyOf(session, range, summariesWithin(session, range)));
  const cost = (items: readonly Item[]): number => sum(items, (item) => itemTokens(session, item));
  const newestWithin = (items: readonly Item[], tokens: number): Item[] => {
    let left = tokens;
    return items.slice(items.findLastIndex((item) => (left -= itemTokens(session, item)) < 0) + 1);
  };

  if (cost(head) > room) return NO_CONTEXT;
  const recallTokens = state.options.recallTokens ?? defaultRecallTokens(state.options);
  const summaries = past.filter((item) => item.kind === 'summary');
  let recallLeft = recallTokens;
  const recallable = summaries.slice(summaries.findLastIndex((item) => (recallLeft -= item.summary.tokens) < 0) + 1);
  const recall = newestWithin(recallable, room - cost(head));
  const others = past.filter((item) => item.kind !== 'summary');
  const raw = recall.length < recallable.length ? [] : newestWithin(others, room - cost(head) - cost(recall));
  return { head, past: [...recall, ...raw].sort(bySeq) };
}

/** The highest summaries that lie wholly within the range. One that reaches out of it is opened into its children. */
export function summariesWithin({ tree, state }: SessionView, range: Range): SummaryRecord[] {
  const quarantined = state.refusals.filter(isQuarantined);
  const within = (summaries: readonly SummaryRecord[]): SummaryRecord[] =>
    summaries.flatMap((summary) => {
      if (!overlaps(summary, range)) return [];
      const isWhole = range.first <= summary.first && summary.last <= range.last;
      return isWhole && !quarantined.some((job) => overlaps(job, summary)) ? [summary] : within(tree.children(summary));
    });
  return within(tree.roots);
}

/** A range as its summaries, its uncovered or pinned messages, and markers for what is quarantined. */
export function historyOf({ index, state }: SessionView, range: Range, summaries: readonly SummaryRecord[]): Item[] {
  const withheld = intersect(state.refusals.filter(isQuarantined), [range]);
  const pins = intersect(pinnedRanges(index, state), [range]);
  const raw = subtract([...subtract([range], summaries), ...pins], withheld);
  const items = [
    ...summaries.map(summaryItem),
    ...withheld.map((each): Item => ({ ...each, kind: 'withheld' })),
    ...raw.map(rawItem),
  ];
  return items.filter((item) => index.liveCount(item) > 0).sort(bySeq);
}
