import { sum } from '../basics/arithmetic.js';
import { isSameJson } from '../json/same.js';
import { countedBudget, pressingTokens, providerTokens } from '../providers/calibrate.js';
import type { SwapReason } from '../model/events.js';
import { isDegraded, type Layout } from '../model/layout.js';
import { contains, intersect, rangesAt, subtract, union } from '../model/range.js';
import type { SessionState } from '../model/state.js';
import type { SessionView } from '../session-index/session-view.js';
import { tailBudget, tailStart } from '../plan/boundary.js';
import { thresholdTokens } from '../plan/budgets.js';
import { liveHead, pinnedRanges } from '../plan/heads.js';
import type { Pressure } from '../plan/view.js';
import type { MemoryNews } from './memories.js';
import { coverTokens, maskedRanges, measure } from './measure.js';
import { guessQuoteTokens } from './quotes/gather.js';
import { historyBudget, shareHistory } from './history-budget.js';

/** A swap rewrites the whole cache, so under the limit it waits until it frees this share of the request. */
const WORTH_A_SWAP = 0.15;

/** Calibration moves the quotes' room a little with every report. That is nothing to swap for. */
const ROOM_DRIFT = 0.1;

function keptRaw({ index, state, tree }: SessionView): Pick<Layout, 'kept' | 'mixedPrompt'> {
  const seq = index.livePrompt;
  const prompt = seq === null ? [] : [{ first: seq, last: seq }];
  const isMixed = prompt.some((range) => index.holdsTools(range));
  return {
    kept: union(pinnedRanges(index, state), [...liveHead(index, state, tree.roots), ...(isMixed ? [] : prompt)]),
    mixedPrompt: isMixed ? prompt : [],
  };
}

/** The stored layout with the staged summaries brought in. It reads no message, so the size of its quotes is a guess. */
function stagedLayout(session: SessionView, budget: number): Layout {
  const { index, state, tree } = session;
  const { layout } = state;
  const { maskedBefore, through, ledger, standing, memories } = layout;
  const { kept, mixedPrompt } = keptRaw(session);
  const unread = subtract(tree.roots, union(union(kept, mixedPrompt), layout.quotes.read));
  const wanted = layout.quotes.wanted + sum(unread, (range) => guessQuoteTokens(index, range));
  const { covers, quoteRoom } = shareHistory(session, historyBudget(state, budget) - standing.tokens, wanted);
  const drift = Math.abs(Math.min(wanted, quoteRoom) - Math.min(wanted, layout.quotes.room));
  const isSame =
    wanted === layout.quotes.wanted && drift <= ROOM_DRIFT * quoteRoom && isSameJson(layout.covers, covers);
  const quotes = isSame ? layout.quotes : { ...layout.quotes, tokens: Math.min(wanted, quoteRoom), echoTokens: 0 };
  const spared = [...covers, ...kept, ...mixedPrompt];
  const drops = state.drops.filter(({ seq }) => !spared.some((range) => contains(range, seq)));
  return {
    covers,
    kept,
    mixedPrompt,
    maskedBefore,
    through,
    clips: [],
    drops,
    hiddenImages: 0,
    hiddenMedia: 0,
    ledger,
    quotes,
    standing,
    memories,
  };
}

/** The layout that a swap would store now. */
export function swappedLayout(session: SessionView, budget: number): Layout {
  const { index, state } = session;
  const staged = stagedLayout(session, budget);
  const pressure = budget === state.options.contextLimit ? pressureOf(session, staged) : pressureOf(session);
  const tail = tailStart(index, tailBudget({ state, pressure }, pressure.usage));
  const maskedBefore = Math.max(state.layout.maskedBefore, tail);
  return { ...staged, maskedBefore, through: index.lastSeq };
}

