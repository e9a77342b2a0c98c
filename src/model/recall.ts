import type { StoredMessage } from './message.js';
import type { Range } from './range.js';

export interface SearchOptions {
  /** The most hits to return. 10 by default. */
  limit?: number;
}

export interface SearchHit {
  /** The message, or the first live message under a summary. */
  seq: number;
  /** One short line around the match. */
  snippet: string;
  /** Higher is better. Scores compare only within one search. */
  score: number;
  /** The summary's id, if the match is in a summary. */
  summary?: string;
}

/** A seq, a range (which a summary also is), or a summary's id. */
export type ExpandTarget = number | Range | string;

export interface ExpandOptions {
  /** The size of a page. 8,000 by default. */
  maxTokens?: number;
  /** The `next` of the page before, for the same target. */
  cursor?: string;
}

export interface Expansion {
  /** A message that is larger than a page comes in parts, each with its seq. */
  messages: StoredMessage[];
  next: string | null;
}
