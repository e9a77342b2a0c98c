import type { Block, Message } from '../../index.js';

export function blocksIn({ content }: Message): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/**
 * Counts what a provider would refuse: a call that is not answered inside its message or right after it, a result
 * that answers no open call, and a repeated id. It shares no code with the compiler whose work it checks.
 */
export function countBrokenPairs(messages: readonly Message[]): number {
  const used = new Set<string>();
  const open = new Set<string>();
  let broken = 0;
  const abandonOpenCalls = (): void => {
    broken += open.size;
    open.clear();
  };
  for (const message of messages) {
    const isAssistant = message.role === 'assistant';
    if (isAssistant) abandonOpenCalls();
    for (const block of blocksIn(message)) {
      if (block.type === 'tool_call') {
        if (used.has(block.id)) broken++;
        used.add(block.id);
        open.add(block.id);
      } else if (block.type === 'tool_result') {
        if (!open.delete(block.callId)) broken++;
      } else if (!isAssistant) {
        abandonOpenCalls();
      }
    }
  }
  return broken + open.size;
}
