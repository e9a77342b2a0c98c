import { type Block, blocksOf, type Message, textOf } from '../model/message.js';
import { sliceWhole } from '../model/quote.js';
import { attachedText, isMaskable } from '../model/weigh.js';
import { clipNote, maskNote } from './notes.js';

const SHORT_ARGUMENTS = 200;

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

export function withoutReasoning(message: Message): Message {
  return keeping(message, (block) => block.type !== 'reasoning');
}

export function masked(message: Message, seq: number): Message {
  const blocks = blocksOf(message.content).map((block): Block => {
    if (!isMaskable(block, message)) return block;
    if (block.type === 'tool_result') return { ...block, content: maskNote('output', seq) };
    return { type: 'text', text: maskNote('image', seq) };
  });
  return withBlocks(message, blocks);
}

/** Keeps the start and the end of each tool result. Arguments are whole or absent, since a model would imitate a part. */
export function clipped(message: Message, seq: number, characters: number): Message {
  const blocks = blocksOf(message.content).map((block): Block => {
    if (block.type === 'tool_call' && JSON.stringify(block.input).length > Math.max(characters, SHORT_ARGUMENTS)) {
      return { type: block.type, id: block.id, name: block.name, input: { omitted: maskNote('arguments', seq) } };
    }
    if (block.type !== 'tool_result' || message.role === 'assistant') return block;
    const text = textOf(blocksOf(block.content).map((inner) => ({ type: 'text', text: readable(inner, seq) })));
    if (text.length <= characters) return { ...block, content: text };
    const half = Math.floor(characters / 2);
    const note = clipNote(text.length - 2 * half, seq);
    return { ...block, content: sliceWhole(text, 0, half) + note + sliceWhole(text, text.length - half) };
  });
  return withBlocks(message, blocks);
}

function readable(block: Block, seq: number): string {
  if (block.type === 'text') return block.text;
  return (block.type === 'media' ? attachedText(block) : undefined) ?? maskNote('output', seq);
}
