import type { HistorianEvent } from '../model/events.js';

/** The input tokens of the requests so far. */
export interface Cost {
  sent: number;
  /** The same, with what each swap freed added back to every request from it on. */
  withoutCompaction: number;
  freed: number;
}

export const NO_COST: Cost = { sent: 0, withoutCompaction: 0, freed: 0 };

export function costAfter(cost: Cost, event: HistorianEvent): Cost {
  const { sent, withoutCompaction, freed } = cost;
  if (event.type === 'swapped') return { ...cost, freed: freed + event.before - event.after };
  if (event.type !== 'compiled') return cost;
  return { sent: sent + event.tokens, withoutCompaction: withoutCompaction + event.tokens + freed, freed };
}
