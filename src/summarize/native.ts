import type { Entry } from '../compile/pairs.js';
import { reading } from '../compile/reading.js';
import { withBlocks, withoutReasoning } from '../compile/views.js';
import { type Block, blocksOf, type Message, type StoredMessage } from '../model/message.js';
import type { Range } from '../model/range.js';
import type { Passage } from '../model/summarizer.js';
import type { Texts } from '../model/texts.js';
import type { Steps } from '../pacing/pause.js';
import { dateLabel } from './dates.js';
import { addingPassages, quoting } from './passages.js';

/**
 * Messages as they are, each opened by its seq. Reasoning is signed over a prefix that this request does not have, and
 * a system message would give orders.
 */
export function* nativeEntries(texts: Texts, range: Range): Steps<Entry[]> {
  const entries: Entry[] = [];
  let previous: StoredMessage | undefined;
  function* entryOf(stored: StoredMessage): Steps<Entry> {
    const { seq, ...message } = stored;
    const passages: Passage[] = [];
    yield* addingPassages(passages, stored);
    if (message.role === 'system') {
      if (passages.length > 0) previous = stored;
      return { message: { role: 'user', content: yield* quoting('context', passages) }, source: { kind: 'repair' } };
    }
    const source = { kind: 'message', seq, view: 'raw' } as const;
    // A message that says nothing is left out later, and its date would go with it.
    if (passages.length === 0) return { message: withoutReasoning(message), source };
    const date = dateLabel(stored, previous);
    previous = stored;
    const label = `[#${seq}${message.role === 'user' && message.synthetic ? ' notice' : ''}${date ? `, date ${date}` : ''}]`;
    return { message: labelled(withoutReasoning(message), label), source };
  }
  yield* reading(texts, range, function* (stored) {
    entries.push(yield* entryOf(stored));
  });
  return entries;
}

/** Results must open their message and may be moved to their calls, so each carries the label inside it. */
function labelled(message: Message, label: string): Message {
  const { role, content } = message;
  if (typeof content === 'string') return { ...message, content: `${label} ${content}` };
  const holdsResults = role !== 'assistant' && content.some(({ type }) => type === 'tool_result');
  if (!holdsResults && role !== 'tool') return withBlocks(message, opened(content, label));
  return withBlocks(
    message,
    content.map((block) => {
      if (block.type === 'text' && /\S/.test(block.text)) return { ...block, text: `${label} ${block.text}` };
      if (block.type !== 'tool_result') return block;
      const output = block.content;
      return { ...block, content: typeof output === 'string' ? `${label} ${output}` : opened(output, label) };
    }),
  );
}

function opened(content: Message['content'], label: string): Block[] {
  const blocks = blocksOf(content);
  const [first, ...rest] = blocks;
  if (first?.type === 'text') return [{ ...first, text: `${label} ${first.text}` }, ...rest];
  return [{ type: 'text', text: label }, ...blocks];
}
