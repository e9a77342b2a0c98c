import type { AiSdkMessage } from '../../formats/ai-sdk-prompt.js';
import { toAiSdk } from '../../formats/ai-sdk.js';
import type { SummaryRequest } from '../../model/summarizer.js';
import { alternatingTurns } from './turns.js';

/** It holds only text and tool blocks, which every version of the specification spells alike. */
export function promptOf(request: SummaryRequest): AiSdkMessage[] {
  return [{ role: 'system', content: request.system }, ...toAiSdk(alternatingTurns(request))];
}

/** No `toolChoice` of `none` goes with them: Anthropic's client would then leave the tools out. */
export function toolsOf({ tools }: SummaryRequest): object[] | undefined {
  return tools?.map(({ name, description, inputSchema = { type: 'object' } }) => ({
    type: 'function',
    name,
    description,
    inputSchema,
  }));
}
