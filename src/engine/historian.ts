import { createHmac, randomBytes } from 'node:crypto';
import { check } from '../validation/check.js';
import { closed, hasCode } from '../model/errors.js';
import type { Historian, HistorianOptions } from '../model/interface.js';
import { checkId } from '../validation/limits.js';
import { ARGUMENTS, checkHistorianOptions, checkSessionOptions } from '../validation/option-schemas.js';
import { DEFAULT_OPTIONS } from '../model/options.js';
import type { ScopeStore } from '../store/scope-store.js';
import type { SessionStore } from '../store/session-store.js';
import { Store } from '../store/store.js';
import { extractiveSummarizer } from '../summarize/extractive/summarizer.js';
import { forgetCounted } from '../tokens/tokenizer.js';
import { Cycle } from './cycle/cycle.js';
import { newHolder } from './cycle/lease.js';
import { Slots } from './cycle/slots.js';
import { changing } from './history/draft.js';
import { LastSyncs } from './history/last-syncs.js';
import { Meaning } from './history/meaning.js';
import { QueuedText } from './history/queued-text.js';
import { Recall } from './history/recall.js';
import { LoadedSessions } from './loaded/loaded-sessions.js';
import { inTime } from './runtime/in-time.js';
import { Accounts } from './runtime/accounts.js';
import { BudgetWatch } from './runtime/budget-watch.js';
import { configure, requireStaying } from './requests/configure.js';
import { LastRenders } from './runtime/last-renders.js';
import { Listeners } from './runtime/listeners.js';
import { Pacer } from '../pacing/pacer.js';
import { Pool } from './runtime/pool.js';
import { Queues } from './runtime/queues.js';
import { inRounds } from './runtime/rounds.js';
import { type Engine, sessionHandle } from './session.js';
import { budgetCalls } from './tenants/budgets.js';
import { FolderRewrite } from './tenants/folder-rewrite.js';
import { Groups } from './tenants/groups.js';
import { memoryCalls } from './tenants/memories.js';
import { retention } from './tenants/retention.js';
import { upkeep } from './tenants/upkeep.js';

const CONCURRENCY = 4;
const PAGE_SESSIONS = 100;
const SUMMARIZER_TIMEOUT_MS = 5 * 60_000;
const EVICT_AFTER_MS = 60_000;

function engineOn(store: Store, pool: Pool, options: HistorianOptions): Engine {
  const { embedder, background = true } = options;
  const meaning = embedder && new Meaning(embedder, background ? store.vectorRecord : undefined, () => sessions);
  const [pacer, accounts] = [new Pacer(), new Accounts(store.record)];
  const runtime = {
    record: store.record,
    queues: new Queues(pacer),
    pacer,
    pool,
    accounts,
    budgets: new BudgetWatch(accounts),
    listeners: new Listeners(),
    lastRenders: new LastRenders(),
    onTexts: (owner: SessionStore | ScopeStore): void => meaning?.maker?.want(owner),
  };
  const settings = {
    summarizer: options.summarizer ?? extractiveSummarizer(),
    timeoutMs: options.summarizerTimeoutMs ?? SUMMARIZER_TIMEOUT_MS,
    holder: newHolder(),
    slots: new Slots(options.concurrency ?? CONCURRENCY),
    background: background === true,
    inspect: options.inspect,
  };
  const recall = new Recall(store, options, meaning);
  const lastSyncs = new LastSyncs();
  const sessions: LoadedSessions = new LoadedSessions(store, runtime, {
    evictAfterMs: options.evictAfterMs ?? EVICT_AFTER_MS,
    cycleFor(session) {
      runtime.onTexts(session.store);
      return new Cycle(session, settings);
    },
    onEvict(session) {
      recall.forget(session.store.key);
      lastSyncs.forget(session.id);
      runtime.lastRenders.forget(session);
      forgetCounted();
    },
  });
  return { sessions, recall, meaning, lastSyncs, queuedText: new QueuedText(options.maxQueuedCharacters) };
}

