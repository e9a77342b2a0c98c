import { sum } from '../basics/arithmetic.js';
import { digestOf, literalDigestOf } from './digest.js';
import { type Block, blocksOf, type Message } from '../model/message.js';
import { sealedReasoning } from '../providers/reasoning.js';
import { type Digest, Flag, isSameDigest, type Row } from '../model/row.js';
import type { SessionIndex } from './session-index.js';
import type { Counter } from '../tokens/tokenizer.js';
import { roughCount, sealedTokens, weigh, weighBlocks } from '../tokens/weigh.js';

// An early row is one without `Flag.current`, as format 1 wrote them. Its digest covers cache marks. Its weight leaves
// sealed reasoning out, and takes all reasoning to go at a swap.

export function earlyRowOf(message: Message, count: Counter): Omit<Row, 'flags' | 'back'> {
  const weight =
    typeof message.content === 'string' ? weigh(message, count) : weighBlocks(message, count, new Map(), new Set());
  return { ...weight, digest: literalDigestOf(message) };
}

/** What the index lacks of the reasoning in a message as it is `shown`. */
export function uncountedReasoning(index: SessionIndex, seq: number, shown: Message, isSwapped: boolean): number {
  if (index.has(seq, Flag.current)) return 0;
  const isKept = isSwapped && blocksOf(shown.content).some(({ type }) => type === 'reasoning');
  const sealed = shown.tokens === undefined ? [...sealedReasoning(shown)] : [];
  return (
    (isKept ? index.reasoning({ first: seq, last: seq }) : 0) +
    sum(sealed, ([block, characters]) =>
      Math.max(0, sealedTokens(characters) - (block.type === 'reasoning' ? roughCount(block.text) : 0)),
    )
  );
}

/** Whether both may have been read from one original. Readers then kept less in `native`, and no empty reasoning. */
export function isEarlyFormOf(stored: Message, given: Message): boolean {
  return isSameDigest(bareDigestOf(stored), bareDigestOf(given));
}

function bareDigestOf(message: Message): Digest {
  return digestOf({ ...message, content: bare(message.content) });
}

function bare(content: Message['content']): Block[] {
  return blocksOf(content).flatMap((given): Block[] => {
    const { native: _, ...block } = given;
    if ((block.type === 'text' || (block.type === 'reasoning' && !block.signature)) && block.text === '') return [];
    return [block.type === 'tool_result' ? { ...block, content: bare(block.content) } : block];
  });
}
