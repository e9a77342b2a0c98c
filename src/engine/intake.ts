import { HistorianError } from '../model/errors.js';
import { type Arrival, charactersOf } from './arrival.js';

/** Bounds the messages that wait in memory, for a host that does not await its calls. */
export class Intake {
  readonly #most: number;
  #queued = 0;

  constructor(mostCharacters: number) {
    this.#most = mostCharacters;
  }

  /** A call is always taken when none is waiting, so that waiting always helps. */
  async admit<T>(arrivals: readonly Arrival[], store: () => Promise<T>): Promise<T> {
    const characters = charactersOf(arrivals);
    if (this.#queued > 0 && this.#queued + characters > this.#most) {
      throw new HistorianError(
        'overloaded',
        `${this.#queued} characters of messages wait to be stored; await earlier calls, and try again`,
      );
    }
    this.#queued += characters;
    try {
      return await store();
    } finally {
      this.#queued -= characters;
    }
  }
}
