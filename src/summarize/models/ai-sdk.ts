import * as z from 'zod';
import { check } from '../../model/check.js';
import type { Json } from '../../model/message.js';
import type { Summarizer, SummaryRequest } from '../../model/summarizer.js';
import { MOST_TARGETS } from '../accept.js';
import { answerOf, type Generated } from './answer.js';
import { failureOf, isFiltered } from './failure.js';
import { promptOf, toolsOf } from './prompt.js';
import { withoutKey } from './redact.js';
import { MODEL_OPTIONS } from './client.js';

/** Reasoning counts as output. Many models refuse a higher limit than this. */
const OUTPUT_TOKENS = 8_192;

/** A language model of the AI SDK, of specification v2, v3 or v4. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
}

export interface ModelOptions {
  /** The model's window, for request and answer together. */
  contextLimit: number;
  transcript?: Summarizer['transcript'];
  /** The most that a call may write, reasoning included. */
  maxOutputTokens?: number;
  /** By the provider's name, as the AI SDK takes them. */
  providerOptions?: Record<string, Record<string, Json | undefined>>;
}

const MODEL = z.object(
  { specificationVersion: z.enum(['v2', 'v3', 'v4']), doGenerate: z.function() },
  "expected an AI SDK language model, such as openai('gpt-5-mini')",
);

export interface Connection {
  model(): Promise<AiSdkModel>;
  /** Kept out of all that the summarizer returns or throws. */
  key?: string;
}

/** Makes a summarizer of any AI SDK language model. */
export function aiSdkSummarizer(model: AiSdkModel, options: ModelOptions): Summarizer {
  check(MODEL, model, 'model');
  check(MODEL_OPTIONS, options, 'options');
  return summarizerOver({ model: () => Promise.resolve(model) }, options);
}

/** It calls `doGenerate`, below the SDK's retries: when to try again is for the cycle to decide. */
export function summarizerOver(connection: Connection, options: ModelOptions): Summarizer {
  const { contextLimit, transcript, maxOutputTokens, providerOptions } = options;
  const { key } = connection;
  const outputLimit = ({ targetTokens, maxTokens = contextLimit / 4 }: SummaryRequest): number =>
    Math.floor(Math.min(maxOutputTokens ?? Math.max(OUTPUT_TOKENS, MOST_TARGETS * targetTokens), maxTokens));
  return {
    contextLimit,
    ...(transcript && { transcript }),
    reasons: true,
    async summarize(request, { signal }) {
      try {
        const model = await connection.model();
        const call = {
          prompt: promptOf(request),
          tools: toolsOf(request),
          maxOutputTokens: outputLimit(request),
          providerOptions,
          abortSignal: signal,
        };
        const generated = (await model.doGenerate(call as never)) as Generated;
        const answer = answerOf(generated);
        const name = generated.response?.modelId || model.modelId;
        return { ...answer, text: withoutKey(answer.text, key), model: withoutKey(name, key) };
      } catch (error) {
        signal.throwIfAborted();
        if (isFiltered(error)) return { text: '', stop: 'refusal' };
        throw failureOf(error, key);
      }
    },
  };
}
