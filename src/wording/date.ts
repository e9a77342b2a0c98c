/** A smaller time is a counter or a count of seconds, and a date made of it would be wrong. */
const TIMES = { least: Date.UTC(1974, 0), most: Date.UTC(10_000, 0) };

const DAY_MS = 86_400_000;

/** Spelling a date is slow, and the next message is mostly of the same day. */
let last = { day: NaN, date: '' };

/** The day of a message's `time`, in UTC, as 2026-03-04. */
export function dateOf(time: number | undefined): string | undefined {
  const isKnown = time !== undefined && time >= TIMES.least && time < TIMES.most;
  if (!isKnown) return undefined;
  const day = Math.floor(Math.floor(time) / DAY_MS);
  if (day !== last.day) last = { day, date: new Date(time).toISOString().slice(0, 10) };
  return last.date;
}
