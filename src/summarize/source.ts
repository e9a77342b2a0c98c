import { sum } from '../basics/arithmetic.js';
import type { Range } from '../model/range.js';
import type { SessionView } from '../session-index/session-view.js';
import type { SummaryRequest } from '../model/summarizer.js';
import { summaryId, type SummaryRecord } from '../model/summary.js';
import { chunkTarget, mergeTarget, talkTokens, unmaskableTokens } from '../plan/targets.js';
import { historyOf, type Item, itemTokens, rawItem, summariesWithin, summaryItem } from './context.js';

/** One summary to write. */
export interface Assignment extends Range {
  session: string;
  kind: SummaryRequest['kind'];
  level: number;
  /** The source goes with no context. */
  isAlone: boolean;
}

export interface Source {
  items: Item[];
  tokens: number;
  targetTokens: number;
  /** The share of its messages that is talk, from 0 to 1. */
  talk: number;
}

/** The share of a summarizer's window that its answer is asked to take at most. */
const ANSWER_SHARE = 1 / 12;

/** The share of it that a merge's opened children may take, so that there is room for their context. */
const OPENED_SHARE = 0.6;

export function sourceOf(session: SessionView, assignment: Assignment, usableTokens: number): Source {
  const items = itemsOf(session, assignment, usableTokens);
  const tokens = sum(items, (item) => {
    if (item.kind === 'withheld') return 0;
    return item.kind === 'summary' ? item.summary.tokens : session.index.tokens(item);
  });
  const { options } = session.state;
  const talk = talkShare(session, assignment);
  // A merge takes its children's place, so they set its size, also where it reads what lies under them.
  const target =
    assignment.kind === 'merge'
      ? mergeTarget(
          options,
          sum(childrenOf(session, assignment), (child) => child.tokens),
          talk,
        )
      : chunkTarget(options, tokens, talk);
  return { items, tokens, talk, targetTokens: Math.min(target, Math.ceil(ANSWER_SHARE * usableTokens)) };
}

/** Only a chunk is short enough to go through message by message. */
function talkShare({ index }: SessionView, assignment: Assignment): number {
  const talk = (assignment.kind === 'chunk' ? talkTokens : unmaskableTokens)(index, assignment);
  return talk / Math.max(1, index.tokens(assignment) - index.reasoning(assignment));
}

function itemsOf(session: SessionView, assignment: Assignment, usableTokens: number): Item[] {
  if (assignment.kind === 'chunk') return [rawItem(assignment)];
  if (assignment.kind === 'transition') return historyOf(session, assignment, summariesWithin(session, assignment));
  const children = childrenOf(session, assignment);
  const opened = children.flatMap((child) => {
    return child.level === 1 ? [rawItem(child)] : session.tree.children(child).map(summaryItem);
  });
  const room = Math.min(OPENED_SHARE * usableTokens, session.state.options.contextLimit);
  const fits = sum(opened, (item) => itemTokens(session, item)) <= room;
  return fits && !assignment.isAlone ? opened : children.map(summaryItem);
}

function childrenOf({ tree }: SessionView, merge: Assignment): readonly SummaryRecord[] {
  const rewritten = tree.get(summaryId(merge.level, merge));
  return rewritten ? tree.children(rewritten) : tree.overlapping(merge, Infinity);
}
