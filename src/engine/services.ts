import type { HistorianOptions, SessionIdentity } from '../model/interface.js';
import type { Summarizer } from '../model/summarizer.js';
import type { Intake } from './intake.js';
import type { LastSyncs } from './history/last-syncs.js';
import type { Listeners } from './listeners.js';
import type { Pacer } from './pacer.js';
import type { Pool } from './pool.js';
import type { Recall } from './recall.js';
import type { Slots } from './slots.js';

export type SummarizerChain = readonly [Summarizer, ...Summarizer[]];

/** What all sessions of one engine share. */
export interface Services {
  /** Names this engine in the leases that it holds. */
  holder: string;
  background: boolean;
  inspect: HistorianOptions['inspect'];
  pool: Pool;
  recall: Recall;
  intake: Intake;
  lastSyncs: LastSyncs;
  pacer: Pacer;
  slots: Slots;
  listeners: Listeners;
  summarizerTimeoutMs: number;
  /** The host picks each session's summarizers with a function of its own. */
  picksSummarizers: boolean;
  summarizersOf(session: SessionIdentity): Promise<SummarizerChain>;
}
