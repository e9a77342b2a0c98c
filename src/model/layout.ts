import type { Range } from './range.js';

/** What a request shows in place of a range of history. `tokens` includes its wrapper. */
export type Cover = Range & { tokens: number } & (
    | { kind: 'summary'; id: string; revision: number }
    /** An extractive summary made to recover. Its range still awaits the real summarizer. */
    | { kind: 'stand-in'; text: string }
    /** Says only how to get the range back. */
    | { kind: 'marker' }
  );

/** A raw message whose tool results and arguments are shown only in part. */
export interface Clip {
  seq: number;
  /** Kept of each result. */
  characters: number;
  /** The size of the message as it is shown. */
  tokens: number;
}

/** How history is shown, from one swap to the next. Whatever it does not cover is raw. */
export interface Layout {
  covers: Cover[];
  /** Raw and unmasked whatever covers them: pins, the live head and the live prompt. */
  kept: Range[];
  /** A live prompt that also carries tool results. It is raw whatever covers it, but its results are not spared. */
  mixedPrompt: Range[];
  /** Tool output and images before this seq are masked. */
  maskedBefore: number;
  /** The newest message at the swap. Reasoning up to here is omitted, since its prefix was rewritten. */
  through: number;
  clips: Clip[];
}

export const FIRST_LAYOUT: Readonly<Layout> = {
  covers: [],
  kept: [],
  mixedPrompt: [],
  maskedBefore: 0,
  through: 0,
  clips: [],
};

export function isDegraded({ covers, clips }: Layout): boolean {
  return clips.length > 0 || covers.some((cover) => cover.kind !== 'summary');
}
