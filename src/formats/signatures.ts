import type { Message, ReasoningBlock } from '../model/message.js';
import { hasNative, nativeOf } from './blocks.js';
import { fieldsOf, stringOf } from './json.js';

export interface AnthropicSeal {
  signature: string;
  isRedacted: boolean;
}

/** Undefined unless Anthropic signed the block. A signature that no reader has labelled is taken to be Anthropic's. */
export function anthropicSealOf(block: ReasoningBlock, message: Pick<Message, 'native'>): AnthropicSeal | undefined {
  const { signature } = block;
  if (!signature || hasNative(block, 'openai-responses')) return undefined;
  if (hasNative(block, 'ai-sdk')) return sealIn(nativeOf(block, 'ai-sdk').providerOptions);
  if (hasNative(block, 'opencode')) return sealIn(nativeOf(block, 'opencode').metadata);
  if (hasNative(message, 'pi') && nativeOf(message, 'pi').api !== 'anthropic-messages') return undefined;
  const isRedacted =
    nativeOf(block, 'anthropic-messages').type === 'redacted_thinking' || nativeOf(block, 'pi').redacted === true;
  return { signature, isRedacted };
}

/** The AI SDK, and OpenCode through it, file a signature under its provider's name. */
export function sealIn(providerOptions: unknown): AnthropicSeal | undefined {
  const { signature: signed, redactedData } = fieldsOf(fieldsOf(providerOptions).anthropic);
  const signature = stringOf(signed) ?? stringOf(redactedData);
  return signature ? { signature, isRedacted: signature !== signed } : undefined;
}
