import type { HistorianEvent } from '../../model/events.js';
import { JOURNAL_EVENTS } from '../../store/journal.js';
import type { Batches } from '../../pacing/batches.js';
import type { Database } from '../database/database.js';
import { newStamp } from './stamps.js';

interface Addition {
  name: string;
  incarnation: number;
  stamp: string;
  first: number;
  count: number;
  events: string;
  rested_at: number | undefined;
}

/** The number of the session's last event. Nothing where none was added, or an earlier attempt added them. */
type Numbers = { before: number; after: number } | undefined;

/** Adds events to sessions' journals, many sessions to a round trip. */
export class Journals {
  readonly #batches: Batches<Addition, Numbers>;

  constructor(database: Database) {
    this.#batches = database.batches(async (additions, deadline) => {
      const placed = additions.map((each, place) => ({ ...each, place })).sort((a, b) => (a.name < b.name ? -1 : 1));
      const values = [JSON.stringify(placed), JOURNAL_EVENTS];
      const rows = await database.write(`SELECT * FROM ${database.schema}.add_events($1, $2)`, values, { deadline });
      const numbers: Numbers[] = [];
      for (const [place, before, after] of rows)
        numbers[Number(place)] = { before: Number(before), after: Number(after) };
      return numbers;
    });
  }

  add(
    session: { name: string; incarnation: number },
    events: readonly HistorianEvent[],
    restedAt: number | undefined,
  ): Promise<Numbers> {
    const json = JSON.stringify(events);
    const counts = { first: events[0]?.n ?? 0, count: events.length };
    return this.#batches.add(
      { ...session, ...counts, stamp: newStamp(), events: json, rested_at: restedAt },
      json.length,
    );
  }
}
