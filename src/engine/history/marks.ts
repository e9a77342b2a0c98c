import { type Range, subtract, union } from '../../model/range.js';
import type { Draft } from '../draft.js';
import { forgetRefusals } from './revise.js';
import { requireKnown, requireLive, requireRange } from './seqs.js';

export function pin(draft: Draft, range: Range): void {
  const { index } = draft.session;
  requireRange(index, range, 'range');
  draft.set({ pins: union([...draft.state.pins, range]) });
  // A refusal fixes a job's range, and the pin has cut it.
  forgetRefusals(draft, index.wholeExchanges(range));
}

export function unpin(draft: Draft, range: Range | undefined): void {
  const { index } = draft.session;
  if (range) requireKnown(index, range.last, 'range.last');
  draft.set({ pins: subtract(draft.state.pins, [range ?? index.all]) });
}

export function hold(draft: Draft, seq: number): void {
  requireLive(draft.session.index, seq, 'seq');
  draft.set({ holds: [...new Set([...draft.state.holds, seq])].sort((a, b) => a - b) });
}

export function release(draft: Draft, seq: number | undefined): void {
  if (seq !== undefined) requireKnown(draft.session.index, seq, 'seq');
  draft.set({ holds: draft.state.holds.filter((held) => seq !== undefined && held !== seq) });
}
