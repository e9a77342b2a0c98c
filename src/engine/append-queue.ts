import { append } from './append.js';
import { type Arrival, charactersOf } from './arrival.js';
import { Draft } from './draft.js';
import type { OpenSession } from './open-session.js';
import type { Pool } from './pool.js';

/** A group is worked through without a pause, so it is closed at this size. */
const GROUP_CHARACTERS = 100_000;

type Outcome = { seqs: number[] } | { error: unknown };

interface Group {
  calls: (readonly Arrival[])[];
  characters: number;
  turn: object;
  outcomes: Promise<Outcome[]>;
}

/** One session's appends. Those that wait next to each other share a turn and a commit, and each fails alone. */
export class AppendQueue {
  readonly #session: OpenSession;
  readonly #pool: Pool;
  readonly #onCommit: () => void;
  /** The newest group, until its turn begins. */
  #waiting: Group | undefined;

  constructor(session: OpenSession, pool: Pool, onCommit: () => void) {
    this.#session = session;
    this.#pool = pool;
    this.#onCommit = onCommit;
  }

  async add(arrivals: readonly Arrival[]): Promise<number[]> {
    const waiting = this.#waiting;
    const mayJoin = waiting?.turn === this.#session.lastTurn && waiting.characters < GROUP_CHARACTERS;
    const group = mayJoin ? waiting : (this.#waiting = this.#newGroup());
    const place = group.calls.push(arrivals) - 1;
    group.characters += charactersOf(arrivals);
    const outcome = (await group.outcomes)[place]!;
    if ('error' in outcome) throw outcome.error;
    return outcome.seqs;
  }

  #newGroup(): Group {
    const calls: Group['calls'] = [];
    const close = (): void => {
      if (this.#waiting?.calls === calls) this.#waiting = undefined;
    };
    const outcomes = this.#session.turn(() => {
      close();
      return this.#store(calls);
    });
    // A turn can fail before it begins.
    outcomes.catch(close);
    return { calls, characters: 0, turn: this.#session.lastTurn, outcomes };
  }

  async #store(calls: Group['calls']): Promise<Outcome[]> {
    const draft = new Draft(this.#session);
    const outcomes: Outcome[] = [];
    for (const arrivals of calls) {
      try {
        outcomes.push({ seqs: await append(draft, arrivals, this.#pool) });
      } catch (error) {
        outcomes.push({ error });
      }
    }
    if (outcomes.some((outcome) => 'error' in outcome)) this.#session.retakeIfOvertaken();
    if (await draft.commit()) this.#onCommit();
    return outcomes;
  }
}
