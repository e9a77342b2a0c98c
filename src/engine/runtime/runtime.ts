import type { StoreRecord } from '../../store/record.js';
import type { ScopeStore } from '../../store/scope-store.js';
import type { SessionStore } from '../../store/session-store.js';
import type { Accounts } from './accounts.js';
import type { BudgetWatch } from './budget-watch.js';
import type { LastRenders } from './last-renders.js';
import type { Listeners } from './listeners.js';
import type { Pacer } from '../../pacing/pacer.js';
import type { Pool } from './pool.js';
import type { Queues } from './queues.js';

/** What all sessions of one engine run on. */
export interface Runtime {
  record: StoreRecord;
  /** By session id. */
  queues: Queues;
  pacer: Pacer;
  pool: Pool;
  accounts: Accounts;
  budgets: BudgetWatch;
  listeners: Listeners;
  lastRenders: LastRenders;
  /** Told of a session or a scope that may have new texts. */
  onTexts(owner: SessionStore | ScopeStore): void;
}
