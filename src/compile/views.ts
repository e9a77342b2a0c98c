import { isSkillText } from '../agents/injected.js';
import { type Block, blocksOf, type Message, textOf, type ToolCallBlock } from '../model/message.js';
import { isLongerThan } from '../json/size.js';
import type { Steps } from '../pacing/pause.js';
import { sliceWhole } from '../wording/quote.js';
import { bondsIn, lastingReasoning, sealedReasoning } from '../providers/reasoning.js';
import { attachedText, isMaskable } from '../tokens/weigh.js';
import { clipNote, maskNote } from './notes.js';

const SHORT_TEXT = 200;
const SHORT_NAME = 40;
const SHORT_SEAL = 4_000;

/** The message with other content. The host's count no longer applies to it. */
export function withBlocks(message: Message, blocks: Block[]): Message {
  const { tokens: _, ...rest } = message;
  return { ...rest, content: blocks };
}

/** Returns the message itself where every block passes. */
export function keeping(message: Message, passes: (block: Block) => boolean): Message {
  const blocks = blocksOf(message.content);
  return blocks.every(passes) ? message : withBlocks(message, blocks.filter(passes));
}

/** Leaves out the reasoning that does not outlast a swap, and any other block that a view does not `show`. */
export function withoutReasoning(message: Message, shows: (block: Block) => boolean = () => true): Message {
  const lasting = lastingReasoning(message, shows);
  return keeping(message, (block) => (block.type === 'reasoning' ? lasting.has(block) : shows(block)));
}

/** `spared` gives what is shown of a block that must not be masked. */
export function masked(message: Message, seq: number, spared?: ReadonlyMap<Block, Block>): Message {
  const blocks = blocksOf(message.content).map((block): Block => {
    if (spared?.has(block)) return spared.get(block)!;
    if (!isMaskable(block, message)) return block;
    if (block.type === 'tool_call') return withoutArguments(block, seq);
    if (block.type === 'tool_result') return { ...block, content: maskNote('output', seq) };
    return { type: 'text', text: maskNote('image', seq) };
  });
  return withBlocks(message, blocks);
}

/** Arguments are whole or absent, since a model would imitate a part. */
function withoutArguments(call: ToolCallBlock, seq: number): Block {
  return { ...call, input: { omitted: maskNote('arguments', seq) } };
}

/** Keeps the start and the end of each tool result, of plain reasoning, and of text that no person typed. */
export function clipped(message: Message, seq: number, characters: number): Message {
  const [sealed, bondOf] = [sealedReasoning(message), bondsIn(message)];
  // An encrypted item cannot be cut. Without it the next item loses its id, which is better than no request.
  const fitting = keeping(
    message,
    (block) =>
      block.type !== 'reasoning' ||
      bondOf(block) !== 'next-item' ||
      (sealed.get(block) ?? 0) <= Math.max(characters, SHORT_SEAL),
  );
  return cut(fitting, seq, characters);
}

function cut(message: Message, seq: number, characters: number): Message {
  const [sealed, bondOf] = [sealedReasoning(message), bondsIn(message)];
  const blocks = blocksOf(message.content).map((block): Block => {
    if (block.type === 'reasoning') {
      // A short signature may be no more than the name of the key that the text came under.
      const isPlain = bondOf(block) === 'calls' && (sealed.get(block) ?? 0) < SHORT_NAME;
      return isPlain && block.text.length > SHORT_TEXT ? { ...block, text: ends(block.text, seq, characters) } : block;
    }
    if (block.type === 'tool_call' && isLongerThan(block.input, Math.max(characters, SHORT_TEXT))) {
      return withoutArguments(block, seq);
    }
    if (block.type === 'text' && message.role === 'user' && (message.synthetic || isSkillText(block.text))) {
      return block.text.length > SHORT_TEXT ? { ...block, text: ends(block.text, seq, characters) } : block;
    }
    if (block.type !== 'tool_result' || message.role === 'assistant') return block;
    const text = textOf(blocksOf(block.content).map((inner) => ({ type: 'text', text: readable(inner, seq) })));
    return { ...block, content: ends(text, seq, characters) };
  });
  return withBlocks(message, blocks);
}

function ends(text: string, seq: number, characters: number): string {
  if (text.length <= characters) return text;
  const half = Math.floor(characters / 2);
  return sliceWhole(text, 0, half) + clipNote(text.length - 2 * half, seq) + sliceWhole(text, text.length - half);
}

/** The most characters at which a clip has at most `tokens`, by `sizeAt`. It may be 0, and still too large. */
export function* charactersWithin(tokens: number, sizeAt: (characters: number) => Steps<number>): Steps<number> {
  let characters = Math.max(0, Math.floor(4 * tokens));
  for (let size = yield* sizeAt(characters); characters > 0 && size > tokens; size = yield* sizeAt(characters)) {
    characters = Math.floor(characters * Math.min(0.9, tokens / size));
  }
  return characters;
}

function readable(block: Block, seq: number): string {
  if (block.type === 'text') return block.text;
  return (block.type === 'media' ? attachedText(block) : undefined) ?? maskNote('output', seq);
}

/** Only what pairs it with other messages is left, and the reasoning that must go with that. */
export function dropped(message: Message, seq: number): Message {
  const isSaid = ({ type }: Block): boolean => type === 'text' || type === 'media';
  const left = withoutReasoning(message, (block) => !isSaid(block));
  const pairing = blocksOf(cut(left, seq, 0).content).map((block) =>
    block.type === 'tool_result' && message.role !== 'assistant'
      ? { ...block, content: maskNote('output', seq) }
      : block,
  );
  const note: Block[] = blocksOf(message.content).some(isSaid)
    ? [{ type: 'text', text: maskNote('message', seq) }]
    : [];
  return withBlocks(message, message.role === 'assistant' ? [...note, ...pairing] : [...pairing, ...note]);
}