export function pressureOf(
  session: SessionView,
  staged = stagedLayout(session, session.state.options.contextLimit),
): Pressure {
  const { options, calibration, layout } = session.state;
  const projected = measure(session, staged);
  const counted = isOutdated(session, staged) ? projected : measure(session, layout);
  const percent = (size: number): number => (100 * pressingTokens(calibration, size)) / options.contextLimit;
  return {
    tokens: providerTokens(calibration, counted),
    usage: percent(counted),
    projected: percent(projected),
    fixed: {
      system: providerTokens(calibration, session.state.system.tokens),
      tools: calibration.ratio * (session.state.tools?.tokens ?? 0),
      summaries: calibration.ratio * coverTokens(staged),
    },
    overhead: calibration.overhead,
    ratio: calibration.ratio,
  };
}

/** Whether the stored layout shows something that is no longer so, or hides something that must be raw. */
function isOutdated(session: SessionView, staged?: Layout): boolean {
  const { index, tree, state } = session;
  const { covers, kept, mixedPrompt, clips, drops } = state.layout;
  if (state.shownChanged) return true;
  const shown = covers.filter((cover) => cover.kind === 'summary');
  if (shown.some(({ id }) => !tree.get(id))) return true;
  // Rewrites come in runs, and share the one swap at the end.
  if (shown.some(({ text }) => text !== undefined) && tree.awaitingRewrite.length === 0) return true;
  if (covers.length + clips.length + drops.length === 0 && state.layout.maskedBefore <= 1) return false;
  const now = staged ?? keptRaw(session);
  if (intersect(subtract(now.mixedPrompt, [...mixedPrompt, ...kept]), covers).length > 0) return true;
  const newlyKept = subtract(now.kept, kept);
  const hidden = [...covers, ...rangesAt([...clips, ...drops])];
  return (
    intersect(newlyKept, hidden).some((range) => index.liveCount(range) > 0) ||
    intersect(newlyKept, maskedRanges(state.layout)).some((range) => index.output(range) > 0)
  );
}

/** Whether the host has changed what may be quoted or stand. */
function keepsOtherwise({ options, drops, layout: { quotes, standing, through } }: SessionState): boolean {
  if (through > 0 && standing.rules !== JSON.stringify(options.keepTools)) return true;
  if (drops.length === 0) return false;
  const dropped = new Set(drops.map(({ seq }) => seq));
  return [...quotes.turns, ...standing.shown].some(({ seq }) => dropped.has(seq));
}

export interface Occasion {
  now: number;
  flush: boolean;
  /** In the provider's tokens. */
  budget: number;
}

interface Additions {
  /** Our count of what is ephemeral. */
  reserved: number;
  /** What has become of the scope's memories since the layout's were chosen. */
  memories: MemoryNews;
}

/** Why the next request should use the `swapped` layout, or nothing if it should extend the last one. */
export function swapReason(
  session: SessionView,
  swapped: () => Layout,
  { now, flush, budget }: Occasion,
  { reserved, memories }: Additions,
): SwapReason | undefined {
  const { layout, sent, options, calibration } = session.state;
  if (memories === 'stale' || isOutdated(session)) return 'changed';
  const size = measure(session, layout);
  const threshold = countedBudget(calibration, thresholdTokens(options));
  const hasExpired = sent !== null && options.cacheTtlMs !== null && now - sent.time >= options.cacheTtlMs;
  if (!flush && !hasExpired && size < threshold && !isDegraded(layout)) return undefined;
  const next = swapped();
  const nextSize = measure(session, next);
  if (isDegraded(layout)) {
    if (
      nextSize <= Math.min(countedBudget(calibration, budget) - reserved, flush ? Infinity : Math.max(threshold, size))
    )
      return 'restored';
    return flush ? 'flush' : undefined;
  }
  const bringsStaged =
    JSON.stringify([next.covers, next.drops]) !== JSON.stringify([layout.covers, layout.drops]) ||
    next.quotes !== layout.quotes ||
    memories === 'newer' ||
    keepsOtherwise(session.state);
  const freesByMasking = measure(session, { ...layout, maskedBefore: next.maskedBefore }) < size;
  if (flush && (bringsStaged || freesByMasking)) return 'flush';
  const freesMuch = size - nextSize >= WORTH_A_SWAP * size;
  if (size >= threshold && freesMuch) return 'threshold';
  return hasExpired && (bringsStaged || (freesByMasking && freesMuch)) ? 'cache-expired' : undefined;
}
