import { isDeepStrictEqual } from 'node:util';
import { UNCALIBRATED } from '../model/calibration.js';
import type { SessionOptions } from '../model/options.js';
import type { Draft } from './draft.js';

export function configure(draft: Draft, changes: Partial<SessionOptions>): void {
  const { options: before, sent } = draft.state;
  const options = { ...before, ...changes };
  if (isDeepStrictEqual(options, before)) return;
  draft.set({ options });
  // Another model has another tokenizer, no cache of ours, and no use for the last one's signed reasoning.
  if (options.model !== before.model) draft.set({ calibration: UNCALIBRATED, shownChanged: sent !== null });
}