/** Opens a store, or makes one, and starts the engine on it. */
export async function openHistorian(options: HistorianOptions): Promise<Historian> {
  checkHistorianOptions(options);
  const defaults = { ...DEFAULT_OPTIONS, ...checkSessionOptions(options.defaults ?? {}, 'options.defaults') };
  const pool = new Pool(options.workers);
  const store = await Store.open(options.path, options, (commit) => pool.run('commitPacked', commit));
  const engine = engineOn(store, pool, options);
  const { sessions, recall, meaning } = engine;
  const groups = new Groups(sessions, recall, new FolderRewrite(store.file, sessions.runtime.queues, recall));
  const stopping = new AbortController();
  const chores: Promise<void>[] = [];
  let closing: Promise<void> | undefined;

  const historian: Historian = {
    async session(id, opening = {}) {
      checkId(check(ARGUMENTS.text, id, 'id'), 'id');
      const { create = true, move = true, ...given } = check(ARGUMENTS.opening, opening, 'options');
      const changes = checkSessionOptions(given, 'options');
      const first = create ? { state: { options: { ...defaults, ...changes } } } : undefined;
      await sessions.open(
        id,
        changing((draft) => {
          if (!move) requireStaying(draft.state.options, changes);
          configure(draft, changes);
        }),
        first,
      );
      return sessionHandle(id, engine);
    },

    async sessions(query = {}) {
      const { limit = PAGE_SESSIONS, ...rest } = check(ARGUMENTS.page, query, 'query');
      return sessions.alongside(() => store.record.list({ ...rest, limit }));
    },

    async deleteSession(id) {
      return sessions.delete(check(ARGUMENTS.text, id, 'id'));
    },

    async deleteGroup(group, given = {}) {
      const { erase = false } = check(ARGUMENTS.groupDeletion, given, 'options');
      return groups.delete(check(ARGUMENTS.groupOrNone, group, 'group'), { erase });
    },

    ...memoryCalls(store, sessions),

    async search(query, given) {
      return recall.searchScope(sessions, query, given);
    },

    ...budgetCalls(sessions),

    async secret(purpose) {
      check(ARGUMENTS.text, purpose, 'purpose');
      if (closing) throw closed();
      const secret = await store.record.secret(randomBytes(32).toString('hex'));
      return createHmac('sha256', secret).update(purpose).digest('hex');
    },

    async pause() {
      sessions.setPaused(true);
      meaning?.maker?.setPaused(true);
    },

    async resume() {
      sessions.setPaused(false);
      meaning?.maker?.setPaused(false);
    },

    on(listener) {
      check(ARGUMENTS.listener, listener, 'listener');
      return sessions.runtime.listeners.add(listener);
    },

    async close(given = {}) {
      const { drainMs = 0 } = check(ARGUMENTS.closing, given, 'options');
      return (closing ??= (async () => {
        const drainEnd = Date.now() + drainMs;
        stopping.abort();
        await Promise.all([...chores, sessions.close(drainMs)]);
        await groups.ended();
        if (drainMs > 0) await inTime(meaning?.maker?.drained(), Math.max(0, drainEnd - Date.now()), () => {});
        await meaning?.close();
        await Promise.all([recall.close(), pool.close()]);
        await store.close();
      })());
    },
  };
  const { upstream } = store.record;
  // What was erased while this node was away is erased here before it serves, unless another process shares the folder.
  if (upstream) {
    await groups.followDeletions(upstream).catch(async (error: unknown) => {
      if (hasCode(error, 'store-in-use')) return;
      await historian.close();
      throw error;
    });
  }
  const { background = true, resume = true, retainMs } = options;
  const duties = { sweeps: background === true, resumes: background === true && resume };
  if (duties.sweeps) store.sweepLeftovers();
  if (upstream) chores.push(inRounds(upkeep(upstream, sessions, groups, duties), stopping.signal));
  else if (duties.resumes) sessions.resumePending();
  if (duties.sweeps && retainMs !== undefined) chores.push(inRounds(retention(sessions, retainMs), stopping.signal));
  return historian;
}
