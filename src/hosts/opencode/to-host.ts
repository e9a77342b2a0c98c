import type { Block, MediaBlock, Message, ToolCallBlock, ToolResultBlock } from '../../index.js';
import type { HostMessage, Part, UserInfo } from './host.js';

/**
 * A request as OpenCode's messages. One that it has stored keeps its `info`, which tells OpenCode whose reasoning it
 * holds; the others are given that of `turn`.
 */
export function toHostMessages(
  messages: readonly Message[],
  turn: UserInfo,
  stored: readonly HostMessage[] = [],
): HostMessage[] {
  const originals = new Map(stored.map((message) => [message.info.id, message]));
  const results = new Map(
    messages
      .flatMap(({ content }) => blocksOf(content))
      .flatMap((block) => (block.type === 'tool_result' ? [[block.callId, block] as const] : [])),
  );
  const converted: HostMessage[] = [];
  for (const [at, message] of messages.entries()) {
    // The later steps of one message have ids derived from its own.
    const original = originals.get(message.id?.split(':')[0] ?? '');
    const parts = blocksOf(message.content).flatMap((block) =>
      block.type === 'tool_call' ? [toolPart(block, results.get(block.id), original)] : partsOf(block),
    );
    if (parts.length === 0) continue;
    const previous = converted.at(-1);
    if (message.role === 'assistant') {
      const info = original?.info ?? answerInfo(turn, at);
      converted.push({ info, parts: [{ type: 'step-start' }, ...withBlanks(parts, original)] });
    } else if (previous?.info.role === 'user') {
      // Some chat templates refuse two user turns in a row, and each summary would be one.
      previous.parts.push(...parts);
    } else {
      const info = original?.info.role === 'user' ? original.info : { ...turn, id: `${turn.id}_${at}` };
      converted.push({ info, parts });
    }
  }
  return converted;
}

export function toolOutput(content: string | Block[]): { output: string; attachments: Part[] } {
  const blocks = blocksOf(content);
  return {
    output: blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n'),
    attachments: blocks.flatMap((block) => (block.type === 'media' ? [filePart(block)] : [])),
  };
}

function blocksOf(content: string | Block[]): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function nativeOf({ native }: Block): object | undefined {
  return (native as { opencode?: object } | undefined)?.opencode;
}

/** `compile` leaves out blank text. OpenCode keeps it beside signed reasoning, which must go back in its place. */
function withBlanks(parts: Part[], original: HostMessage | undefined): Part[] {
  if (!original || !parts.some(({ type }) => type === 'reasoning')) return parts;
  const isBlank = ({ type, text = '' }: Part): boolean => type === 'text' && text.trim() === '';
  const said = original.parts.filter(({ type }) => type === 'text' || type === 'reasoning' || type === 'tool');
  if (said.filter((part) => !isBlank(part)).length !== parts.length) return parts;
  const left = [...parts];
  return said.map((part) => (isBlank(part) ? part : left.shift()!));
}

function answerInfo({ id, sessionID, time, model }: UserInfo, at: number): HostMessage['info'] {
  const tokens = { input: 0, output: 0, cache: { read: 0, write: 0 } };
  return { role: 'assistant', id: `${id}_${at}`, sessionID, time, tokens, ...model };
}

function partsOf(block: Block): Part[] {
  switch (block.type) {
    case 'text':
    case 'reasoning':
      return [{ type: block.type, text: block.text, ...nativeOf(block) }];
    case 'media':
      return [filePart(block)];
    case 'opaque':
      return block.format === 'opencode' ? [block.value as Part] : [];
    default:
      return [];
  }
}

function filePart(block: MediaBlock): Part {
  const { mediaType: mime, data, url } = block;
  return { type: 'file', mime, url: data ? `data:${mime};base64,${data}` : url, ...nativeOf(block) };
}

function toolPart(call: ToolCallBlock, result: ToolResultBlock | undefined, original: HostMessage | undefined): Part {
  const { input } = call;
  const part = { type: 'tool', tool: call.name, callID: call.id, ...nativeOf(call) };
  if (!result) return { ...part, state: { status: 'pending', input } };
  const { output, attachments } = toolOutput(result.content);
  if (result.isError) return { ...part, state: { status: 'error', input, error: output, time: {} } };
  // From the metadata, the read tool learns which instruction files the model has in view. A mask hides them.
  const before = original?.parts.find(({ callID }) => callID === call.id)?.state;
  const metadata = typeof before?.output === 'string' && output.endsWith(before.output) ? before.metadata : {};
  return { ...part, state: { status: 'completed', input, output, attachments, metadata, time: {} } };
}
