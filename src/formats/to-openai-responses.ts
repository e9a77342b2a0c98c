import {
  type Block,
  blocksOf,
  type MediaBlock,
  type ReasoningBlock,
  textOf,
  type ToolCallBlock,
  type ToolResultBlock,
} from '../model/message.js';
import { hasHiddenInput, hasNative, nativeOf, urlOf, writeArguments } from './blocks.js';
import type { Dialect } from './fit-content.js';
import { defined, fieldsOf, isFields, omit, parseJson, pick, stringOf, type Fields } from './json.js';
import { DEFAULT_FILENAME, isCommonImage, isOnTheWeb, isPdf } from './media-types.js';
import { portableName, stringContentOf, type Turn, turnsOf, type WireRequest } from './turns.js';
import type { OpenAIResponsesRequest } from './wire-types.js';

const FORMAT = 'openai-responses';

const DIALECT: Dialect = {
  format: FORMAT,
  takesReasoning: (block) => hasNative(block, FORMAT) && Boolean(block.signature ?? nativeOf(block, FORMAT).id),
  takesMedia(block, place) {
    const isOwnFile = nativeOf(block, FORMAT).type === 'input_file' && (Boolean(block.data) || isOnTheWeb(block));
    return place !== 'assistant' && (isCommonImage(block) || isPdf(block) || isOwnFile);
  },
  takesServerTool: () => false,
  takesLaterSystem: () => true,
};

interface BuiltInTool {
  /** Where the call has its input. */
  key: string;
  /** The fields of its output item, or undefined if the content no longer has that shape, as after masking. */
  output(content: string | Block[]): Fields | undefined;
}

const plainOutput = (content: string | Block[]): Fields => ({
  output: typeof content === 'string' ? content : content.length > 0 ? content.map(inputPart) : '',
});

/** Tools with item types of their own. */
const BUILT_IN_TOOLS: Record<string, BuiltInTool> = {
  custom_tool_call: { key: 'input', output: plainOutput },
  local_shell_call: { key: 'action', output: plainOutput },
  apply_patch_call: { key: 'operation', output: (content) => ({ output: textOf(content) }) },
  computer_call: {
    key: 'action',
    output: ([shot]) =>
      typeof shot === 'object' && shot.type === 'media'
        ? { output: { type: 'computer_screenshot', image_url: urlOf(shot) } }
        : undefined,
  },
  shell_call: {
    key: 'action',
    output(content) {
      const output = blocksOf(content).map((block) => parseJson(textOf([block])));
      return output.every(isFields) ? { output } : undefined;
    },
  },
  tool_search_call: {
    key: 'arguments',
    output: (content) => (typeof content === 'string' ? undefined : { tools: content.map(inputPart) }),
  },
};

interface Pair {
  call: Fields;
  output: Fields;
}

/** Opening system text becomes `instructions`, unless it was read as an item. */
export function toOpenAIResponses(request: WireRequest): OpenAIResponsesRequest {
  const turns = turnsOf(request, DIALECT);
  const pairs = pairsIn(turns);
  const instructions: string[] = [];
  const input: Fields[] = [];
  for (const turn of turns) {
    const { role, blocks, message } = turn;
    if (role === 'assistant') input.push(...responseItems(blocks, pairs));
    else if (role === 'tool') input.push(...blocks.flatMap((block) => outputItem(block, pairs)));
    else if (role === 'system' && input.length === 0 && !hasNative(message, FORMAT)) instructions.push(textOf(blocks));
    else input.push(inputMessage(turn));
  }
  return defined({ instructions: stringOf(instructions.join('\n\n')), input }) as OpenAIResponsesRequest;
}

function inputMessage(turn: Turn): Fields {
  const native = turn.role === turn.message.role ? pick(nativeOf(turn.message, FORMAT), ['role', 'id', 'status']) : {};
  return { type: 'message', role: turn.role, ...native, content: stringContentOf(turn) ?? turn.blocks.map(inputPart) };
}

function outputItem(block: Block, pairs: Map<string, Pair>): Fields[] {
  return block.type === 'tool_result' ? [pairs.get(block.callId)!.output] : [];
}

function pairsIn(turns: readonly Turn[]): Map<string, Pair> {
  const blocks = turns.flatMap((turn) => turn.blocks);
  const calls = new Map(blocks.filter((block) => block.type === 'tool_call').map((call) => [call.id, call]));
  const results = blocks.filter((block) => block.type === 'tool_result');
  return new Map(results.map((result) => [result.callId, pairOf(calls.get(result.callId)!, result)]));
}

