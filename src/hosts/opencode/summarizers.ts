import type { Summarizer, SummaryAnswer, SummaryRequest } from '../../index.js';
import { textIn } from './history.js';
import type { Client, HostMessage, ModelRef } from './host.js';
import { modelName, modelRef, windowOf } from './models.js';
import { dataOf } from './reply.js';
import { inputTokensOf } from './usage.js';

export const SUMMARY_AGENT = 'historian';

const STOPS: Record<string, SummaryAnswer['stop']> = { length: 'length', 'content-filter': 'refusal' };

/**
 * A plugin can reach OpenCode's models only through a session, so each summary is a short-lived child session. It is
 * prompted with a placeholder, which the hooks replace with the request.
 */
export class Summarizers {
  readonly #client: Client;
  readonly #requests = new Map<string, SummaryRequest>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** What this session is to summarize, if it is one of these. */
  requestOf(sessionID: string | undefined): SummaryRequest | undefined {
    return this.#requests.get(sessionID ?? '');
  }

  async named(name: string): Promise<Summarizer> {
    const model = modelRef(name);
    return {
      contextLimit: await windowOf(this.#client, model),
      summarize: (request, { signal }) => this.#summarize(model, request, signal),
    };
  }

  async #summarize(model: ModelRef, request: SummaryRequest, signal: AbortSignal): Promise<SummaryAnswer> {
    const { session } = this.#client;
    const title = `Historian: summary of ${request.first}-${request.last}`;
    const { id } = await dataOf(session.create({ body: { parentID: request.session, title } }));
    const path = { id };
    const abort = (): void => void session.abort({ path }).catch(() => {});
    this.#requests.set(id, request);
    signal.addEventListener('abort', abort);
    try {
      signal.throwIfAborted();
      const body = { agent: SUMMARY_AGENT, model, parts: [{ type: 'text', text: title }] };
      return answerOf(await dataOf(session.prompt({ path, body })));
    } finally {
      signal.removeEventListener('abort', abort);
      this.#requests.delete(id);
      // A leftover child is no reason to lose an answer that was paid for.
      await session.delete({ path }).catch(() => {});
    }
  }
}

function answerOf({ info, parts }: HostMessage): SummaryAnswer {
  if (info.role !== 'assistant') throw new Error('OpenCode gave no answer');
  const stop = STOPS[info.finish ?? ''] ?? 'end';
  if (info.error && stop === 'end') {
    // The engine looks into `data` for an overflow, after which it reads the source in parts.
    throw Object.assign(new Error(info.error.data?.message ?? info.error.name), { data: info.error.data });
  }
  const usage = { inputTokens: inputTokensOf(info), outputTokens: info.tokens.output };
  return { text: textIn(parts), stop, model: modelName(info), usage };
}
