import { blocksOf, textOf, type Block, type Message } from '../model/message.js';
import {
  asText,
  callBlock,
  mediaBlock,
  nativeOf,
  opaqueBlock,
  readArguments,
  readContent,
  reasoningBlock,
  resultBlock,
  textBlock,
  withNative,
} from './blocks.js';
import { markInjected } from './injected-text.js';
import { fieldsOf, isFields, isOneOf, listOf, omit, stringOf, type Fields } from './json.js';

const FORMAT = 'openai-responses';
const TEXT_PARTS = ['input_text', 'output_text'];

/** Reads items, or a request. Neighbouring items of the model's become one assistant message. */
export function fromOpenAIResponses(
  request: readonly unknown[] | { instructions?: unknown; input: string | readonly unknown[] },
): Message[] {
  const { instructions, input } = 'input' in request ? request : { instructions: undefined, input: request };
  const messages: Message[] = stringOf(instructions) ? [{ role: 'system', content: asText(instructions) }] : [];
  for (const item of typeof input === 'string' ? [{ role: 'user', content: input }] : input) {
    const message = fromOpenAIResponsesItem(item);
    if (message && !joinResponse(messages.at(-1), message)) messages.push(message);
  }
  // A response that opens the list may be the rest of one whose reasoning was read apart.
  return messages.map((message, at) => (at > 0 && message.role === 'assistant' ? markStandingAlone(message) : message));
}

/** Once compiling has left old reasoning out, only this tells the ids that never needed any from those that did. */
function markStandingAlone(response: Message): Message {
  let hasReasoned = false;
  const content = blocksOf(response.content).map((block) => {
    hasReasoned ||= block.type === 'reasoning';
    const native = nativeOf(block, FORMAT);
    const { id } = block.type === 'opaque' ? fieldsOf(block.value) : native;
    return id && !hasReasoned ? withNative(block, FORMAT, { ...native, standsAlone: true }) : block;
  });
  return { ...response, content };
}

/** Moves the blocks of `next` into `response`, if both are the model's. */
export function joinResponse(response: Message | undefined, next: Message): boolean {
  if (response?.role !== 'assistant' || next.role !== 'assistant') return false;
  const blocks = blocksOf(response.content);
  for (const block of blocksOf(next.content)) blocks.push(block);
  response.content = blocks;
  return true;
}

export function fromOpenAIResponsesItem(value: unknown): Message | undefined {
  const item = fieldsOf(value);
  const type = stringOf(item.type) ?? 'message';
  if (type === 'message' || 'role' in item) return fromMessageItem(item);
  if (!type.endsWith('_output') || !('call_id' in item)) return { role: 'assistant', content: [fromModelItem(item)] };
  // Early versions of Codex saved the output with its outcome.
  const { content = item.output, success } = fieldsOf(item.output);
  const result = resultBlock(item.call_id, readContent(content ?? item.tools, fromPart), success === false);
  return { role: 'tool', content: [withNative(result, FORMAT, omit(item, ['call_id', 'output', 'tools']))] };
}

function fromMessageItem(item: Fields): Message | undefined {
  const content = readContent(item.content, fromPart);
  const rest = { ...omit(item, ['type', 'role', 'content']), id: item.id ?? undefined };
  if (item.role === 'assistant') {
    // The item's keys go on its blocks, because the message may come to hold several items.
    const blocks = blocksOf(content).map((block) => withNative(block, FORMAT, { ...nativeOf(block, FORMAT), ...rest }));
    return { role: 'assistant', content: blocks };
  }
  if (item.role === 'user') return withNative(markInjected({ role: 'user', content }), FORMAT, rest);
  if (!isOneOf(item.role, ['system', 'developer'])) return undefined;
  return withNative<Message>({ role: 'system', content }, FORMAT, { ...rest, role: item.role });
}

function fromModelItem(item: Fields): Block {
  if (item.type === 'reasoning') {
    const parts = listOf(item.content).length > 0 ? item.content : item.summary;
    const text = textOf(readContent(parts, (part) => textBlock(part.text)));
    return withNative(reasoningBlock(text, item.encrypted_content), FORMAT, omit(item, ['encrypted_content']));
  }
  const type = asText(item.type);
  // A hosted tool such as web search has no call id and never an output, so as a call it would look abandoned.
  const isCall = isOneOf(type, ['function_call', 'local_shell_call']) || (type.endsWith('_call') && item.call_id);
  if (!isCall) return opaqueBlock(FORMAT, item);
  const key = ['arguments', 'input', 'action', 'operation'].find((candidate) => candidate in item) ?? 'arguments';
  const { input, raw } = key === 'arguments' ? readArguments(item[key]) : { input: item[key], raw: undefined };
  const call = callBlock(item.call_id ?? item.id, item.name ?? type.replace(/_call$/, ''), input);
  return withNative(call, FORMAT, { ...omit(item, ['call_id', 'name', key]), arguments: raw });
}

function fromPart(part: Fields): Block {
  if (isOneOf(part.type, [...TEXT_PARTS, 'text'])) {
    return withNative(textBlock(part.text), FORMAT, omit(part, ['type', 'text']));
  }
  if (part.type === 'refusal') return withNative(textBlock(part.refusal), FORMAT, omit(part, ['refusal']));
  const media =
    part.type === 'input_file'
      ? mediaBlock({ data: part.file_data, url: part.file_url })
      : mediaBlock({ url: part.image_url }, 'image/*');
  return media
    ? withNative(media, FORMAT, omit(part, ['image_url', 'file_data', 'file_url']))
    : opaqueBlock(FORMAT, part);
}

/** Whether a value is an item that no other format has. */
export function isResponsesItem(value: Fields): boolean {
  if (/^reasoning$|_call(?:_output)?$/.test(stringOf(value.type) ?? '')) return true;
  return 'role' in value && listOf(value.content).some((part) => isFields(part) && isOneOf(part.type, TEXT_PARTS));
}