/** The two items must agree in type, and compiling may have rewritten either. What cannot keep its type is a function. */
function pairOf(call: ToolCallBlock, result: ToolResultBlock): Pair {
  const { type = 'function_call', arguments: raw, ...callKeys } = nativeOf(call, FORMAT);
  const { type: outputType, ...outputKeys } = nativeOf(result, FORMAT);
  const call_id = call.id;
  const name = portableName(call);
  const tool = hasHiddenInput(call) ? undefined : BUILT_IN_TOOLS[String(type)];
  const isCustom = type === 'custom_tool_call';
  const output = outputType || isCustom ? tool?.output(result.content) : undefined;
  if (tool && output) {
    return {
      call: { type, ...callKeys, call_id, ...(isCustom && { name }), [tool.key]: call.input },
      output: { type: isCustom ? 'custom_tool_call_output' : outputType, ...outputKeys, call_id, ...output },
    };
  }
  const isFunction = type === 'function_call';
  return {
    call: { type: 'function_call', ...(isFunction && callKeys), call_id, name, arguments: writeArguments(call, raw) },
    output: {
      type: 'function_call_output',
      ...(outputType === 'function_call_output' && outputKeys),
      call_id,
      ...plainOutput(result.content),
    },
  };
}

/** By their ids the API knows which items a reasoning item led to, and it refuses either without the other. */
function responseItems(blocks: readonly Block[], pairs: Map<string, Pair>): Fields[] {
  const items: Fields[] = [];
  let hasReasoned = false;
  for (const [at, block] of blocks.entries()) {
    const item = responseItem(block, pairs);
    if (block.type === 'reasoning') {
      const led = blocks.slice(at).find(({ type }) => type !== 'reasoning')!;
      hasReasoned = !item.id || 'id' in responseItem(led, pairs) || isStatelessCopy(block, led);
      if (hasReasoned) items.push(item);
      continue;
    }
    const { id } = item;
    const last = items.at(-1);
    if (id !== undefined && !hasReasoned && item.standsAlone !== true) {
      // A hosted tool's call cannot go without its id.
      if (block.type !== 'opaque') items.push(omit(item, ['id']));
      else if (!String(item.type).endsWith('_call')) items.push(item);
    } else if (id !== undefined && last?.id === id && Array.isArray(last.content) && Array.isArray(item.content)) {
      last.content = [...last.content, ...item.content];
    } else items.push(omit(item, ['standsAlone']));
  }
  return items;
}

/** Clients that store nothing at the provider send encrypted reasoning before items from which they took the ids. */
function isStatelessCopy({ signature }: ReasoningBlock, led: Block): boolean {
  return signature !== undefined && nativeOf(led, FORMAT).id === undefined;
}

function responseItem(block: Block, pairs: Map<string, Pair>): Fields {
  const native = nativeOf(block, FORMAT);
  if (block.type === 'tool_call') return pairs.get(block.id)!.call;
  if (block.type === 'opaque') return { ...fieldsOf(block.value), ...native };
  if (block.type === 'reasoning') return defined({ summary: [], ...native, encrypted_content: block.signature });
  const text = textOf([block]);
  const part =
    native.type === 'refusal'
      ? { type: 'refusal', refusal: text }
      : { type: 'output_text', text, ...pick(native, ['annotations', 'logprobs']) };
  const keys = pick(native, ['id', 'status', 'phase', 'standsAlone']);
  return { type: 'message', role: 'assistant', ...keys, content: [part] };
}

function inputPart(block: Block): Fields {
  if (block.type === 'opaque') return fieldsOf(block.value);
  return block.type === 'media' ? mediaPart(block) : { type: 'input_text', text: textOf([block]) };
}

function mediaPart(block: MediaBlock): Fields {
  const { type, detail, filename } = nativeOf(block, FORMAT);
  if (isCommonImage(block)) {
    return defined({ type: 'input_image', image_url: urlOf(block), detail: type ? detail : 'auto' });
  }
  if (!block.data) return defined({ type: 'input_file', file_url: block.url, filename });
  return { type: 'input_file', filename: filename ?? DEFAULT_FILENAME, file_data: urlOf(block) };
}
