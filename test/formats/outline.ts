import { blocksOf, type Block, type Message } from '../../src/model/message.js';

export function jsonLines(rows: unknown[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

/** A line for each message, such as `assistant: Looking | call c1`. A star marks a synthetic turn. */
export function outline({ messages }: { messages: Message[] }): string[] {
  return messages.map(
    ({ role, synthetic, content }) => `${role}${synthetic ? '*' : ''}: ${blocksOf(content).map(label).join(' | ')}`,
  );
}

function label(block: Block): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'tool_call') return `call ${block.id}`;
  if (block.type === 'tool_result') return `${block.isError ? 'error' : 'result'} ${block.callId}`;
  return block.type;
}
