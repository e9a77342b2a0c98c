import type { StoredMessage } from '../model/message.js';
import type { Range } from '../model/range.js';
import type { Texts } from '../model/texts.js';
import { mapping, paced, type Pause } from '../pacing/pause.js';
import type { Counter } from '../tokens/tokenizer.js';
import { reading } from './reading.js';

export type { Pause };

/** What a swap needs to write text of its own. */
export interface Improviser {
  count: Counter;
  pause: Pause;
  /** An extractive summary of a range, within `tokens`. */
  extract(range: Range, tokens: number): Promise<string>;
}

/** `Array.from`, for more items than one turn of the event loop should take. */
export function mapSlowly<Item, Made>(
  items: Iterable<Item>,
  pause: Pause,
  make: (item: Item) => Made,
): Promise<Made[]> {
  return paced(mapping(items, make), pause);
}

/** Visits the messages of a range, and holds no read open over a pause. */
export function readSlowly(
  texts: Texts,
  range: Range,
  pause: Pause,
  visit: (message: StoredMessage) => void,
): Promise<void> {
  // Whatever a visit gives back is no steps.
  const visitAtOnce = (message: StoredMessage): void => {
    visit(message);
  };
  return paced(reading(texts, range, visitAtOnce), pause);
}
