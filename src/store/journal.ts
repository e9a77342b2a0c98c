import type { HistorianEvent } from '../model/events.js';
import { Batches } from '../pacing/batches.js';
import type { Databases, SessionKey } from './databases.js';
import type { StoreRecord } from './record.js';
import { SessionStore } from './session-store.js';

/** The journal keeps at least this many of a session's newest events. */
export const JOURNAL_EVENTS = 5_000;

/** A batch of events, numbered so that it ends with `last`. */
export function endingWith(events: readonly HistorianEvent[], last: number): readonly HistorianEvent[] {
  return events.at(-1)!.n === last
    ? events
    : events.map((event, at) => ({ ...event, n: last - events.length + 1 + at }));
}

/** Call it within a transaction. */
export function putEvents({ journal }: Databases, session: SessionKey, events: readonly HistorianEvent[]): void {
  const last = events.at(-1)!.n;
  journal.putSync([session, last], JSON.stringify(events));
  if (last <= JOURNAL_EVENTS) return;
  const expired = journal.getKeys({ start: [session], end: [session, last - JOURNAL_EVENTS] });
  for (const key of Array.from(expired)) journal.removeSync(key);
}

type Addition = Parameters<StoreRecord['addEvents']>;

/** The events of many sessions share a transaction. */
export function folderJournals(db: Databases): StoreRecord['addEvents'] {
  const lastOf = (session: SessionKey): number => new SessionStore(db, session).lastEventNumber();
  const add = ([session, events, restedAt]: Addition): number => {
    const revision = db.headers.getEntry(session)?.version;
    if (revision === undefined) return 0;
    if (revision === restedAt) db.pending.removeSync(session);
    const last = Math.max(events[0]!.n - 1, lastOf(session)) + events.length;
    putEvents(db, session, endingWith(events, last));
    return last;
  };
  const stands = ([session, events]: Addition): boolean => lastOf(session) >= events.at(-1)!.n;
  const batches = new Batches<Addition, number>((additions) =>
    db.writes.transaction(
      () => additions.map(add),
      () => additions.some(stands),
    ),
  );
  return (...addition) => batches.add(addition);
}
