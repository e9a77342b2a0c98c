import type { Session } from '../../index.js';
import type { AssistantInfo } from './host.js';

/** OpenCode's `input` leaves out the cache. */
export function inputTokensOf({ tokens: { input, cache } }: AssistantInfo): number {
  return input + cache.read + cache.write;
}

interface Sent {
  session: Session;
  requestId: string;
  time: number;
}

/** Tells the engine what the provider made of each request, and knows which turns an overflow has cut short. */
export class UsageReports {
  readonly #sent = new Map<string, Sent>();
  /** Sessions whose last answer was an overflow. A second in a row is not retried. */
  readonly #overflows = new Map<string, 'due' | 'retried'>();

  noteRequest(session: Session, requestId: string): void {
    this.#sent.set(session.id, { session, requestId, time: Date.now() });
  }

  async noteAnswer(info: AssistantInfo): Promise<void> {
    const { sessionID: id, time, error } = info;
    const sent = this.#sent.get(id);
    // OpenCode makes the answer's message before it asks for the request, and updates older ones at any time.
    if (!sent || time.created > sent.time || (time.completed ?? 0) < sent.time) return;
    this.#sent.delete(id);
    if (error?.name === 'ContextOverflowError') {
      if (!this.#overflows.has(id)) this.#overflows.set(id, 'due');
      // OpenCode knows wordings that the engine does not. The code settles it, and the cause may give the figures.
      await sent.session.reportOverflow({ code: 'context_length_exceeded', cause: error });
    } else if (inputTokensOf(info) > 0) {
      this.#overflows.delete(id);
      await sent.session.reportUsage({ inputTokens: inputTokensOf(info), requestId: sent.requestId });
    }
  }

  /** True once after an overflow. */
  takeRetry(id: string): boolean {
    if (this.#overflows.get(id) !== 'due') return false;
    this.#overflows.set(id, 'retried');
    return true;
  }
}
