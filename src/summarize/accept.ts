import type { FailureCause, RefusalCause } from '../model/events.js';
import type { SummaryAnswer } from '../model/summarizer.js';

export const MOST_TARGETS = 3;

const REFUSALS: Record<RefusalCause, string> = {
  refusal: 'the summarizer refused',
  length: 'the answer was cut off at its length limit',
  blank: 'the answer holds no text',
  'not-smaller': 'the answer is no smaller than its source',
  'too-long': 'the answer is more than three times its target',
};

/** Why a summarizer gave no summary. */
export class SummaryFailure extends Error {
  readonly reason: FailureCause;
  readonly retryAfterMs: number | undefined;

  constructor(reason: FailureCause, message: string, retryAfterMs?: number) {
    super(message);
    this.reason = reason;
    this.retryAfterMs = retryAfterMs;
  }

  /** The summarizer answered, and the answer will not do. Anything else is an outage, which quarantines nothing. */
  get isRefusal(): boolean {
    return this.reason in REFUSALS;
  }
}

interface Sizes {
  tokens: number;
  sourceTokens: number;
  targetTokens: number;
}

/** Judges an answer by its stop reason and its size, never by its words. */
export function accept({ text, stop }: SummaryAnswer, { tokens, sourceTokens, targetTokens }: Sizes): void {
  const refuse = (cause: RefusalCause): never => {
    throw new SummaryFailure(
      cause,
      `${REFUSALS[cause]} (${tokens} tokens; source ${sourceTokens}, target ${targetTokens})`,
    );
  };
  if (stop !== 'end') refuse(stop);
  if (!/\S/.test(text)) refuse('blank');
  if (tokens >= sourceTokens) refuse('not-smaller');
  if (tokens > MOST_TARGETS * targetTokens) refuse('too-long');
}
