import type { SummaryAnswer, Usage } from '../../model/summarizer.js';

/** What `doGenerate` gives. Specification v2 has the plain forms, and later ones the objects. */
export interface Generated {
  content: { type: string; text?: string }[];
  finishReason: string | { unified: string; raw?: string };
  usage?: {
    inputTokens?: number | { total?: number };
    outputTokens?: number | { total?: number };
    cachedInputTokens?: number;
  };
  providerMetadata?: {
    anthropic?: { cacheCreationInputTokens?: number | null };
    bedrock?: { usage?: { cacheWriteInputTokens?: number } };
  };
  response?: { modelId?: string };
}

/** Local servers have their own words for a natural end, or none. */
const NATURAL_END = /^(?:stop|unknown|eos|eos_token|end|end_turn|stop_sequence|)$/i;

const OPENING_THOUGHTS = /^(?:\s*<(think|thinking)>[^]*?(?:<\/\1>|$))+/i;

/** Some chat templates put the opening tag in the prompt. A summary that only mentions the tag has it within a line. */
const THOUGHTS_END = /^<\/think>/m;

export function answerOf(generated: Generated): SummaryAnswer {
  const text = generated.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return { text: withoutThoughts(text).trim(), stop: stopOf(generated), usage: usageOf(generated) };
}

function withoutThoughts(text: string): string {
  if (OPENING_THOUGHTS.test(text)) return text.replace(OPENING_THOUGHTS, '');
  const end = THOUGHTS_END.exec(text);
  return end && !text.includes('<think>') ? text.slice(end.index + end[0].length) : text;
}

function stopOf({ content, finishReason }: Generated): SummaryAnswer['stop'] {
  const { unified, raw = '' } =
    typeof finishReason === 'string' ? { unified: finishReason, raw: finishReason } : finishReason;
  if (unified === 'length') return 'length';
  // A model that calls a tool has gone on with the conversation, whatever it wrote first.
  const callsTool = unified === 'tool-calls' || content.some(({ type }) => type === 'tool-call');
  if (callsTool || unified === 'content-filter') return 'refusal';
  if (unified === 'stop' || (unified !== 'error' && NATURAL_END.test(raw))) return 'end';
  throw new Error(`the model stopped early: ${raw || unified}`);
}

function usageOf({ usage = {}, providerMetadata: { anthropic, bedrock } = {} }: Generated): Usage {
  const { inputTokens: input, outputTokens: output, cachedInputTokens = 0 } = usage;
  const outputTokens = typeof output === 'number' ? output : output?.total;
  if (typeof input !== 'number') return { inputTokens: input?.total, outputTokens };
  // In v2 these two providers leave the cache out of their input, and the others count it in.
  const written = anthropic?.cacheCreationInputTokens ?? bedrock?.usage?.cacheWriteInputTokens ?? 0;
  return { inputTokens: anthropic || bedrock ? input + cachedInputTokens + written : input, outputTokens };
}
