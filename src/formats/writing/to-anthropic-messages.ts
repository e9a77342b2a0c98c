import {
  type Block,
  type MediaBlock,
  type Message,
  type ReasoningBlock,
  type ToolCallBlock,
  type ToolResultBlock,
} from '../../model/message.js';
import { joined } from '../../basics/lists.js';
import { isImage } from '../../tokens/weigh.js';
import { DIRECTIVE, isOpaque, type Run, runsOf, withCompactionFirst, withServerCallsOpen } from './anthropic-runs.js';
import { inputName, isAsGiven, leftoversOf, PARSED_KEYS } from '../as-given.js';
import { hasNative, nativeOf, objectInput } from '../blocks.js';
import { type CacheOptions, checkCacheOptions, lastMarks, markOf, withInnerParts } from '../cache-options.js';
import type { Dialect } from '../writing/fit-content.js';
import { defined, fieldsOf, omit, pick, toJson, type Fields } from '../json.js';
import { isCommonImage, isPdf } from '../writing/media-types.js';
import { anthropicSealOf } from '../signatures.js';
import {
  breakpointsOf,
  callsIn,
  portableName,
  stringContentOf,
  type Turn,
  turnsOf,
  type WireRequest,
} from '../writing/turns.js';
import { NO_OUTPUT_NOTE } from '../wire-notes.js';
import type { AnthropicRequest } from '../wire-types.js';

const FORMAT = 'anthropic-messages';

const DIALECT: Dialect = {
  format: FORMAT,
  // Compatible servers sign nothing, and refuse calls that come back without their thinking.
  takesReasoning: (block, message) =>
    anthropicSealOf(block, message) !== undefined || (isAsGiven(message, FORMAT) && block.text !== ''),
  takesMedia: (block, place) => place !== 'assistant' && (isCommonImage(block) || isPdf(block)),
  takesCallId: isAnthropicCallId,
  takesServerTool: (call, result) => 'type' in nativeOf(call, FORMAT) && 'type' in nativeOf(result, FORMAT),
  // Cline saves attachments of its own design among the API's blocks.
  refusesOpaque: ({ type, source }) => type === 'file' || (type === 'image' && !source),
  // Older models refuse one, so it stays only where the host itself sent it.
  takesLaterSystem: (message) => nativeOf(message, FORMAT).role === 'system',
  takesSystemBlocks: true,
};

/** The API refuses a key that it does not know, and agents save their own beside these. */
const WIRE_KEYS: Record<string, string[]> = {
  text: ['citations'],
  image: ['transformations'],
  document: ['title', 'context', 'citations'],
  tool_use: ['caller', 'toolset_name'],
  tool_result: ['status', 'toolset_name'],
};

/** What SDKs add to an answer as they stream and parse it. */
const ANSWER_KEYS = [...PARSED_KEYS, 'parsed_output', 'partial_json', '__json_buf', 'index'];

/** A mark on any other block may be refused. */
const MARKABLE =
  /^(?:text|image|document|search_result|container_upload|compaction|tool_addition|tool_removal|\w*tool_(?:use|result))$/;

export interface AnthropicOptions extends CacheOptions {
  /** A request that ends in an assistant turn is left so, for the model to go on from. By default a note closes it. */
  prefill?: boolean;
}

export function isAnthropicCallId(id: string): boolean {
  return /^[\w-]+$/.test(id);
}

/** With `breakpoints`, those are the only cache marks. Without, the last of the host's own are kept. */
export function toAnthropicMessages(request: WireRequest, options: AnthropicOptions = {}): AnthropicRequest {
  checkCacheOptions(options);
  const placesMarks = breakpointsOf(request) !== undefined;
  const { turns, open } = withServerCallsOpen(withCompactionFirst(turnsOf(request, DIALECT)));
  const runs = runsOf(turns, options.prefill === true);
  const writer = new BlockWriter(callsIn(turns), new Set([...answeredByServer(turns), ...open]));
  const written = runs.map((run) => run.turns.map((turn) => ({ turn, blocks: writer.blocksOf(turn) })));
  const hosts = withInnerParts(writer.carriers).filter((block) => block.cache_control);
  const kept = new Set(placesMarks ? [] : lastMarks(hosts, options));
  for (const block of hosts) if (!kept.has(block)) delete block.cache_control;
  for (const block of placesToMark(joined(written), options)) block.cache_control = markOf(options);

  const messages = runs.map((run, at) => messageOf(run, joined(written[at]!.map(({ blocks }) => blocks)), placesMarks));
  const system = messages[0]?.role === 'system' ? messages.shift()?.content : undefined;
  return defined({ system, messages }) as AnthropicRequest;
}

function messageOf({ role, turns }: Run, blocks: Fields[], placesMarks: boolean): Fields {
  const [turn] = turns as [Turn];
  let rest: Fields | undefined;
  for (const { message } of turns) {
    const more = nativeOf(message, FORMAT).keys;
    if (more) rest = { ...rest, ...more };
  }
  if (blocks.length === 0) return defined({ role, content: nativeOf(turn.message, FORMAT).emptyContent, ...rest });
  // A string can hold no mark. The host's own stays one where it can; any other keeps its shape as the marks move.
  const mayBeString = isAsGiven(turn.message, FORMAT) ? !blocks[0]!.cache_control : !placesMarks;
  const content = (mayBeString && turns.length === 1 ? stringContentOf(turn) : undefined) ?? blocks;
  return rest ? { role, content, ...rest } : { role, content };
}

