import {
  type Block,
  type MediaBlock,
  type Message,
  type ReasoningBlock,
  textOf,
  type ToolResultBlock,
} from '../model/message.js';
import { isImage } from '../model/weigh.js';
import { nativeOf, objectInput } from './blocks.js';
import type { Dialect } from './fit-content.js';
import { defined, fieldsOf, listOf, pick, type Fields } from './json.js';
import { isCommonImage, isPdf } from './media-types.js';
import { anthropicSealOf } from './signatures.js';
import {
  breakpointsOf,
  MAX_CACHE_MARKS,
  noteTurn,
  portableName,
  stringContentOf,
  type Turn,
  turnsOf,
  type WireRequest,
} from './turns.js';
import { CLOSING_NOTE, NO_OUTPUT_NOTE } from './wire-notes.js';
import type { AnthropicRequest } from './wire-types.js';

const FORMAT = 'anthropic-messages';

const DIALECT: Dialect = {
  format: FORMAT,
  takesReasoning: (block, message) => anthropicSealOf(block, message) !== undefined,
  takesMedia: (block, place) => place !== 'assistant' && (isCommonImage(block) || isPdf(block)),
  takesServerTool: (call, result) => 'type' in nativeOf(call, FORMAT) && 'type' in nativeOf(result, FORMAT),
  // Cline saves attachments of its own design among the API's blocks.
  refusesOpaque: ({ type, source }) => type === 'file' || (type === 'image' && !source),
  takesLaterSystem: () => false,
};

/** The API refuses a key that it does not know, and agents save their own beside these. */
const WIRE_KEYS: Record<string, string[]> = {
  text: ['citations'],
  document: ['title', 'context', 'citations'],
  tool_use: ['caller'],
};

/** The turns that make one message, or the system text. */
interface Run {
  role: 'system' | 'user' | 'assistant';
  turns: Turn[];
}

/** With `breakpoints`, those are the only cache marks. Without, the last four of the host's own are kept. */
export function toAnthropicMessages(request: WireRequest): AnthropicRequest {
  const placesMarks = breakpointsOf(request) !== undefined;
  const turns = turnsOf(request, DIALECT);
  const serverCalls = serverCallsIn(turns);
  const written = new Map(
    turns.map((turn) => [turn, turn.blocks.map((block) => blockOf(block, turn.message, serverCalls))]),
  );
  keepCacheMarks([...written.values()].flat(), placesMarks ? 0 : MAX_CACHE_MARKS);
  for (const [{ isBreakpoint }, blocks] of written)
    if (isBreakpoint) blocks.at(-1)!.cache_control = { type: 'ephemeral' };

  const messages = runsOf(turns).map(({ role, turns: run }) => {
    // A string can hold no mark, and a message must not change its shape as the marks move.
    const text = placesMarks || run.length > 1 ? undefined : stringContentOf(run[0]!);
    const blocksOfTurn = (turn: Turn): Fields[] => written.get(turn) ?? [{ type: 'text', text: textOf(turn.blocks) }];
    return { role, content: text ?? run.flatMap(blocksOfTurn) };
  });
  const system = messages[0]?.role === 'system' ? messages.shift()?.content : undefined;
  return defined({ system, messages }) as AnthropicRequest;
}

function runsOf(turns: readonly Turn[]): Run[] {
  const runs: Run[] = [];
  const close = (): number => runs.push({ role: 'user', turns: [noteTurn('user', CLOSING_NOTE)] });
  for (const turn of turns) {
    const role = turn.role === 'tool' ? 'user' : turn.role;
    // This thinking answered a request that ended in the note, and its signature covers that.
    if (runs.at(-1)?.role === 'assistant' && turn.blocks[0]?.type === 'reasoning') close();
    const last = runs.at(-1);
    if (last?.role === role) last.turns.push(turn);
    else runs.push({ role, turns: [turn] });
  }
  if (runs.at(-1)?.role !== 'user') close();
  return runs;
}

/** A server tool's call that the server never answered goes as an ordinary one. */
function serverCallsIn(turns: readonly Turn[]): Set<string> {
  const blocks = turns.flatMap((turn) => (turn.role === 'assistant' ? turn.blocks : []));
  return new Set(blocks.flatMap((block) => (block.type === 'tool_result' ? [block.callId] : [])));
}

function keepCacheMarks(blocks: readonly Fields[], count: number): void {
  const marked = blocks
    .flatMap((block) => [...(block.type === 'tool_result' ? listOf(block.content).map(fieldsOf) : []), block])
    .filter((block) => 'cache_control' in block);
  for (const block of marked.slice(0, Math.max(0, marked.length - count))) delete block.cache_control;
}

function blockOf(block: Block, message: Message, serverCalls: Set<string>): Fields {
  const native = nativeOf(block, FORMAT);
  const withKeys = (wire: Fields & { type: string }): Fields => ({
    ...wire,
    ...pick(native, [...(WIRE_KEYS[wire.type] ?? []), 'cache_control']),
  });
  switch (block.type) {
    case 'text':
      return withKeys({ type: 'text', text: block.text });
    case 'media':
      return withKeys({ type: isImage(block) ? 'image' : 'document', source: sourceOf(block) });
    case 'reasoning':
      return thinkingBlock(block, message);
    case 'opaque':
      return { ...fieldsOf(block.value) };
    case 'tool_call': {
      const call = { id: block.id, name: portableName(block), input: objectInput(block) };
      return serverCalls.has(block.id) ? { ...native, ...call } : withKeys({ type: 'tool_use', ...call });
    }
    case 'tool_result': {
      const { content: given, callId } = block;
      const content = typeof given === 'string' ? given : given.map((inner) => blockOf(inner, message, serverCalls));
      const is_error = block.isError || undefined;
      if (!serverCalls.has(callId)) {
        return withKeys(
          defined({ type: 'tool_result', tool_use_id: callId, content: filled(block, content), is_error }),
        );
      }
      // Only an MCP result has the flag. Other server tools tell an error by the type of their content.
      const { singleContent, ...rest } = native;
      const flag = native.type === 'mcp_tool_result' ? is_error : undefined;
      return defined({ ...rest, tool_use_id: callId, content: singleContent ? content[0] : content, is_error: flag });
    }
  }
}

/** An error must say something. */
function filled({ isError }: ToolResultBlock, content: string | Fields[]): string | Fields[] | undefined {
  if (typeof content === 'string' ? /\S/.test(content) : content.length > 0) return content;
  if (isError) return NO_OUTPUT_NOTE;
  return typeof content === 'string' ? '' : undefined;
}

function sourceOf({ mediaType, data, url }: MediaBlock): Fields {
  return data ? { type: 'base64', media_type: mediaType, data } : { type: 'url', url };
}

/** For a block that Anthropic signed. */
export function thinkingBlock(block: ReasoningBlock, message: Message): Fields {
  const { signature, isRedacted } = anthropicSealOf(block, message)!;
  return isRedacted
    ? { type: 'redacted_thinking', data: signature }
    : { type: 'thinking', thinking: block.text, signature };
}
