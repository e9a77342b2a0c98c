import type { StoredMessage } from './message.js';
import type { Range } from './range.js';

/** Gives the pure parts the words that the index leaves out. */
export interface Texts {
  /** The live messages of a range, in order. */
  messages(range: Range): Iterable<StoredMessage>;
  summary(id: string): string;
}
