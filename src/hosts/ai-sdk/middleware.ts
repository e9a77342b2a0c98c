import { type AiSdkVersion, fromAiSdk, toAiSdk } from '../../formats/index.js';
import { type Historian, HistorianError, type Session, type SessionOptions, type Tool } from '../../index.js';

// These shapes are what the SDK's versions have in common, so that this package depends on none of them.

interface Params {
  prompt: readonly unknown[];
  tools?: readonly { name: string; description?: string; inputSchema?: unknown }[];
  providerOptions?: Record<string, Record<string, unknown> | undefined>;
}

interface Model {
  specificationVersion: string;
  provider: string;
  modelId: string;
}

interface Usage {
  /** Cached tokens are inside it. */
  inputTokens?: number | { total?: number };
}

export interface HistorianMiddleware {
  specificationVersion: 'v3';
  wrapGenerate<Given extends Params, Result extends { usage: Usage }>(call: {
    params: Given;
    model: Model & { doGenerate(params: Given): PromiseLike<Result> };
  }): Promise<Result>;
  wrapStream<Given extends Params, Result extends { stream: unknown }>(call: {
    params: Given;
    model: Model & { doStream(params: Given): PromiseLike<Result> };
  }): Promise<Result>;
}

export interface MiddlewareOptions extends Partial<Omit<SessionOptions, 'model'>> {
  /** A model does not know its own window. */
  contextLimit: number;
  /** The session of calls that name none in `providerOptions.historian.session`. */
  session?: string;
  /** How long a request that does not fit waits for summaries. */
  waitMs?: number;
}

/** Keeps every call of a wrapped model inside its window. The caller goes on passing its whole history. */
export function historianMiddleware(historian: Historian, options: MiddlewareOptions): HistorianMiddleware {
  const { session: fallback, waitMs, ...sessionOptions } = options;

  async function open({ prompt, tools = [], providerOptions }: Params, model: Model): Promise<Session> {
    const id = providerOptions?.['historian']?.['session'] ?? fallback;
    const field = 'providerOptions.historian.session';
    if (typeof id !== 'string')
      throw new HistorianError('invalid-input', `${field}: name the session of this call`, { field });
    const session = await historian.session(id, { ...sessionOptions, model: `${model.provider}/${model.modelId}` });
    const history = fromAiSdk(prompt);
    const offered = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
    if (history[0]?.role !== 'system') await session.setSystem('');
    await session.setTools(JSON.parse(JSON.stringify(offered)) as Tool[]);
    await session.sync(history);
    return session;
  }

  /** Sends the compiled request, and a smaller one once more if the provider says that it overflowed. */
  async function send<Given extends Params, Result>(
    params: Given,
    model: Model,
    call: (params: Given) => PromiseLike<Result>,
  ): Promise<{ result: Result; report: (usage: Usage | undefined) => Promise<void> }> {
    const session = await open(params, model);
    for (let isRetry = false; ; isRetry = true) {
      const request = await session.compile({ waitMs });
      const prompt = toAiSdk(request, { specificationVersion: model.specificationVersion as AiSdkVersion });
      const report = async (usage: Usage | undefined): Promise<void> => {
        const inputTokens = typeof usage?.inputTokens === 'object' ? usage.inputTokens.total : usage?.inputTokens;
        // The answer is paid for, and must not be lost for want of a calibration.
        if (inputTokens)
          await session
            .reportUsage({ inputTokens, requestId: request.requestId })
            .catch((error: Error) => process.emitWarning(error));
      };
      try {
        return { result: await call({ ...params, prompt }), report };
      } catch (error) {
        if (!(await session.reportOverflow(error)) || isRetry) throw error;
      }
    }
  }

  return {
    specificationVersion: 'v3',

    async wrapGenerate({ params, model }) {
      const { result, report } = await send(params, model, (compiled) => model.doGenerate(compiled));
      await report(result.usage);
      return result;
    },

    async wrapStream({ params, model }) {
      const { result, report } = await send(params, model, (compiled) => model.doStream(compiled));
      const reporting = new TransformStream<{ type: string; usage?: Usage }>({
        async transform(part, controller) {
          if (part.type === 'finish') await report(part.usage);
          controller.enqueue(part);
        },
      });
      return { ...result, stream: (result.stream as ReadableStream).pipeThrough(reporting) };
    },
  };
}
