import { sum } from '../basics/arithmetic.js';
import type { Layout } from '../model/layout.js';
import { subtract } from '../model/range.js';
import type { SessionView } from '../session-index/session-view.js';
import { maskedRanges } from './measure.js';

/** What a swap from the stored layout to `next` does: the summaries that it puts in, and the tokens that it masks. */
export function swapEffect({ index, state }: SessionView, next: Layout): { summaries: string[]; masked: number } {
  const { layout, calibration } = state;
  // A cover that keeps its own text shows a summary that has been written again since.
  const shown = new Set(
    layout.covers.flatMap((cover) => (cover.kind === 'summary' && cover.text === undefined ? cover.id : [])),
  );
  const masked = sum(subtract(maskedRanges(next), maskedRanges(layout)), (range) => index.output(range));
  return {
    summaries: next.covers.flatMap((cover) => (cover.kind === 'summary' && !shown.has(cover.id) ? cover.id : [])),
    masked: Math.round(masked * calibration.ratio),
  };
}
