import type { View } from '../model/interface.js';
import { exceeds } from '../json/size.js';
import type { Message } from '../model/message.js';

/** In characters. A smaller message costs little to read again. */
const BULKY = 2 ** 16;
const MOST_SHOWN = 2 ** 20;

export interface Shown {
  message: Message;
  view: View;
}

/** What the last request showed of bulky messages, where that was little, so that the next need not read them. */
export class ShrunkViews {
  /** As JSON, which shares nothing with the host's request, and holds no view of the whole text. */
  #bySeq = new Map<number, { manner: string; json: string }>();

  /** `manner` is all that the view depends on, beside the message. */
  offer(seq: number, manner: object, stored: Message, shown: Shown): void {
    if (!exceeds(stored, BULKY) || exceeds(shown, MOST_SHOWN)) return;
    this.#bySeq.set(seq, { manner: JSON.stringify(manner), json: JSON.stringify(shown) });
  }

  /** Gives the views that are still wanted in their manner, in order of seq, and forgets the others. */
  narrowTo(mannerOf: (seq: number) => object | false): [number, Shown][] {
    const wanted = [...this.#bySeq].filter(([seq, { manner }]) => manner === JSON.stringify(mannerOf(seq)));
    this.#bySeq = new Map(wanted);
    return wanted.sort(([a], [b]) => a - b).map(([seq, { json }]) => [seq, JSON.parse(json) as Shown]);
  }
}
