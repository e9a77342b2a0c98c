import { mapSlowly } from '../compile/improviser.js';
import { check } from '../validation/check.js';
import { checkJson } from '../validation/check-json.js';
import type { Session } from '../model/interface.js';
import { scopeOf } from '../model/memory.js';
import { checkId } from '../validation/limits.js';
import { ARGUMENTS, checkSessionOptions } from '../validation/option-schemas.js';
import { readOverflow } from '../providers/overflow.js';
import { bySeq, runsOf } from '../model/range.js';
import { withoutCode } from '../validation/shown-tools.js';
import { statusOf } from './cycle/status.js';
import { appendTogether } from './history/append-together.js';
import { CheckedMessage, checkBatch } from './history/checked-message.js';
import { changing, type Draft } from './history/draft.js';
import { fork } from './history/fork.js';
import type { LastSyncs } from './history/last-syncs.js';
import { drop, hold, pin, release, unpin } from './history/marks.js';
import type { Meaning } from './history/meaning.js';
import type { QueuedText } from './history/queued-text.js';
import type { Recall } from './history/recall.js';
import { relink } from './history/relink.js';
import { edit, outdate, purge, remove } from './history/revise.js';
import { requireKnown, requireLive, requireRange } from './history/seqs.js';
import { sync } from './history/sync.js';
import { withSystem } from './history/system.js';
import { resetHead } from './history/topics.js';
import type { LoadedSessions, Work } from './loaded/loaded-sessions.js';
import { configure, setTools } from './requests/configure.js';
import { nextRequest } from './requests/next-request.js';
import { reportOverflow, reportUsage } from './requests/reports.js';
import { pauser } from '../pacing/pause.js';

const KEPT_BY_WRAPUP = 20;

/** What the handles of one engine share. */
export interface Engine {
  sessions: LoadedSessions;
  queuedText: QueuedText;
  lastSyncs: LastSyncs;
  recall: Recall;
  meaning: Meaning | undefined;
}

/**
 * The host's handle on a session. It holds only the id, so it outlives eviction. Every method checks its arguments
 * and asks for its turn before it first waits, which keeps calls in the order made.
 */
