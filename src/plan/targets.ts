import { clamp } from '../basics/arithmetic.js';
import type { SessionOptions } from '../model/options.js';
import type { Range } from '../model/range.js';
import { Flag } from '../model/row.js';
import type { SessionIndex } from '../session-index/session-index.js';
import { summaryTokens, WRAPPER_TOKENS } from './budgets.js';

/** A figure for routine tool output, and the same for talk, where nearly every line says something new. */
type Scale = readonly [output: number, talk: number];

const LEAST_TOKENS: Scale = [160, 200];
const MOST_TOKENS: Scale = [3_000, 4_000];

/** What a summary keeps of its source, and the most that it takes of the summaries' budget. */
const CHUNK = { ofSource: [1 / 12, 1 / 4], ofBudget: [1 / 8, 0.24] } as const;
const MERGE = { ofSource: [1 / 6, 0.6], ofBudget: [1 / 8, 0.51] } as const;

/** The tokens of a range that are neither maskable output nor reasoning. It costs no more for a long range. */
export function unmaskableTokens(index: SessionIndex, range: Range): number {
  return index.tokens(range) - index.output(range) - index.reasoning(range);
}

/** The tokens of the messages that hold no tool block. Unlike `unmaskableTokens` it leaves out short output too. */
export function talkTokens(index: SessionIndex, { first, last }: Range): number {
  let tokens = 0;
  for (let seq = first; seq <= last; seq++) {
    if (!index.has(seq, Flag.tool)) tokens += unmaskableTokens(index, { first: seq, last: seq });
  }
  return tokens;
}

/** For a summary of messages. `talk` is the share of them that is talk, from 0 to 1. */
export function chunkTarget(options: SessionOptions, sourceTokens: number, talk: number): number {
  return targetOf(CHUNK, options, sourceTokens, talk);
}

/** It is below what the children take, so every merge frees room. */
export function mergeTarget(options: SessionOptions, childrenTokens: number, talk: number): number {
  return targetOf(MERGE, options, childrenTokens, talk);
}

function targetOf(
  { ofSource, ofBudget }: Record<'ofSource' | 'ofBudget', Scale>,
  options: SessionOptions,
  tokens: number,
  talk: number,
): number {
  const on = ([low, high]: Scale): number => low + talk * (high - low);
  const least = on(LEAST_TOKENS);
  const most = clamp(on(ofBudget) * summaryTokens(options) - WRAPPER_TOKENS, least, on(MOST_TOKENS));
  const wanted = clamp(on(ofSource) * tokens, least, most);
  return Math.ceil(Math.min(wanted, Math.max(Math.max(1 / 2, on(ofSource)) * tokens, 32)));
}
