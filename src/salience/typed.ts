import { isAddedBlock, typedStretches } from '../agents/injected.js';
import { blocksOf, type Message } from '../model/message.js';
import type { Steps } from '../pacing/pause.js';
import { type Sentence, sentencesOf } from './sentences.js';

/** A user turn's sentences and pastes, less what an agent put into it. Offsets count in `textOf(content)`. */
export function* sentencesTypedIn({ content }: Message): Steps<Sentence[]> {
  const all: Sentence[] = [];
  let offset = 0;
  for (const block of blocksOf(content)) {
    if (block.type !== 'text') continue;
    for (const [from, to] of isAddedBlock(block) ? [] : typedStretches(block.text)) {
      for (const { start, end, isPasted } of sentencesOf(block.text.slice(from, to))) {
        all.push({ start: offset + from + start, end: offset + from + end, isPasted });
      }
      yield;
    }
    offset += block.text.length + 1;
  }
  return all;
}
