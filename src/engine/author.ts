import type { JobRange } from '../model/events.js';
import { SummaryFailure } from '../summarize/accept.js';
import type { Brief } from '../summarize/request.js';
import { narrowerWindow, Truncation } from '../summarize/truncation.js';
import { writeSummary, type Written } from '../summarize/write.js';
import type { Range } from '../model/range.js';
import type { Reader, Summarizer, SummaryAnswer, SummaryRequest, SummarizerSpend } from '../model/summarizer.js';
import { ask, type Call } from './ask.js';
import type { Journal } from './journal.js';
import type { Services, SummarizerChain } from './services.js';
import { forgetWindow, rememberWindow, windowOf } from './windows.js';

/** How often one attempt reads its source again in smaller parts. */
const MOST_NARROWINGS = 6;

class Obsolete extends Error {}

export interface Commission {
  chain: SummarizerChain;
  /** Reads the job afresh for one summarizer. It gives nothing where the job no longer stands. */
  briefFor(reader: Reader): Promise<Brief | undefined>;
  /** Asked between the calls for a source in parts, so that no call is sent what has been removed since. */
  stands?(): Promise<boolean>;
  job?: JobRange;
  signal: AbortSignal;
}

export type Authored = { spend: SummarizerSpend } & (
  | { kind: 'written'; written: Written; shown: Range }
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

/** An error may quote the conversation, so the journal keeps only a status that opens it. */
function withoutItsWords(message: string): string {
  const what = /^HTTP \d{3}\b/.exec(message)?.[0] ?? 'the summarizer threw';
  return `${what}; its words are not stored, so log this event from historian.on`;
}

/** Gets one summary from the first summarizer of the chain whose answer is accepted, and reports each that fails. */
export async function author(commission: Commission, services: Services, journal: Journal): Promise<Authored> {
  const { chain, job, signal } = commission;
  const spend = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const call: Call = {
    signal,
    timeoutMs: services.summarizerTimeoutMs,
    spend,
    countAll: (texts) => services.pool.count(texts),
  };
  const report = ({ reason: cause, message, retryAfterMs }: SummaryFailure): void => {
    const stored = cause === 'error' ? { message: withoutItsWords(message) } : undefined;
    journal.emit(
      { type: 'failed', cause, message, ...job, ...(retryAfterMs !== undefined && { retryAfterMs }) },
      stored,
    );
  };
  const failures: SummaryFailure[] = [];
  for (const summarizer of chain) {
    const outcome = await authorWith(summarizer, commission, call, report);
    if (!(outcome instanceof SummaryFailure)) return outcome;
    failures.push(outcome);
  }
  return { kind: 'failed', failures, spend };
}

/** One summarizer's attempt. Where its window proves smaller than was thought, the job is read again to fit. */
async function authorWith(
  summarizer: Summarizer,
  commission: Commission,
  call: Call,
  report: (failure: SummaryFailure) => void,
): Promise<Authored | SummaryFailure> {
  const { signal, spend, countAll } = call;
  const { transcript, reasons } = summarizer;
  for (let narrowings = 0; ; narrowings++) {
    signal.throwIfAborted();
    const brief = await commission.briefFor({ contextLimit: windowOf(summarizer), transcript, reasons });
    if (!brief) return { kind: 'obsolete', spend };
    try {
      const askIfStanding = async (request: SummaryRequest): Promise<SummaryAnswer> => {
        if (!brief.whole && (await commission.stands?.()) === false) throw new Obsolete();
        return ask(summarizer, request, call);
      };
      const written = await writeSummary(brief, { ask: askIfStanding, countAll });
      return { kind: 'written', written, shown: brief.shown, spend };
    } catch (error) {
      if (error instanceof Obsolete) return { kind: 'obsolete', spend };
      if (!(error instanceof SummaryFailure)) throw error;
      report(error);
      if (!(error instanceof Truncation)) return error;
      const narrower = narrowerWindow(brief.contextLimit, error);
      if (narrower === undefined || narrowings === MOST_NARROWINGS) {
        // Smaller requests fared no better, so the window was not the cause.
        forgetWindow(summarizer);
        return error;
      }
      rememberWindow(summarizer, narrower);
    }
  }
}
