import { together } from '../../budget/account.js';
import type { AccountChange } from '../../model/budget.js';
import type { StoreRecord } from '../../store/record.js';

interface Round {
  changes: AccountChange<unknown>[];
  hasBegun: boolean;
  results: Promise<unknown[]>;
}

/** All of a group's model calls change one account. Those that come while it is being written share the next write. */
export class Accounts {
  readonly #record: StoreRecord;
  readonly #latest = new Map<string | null, Round>();

  constructor(record: StoreRecord) {
    this.#record = record;
  }

  async change<T>(group: string | null, change: AccountChange<T>): Promise<T> {
    const latest = this.#latest.get(group);
    const round = latest && !latest.hasBegun ? latest : this.#roundAfter(latest, group);
    const place = round.changes.push(change) - 1;
    return (await round.results)[place] as T;
  }

  #roundAfter(earlier: Round | undefined, group: string | null): Round {
    const begin = async (): Promise<unknown[]> => {
      round.hasBegun = true;
      try {
        return await this.#record.account(group, together(round.changes));
      } finally {
        if (this.#latest.get(group) === round) this.#latest.delete(group);
      }
    };
    const round: Round = { changes: [], hasBegun: false, results: Promise.allSettled([earlier?.results]).then(begin) };
    this.#latest.set(group, round);
    return round;
  }
}
