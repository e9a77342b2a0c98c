import { hash, randomUUID } from 'node:crypto';
import { noSpend, reserve, settle } from '../../budget/account.js';
import { chargeOf, mostTokens } from '../../budget/estimate.js';
import type { AccountChange, Lack } from '../../model/budget.js';
import { messageOf } from '../../model/errors.js';
import type { Summarizer, SummarizerSpend, SummaryAnswer, SummaryRequest } from '../../model/summarizer.js';
import { SummaryFailure } from '../../summarize/accept.js';
import type { Runtime } from '../runtime/runtime.js';

/** A call that ends just in time must be settled before its reservation runs out. */
const SETTLING_MS = 1_000;

/** The group's budget has no room for a call. It is no failure of the summarizer or of the job. */
export class NoRoom extends Error {
  readonly lack: Lack;

  constructor(lack: Lack) {
    super("the group's budget has no room");
    this.lack = lack;
  }
}

/** For a `catch`: it gives what is lacking, and throws any other error again. */
export function lackOf(error: unknown): Lack {
  if (error instanceof NoRoom) return error.lack;
  throw error;
}

/** The answers that one job has had, by summarizer and by the hash of the request. */
export type Paid = WeakMap<Summarizer, Map<string, SummaryAnswer>>;

interface Billing {
  group: string | null;
  timeoutMs: number;
  /** From the attempts that the budget cut short. Without them, a job larger than a period's budget would never end. */
  earlier: Paid | undefined;
}

interface Sending {
  /** Throws where the call is no longer wanted. */
  confirm(): Promise<void>;
  send(): Promise<SummaryAnswer>;
}

/** Puts the calls of one attempt at a job on a group's account. */
export class Meter {
  /** With those of `earlier` that were of use. */
  readonly paid: Paid = new WeakMap();
  readonly #runtime: Runtime;
  readonly #billing: Billing;

  constructor(runtime: Runtime, billing: Billing) {
    this.#runtime = runtime;
    this.#billing = billing;
  }

  /** Makes the call, or throws `NoRoom`. `sent` is our count of the request's text. */
  async pay(summarizer: Summarizer, request: SummaryRequest, sent: number, call: Sending): Promise<SummaryAnswer> {
    const key = hash('sha256', JSON.stringify([request.system, request.messages]));
    const answer = this.#billing.earlier?.get(summarizer)?.get(key) ?? (await this.#reserving(request, sent, call));
    this.paid.set(summarizer, (this.paid.get(summarizer) ?? new Map<string, SummaryAnswer>()).set(key, answer));
    return answer;
  }

  async #reserving(request: SummaryRequest, sent: number, call: Sending): Promise<SummaryAnswer> {
    const { pool, pacer } = this.#runtime;
    const [toolTokens = 0] = request.tools ? await pool.count([JSON.stringify(request.tools)]) : [];
    const inputTokens = sent + toolTokens;
    const reservation = { id: randomUUID(), tokens: mostTokens(request, inputTokens) };
    const room = await this.#change(reserve(reservation, this.#billing.timeoutMs + SETTLING_MS));
    if (room !== 'open') throw new NoRoom(room);
    let used = noSpend();
    try {
      await call.confirm();
      // A provider bills a call that was cut off, and none that it turned away.
      used = { calls: 1, inputTokens, outputTokens: 0 };
      const answer = await call.send().catch((error: unknown) => {
        if (error instanceof SummaryFailure && error.reason !== 'timeout') used.inputTokens = 0;
        throw error;
      });
      await pacer.admit('resuming');
      const [outputTokens = 0] = await pool.count([answer.text]);
      used = chargeOf(answer.usage, { inputTokens, outputTokens });
      return answer;
    } finally {
      await this.#settle(reservation.id, used);
    }
  }

  /** One commit can wake every call under way. */
  async #change<T>(change: AccountChange<T>): Promise<T> {
    const { accounts, pacer } = this.#runtime;
    const result = await accounts.change(this.#billing.group, change);
    await pacer.admit('resuming');
    return result;
  }

  /** An answer that was paid for is not lost to a write that fails. */
  async #settle(id: string, used: SummarizerSpend): Promise<void> {
    try {
      await this.#change(settle(id, used));
      this.#runtime.budgets.changed(this.#billing.group);
    } catch (error) {
      process.emitWarning(`a model call may be missing from its group's spend: ${messageOf(error)}`);
    }
  }
}
