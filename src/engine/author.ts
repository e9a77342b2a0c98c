import type { JobRange } from '../model/events.js';
import type { SummarizerSpend } from '../model/state.js';
import { SummaryFailure } from '../summarize/accept.js';
import type { Brief } from '../summarize/request.js';
import { writeSummary, type Written } from '../summarize/write.js';
import type { Summarizer } from '../model/summarizer.js';
import { ask } from './ask.js';
import type { Journal } from './journal.js';
import type { Services, SummarizerChain } from './services.js';

export interface Commission {
  chain: SummarizerChain;
  /** Reads the job afresh for one summarizer. It gives nothing where the job no longer stands. */
  briefFor(summarizer: Summarizer): Promise<Brief | undefined>;
  job?: JobRange;
  signal: AbortSignal;
}

export type Authored = { spend: SummarizerSpend } & (
  | { kind: 'written'; written: Written; shownFrom: number }
  | { kind: 'obsolete' }
  | { kind: 'failed'; failures: SummaryFailure[] }
);

export function addSpend(a: SummarizerSpend, b: SummarizerSpend): SummarizerSpend {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}

/** Gets one summary from the first summarizer of the chain whose answer is accepted, and reports each that fails. */
export async function author(commission: Commission, services: Services, journal: Journal): Promise<Authored> {
  const { chain, job, signal } = commission;
  const spend = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const failures: SummaryFailure[] = [];
  for (const summarizer of chain) {
    signal.throwIfAborted();
    const brief = await commission.briefFor(summarizer);
    if (!brief) return { kind: 'obsolete', spend };
    try {
      const written = await writeSummary(brief, {
        ask: (request) => ask(summarizer, request, { signal, timeoutMs: services.summarizerTimeoutMs, spend }),
        countAll: (texts) => services.pool.count(texts),
      });
      return { kind: 'written', written, shownFrom: brief.shownFrom, spend };
    } catch (error) {
      if (!(error instanceof SummaryFailure)) throw error;
      failures.push(error);
      const { reason: cause, message, retryAfterMs } = error;
      const stored =
        cause === 'error' ? { message: 'the summarizer threw; its words went to the listeners only' } : undefined;
      journal.emit(
        { type: 'failed', cause, message, ...job, ...(retryAfterMs !== undefined && { retryAfterMs }) },
        stored,
      );
    }
  }
  return { kind: 'failed', failures, spend };
}
