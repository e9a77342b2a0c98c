import { check } from '../../validation/check.js';
import { messageOf } from '../../model/errors.js';
import { isExtractive } from '../../model/extractive.js';
import { ARGUMENTS } from '../../validation/option-schemas.js';
import { readOverflow } from '../../providers/overflow.js';
import type { Summarizer, SummaryAnswer, SummaryRequest, SummarizerSpend } from '../../model/summarizer.js';
import { SummaryFailure } from '../../summarize/accept.js';
import { overflowed, sentTokens, silentTruncation } from '../../summarize/truncation.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import type { Pool } from '../runtime/pool.js';
import type { Meter } from './meter.js';

export interface Call {
  session: LoadedSession;
  signal: AbortSignal;
  timeoutMs: number;
  /** The call is added to it. */
  spend: SummarizerSpend;
  meter: Meter;
  pool: Pool;
}

/** What a request was made of has changed since it was read. */
export class Obsolete extends Error {}

/**
 * One call of a host's summarizer. It gives an answer to the whole request, or throws a `SummaryFailure`, `NoRoom` or
 * `Obsolete`. `stands` is asked last of all, so that no model is sent what has been removed.
 */
export async function ask(
  summarizer: Summarizer,
  request: SummaryRequest,
  call: Call,
  stands: () => unknown,
): Promise<SummaryAnswer> {
  const confirm = async (): Promise<void> => {
    const { session } = call;
    const isCurrent = session.store.latestRevision() === session.revision;
    if (!(isCurrent ? stands() : await session.exclusively(stands))) throw new Obsolete();
    call.signal.throwIfAborted();
  };
  const send = (): Promise<SummaryAnswer> => answerInTime(summarizer, request, call);
  if (isExtractive(summarizer)) return confirm().then(send);
  const sent = await sentTokens(request, (texts) => call.pool.count(texts));
  const answer = await call.meter.pay(summarizer, request, sent, { confirm, send });
  const read = answer.usage?.inputTokens;
  const truncation = read && silentTruncation(read, sent);
  if (truncation) throw truncation;
  return answer;
}

/** It ends on time even if the summarizer ignores its signal. */
async function answerInTime(
  summarizer: Summarizer,
  request: SummaryRequest,
  { signal, timeoutMs, spend, pool }: Call,
): Promise<SummaryAnswer> {
  signal.throwIfAborted();
  const call = new AbortController();
  const abort = (): void => call.abort(signal.reason);
  const timer = setTimeout(
    () => call.abort(new SummaryFailure('timeout', `no answer within ${timeoutMs} ms`)),
    timeoutMs,
  );
  signal.addEventListener('abort', abort);
  const aborted = new Promise<never>((_, reject) =>
    call.signal.addEventListener('abort', () => reject(call.signal.reason as Error)),
  );
  spend.calls++;
  try {
    const given = await Promise.race([aborted, summarizer.summarize(request, { signal: call.signal })]);
    const answer = check(ARGUMENTS.answer, given, 'answer');
    spend.inputTokens += answer.usage?.inputTokens ?? 0;
    spend.outputTokens += answer.usage?.outputTokens ?? 0;
    return answer;
  } catch (error) {
    if (call.signal.aborted) throw call.signal.reason;
    const overflow = readOverflow(error);
    if (overflow) throw overflowed(overflow, await sentTokens(request, (texts) => pool.count(texts)));
    const { retryAfterMs } = Object(error) as { retryAfterMs?: unknown };
    throw new SummaryFailure(
      'error',
      messageOf(error),
      Number.isFinite(retryAfterMs) ? Number(retryAfterMs) : undefined,
    );
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