export function sessionHandle(id: string, engine: Engine): Session {
  const { sessions, queuedText, lastSyncs, recall } = engine;
  const call = <T>(work: Work<T>): Promise<T> => sessions.call(id, work);
  const change = <T>(write: (draft: Draft) => T | Promise<T>): Promise<T> => sessions.change(id, changing(write));
  const store = <T>(batch: readonly CheckedMessage[], write: (draft: Draft) => Promise<T>): Promise<T> =>
    queuedText.admit(batch, () => change(write));

  return {
    id,

    async append(messages) {
      const batch = checkBatch(messages);
      return queuedText.admit(batch, () => appendTogether(sessions, id, batch));
    },

    async messages(query = {}) {
      const { first = 1, last = Infinity, limit = Infinity } = check(ARGUMENTS.messages, query, 'query');
      return call(({ session: { index, store } }) => {
        const range = { first, last: Math.min(last, index.lastSeq) };
        return store.frozen((history) => mapSlowly(history.messages(range, limit), pauser(), (message) => message));
      });
    },

    async setSystem(text) {
      const system = new CheckedMessage({ role: 'system', content: check(ARGUMENTS.text, text, 'text') }, 'text');
      return change(async (draft) => draft.set(await withSystem(draft.state, [system], draft.pool)));
    },

    async sync(messages, options = {}) {
      const given = check(ARGUMENTS.sync, options, 'options');
      return lastSyncs.take(id, messages, (batch) => store(batch, (draft) => sync(draft, batch, given)));
    },

    async edit(seq, message) {
      check(ARGUMENTS.seq, seq, 'seq');
      const checked = new CheckedMessage(message, 'message');
      return store([checked], async (draft) => {
        requireLive(draft.session.index, seq, 'seq');
        await edit(draft, [{ seq, checked }]);
        await relink(draft);
      });
    },

    async remove(given, options = {}) {
      const seqs = check(ARGUMENTS.seqs, given, 'seqs');
      const removal = check(ARGUMENTS.removal, options, 'options');
      return change(async (draft) => {
        const { index } = draft.session;
        for (const [at, seq] of seqs.entries()) (removal.purge ? requireKnown : requireLive)(index, seq, `seqs[${at}]`);
        await remove(draft, runsOf(seqs.filter((seq) => index.isLive(seq))));
        if (removal.purge) {
          lastSyncs.forget(id);
          await purge(draft, seqs);
        }
        await relink(draft);
      });
    },

    async pin(given) {
      const range = check(ARGUMENTS.range, given, 'range');
      return change((draft) => pin(draft, range));
    },

    async unpin(given) {
      const range = check(ARGUMENTS.range.optional(), given, 'range');
      return change((draft) => unpin(draft, range));
    },

    async hold(seq) {
      check(ARGUMENTS.seq, seq, 'seq');
      return change((draft) => hold(draft, seq));
    },

    async release(seq) {
      check(ARGUMENTS.seq.optional(), seq, 'seq');
      return change((draft) => release(draft, seq));
    },

    async resetHead(text) {
      check(ARGUMENTS.text.regex(/\S/, 'is blank').optional(), text, 'text');
      return call(resetHead(text));
    },

    async recompact(given) {
      const range = check(ARGUMENTS.range.optional(), given, 'range');
      return change((draft) => {
        const { index } = draft.session;
        if (range) requireRange(index, range, 'range');
        return outdate(draft, [range ?? index.all]);
      });
    },

    async fork(forkId, options = {}) {
      checkId(check(ARGUMENTS.text, forkId, 'id'), 'id');
      const { at } = check(ARGUMENTS.fork, options, 'options');
      return call(async ({ session }) => {
        if (at !== undefined) requireLive(session.index, at, 'options.at');
        await fork(session, forkId, at ?? session.index.lastSeq);
        return sessionHandle(forkId, engine);
      });
    },

    async setTools(tools) {
      check(ARGUMENTS.tools, tools, 'tools');
      const shown = withoutCode(tools);
      checkJson(shown, 'tools');
      const json = JSON.stringify(shown);
      return change((draft) => setTools(draft, json));
    },

    async configure(options) {
      const changes = checkSessionOptions(options, 'options');
      return change((draft) => configure(draft, changes));
    },

    async compile(options = {}) {
      const given = check(ARGUMENTS.compile, options, 'options');
      const order = { ...given, ephemeral: checkBatch(given.ephemeral ?? [], 'options.ephemeral') };
      return order.dryRun ? call(nextRequest(order)) : sessions.change(id, nextRequest(order));
    },

    async reportUsage(usage) {
      const { inputTokens, requestId } = check(ARGUMENTS.usage, usage, 'usage');
      return sessions.change(id, (access, cycle) => reportUsage(access, cycle, inputTokens, requestId));
    },

    async reportOverflow(error) {
      const overflow = ARGUMENTS.overflow.safeParse(error).data ?? readOverflow(error);
      await call((access, cycle) => overflow && reportOverflow(access, cycle, overflow));
      return overflow !== undefined;
    },

    async drop(given) {
      const seqs = check(ARGUMENTS.seqs, given, 'seqs');
      return change((draft) => drop(draft, seqs));
    },

    async search(query, options) {
      return recall.search(sessions, id, query, options);
    },

    async expand(target, options) {
      return recall.expand(sessions, id, target, options);
    },

    async settled() {
      const cycle = await call((_, each) => each);
      await cycle.settled();
      const { store: stored, state } = cycle.session;
      const scope = scopeOf(state.options);
      await engine.meaning?.maker?.settled(scope ? [stored, stored.scope(scope)] : [stored]);
    },

    async wrapup(options = {}) {
      const { keep = KEPT_BY_WRAPUP } = check(ARGUMENTS.wrapup, options, 'options');
      return (await call((_, cycle) => cycle.wrapup(keep))).result;
    },

    async learn() {
      return (await call((_, cycle) => cycle.learn())).done;
    },

    async summaries() {
      return call(({ session: { tree, store } }) => {
        const records = tree.all.sort((a, b) => bySeq(a, b) || a.level - b.level);
        return store.frozen((history) =>
          mapSlowly(records, pauser(), (each) => ({ ...each, text: history.summary(each.id) })),
        );
      });
    },

    async queuedWork() {
      return call((_, { planner }) => planner.scan('count', null));
    },

    async status() {
      return call(statusOf);
    },

    async events(query = {}) {
      const { after = 0 } = check(ARGUMENTS.events, query, 'query');
      return call(async ({ session }) => {
        await session.journal.flush();
        return session.store.events(after);
      });
    },
  };
}
