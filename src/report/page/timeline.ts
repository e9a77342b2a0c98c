import type { EventOf, HistorianEvent } from '../../model/events.js';
import { type Cost, costAfter, NO_COST } from '../cost.js';

export const MARKED = ['fired', 'swapped', 'degraded', 'stalled'] as const;

export interface Timeline {
  requests: { event: EventOf<'compiled'>; cost: Cost }[];
  /** `request` counts from 1. It is the first that follows the event, or else the last. */
  marks: { type: (typeof MARKED)[number]; request: number }[];
}

/** Time is counted in requests: by the clock, a replay takes a moment and a real session is mostly pauses. */
export function timelineOf(events: readonly HistorianEvent[]): Timeline {
  const timeline: Timeline = { requests: [], marks: [] };
  let cost = NO_COST;
  for (const event of events) {
    cost = costAfter(cost, event);
    if (event.type === 'compiled') timeline.requests.push({ event, cost });
    const name = event.type === 'swapped' && event.degraded ? 'degraded' : event.type;
    const type = MARKED.find((marked) => marked === name);
    if (type) timeline.marks.push({ type, request: timeline.requests.length + 1 });
  }
  for (const mark of timeline.marks) mark.request = Math.min(mark.request, timeline.requests.length);
  return timeline;
}
