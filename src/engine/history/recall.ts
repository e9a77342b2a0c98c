import { resolve } from 'node:path';
import * as z from 'zod';
import type { SearchTask } from '../../../workers/recall.js';
import { check } from '../../validation/check.js';
import { HistorianError, notFound } from '../../model/errors.js';
import type { HistorianOptions } from '../../model/interface.js';
import { ARGUMENTS } from '../../validation/option-schemas.js';
import type { Range } from '../../model/range.js';
import { type Expansion, ROLES, type ScopeHit, type SearchHit, type SessionHit } from '../../model/recall.js';
import { expand } from '../../recall/expand.js';
import type { Indexes } from '../../recall/indexes.js';
import type { QueryVector } from '../../recall/meaning/queries.js';
import type { Answer, Question } from '../../recall/search-index.js';
import { scopeKeyOf } from '../../store/scope-store.js';
import type { Store } from '../../store/store.js';
import type { Meaning } from './meaning.js';
import { requireLive, requireRange } from './seqs.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import { Gate } from '../../pacing/gate.js';
import { pauser } from '../../pacing/pause.js';
import { Pool } from '../runtime/pool.js';
import type { LoadedSessions } from '../loaded/loaded-sessions.js';

const HITS = 10;
const PAGE_TOKENS = 8_000;
const SEARCH_FROM_TOKENS = 30_000;
/** An agent searches seldom, and the thread takes its indexes with it. */
const WARM_MS = 30 * 60_000;
const INLINE_INDEX_BYTES = 64 * 2 ** 20;

const SEARCH_OPTIONS = z
  .strictObject({
    limit: z.int().min(1),
    role: z.enum(ROLES),
    first: ARGUMENTS.seq,
    last: ARGUMENTS.seq,
    since: z.number(),
    until: z.number(),
  })
  .partial()
  .refine(({ first = 1, last = Infinity }) => first <= last, { path: ['last'], error: 'comes before first' })
  .refine(({ since = -Infinity, until = Infinity }) => since <= until, {
    path: ['until'],
    error: 'comes before since',
  });
const EXPAND_OPTIONS = z.strictObject({ maxTokens: z.int().min(1), cursor: z.string() }).partial();

/** Search and expand, for all sessions and scopes of one engine. */
export class Recall {
  readonly #store: Store;
  readonly #path: string;
  readonly #meaning: Meaning | undefined;
  readonly #searchFrom: number;
  /** One thread of its own, since a warm index is of use only to the thread that holds it. */
  readonly #pool: Pool;
  readonly #toThread = new Gate();
  readonly #searches = new Set<Promise<unknown>>();
  readonly #inWorker = new Set<number>();
  #inline: Indexes | undefined;

  constructor(store: Store, { path, workers = {} }: HistorianOptions, meaning: Meaning | undefined) {
    this.#store = store;
    this.#path = resolve(path);
    this.#meaning = meaning;
    this.#searchFrom = workers.searchFrom ?? SEARCH_FROM_TOKENS;
    this.#pool = new Pool({ ...workers, threads: 1 }, WARM_MS);
  }

  async search(sessions: LoadedSessions, id: string, query: unknown, options: unknown = {}): Promise<SearchHit[]> {
    const question = questionOf(query, options);
    const meaning = this.#meaning;
    const search = sessions
      .call(id, async ({ session }) => {
        const isSmall = session.index.tokens(session.index.all) < this.#searchFrom;
        const run = (vector?: QueryVector): Promise<Answer> =>
          isSmall
            ? this.#searchInline(session, { ...question, meaning: vector })
            : this.#searchInWorker(session, { ...question, meaning: vector });
        // Neither an embedder nor the worker is waited for within the turn.
        return { session, run, answer: isSmall && !meaning ? await run() : undefined };
      })
      .then(({ session, run, answer }) => answer ?? meaning?.search(question.query, [session.store], run) ?? run());
    const { hits } = await this.#tracked(search);
    return (hits as SessionHit[]).map(({ session: _session, ...hit }) => hit);
  }

