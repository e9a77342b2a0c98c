import type { EventOf, HistorianEvent } from '../../index.js';

/** One run of the cycle that ended in a summary. */
export interface Run {
  fired: EventOf<'fired'>;
  transitions: EventOf<'transition'>[];
  published: EventOf<'published'>;
}

export interface Evidence {
  admittedWhole: Run;
  refreshedWithLift: Run;
}

/** Finds what the demo tells of in the engine's events, and throws if it is not there. */
export function findEvidence(events: readonly HistorianEvent[]): Evidence {
  const runs = runsIn(events);
  const admittedWhole = seen(
    'an oversized exchange admitted whole',
    runs.find(
      ({ fired, published }) =>
        fired.admittedWhole && published.last === fired.last && published.sourceTokens > fired.chunkTokens,
    ),
  );
  const refreshedWithLift = seen(
    'a stale snapshot refreshed with its lift',
    runs.find(({ transitions }) =>
      transitions.some(({ from, to }) => from === 'validating' && to === 'refreshingWithLift'),
    ),
  );
  return { admittedWhole, refreshedWithLift };
}

export function seen<T>(what: string, found: T | undefined): T {
  if (found === undefined) throw new Error(`the demo did not see ${what}; this is a bug in Historian`);
  return found;
}

function runsIn(events: readonly HistorianEvent[]): Run[] {
  const runs: Run[] = [];
  let open: Omit<Run, 'published'> | undefined;
  for (const event of events) {
    if (event.type === 'fired') open = { fired: event, transitions: [] };
    if (event.type === 'transition') open?.transitions.push(event);
    if (event.type === 'published' && open) {
      runs.push({ ...open, published: event });
      open = undefined;
    }
  }
  return runs;
}
