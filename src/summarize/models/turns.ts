import { type Block, blocksOf, type Message } from '../../model/message.js';
import type { SummaryRequest } from '../../model/summarizer.js';
import { flatten } from '../passages.js';

type Turns = Pick<SummaryRequest, 'messages' | 'breakpoints'>;

const ACKNOWLEDGEMENT = 'Noted.';

/**
 * A request as the strictest chat template takes it: roles alternate, a turn's text is one piece, and media is named.
 * A breakpoint inside a joined turn moves back to the turn before, since the rest of it differs from call to call.
 */
export function alternatingTurns({ messages, breakpoints }: Turns): Turns {
  const turns: { role: Message['role']; content: Block[] }[] = [];
  const turnOf = messages.map(({ role, content }) => {
    if (role === 'user' && turns.at(-1)?.role === 'tool') {
      turns.push({ role: 'assistant', content: [{ type: 'text', text: ACKNOWLEDGEMENT }] });
    }
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    for (const block of blocksOf(content)) addBlock(turns.at(-1)!.content, plain(block));
    return turns.length - 1;
  });
  const moved = breakpoints.map((at) => turnOf[at]! - Number(turnOf[at] === turnOf[at + 1]));
  return { messages: turns, breakpoints: [...new Set(moved)].filter((at) => at >= 0) };
}

function plain(block: Block): Block {
  if (block.type === 'tool_call') return block;
  return block.type === 'tool_result' ? { ...block, content: flatten(block) } : { type: 'text', text: flatten(block) };
}

function addBlock(blocks: Block[], block: Block): void {
  const last = blocks.at(-1);
  if (last?.type === 'text' && block.type === 'text') last.text += `\n\n${block.text}`;
  else blocks.push(block);
}
