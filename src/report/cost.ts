import type { HistorianEvent } from '../model/events.js';

/** The input tokens of the requests so far. */
export interface Cost {
  sent: number;
  withoutCompaction: number;
}

export const NO_COST: Cost = { sent: 0, withoutCompaction: 0 };

export function costAfter(cost: Cost, event: HistorianEvent): Cost {
  if (event.type !== 'compiled') return cost;
  return { sent: cost.sent + event.tokens, withoutCompaction: cost.withoutCompaction + event.rawTokens };
}
