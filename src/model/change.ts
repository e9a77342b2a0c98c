import type { Row } from './row.js';
import type { SessionState } from './state.js';
import type { SummaryRecord } from './summary.js';
import { ENGINE_VERSION } from './version.js';

/** What a change does. Anything left out stays as it is. */
export interface Edits {
  state?: Partial<SessionState>;
  /** In order of seq. */
  rows?: { seq: number; row: Row }[];
  /** Each a message as JSON, or null to delete it. */
  bodies?: { seq: number; json: string | null }[];
  /** Message ids and call ids, by their keys. */
  names?: { key: string; seq: number | null }[];
  /** A summary without `text` keeps the one it has. */
  summaries?: { record: SummaryRecord; text?: string }[];
  withdrawn?: SummaryRecord[];
  /** The messages that no longer say what they said, for the memories that came from them. */
  revised?: { seq: number; purged: boolean }[];
}

/** Some of what a new session holds. Its rows follow those of the parts before it. */
export type Part = Pick<Edits, 'rows' | 'bodies' | 'names' | 'summaries'>;

/** The small record that tells a reader whether, and how, a session has moved on. */
export interface SessionHeader {
  id: string;
  revision: number;
  lastSeq: number;
  /** The last revision that changed a row which was already there. */
  rowsChangedAt: number;
  summariesChangedAt: number;
  /** The version of the engine that wrote this revision, and when. */
  engine: string;
  time: number;
  /** The `time` of the last revision that was more than bookkeeping, if this one is no more. */
  usedAt?: number | undefined;
}

/** What retention counts from. A stalled session writes its lease at every retry, and must still expire. */
export function unusedSince({ time, usedAt }: Pick<SessionHeader, 'time' | 'usedAt'>): number {
  return usedAt ?? time;
}

/** One plain value that takes a session from `header.revision - 1` to `header.revision`. */
export interface Change extends Edits {
  header: SessionHeader;
}

/** Every change has the same fields, so that the code which applies them stays optimized. */
export function changeFrom(before: Omit<SessionHeader, 'engine'>, edits: Edits, time: number): Change {
  const revision = before.revision + 1;
  const { state = {}, rows = [], bodies = [], names = [], summaries = [], withdrawn = [], revised = [] } = edits;
  const header = {
    id: before.id,
    revision,
    lastSeq: Math.max(before.lastSeq, rows.at(-1)?.seq ?? 0),
    rowsChangedAt: rows[0] && rows[0].seq <= before.lastSeq ? revision : before.rowsChangedAt,
    summariesChangedAt: summaries.length + withdrawn.length > 0 ? revision : before.summariesChangedAt,
    engine: ENGINE_VERSION,
    time,
    usedAt: isBookkeeping(edits) ? unusedSince(before) : undefined,
  };
  return { header, state, rows, bodies, names, summaries, withdrawn, revised };
}

/** It stores that there is no stall, since the journal is asked where the field is missing. */
export function firstChange(id: string, given: Edits, time: number): Change {
  const edits = { ...given, state: { ...given.state, stall: null } };
  return changeFrom({ id, revision: 0, lastSeq: 0, rowsChangedAt: 0, summariesChangedAt: 0, time }, edits, time);
}

/** What the parts of a new session come to. */
export interface Held {
  lastSeq: number;
  hasSummaries: boolean;
}

export const NOTHING_HELD: Held = { lastSeq: 0, hasSummaries: false };

export function heldAfter(held: Held, { rows = [], summaries = [] }: Part): Held {
  return { lastSeq: rows.at(-1)?.seq ?? held.lastSeq, hasSummaries: held.hasSummaries || summaries.length > 0 };
}

/** The header that a first change gives a session which holds these parts already. */
export function headerAfter(header: SessionHeader, parts: Held): SessionHeader {
  const lastSeq = Math.max(header.lastSeq, parts.lastSeq);
  return { ...header, lastSeq, ...(parts.hasSummaries && { summariesChangedAt: header.revision }) };
}

/** Whether a change is to these fields of the state alone. */
function changesOnly(edits: Edits, fields: readonly (keyof SessionState)[]): boolean {
  const { state = {}, rows = [], summaries = [], withdrawn = [] } = edits;
  return (
    rows.length + summaries.length + withdrawn.length === 0 &&
    Object.keys(state).every((field) => fields.includes(field as keyof SessionState))
  );
}

/** Whether a change is only to the lease, the spend, a stall or what was learned. */
export function isBookkeeping(edits: Edits): boolean {
  return changesOnly(edits, ['lease', 'spend', 'learned', 'stall']);
}

/** Only a lease, the spend, a stall, what was learned and the note that a request was handed out leave the planner's answer as it was. */
export function mayBringWork(edits: Edits): boolean {
  return !changesOnly(edits, ['lease', 'spend', 'learned', 'stall', 'sent']);
}

/** Whether a change leaves all that a session of `lastSeq` messages may have shown as it is. Publishing changes no request. */
export function onlyAdds({ rows = [], withdrawn = [], revised = [] }: Edits, lastSeq: number): boolean {
  return (rows[0]?.seq ?? Infinity) > lastSeq && withdrawn.length + revised.length === 0;
}
