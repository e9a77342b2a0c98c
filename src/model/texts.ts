import type { Memory, Scope } from './memory.js';
import type { StoredMessage } from './message.js';
import type { Range } from './range.js';

/** Gives the pure parts the words that the index leaves out. */
export interface Texts {
  /** The live messages of a range, in order. */
  messages(range: Range): Iterable<StoredMessage>;
  /** The same messages, as the JSON that is stored. */
  bodies(range: Range): Iterable<Body>;
  summary(id: string): string;
}

export interface Body {
  seq: number;
  json: string;
}

export interface ChangingTexts {
  /** Hands `read` the texts as they are now, for as long as it takes. */
  frozen<T>(read: (texts: Texts) => Promise<T>): Promise<T>;
}

export interface ScopeTexts {
  /** The revision rises with every change to the scope's memories, in any process. */
  header(): { revision: number; count: number };
  memory(id: string): Memory | undefined;
  newest(whose: 'host' | 'others'): Iterable<Memory>;
}

/** All that a request is made of. */
export interface RequestTexts extends Texts {
  scope(scope: Scope): ScopeTexts;
}
