import type { Block, CompiledRequest, Message } from '../index.js';

/**
 * A request's messages, with `[seq 12]` before each tool result, so that the agent can name what to drop. A tag follows
 * from the seq alone, so each request still extends the one before it. A masked result names its seq already.
 */
export function withSeqTags({ messages, sources }: Pick<CompiledRequest, 'messages' | 'sources'>): Message[] {
  return messages.map((message, at) => {
    const source = sources[at];
    if (source?.kind !== 'message' || source.view === 'masked') return message;
    // A result in an assistant's message is the provider's own, and must go back as it came.
    if (message.role === 'assistant' || typeof message.content === 'string') return message;
    return { ...message, content: message.content.map((block) => tagged(block, `[seq ${source.seq}]`)) };
  });
}

function tagged(block: Block, tag: string): Block {
  if (block.type !== 'tool_result') return block;
  if (typeof block.content === 'string') return { ...block, content: `${tag} ${block.content}` };
  const [first, ...rest] = block.content;
  const content: Block[] =
    first?.type === 'text'
      ? [{ ...first, text: `${tag} ${first.text}` }, ...rest]
      : [{ type: 'text', text: tag }, ...block.content];
  return { ...block, content };
}
