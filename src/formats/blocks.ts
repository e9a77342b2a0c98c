import stringify from 'safe-stable-stringify';
import type { Block, Json, MediaBlock, Message, ToolCallBlock, ToolResultBlock } from '../model/message.js';
import { defined, fieldsOf, idOf, isFields, parseJson, stringOf, toJson, type Fields } from './json.js';

/** Whose vocabulary an opaque block or a `native` field is in. */
export type WireFormat = 'anthropic-messages' | 'openai-chat' | 'openai-responses' | 'ai-sdk' | 'pi' | 'opencode';

/** Stands in for a missing call id or tool name, which a block must have. */
const UNKNOWN = 'unknown';

/** Files the keys under their format, so that they are never sent to a provider that does not know them. */
export function withNative<T extends Block | Message>(target: T, format: WireFormat, keys: Fields): T {
  if (Object.values(keys).every((value) => value === undefined)) return target;
  return { ...target, native: { [format]: toJson(keys) } };
}

/** What `withNative` filed under this format. */
export function nativeOf({ native }: Pick<Message, 'native'>, format: WireFormat): Fields {
  return fieldsOf(fieldsOf(native)[format]);
}

export function hasNative({ native }: Pick<Message, 'native'>, format: WireFormat): boolean {
  return format in fieldsOf(native);
}

/** Structured data becomes its JSON, so that it can still be searched and summarized. */
export function asText(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : (stringify(toJson(value)) ?? '');
}

/** Reads content that may be absent, a string, one part or a list. `readPart` sees only the parts that have a type. */
export function readContent(content: unknown, readPart: (part: Fields) => Block): string | Block[] {
  if (content === undefined || content === null) return [];
  if (typeof content !== 'object') return asText(content);
  const parts: unknown[] = Array.isArray(content) ? content : [content];
  return parts
    .filter((part) => part !== undefined && part !== null)
    .map((part) => (isFields(part) && typeof part.type === 'string' ? readPart(part) : textBlock(part)));
}

export function textBlock(text: unknown): Block {
  return { type: 'text', text: asText(text) };
}

export function reasoningBlock(text: unknown, signature?: unknown): Block {
  return defined<Block>({ type: 'reasoning', text: asText(text), signature: stringOf(signature) });
}

export function opaqueBlock(format: WireFormat, value: unknown): Block {
  return { type: 'opaque', format, value: toJson(value) };
}

/** A call with no id goes by its tool's name, as results in the older protocols do. */
export function callBlock(id: unknown, name: unknown, input: unknown): ToolCallBlock {
  const tool = stringOf(name) ?? UNKNOWN;
  return { type: 'tool_call', id: idOf(id) ?? tool, name: tool, input: toJson(input ?? {}) };
}

export function resultBlock(callId: unknown, content: string | Block[], isError = false): ToolResultBlock {
  return { type: 'tool_result', callId: idOf(callId) ?? UNKNOWN, content, ...(isError && { isError }) };
}

/** Arguments in JSON text, which a model may get wrong. `raw` is set when `input` would not give the same bytes back. */
export function readArguments(text: unknown): { input: Json; raw?: string } {
  if (typeof text !== 'string') return { input: toJson(text) };
  const input = text.trim() === '' ? {} : toJson(parseJson(text) ?? text);
  return JSON.stringify(input) === text ? { input } : { input, raw: text };
}

/** Providers and chat templates want an object, but a free-form tool takes text, and a model may write anything. */
export function objectInput({ input }: ToolCallBlock): Record<string, Json> {
  return isFields(input) ? input : { input };
}

/** Whether compiling has put a note in place of the arguments. The call's `native` still describes the original. */
export function hasHiddenInput({ input }: ToolCallBlock): boolean {
  return Object.keys(fieldsOf(input)).join() === 'omitted';
}

/** The model's own bytes, as long as they still say what the call says. */
export function writeArguments(call: ToolCallBlock, raw: unknown): string {
  const text = JSON.stringify(objectInput(call));
  return typeof raw === 'string' && JSON.stringify(parseJson(raw)) === text ? raw : text;
}

export function urlOf({ mediaType, data, url }: MediaBlock): string {
  return data ? `data:${mediaType};base64,${data}` : (url ?? '');
}

/** Undefined when there is neither data nor an address, as for a file that only the provider holds. */
export function mediaBlock(
  source: { mediaType?: unknown; data?: unknown; url?: unknown },
  defaultType = 'application/octet-stream',
): Block | undefined {
  const mediaType = stringOf(source.mediaType) ?? defaultType;
  const value = stringOf(source.data) ?? stringOf(source.url);
  if (value === undefined) return undefined;
  const header = /^data:([^;,]{0,255})[^,]{0,255};base64,/.exec(value);
  if (header) return { type: 'media', mediaType: header[1] || mediaType, data: value.slice(header[0].length) };
  return value === source.data ? { type: 'media', mediaType, data: value } : { type: 'media', mediaType, url: value };
}
