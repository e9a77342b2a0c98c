import { randomUUID } from 'node:crypto';
import { check } from '../model/check.js';
import { hasCode, messageOf } from '../model/errors.js';
import type { Historian, HistorianOptions, SessionPage } from '../model/interface.js';
import { checkId, LIMITS } from '../model/limits.js';
import { ARGUMENTS, checkHistorianOptions, checkSessionOptions, checkSummarizers } from '../model/option-schemas.js';
import { DEFAULT_OPTIONS } from '../model/options.js';
import type { SessionStore } from '../store/session-store.js';
import { Store } from '../store/store.js';
import { extractiveSummarizer } from '../summarize/extractive/summarizer.js';
import { configure } from './configure.js';
import { closed } from './cycle.js';
import { LastSyncs } from './history/last-syncs.js';
import { Intake } from './intake.js';
import { Listeners } from './listeners.js';
import { Pacer } from './pacer.js';
import { Pool } from './pool.js';
import { Recall } from './recall.js';
import { Residents } from './residents.js';
import type { Services } from './services.js';
import { sessionHandle } from './session.js';
import { Slots } from './slots.js';

const CONCURRENCY = 4;
const PAGE_SESSIONS = 100;
const SUMMARIZER_TIMEOUT_MS = 5 * 60_000;
const EVICT_AFTER_MS = 60_000;

function servicesOf(options: HistorianOptions): Services {
  const { summarizer = extractiveSummarizer(), summarizerTimeoutMs = SUMMARIZER_TIMEOUT_MS } = options;
  return {
    holder: randomUUID(),
    background: options.background ?? true,
    inspect: options.inspect,
    pool: new Pool(options.workers),
    recall: new Recall(options.path, options.workers ?? {}),
    intake: new Intake(options.maxQueuedCharacters ?? LIMITS.queuedCharacters),
    lastSyncs: new LastSyncs(),
    pacer: new Pacer(),
    slots: new Slots(options.concurrency ?? CONCURRENCY),
    listeners: new Listeners(),
    summarizerTimeoutMs,
    picksSummarizers: typeof summarizer === 'function',
    summarizersOf: async (session) =>
      checkSummarizers(
        typeof summarizer === 'function' ? await inTime(summarizer(session), summarizerTimeoutMs) : summarizer,
      ),
  };
}

/** A session that cannot be read is left out with a warning, so that it does not hide the others. */
function listingOf(session: SessionStore): SessionPage['sessions'] {
  try {
    const { id, lastSeq, time } = session.header();
    const { group, meta } = session.state().options;
    return [{ id, group, meta, lastSeq, time }];
  } catch (error) {
    if (!hasCode(error, 'store-damaged')) throw error;
    process.emitWarning(messageOf(error));
    return [];
  }
}

/** A host's function that never answers must end as a summarizer that never does. */
async function inTime<T>(answer: T | Promise<T>, ms: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`the summarizer function gave no answer within ${ms} ms`)), ms).unref();
  });
  return Promise.race([answer, late]).finally(() => clearTimeout(timer));
}

/** Opens a store, or makes one, and starts the engine on it. */
export async function openHistorian(options: HistorianOptions): Promise<Historian> {
  checkHistorianOptions(options);
  const defaults = { ...DEFAULT_OPTIONS, ...checkSessionOptions(options.defaults ?? {}, 'options.defaults') };
  const services = servicesOf(options);
  const store = new Store(options.path, { create: options.create });
  const residents = new Residents(store, services, options.evictAfterMs ?? EVICT_AFTER_MS);
  if (services.background && options.resume !== false) residents.resumePending();
  let closing: Promise<void> | undefined;

  return {
    async session(id, opening = {}) {
      checkId(check(ARGUMENTS.text, id, 'id'), 'id');
      const { create = true, ...given } = check(ARGUMENTS.opening, opening, 'options');
      const changes = checkSessionOptions(given, 'options');
      const first = create ? { state: { options: { ...defaults, ...changes } } } : undefined;
      await residents.open(id, (draft) => configure(draft, changes), first);
      return sessionHandle(id, residents);
    },

    async sessions(query = {}) {
      const { after = '0', limit = PAGE_SESSIONS } = check(ARGUMENTS.page, query, 'query');
      if (closing) throw closed();
      const found = store.list(Number(after), limit + 1);
      const sessions = found.slice(0, limit).flatMap(listingOf);
      return { sessions, next: found.length > limit ? String(found[limit - 1]!.key) : null };
    },

    async deleteSession(id) {
      return residents.delete(check(ARGUMENTS.text, id, 'id'));
    },

    async pause() {
      residents.pause();
    },

    async resume() {
      services.slots.resume();
    },

    on(listener) {
      check(ARGUMENTS.listener, listener, 'listener');
      return services.listeners.add(listener);
    },

    async close(given = {}) {
      const { drainMs = 0 } = check(ARGUMENTS.closing, given, 'options');
      return (closing ??= (async () => {
        await residents.close(drainMs);
        await Promise.all([services.recall.close(), services.pool.close()]);
        await store.close();
      })());
    },
  };
}
