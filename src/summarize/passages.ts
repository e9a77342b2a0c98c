import { reading } from '../compile/reading.js';
import { type Block, blocksOf, type StoredMessage } from '../model/message.js';
import { escapeTags, tag } from '../wording/quote.js';
import type { Passage } from '../model/summarizer.js';
import type { Range } from '../model/range.js';
import type { Texts } from '../model/texts.js';
import { isLongerThan } from '../json/size.js';
import { atOnce, mapping, type Steps } from '../pacing/pause.js';
import { spelling } from '../json/spelling.js';
import { attachedText } from '../tokens/weigh.js';
import { DATE_TOKENS, dateLabel } from './dates.js';

/** What the tags around one passage cost. */
export const PASSAGE_FRAME_TOKENS = 16;

const SHOWN_OF_OPAQUE = 2_000;

const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/g;

/** What a passage's tags and date cost, after `previous`. */
export function frameTokens(passage: Passage, previous: Passage | undefined): number {
  return PASSAGE_FRAME_TOKENS + (dateLabel(passage, previous) === undefined ? 0 : DATE_TOKENS);
}

/** Flattens messages to text. Reasoning is left out, and media is named, never encoded. */
export function passagesOf(messages: Iterable<StoredMessage>): Passage[] {
  const passages: Passage[] = [];
  for (const message of messages) atOnce(addingPassages(passages, message));
  return passages;
}

/** The passages of a range's messages. */
export function* readingPassages(texts: Texts, range: Range): Steps<Passage[]> {
  const passages: Passage[] = [];
  yield* reading(texts, range, (message) => addingPassages(passages, message));
  return passages;
}

export function* addingPassages(
  passages: Passage[],
  { seq, role, synthetic, content, time }: StoredMessage,
): Steps<void> {
  const place = time === undefined ? { seq } : { seq, time };
  const kind = role === 'tool' || (role === 'user' && synthetic) ? 'notice' : role;
  for (const block of blocksOf(content)) {
    if (block.type === 'tool_call') {
      passages.push({ kind: block.type, ...place, id: block.id, name: block.name, text: yield* spelling(block.input) });
    } else if (block.type === 'tool_result') {
      const isError = block.isError ?? false;
      passages.push({ kind: block.type, ...place, id: block.callId, isError, text: flatten(block) });
    } else {
      const text = flatten(block);
      if (/\S/.test(text)) passages.push({ kind, ...place, text });
    }
    yield;
  }
}

/** A block as text. */
export function flatten(block: Block): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'tool_result':
      return blocksOf(block.content).map(flatten).join('\n');
    case 'tool_call':
      return `${block.name} ${JSON.stringify(block.input)}`;
    case 'media':
      return attachedText(block) ?? `[${block.mediaType}, not shown]`;
    case 'opaque': {
      // A long one is mostly encrypted or encoded, and means nothing to a reader.
      if (isLongerThan(block.value, SHOWN_OF_OPAQUE)) return `[${block.format} block, not shown]`;
      return `[${block.format} block] ${JSON.stringify(block.value)}`;
    }
    case 'reasoning':
      return '';
  }
}

/** Passages as data that cannot speak for itself. */
export function* quoting(is: 'context' | 'source', passages: readonly Passage[]): Steps<string> {
  const entries = yield* mapping(passages, (passage, at) => {
    const date = dateLabel(passage, passages[at - 1]);
    return tag('entry', { ...attributesOf(passage), ...(date && { date }) }, escapeTags(passage.text));
  });
  return tag('history', { is }, entries.join('\n'));
}

function attributesOf(passage: Passage): Record<string, string | number> {
  const { seq, kind } = passage;
  if (kind === 'summary') return { seq: `${seq}-${passage.last}`, kind };
  if (kind === 'tool_call') return { seq, kind, name: passage.name };
  return kind === 'tool_result' && passage.isError ? { seq, kind: 'tool_error' } : { seq, kind };
}

/** A sliver's own words, in place of a summary. A bar opens each further line, so that none can pose as a message. */
export function copyOf(passages: readonly Passage[]): string {
  const lines = passages.map((passage, at) => {
    const speaker = passage.kind === 'tool_call' ? `called ${passage.name}` : passage.kind;
    const date = dateLabel(passage, passages[at - 1]);
    return `#${passage.seq} ${speaker}${date ? ` (date ${date})` : ''}: ${passage.text}`.replace(LINE_BREAK, '\n| ');
  });
  return lines.join('\n') || '(no text)';
}
