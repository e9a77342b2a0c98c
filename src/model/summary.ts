import type { Range } from './range.js';

/** A summary without its text. Level 1, a compartment, is written from messages; a higher one merges others. */
export interface SummaryRecord extends Range {
  id: string;
  level: number;
  tokens: number;
  /** The summarizer's name for its model: `extractive` for the default, `copy` for a sliver that was copied. */
  model?: string;
  /** The version of the engine that wrote it. */
  engine: string;
  /** The lowest seq that was in view when it was written, also through the summaries that it recalled. */
  shownFrom: number;
  /** The highest seq that the summarizer was shown. */
  shownThrough: number;
  /** Its messages have changed, and it stands only until it is rewritten. */
  outdated: boolean;
  /** The session's revision that brought this text. */
  revision: number;
  time: number;
}

export interface Summary extends SummaryRecord {
  text: string;
}

export function summaryId(level: number, { first, last }: Range): string {
  return `L${level}:${first}-${last}`;
}
