import { blocksOf, type Block, type Message } from '../model/message.js';
import { fromAnthropicBlock, isAnthropicBlock } from './anthropic-messages.js';
import {
  callBlock,
  mediaBlock,
  opaqueBlock,
  readArguments,
  readContent,
  reasoningBlock,
  resultBlock,
  textBlock,
  withNative,
} from './blocks.js';
import { markInjected } from './injected-text.js';
import { fieldsOf, isFields, isOneOf, listOf, omit, pick, stringOf, type Fields } from './json.js';

const FORMAT = 'openai-chat';

/** Named one by one, since agents put their own bookkeeping beside them. */
const WIRE_KEYS = ['name', 'audio', 'reasoning_details', 'cache_control'];

/** Messages with a role that the API does not have are left out. */
export function fromOpenAIChat(messages: readonly unknown[]): Message[] {
  return messages.flatMap((message) => fromOpenAIChatMessage(message) ?? []);
}

export function fromOpenAIChatMessage(value: unknown): Message | undefined {
  const wire = fieldsOf(value);
  const message = messageOf(wire);
  const role = wire.role === message?.role ? undefined : wire.role;
  const thinkingBlocks = listOf(wire.thinking_blocks).length > 0 || undefined;
  return message && withNative(message, FORMAT, { ...pick(wire, WIRE_KEYS), role, thinkingBlocks });
}

function messageOf(wire: Fields): Message | undefined {
  const refusal = stringOf(wire.refusal) && { type: 'refusal', refusal: wire.refusal };
  const content = readContent(wire.content ?? refusal, fromPart);
  switch (wire.role) {
    case 'system':
    case 'developer':
      return { role: 'system', content };
    case 'user':
      return markInjected({ role: 'user', content });
    case 'assistant':
      return { role: 'assistant', content: assistantContent(wire, content) };
    case 'tool':
    case 'function': {
      const callId = wire.tool_call_id ?? listOf(wire.tool_call_ids)[0] ?? wire.name ?? wire.tool_name;
      return { role: 'tool', content: [resultBlock(callId, content)] };
    }
    default:
      return undefined;
  }
}

function assistantContent(wire: Fields, content: string | Block[]): string | Block[] {
  const reasoning = reasoningOf(wire);
  const calls = listOf(wire.tool_calls).filter(isFields).map(fromToolCall);
  if (isFields(wire.function_call)) calls.push(fromToolCall({ type: 'function_call', function: wire.function_call }));
  if (reasoning.length + calls.length === 0) return content;
  return [...reasoning, ...(content === '' ? [] : blocksOf(content)), ...calls];
}

/** Compatible servers and proxies each have their own key for it. */
function reasoningOf(wire: Fields): Block[] {
  const signed = listOf(wire.thinking_blocks).filter(isFields);
  if (signed.length > 0) return signed.map(fromAnthropicBlock);
  const key = ['reasoning_content', 'reasoning'].find((candidate) => stringOf(wire[candidate]));
  if (key) return [withNative(reasoningBlock(wire[key]), FORMAT, { key })];
  // Details that are only encrypted need a block too, so that they are left out when reasoning is.
  return listOf(wire.reasoning_details).length > 0 ? [withNative(reasoningBlock(''), FORMAT, { key: null })] : [];
}

function fromToolCall(call: Fields): Block {
  const rest = omit(call, ['id', 'index', 'function', 'custom', ...(call.type === 'function' ? ['type'] : [])]);
  if (isFields(call.custom)) return withNative(callBlock(call.id, call.custom.name, call.custom.input), FORMAT, rest);
  const { name, arguments: text } = isFields(call.function) ? call.function : call;
  const { input, raw } = readArguments(text);
  return withNative(callBlock(call.id, name, input), FORMAT, { ...rest, arguments: raw });
}

function fromPart(part: Fields): Block {
  if (part.type === 'text') return withNative(textBlock(part.text), FORMAT, omit(part, ['type', 'text']));
  if (part.type === 'refusal') return withNative(textBlock(part.refusal), FORMAT, omit(part, ['refusal']));
  // Proxies let Anthropic's blocks through.
  if (isAnthropicBlock(part)) return fromAnthropicBlock(part);
  const body = part[stringOf(part.type) ?? ''];
  const media = mediaOf(part.type, typeof body === 'string' ? { url: body } : fieldsOf(body));
  return media ? withNative(media, FORMAT, pick(fieldsOf(body), ['detail', 'filename'])) : opaqueBlock(FORMAT, part);
}

function mediaOf(type: unknown, body: Fields): Block | undefined {
  if (type === 'image_url') return mediaBlock({ url: body.url }, 'image/*');
  if (type === 'input_audio') return mediaBlock({ data: body.data }, `audio/${stringOf(body.format) ?? '*'}`);
  return type === 'file' ? mediaBlock({ data: body.file_data }) : undefined;
}

/** Whether Anthropic Messages has no such message. */
export function isOpenAIChatOnly(message: Fields): boolean {
  return (
    isOneOf(message.role, ['tool', 'function', 'developer']) ||
    listOf(message.tool_calls).length > 0 ||
    isFields(message.function_call) ||
    stringOf(message.reasoning_content) !== undefined ||
    listOf(message.content).some((part) => isOneOf(fieldsOf(part).type, ['image_url', 'input_audio']))
  );
}