  /** It sees the memories of the calls made before it, and loads no session. */
  async searchScope(sessions: LoadedSessions, query: unknown, options: unknown): Promise<ScopeHit[]> {
    const { group, scope: name, ...rest } = check(ARGUMENTS.scope.loose(), options, 'options');
    const scope = { group, scope: name };
    const question = questionOf(query, rest);
    const run = async (meaning?: QueryVector): Promise<Answer> =>
      (await this.#ask({ scope }, { ...question, meaning }))!;
    const search = sessions
      .inOrder(scopeKeyOf(scope), async () => this.#store.record.upstream?.scope(scope))
      .then(() => {
        if (!this.#meaning) return run();
        const memories = this.#store.scope(scope);
        return this.#meaning.search(question.query, [memories, ...this.#store.sessionsIn(memories)], run);
      });
    return (await this.#tracked(search)).hits;
  }

  async expand(sessions: LoadedSessions, id: string, target: unknown, options: unknown = {}): Promise<Expansion> {
    const wanted = typeof target === 'string' ? target : check(ARGUMENTS.range, target, 'target');
    const { maxTokens = PAGE_TOKENS, cursor } = check(EXPAND_OPTIONS, options, 'options');
    return sessions.call(id, ({ session }) =>
      expand(session, rangeOf(session, wanted), { maxTokens, cursor }, pauser()),
    );
  }

  forget(storeKey: number): void {
    this.#inline?.forget(storeKey);
    // A thread that has failed holds no index.
    if (this.#inWorker.delete(storeKey)) this.#tracked(this.#forgetInWorker(storeKey)).catch(() => {});
  }

  /** Drops the thread's indexes. It alone knows which of them are of a group's scopes, and it is not woken to be asked. */
  forgetWarm(): Promise<void> {
    return this.withoutThread(async () => {});
  }

  /** Ends the thread, which has the store open, and keeps its searches waiting while `work` runs. */
  withoutThread<T>(work: () => Promise<T>): Promise<T> {
    return this.#toThread.hold(() => this.#pool.close().then(work));
  }

  /** Finishes the searches that were asked for. Call it before the store closes. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#searches);
    this.#inline = undefined;
    await this.#pool.close();
  }

  /** An idle thread collects no garbage, so one that holds nothing more is ended. */
  async #forgetInWorker(key: number): Promise<void> {
    const isNeeded = await this.#toThread.pass(
      async () => (await this.#pool.hasThreads()) && this.#pool.run<boolean>('forgetIndex', key),
    );
    if (!isNeeded && this.#inWorker.size === 0) await this.forgetWarm();
  }

  #tracked<T>(search: Promise<T>): Promise<T> {
    this.#searches.add(search);
    return search.finally(() => this.#searches.delete(search));
  }

  async #searchInline({ id, store }: LoadedSession, question: Question): Promise<Answer> {
    const recall = await import('../../recall/indexes.js');
    // Another process may have deleted the session while that loaded.
    if (store.latestRevision() === undefined) throw notFound(id);
    this.#inline ??= new recall.Indexes(INLINE_INDEX_BYTES);
    return this.#inline.search({ key: store.key, sessions: [store] }, question);
  }

  async #searchInWorker({ id, store: { key } }: LoadedSession, question: Question): Promise<Answer> {
    this.#inline?.forget(key);
    this.#inWorker.add(key);
    const answer = await this.#ask({ id, key }, question);
    if (!answer) throw notFound(id);
    return answer;
  }

  #ask(target: SearchTask['target'], question: Question): Promise<Answer | null> {
    const task: SearchTask = { path: this.#path, target, question };
    return this.#toThread.pass(() => this.#pool.run('searchStored', task));
  }
}

function questionOf(query: unknown, options: unknown): Question {
  const text = check(ARGUMENTS.text, query, 'query');
  const { limit = HITS, ...filter } = check(SEARCH_OPTIONS, options, 'options');
  return { query: text, limit, filter };
}

function rangeOf({ index, tree }: LoadedSession, target: Range | string): Range {
  if (typeof target === 'string') {
    const summary = tree.get(target);
    if (summary) return summary;
    const problem = `target: there is no summary ${JSON.stringify(target.slice(0, 80))}; give a range of seqs instead`;
    throw new HistorianError('message-not-found', problem, { field: 'target' });
  }
  if (target.first === target.last) requireLive(index, target.first, 'target');
  else requireRange(index, target, 'target');
  return target;
}
