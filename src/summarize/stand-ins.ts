import type { Improviser } from '../compile/improviser.js';
import type { Texts } from '../model/texts.js';
import { paced, type Pause } from '../pacing/pause.js';
import { loadCounter } from '../tokens/tokenizer.js';
import { extracting } from './extractive/extract.js';
import { readingPassages } from './passages.js';

/** Lets a swap count text, and stand in for summaries with extracts. */
export async function improviserFor(texts: Texts, pause: Pause): Promise<Improviser> {
  const count = await loadCounter();
  return {
    count,
    pause,
    async extract(range, tokens) {
      const passages = await paced(readingPassages(texts, range), pause);
      return paced(extracting(passages, tokens, count), pause);
    },
  };
}
