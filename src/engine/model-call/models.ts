import { isDeepStrictEqual } from 'node:util';
import { addSpend, noSpend } from '../../budget/account.js';
import { closed, HistorianError, messageOf, notFound } from '../../model/errors.js';
import type { HistorianOptions } from '../../model/interface.js';
import type { Json } from '../../model/message.js';
import { checkSummarizers } from '../../validation/option-schemas.js';
import type { Summarizer, SummarizerSpend } from '../../model/summarizer.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import { inTime } from '../runtime/in-time.js';
import type { Call } from './ask.js';
import { type Order, type Outcome, type SummarizerChain, writeWithFallbacks } from './fallbacks.js';
import { Meter, NoRoom, type Paid } from './meter.js';
import { type Proposed, proposeWithFallbacks } from './proposals.js';

export interface ModelSettings {
  summarizer: NonNullable<HistorianOptions['summarizer']>;
  timeoutMs: number;
}

interface Choice {
  chain: Promise<SummarizerChain>;
  known?: SummarizerChain;
  group: string | null;
  meta: Json;
}

type Task = 'job' | 'transition' | 'learning';

/** A session's summarizers, and the one way to call them. A call for which the budget has no room throws `NoRoom`. */
export class Models {
  readonly session: LoadedSession;
  readonly #settings: ModelSettings;
  readonly #stopping = new AbortController();
  readonly #cutShort: Partial<Record<Task, Paid>> = {};
  #chosen: Choice | undefined;
  #running: Promise<unknown> | undefined;

  constructor(session: LoadedSession, settings: ModelSettings) {
    this.session = session;
    this.#settings = settings;
  }

  /** The first summarizer, unless the host's function has yet to give it. */
  get primary(): Summarizer | undefined {
    const { summarizer } = this.#settings;
    if (typeof summarizer === 'function') return this.#choice?.known?.[0];
    return 'summarize' in summarizer ? summarizer : summarizer[0];
  }

  get #choice(): Choice | undefined {
    const { group, meta } = this.session.state.options;
    return this.#chosen?.group === group && isDeepStrictEqual(this.#chosen.meta, meta) ? this.#chosen : undefined;
  }

  chain(): Promise<SummarizerChain> {
    if (this.#choice) return this.#choice.chain;
    const { group, meta } = this.session.state.options;
    const chain = this.#askHost(group, meta).then(
      (known) => (choice.known = known),
      (cause: unknown) => {
        this.#chosen = undefined;
        throw new HistorianError('summarizer-failed', `the session has no summarizer: ${messageOf(cause)}`, { cause });
      },
    );
    const choice: Choice = (this.#chosen = { chain, group, meta });
    return chain;
  }

  /** Has one summary written. Call it outside a turn: a turn may be taken again, and a call is paid for. */
  async write({ signal = this.#stopping.signal, ...order }: Order): Promise<Outcome> {
    const { group } = this.session.state.options;
    const chain = await this.chain().finally(() => signal.throwIfAborted());
    const task = order.job ? 'job' : 'transition';
    return this.#paying(task, group, signal, (call) => writeWithFallbacks(chain, order, call));
  }

  /** Resolves when calls under way no longer hold all that is left of the group's budget. */
  unheld(): Promise<void> {
    return this.session.runtime.budgets.outwait(this.session.state.options.group, 'held', this.#stopping.signal);
  }

  /** Has memories proposed from the oldest unread turns up to `through`. Call it outside a turn, too. */
  async propose(through: number, signal: AbortSignal): Promise<Proposed | undefined> {
    const { group } = this.session.state.options;
    const chain = await this.chain();
    return this.#paying('learning', group, signal, (call) => proposeWithFallbacks(chain, { group, through }, call));
  }

  /** Each call is recorded here, whatever becomes of its answer. `group` is the one whose summarizers are called. */
  #paying<T>(task: Task, group: string | null, signal: AbortSignal, work: (call: Call) => Promise<T>): Promise<T> {
    const { runtime } = this.session;
    const { timeoutMs } = this.#settings;
    const spend = noSpend();
    const meter = new Meter(runtime, { group, timeoutMs, earlier: this.#cutShort[task] });
    this.#cutShort[task] = undefined;
    const working = work({ session: this.session, signal, spend, meter, timeoutMs, pool: runtime.pool })
      .catch((error: unknown) => {
        if (error instanceof NoRoom) this.#cutShort[task] = meter.paid;
        throw error;
      })
      .finally(() => this.#record(spend));
    this.#running = Promise.allSettled([this.#running, working]).then(() => {});
    return working;
  }

  /** Aborts the calls that have no signal of their own. */
  stop(): void {
    this.#stopping.abort(this.session.isDeleted ? notFound(this.session.id) : closed());
  }

  async ended(): Promise<void> {
    await this.#running;
  }

  /** A function that never answers must end as a summarizer that never does. */
  async #askHost(group: string | null, meta: Json): Promise<SummarizerChain> {
    const { summarizer, timeoutMs } = this.#settings;
    if (typeof summarizer !== 'function') return checkSummarizers(summarizer);
    const given = summarizer({ id: this.session.id, group, meta: structuredClone(meta) });
    const late = (): never => {
      throw new Error(`the summarizer function gave no answer within ${timeoutMs} ms`);
    };
    return checkSummarizers(await inTime(given, timeoutMs, late, this.#stopping.signal));
  }

  async #record(spend: SummarizerSpend): Promise<void> {
    if (spend.calls === 0) return;
    await this.session.exclusively(({ session, commit }) =>
      commit({ state: { spend: addSpend(session.state.spend, spend) } }),
    );
  }
}
