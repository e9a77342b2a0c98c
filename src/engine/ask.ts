import { check } from '../model/check.js';
import { messageOf } from '../model/errors.js';
import { ARGUMENTS } from '../model/option-schemas.js';
import type { SummarizerSpend } from '../model/state.js';
import type { Summarizer, SummaryAnswer, SummaryRequest } from '../model/summarizer.js';
import { SummaryFailure } from '../summarize/accept.js';

export interface Call {
  signal: AbortSignal;
  timeoutMs: number;
  /** The call is added to it. */
  spend: SummarizerSpend;
}

/** One call of a host's summarizer. It ends on time even if the summarizer ignores its signal. */
export async function ask(
  summarizer: Summarizer,
  request: SummaryRequest,
  { signal, timeoutMs, spend }: Call,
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