/** For each breakpoint, the nearest block up to it that can hold a mark. */
function placesToMark(written: readonly { turn: Turn; blocks: Fields[] }[], options: CacheOptions): Fields[] {
  const nearestTo = (end: number): Fields | undefined => {
    for (let at = end; at >= 0; at--) {
      const { turn, blocks } = written[at]!;
      // What the next user turn clears is no part of any later prefix.
      if (fieldsOf(nativeOf(turn.message, FORMAT).keys).clear_at === 'next_user_message') continue;
      const block = blocks.findLast(({ type }) => MARKABLE.test(String(type)));
      if (block) return block;
    }
    return undefined;
  };
  const places = new Set<Fields | undefined>();
  for (const [at, { turn }] of written.entries()) if (turn.isBreakpoint) places.add(nearestTo(at));
  if (options.automaticMark) places.delete(nearestTo(written.length - 1));
  return lastMarks(
    [...places].filter((place) => place !== undefined),
    options,
  );
}

/** A server tool's call that the server never answered goes as an ordinary one. */
function answeredByServer(turns: readonly Turn[]): string[] {
  const ids: string[] = [];
  for (const { role, blocks } of turns)
    if (role === 'assistant') for (const block of blocks) if (block.type === 'tool_result') ids.push(block.callId);
  return ids;
}

/** Python's SDK dumps an absent `caller` as null, which the API does not take. */
function asInput(keys: Fields): Fields {
  return omit(keys, keys.caller === null ? [...ANSWER_KEYS, 'caller'] : ANSWER_KEYS);
}

type Wire = Fields & { type: string };

function ownKeysOf(block: Block): Fields {
  return omit(asInput(nativeOf(block, FORMAT)), ['singleContent']);
}

function carriesKeys(block: Block): boolean {
  if (block.type === 'opaque' || block.type === 'reasoning' || hasNative(block, FORMAT)) return true;
  return block.type === 'tool_result' && typeof block.content !== 'string' && block.content.some(carriesKeys);
}

function withKeys(wire: Wire, block: Block, message: Message): Fields {
  if (!hasNative(block, FORMAT)) return wire;
  const native = ownKeysOf(block);
  // A server tool's block that goes as an ordinary one has keys that those lack.
  const keepsAll = isAsGiven(message, FORMAT) && !('type' in native);
  return { ...wire, ...(keepsAll ? native : pick(native, [...(WIRE_KEYS[wire.type] ?? []), 'cache_control'])) };
}

class BlockWriter {
  /** The blocks that were written with keys of the host's, in order. Only these can hold its marks. */
  readonly carriers: Fields[] = [];
  readonly #serverCalls: ReadonlySet<string>;
  readonly #calls: ReadonlyMap<string, ToolCallBlock>;

  constructor(calls: ReadonlyMap<string, ToolCallBlock>, serverCalls: ReadonlySet<string>) {
    this.#calls = calls;
    this.#serverCalls = serverCalls;
  }

  blocksOf({ blocks, message }: Turn): Fields[] {
    const written: Fields[] = [];
    for (const block of blocks) {
      if (isOpaque(block, DIRECTIVE)) continue;
      const wire = this.#blockOf(block, message);
      written.push(wire);
      if (carriesKeys(block)) this.carriers.push(wire);
    }
    return written;
  }

  #blockOf(block: Block, message: Message): Fields {
    switch (block.type) {
      case 'text':
        return withKeys({ type: 'text', text: block.text }, block, message);
      case 'media':
        return withKeys({ type: isImage(block) ? 'image' : 'document', source: sourceOf(block) }, block, message);
      case 'reasoning':
        return {
          ...thinkingBlock(block, message),
          ...leftoversOf(block, message, FORMAT, {}),
          ...(isAsGiven(message, FORMAT) && omit(ownKeysOf(block), ['cache_control'])),
        };
      case 'opaque':
        // Marks are taken out of it, at any depth.
        return fieldsOf(toJson(asInput(fieldsOf(block.value))));
      case 'tool_call': {
        const name = inputName(isAsGiven(message, FORMAT) && block.name, portableName(block));
        const [id, input] = [block.id, objectInput(block)];
        if (this.#serverCalls.has(id)) return { ...ownKeysOf(block), id, name, input };
        return withKeys({ type: 'tool_use', id, name, input }, block, message);
      }
      case 'tool_result': {
        const { content: given, callId: tool_use_id } = block;
        const content = typeof given === 'string' ? given : given.map((inner) => this.#blockOf(inner, message));
        const left = leftoversOf(block, message, FORMAT, { call: this.#calls.get(tool_use_id) });
        const is_error = block.isError || left.is_error;
        if (!this.#serverCalls.has(tool_use_id)) {
          const said = filled(block, content) ?? left.content;
          const wire: Wire = { type: 'tool_result', tool_use_id };
          if (said !== undefined) wire.content = said;
          if (is_error !== undefined) wire.is_error = is_error;
          return withKeys(wire, block, message);
        }
        const [native, { singleContent }] = [ownKeysOf(block), nativeOf(block, FORMAT)];
        // Only an MCP result has the flag. Other server tools tell an error by the type of their content.
        const flag = native.type === 'mcp_tool_result' ? is_error : undefined;
        return defined({ ...native, tool_use_id, content: singleContent ? content[0] : content, is_error: flag });
      }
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

export function thinkingBlock(block: ReasoningBlock, message: Message): Fields {
  const { signature, isRedacted } = anthropicSealOf(block, message) ?? {};
  return isRedacted
    ? { type: 'redacted_thinking', data: signature }
    : defined({ type: 'thinking', thinking: block.text, signature });
}
