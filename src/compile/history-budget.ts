import { sum } from '../basics/arithmetic.js';
import { providerTokens } from '../providers/calibrate.js';
import type { SessionStatus } from '../model/interface.js';
import type { Cover } from '../model/layout.js';
import type { SessionState } from '../model/state.js';
import type { SessionView } from '../session-index/session-view.js';
import { thresholdTokens } from '../plan/budgets.js';
import { summaryTokensOf } from './measure.js';
import { chooseSummaries } from './resolution.js';

const WINDOW_SHARE = 0.22;

/** The most of the room under the threshold that history takes, so that a swap frees enough to last. */
const ROOM_SHARE = { derived: 0.4, given: 0.6 };

/** What history may still take of the window's free part, where system text and tools alone reach the threshold. */
const LEAST_SHARE = 0.15;

/** What summaries may open into their children with, where quotes want more than there is. */
const SUMMARY_SHARE = 0.45;

/** What summaries, quotes and standing calls may take together, in our tokens. `budget` is the request's. */
export function historyBudget({ options, calibration, system, tools }: SessionState, budget: number): number {
  const fixed = providerTokens(calibration, system.tokens + (tools?.tokens ?? 0));
  const threshold = thresholdTokens({ ...options, contextLimit: budget });
  const share = options.historyTokens === null ? ROOM_SHARE.derived : ROOM_SHARE.given;
  const most = Math.max(share * (threshold - fixed), LEAST_SHARE * (budget - fixed), 0);
  return Math.floor(Math.min(options.historyTokens ?? WINDOW_SHARE * budget, most) / calibration.ratio);
}

/** Shares `room` between summaries and quotes. What one does not need goes to the other. */
export function shareHistory(
  session: SessionView,
  room: number,
  quotesWant: number,
): { covers: Cover[]; quoteRoom: number } {
  const tokensOf = (covers: readonly Cover[]): number => sum(covers, ({ tokens }) => tokens);
  const rest = chooseSummaries(session, room - quotesWant);
  const covers = tokensOf(rest) + quotesWant <= room ? rest : chooseSummaries(session, SUMMARY_SHARE * room);
  return { covers, quoteRoom: Math.max(0, room - tokensOf(covers)) };
}

/** The budget and its use, as the provider would count them. */
export function measureHistory(state: SessionState): SessionStatus['history'] {
  const { layout, options, calibration } = state;
  const scaled = (counted: number): number => Math.round(counted * calibration.ratio);
  return {
    budget: scaled(historyBudget(state, options.contextLimit)),
    summaries: scaled(summaryTokensOf(layout)),
    quotes: scaled(layout.quotes.tokens),
    standingCalls: scaled(layout.standing.tokens),
  };
}
