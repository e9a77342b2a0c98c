import { sum } from '../basics/arithmetic.js';
import type { Cover } from '../model/layout.js';
import type { SessionView } from '../session-index/session-view.js';
import type { SummaryRecord } from '../model/summary.js';
import { WRAPPER_TOKENS } from '../plan/budgets.js';

const shownTokens = (summary: SummaryRecord): number => summary.tokens + WRAPPER_TOKENS;

/** The summaries to show. `adaptive` opens the newest into their children for as long as `budget` allows. */
export function chooseSummaries({ tree, state }: SessionView, budget: number): Cover[] {
  const older = [...tree.roots];
  const finest: SummaryRecord[] = [];
  let room = budget - sum(older, shownTokens);
  while (state.options.resolution === 'adaptive' && older.length > 0) {
    const newest = older.at(-1)!;
    const children = tree.children(newest);
    if (children.length > 0) room -= sum(children, shownTokens) - shownTokens(newest);
    if (room < 0) break;
    older.pop();
    if (children.length > 0) older.push(...children);
    else finest.push(newest);
  }
  return [...older, ...finest.reverse()].map((summary) => {
    const { first, last, id } = summary;
    return { kind: 'summary', first, last, id, tokens: shownTokens(summary) };
  });
}
