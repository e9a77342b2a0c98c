import { sum } from '../basics/arithmetic.js';
import { providerTokens } from '../providers/calibrate.js';
import type { RequestParts } from '../model/errors.js';
import type { Layout } from '../model/layout.js';
import { intersect, type Range, rangesAt, subtract, union } from '../model/range.js';
import type { SessionIndex } from '../session-index/session-index.js';
import type { SessionView } from '../session-index/session-view.js';
import { liveHead, pinnedRanges } from '../plan/heads.js';

export function rawRanges(index: SessionIndex, layout: Layout): Range[] {
  return union(
    subtract([index.all], layout.covers),
    layout.covers.length > 0 ? union(layout.kept, layout.mixedPrompt) : [],
  );
}

/** What a request shows only by a cover. */
export function foldedRanges({ covers, kept, mixedPrompt }: Pick<Layout, 'covers' | 'kept' | 'mixedPrompt'>): Range[] {
  return subtract(covers, union(kept, mixedPrompt));
}

export function maskedRanges(layout: Layout): Range[] {
  if (layout.maskedBefore <= 1 && layout.mixedPrompt.length === 0) return [];
  const old = subtract([{ first: 1, last: layout.maskedBefore - 1 }], layout.covers);
  return subtract(
    [...old, ...intersect(layout.mixedPrompt, layout.covers)],
    [...layout.kept, ...rangesAt(layout.drops)],
  );
}

function withoutOldReasoning(index: SessionIndex, layout: Layout, ranges: readonly Range[]): number {
  return sum(ranges, (range) => {
    return index.tokens(range) - index.reasoning({ first: range.first, last: Math.min(range.last, layout.through) });
  });
}

function rawTokens(index: SessionIndex, layout: Layout): number {
  return (
    withoutOldReasoning(index, layout, rawRanges(index, layout)) -
    sum(maskedRanges(layout), (range) => index.output(range)) -
    sum(
      [...layout.clips, ...layout.drops],
      ({ seq, tokens }) => withoutOldReasoning(index, layout, [{ first: seq, last: seq }]) - tokens,
    )
  );
}

export function summaryTokensOf({ covers, quotes }: Layout): number {
  return sum(covers, (cover) => cover.tokens) - quotes.echoTokens;
}

/** All that stands for folded history. */
export function coverTokens(layout: Layout): number {
  return summaryTokensOf(layout) + layout.ledger.tokens + layout.quotes.tokens + layout.standing.tokens;
}

/** Our count of the request that a layout gives. It reads no message. */
export function measure({ index, state }: SessionView, layout: Layout): number {
  return (
    state.system.tokens +
    (state.tools?.tokens ?? 0) +
    layout.memories.tokens +
    coverTokens(layout) +
    rawTokens(index, layout)
  );
}

/** The same by part, as the provider would count it. */
export function measureParts({ index, state, tree }: SessionView, layout: Layout, ephemeral = 0): RequestParts {
  const headRanges = intersect(liveHead(index, state, tree.roots), layout.kept);
  const head = withoutOldReasoning(index, layout, headRanges);
  const pinRanges = subtract(intersect(pinnedRanges(index, state), layout.kept), headRanges);
  const pins = withoutOldReasoning(index, layout, pinRanges);
  const scaled = (counted: number): number => Math.round(counted * state.calibration.ratio);
  return {
    system: scaled(state.system.tokens),
    tools: scaled(state.tools?.tokens ?? 0),
    overhead: providerTokens(state.calibration, 0),
    head: scaled(head),
    summaries: scaled(summaryTokensOf(layout)),
    ledger: scaled(layout.ledger.tokens),
    quotes: scaled(layout.quotes.tokens),
    standingCalls: scaled(layout.standing.tokens),
    memories: scaled(layout.memories.tokens),
    pins: scaled(pins),
    tail: scaled(rawTokens(index, layout) - head - pins),
    ephemeral: scaled(ephemeral),
  };
}
