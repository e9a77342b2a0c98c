import { readRoom } from '../../budget/account.js';
import type { Lack, Room } from '../../model/budget.js';
import type { Accounts } from './accounts.js';

/** How soon another process's doing, or the clock's, is seen. */
const LOOK_EVERY_MS: Record<Lack, number> = { held: 200, spent: 1_000 };

interface Watch {
  waiters: Set<() => void>;
  timer: NodeJS.Timeout;
}

/** Watches the accounts that work waits for. All of a group's waiters share one look. */
export class BudgetWatch {
  readonly #accounts: Accounts;
  readonly #watches: Record<Lack, Map<string | null, Watch>> = { held: new Map(), spent: new Map() };

  constructor(accounts: Accounts) {
    this.#accounts = accounts;
  }

  room(group: string | null): Promise<Room> {
    return this.#accounts.change(group, readRoom);
  }

  /** Resolves when the lack is over, or the account cannot be read. Only `held` keeps the process alive, as a call would. */
  async outwait(group: string | null, lack: Lack, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const watch = this.#watches[lack].get(group) ?? this.#start(group, lack);
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        signal.removeEventListener('abort', wake);
        watch.waiters.delete(wake);
        if (watch.waiters.size === 0) {
          clearTimeout(watch.timer);
          this.#watches[lack].delete(group);
        }
        resolve();
      };
      signal.addEventListener('abort', wake);
      watch.waiters.add(wake);
    });
    signal.throwIfAborted();
  }

  /** This process has changed the account. */
  changed(group: string | null): void {
    for (const lack of ['held', 'spent'] as const) void this.#look(group, lack);
  }

  #start(group: string | null, lack: Lack): Watch {
    const timer = setTimeout(() => void this.#look(group, lack), LOOK_EVERY_MS[lack]);
    const watch = { waiters: new Set<() => void>(), timer: lack === 'held' ? timer : timer.unref() };
    this.#watches[lack].set(group, watch);
    return watch;
  }

  async #look(group: string | null, lack: Lack): Promise<void> {
    const watch = this.#watches[lack].get(group);
    if (!watch) return;
    const room = await this.room(group).catch(() => undefined);
    if (this.#watches[lack].get(group) !== watch) return;
    if (room === lack) watch.timer.refresh();
    else for (const wake of watch.waiters) wake();
  }
}
