import { together } from '../../budget/account.js';
import type { AccountChange } from '../../model/budget.js';
import { Batches } from '../../pacing/batches.js';
import type { StoreRecord } from '../../store/record.js';

/**
 * All of a group's model calls change one account. Those that come while it is being written share the next write.
 * Their wait has no deadline, or one dead connection would lose the spend of the calls behind it.
 */
export class Accounts {
  readonly #record: StoreRecord;
  readonly #byGroup = new Map<string | null, Batches<AccountChange<unknown>, unknown>>();

  constructor(record: StoreRecord) {
    this.#record = record;
  }

  change<T>(group: string | null, change: AccountChange<T>): Promise<T> {
    const batches =
      this.#byGroup.get(group) ??
      new Batches((changes) => this.#record.account(group, together(changes)), {
        onIdle: () => this.#byGroup.delete(group),
      });
    this.#byGroup.set(group, batches);
    return batches.add(change) as Promise<T>;
  }
}
