import { clamp, sum } from '../basics/arithmetic.js';
import { type Block, blocksOf, type MediaBlock, type Message } from '../model/message.js';
import { lastingReasoning, sealedReasoning } from '../providers/reasoning.js';
import type { Weight } from '../model/row.js';
import { isLongerThan } from '../json/size.js';
import type { Steps } from '../pacing/pause.js';
import { type Counter, counting } from './tokenizer.js';

/** What providers add around a message, and around a tool block. */
export const MESSAGE_FRAME_TOKENS = 4;
const TOOL_FRAME_TOKENS = 12;

/** The most that a note in place of a block can cost, frame included. */
export const NOTE_TOKENS = 36;

const WORTH_MASKING_TOKENS = 32;

/** In characters. Arguments this long are a file's content or a patch, which age as output does. */
const LONG_ARGUMENTS = 1_500;

/** Providers scale images down, so their price has a ceiling. Documents and sound are paid for by length. */
const IMAGE_TOKENS = { least: 85, most: 1_600 };
const FILE_TOKENS = { least: 500, most: 16_000 };
const BASE64_CHARACTERS_A_TOKEN = 40;

/** Encrypted reasoning is base64, so a token of prose takes about five. Code and figures take fewer. */
const SEALED_CHARACTERS_A_TOKEN = 4;

const TEXT_MEDIA = /^text\/|^application\/(?:[\w.-]+\+)?(?:json|xml|yaml|javascript)\b/;

/** Enough to share a host's count among a message's blocks. */
export const roughCount: Counter = (text) => Math.ceil(text.length / 4);

export function attachedText({ mediaType, data }: MediaBlock): string | undefined {
  return data !== undefined && TEXT_MEDIA.test(mediaType) ? Buffer.from(data, 'base64').toString() : undefined;
}

export function isImage(block: Block): block is MediaBlock {
  return block.type === 'media' && block.mediaType.startsWith('image');
}

/** A server tool's result lies in the assistant's own turn, which the provider must get back as it was. */
export function isMaskable(block: Block, { role }: Message): boolean {
  if (block.type === 'tool_call') return isLongerThan(block.input, LONG_ARGUMENTS);
  return isImage(block) || (block.type === 'tool_result' && role !== 'assistant');
}

export function sealedTokens(characters = 0): number {
  return Math.ceil(characters / SEALED_CHARACTERS_A_TOKEN);
}

/** A message that carries the host's `tokens` never calls `count`. */
export function weigh(message: Message, count: Counter): Weight {
  if (typeof message.content === 'string') {
    return {
      tokens: Math.ceil(message.tokens ?? MESSAGE_FRAME_TOKENS + count(message.content)),
      output: 0,
      reasoning: 0,
    };
  }
  // A host's count may leave sealed reasoning out, so no share of it is taken to be freed with that.
  const sealed = message.tokens === undefined ? sealedReasoning(message) : new Map<Block, number>();
  return weighBlocks(message, count, sealed, lastingReasoning(message));
}

/** Gives what `weigh` gives. Which texts that counts does not depend on their counts, so they are counted apart. */
export function* weighing(message: Message, count: Counter): Steps<Weight> {
  const texts: string[] = [];
  const weight = weigh(message, (text) => texts.push(text));
  if (texts.length === 0) return weight;
  const counts: number[] = [];
  for (const text of texts) counts.push(yield* counting(text, count));
  let next = 0;
  return weigh(message, () => counts[next++]!);
}

export function weighBlocks(
  message: Message,
  count: Counter,
  sealed: ReadonlyMap<Block, number>,
  lasting: ReadonlySet<Block>,
): Weight {
  const counter = message.tokens === undefined ? count : roughCount;
  const blocks = blocksOf(message.content).map((block) => {
    const [visible, hidden] = [blockTokens(block, counter), sealedTokens(sealed.get(block))];
    // The text of sealed reasoning is a copy or a summary of it.
    return { block, visible, tokens: block.type === 'reasoning' ? Math.max(visible, hidden) : visible + hidden };
  });
  const counted = MESSAGE_FRAME_TOKENS + sum(blocks, ({ tokens }) => tokens);
  const tokens = message.tokens === undefined ? counted : Math.ceil(message.tokens);
  const shareOf = (part: number): number => Math.floor((part * tokens) / counted);
  const maskable = blocks.filter(({ block }) => isMaskable(block, message));
  const output = shareOf(sum(maskable, ({ visible }) => visible)) - maskable.length * NOTE_TOKENS;
  const omitted = blocks.filter(({ block }) => block.type === 'reasoning' && !lasting.has(block));
  return {
    tokens,
    output: output >= WORTH_MASKING_TOKENS ? output : 0,
    reasoning: shareOf(sum(omitted, (each) => each.tokens)),
  };
}

function blockTokens(block: Block, count: Counter): number {
  switch (block.type) {
    case 'text':
    case 'reasoning':
      return count(block.text);
    case 'tool_call':
      return TOOL_FRAME_TOKENS + count(block.name) + count(JSON.stringify(block.input));
    case 'tool_result':
      return TOOL_FRAME_TOKENS + sum(blocksOf(block.content), (inner) => blockTokens(inner, count));
    case 'media':
      return mediaTokens(block, count);
    case 'opaque':
      return count(JSON.stringify(block.value));
  }
}

function mediaTokens(block: MediaBlock, count: Counter): number {
  const text = attachedText(block);
  if (text !== undefined) return TOOL_FRAME_TOKENS + count(text);
  if (block.data === undefined) return IMAGE_TOKENS.most;
  const { least, most } = block.mediaType.startsWith('image') ? IMAGE_TOKENS : FILE_TOKENS;
  return clamp(Math.ceil(block.data.length / BASE64_CHARACTERS_A_TOKEN), least, most);
}
