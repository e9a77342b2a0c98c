import type { JobRange } from '../../model/events.js';
import type { Range } from '../../model/range.js';
import type { Summarizer } from '../../model/summarizer.js';
import { SummaryFailure } from '../../summarize/accept.js';
import { buildBrief } from '../../summarize/request.js';
import type { Assignment } from '../../summarize/source.js';
import { narrowerWindow, Truncation } from '../../summarize/truncation.js';
import { writeSummary, type Written } from '../../summarize/write.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import { ask, type Call, Obsolete } from './ask.js';
import { forgetWindow, rememberWindow, windowOf } from './windows.js';

/** How often one attempt reads its source again in smaller parts. */
const MOST_NARROWINGS = 6;

export type SummarizerChain = readonly [Summarizer, ...Summarizer[]];

export interface Order {
  /** Asked before the source is read, and before each call. Nothing: it no longer stands. */
  assignment: () => Assignment | undefined;
  /** What `failed` events name. */
  job?: JobRange;
  signal?: AbortSignal;
}

export type Outcome =
  | { kind: 'written'; written: Written; shown: Range }
  | { kind: 'obsolete' }
  | { kind: 'failed'; failures: SummaryFailure[] };

/** Gets one summary from the first summarizer of the chain whose answer is accepted, and reports each that fails. */
export async function writeWithFallbacks(chain: SummarizerChain, order: Order, call: Call): Promise<Outcome> {
  const failures: SummaryFailure[] = [];
  for (const summarizer of chain) {
    const outcome = await writeWith(summarizer, order, call);
    if (!(outcome instanceof SummaryFailure)) return outcome;
    failures.push(outcome);
  }
  return { kind: 'failed', failures };
}

/** One summarizer's attempt. Where its window proves smaller than was thought, the job is read again to fit. */
async function writeWith(summarizer: Summarizer, order: Order, call: Call): Promise<Outcome | SummaryFailure> {
  const [{ transcript, reasons }, { session }] = [summarizer, call];
  for (let narrowings = 0; ; narrowings++) {
    call.signal.throwIfAborted();
    const brief = await session.exclusively(() => {
      const assignment = order.assignment();
      const reader = { contextLimit: windowOf(summarizer), transcript, reasons };
      return assignment && buildBrief(session, session.store, assignment, reader);
    });
    if (!brief) return { kind: 'obsolete' };
    try {
      const written = await writeSummary(brief, {
        ask: (request) => ask(summarizer, request, call, order.assignment),
        countAll: (texts) => call.pool.count(texts),
      });
      return { kind: 'written', written, shown: brief.shown };
    } catch (error) {
      if (error instanceof Obsolete) return { kind: 'obsolete' };
      if (!(error instanceof SummaryFailure)) throw error;
      reportFailure(session, { type: 'failed', ...order.job }, error);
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

type Subject = ({ type: 'failed' } & Partial<JobRange>) | ({ type: 'learning-failed' } & Range);

/** An error may quote the conversation, so the journal keeps only a status that opens it. */
export function reportFailure({ journal }: LoadedSession, subject: Subject, failure: SummaryFailure): void {
  const { reason: cause, message, retryAfterMs } = failure;
  // The providers' own clients leave out the word.
  const code = /^(?:HTTP |(?=[45]))(\d{3})\b/.exec(message)?.[1];
  const status = code ? `HTTP ${code}` : 'the summarizer threw';
  journal.emit(
    { ...subject, cause, message, ...(retryAfterMs !== undefined && { retryAfterMs }) },
    cause === 'error'
      ? { message: `${status}; its words are not stored, so log this event from historian.on` }
      : undefined,
  );
}
