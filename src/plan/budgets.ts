import { clamp } from '../basics/arithmetic.js';
import type { SessionOptions } from '../model/options.js';

/** Below this, a summary would cost more than it frees. */
const SLIVER_TOKENS = 256;

/** What a summary's label and wrapper add to its text. */
export const WRAPPER_TOKENS = 40;

type Window = Pick<SessionOptions, 'contextLimit' | 'executeThreshold'>;

export function thresholdTokens({ contextLimit, executeThreshold }: Window): number {
  return (contextLimit * executeThreshold) / 100;
}

export function protectedTailTokens(window: Window, usage: number): number {
  const usable = thresholdTokens(window);
  const least = clamp(0.08 * usable, 2_000, 12_000);
  return Math.round(clamp(0.3 * usable * (1 - usage / 100), least, Math.min(96_000, 0.4 * usable)));
}

/** The most that one run summarizes. It grows with pressure. */
export function headCapTokens(window: Window, usage: number): number {
  const [tails, share, most] = usage >= 95 ? [4, 0.5, 250_000] : usage >= 80 ? [3, 0.35, 150_000] : [2, 0.25, 100_000];
  const tail = protectedTailTokens(window, usage);
  return Math.round(Math.max(tails * tail, Math.min(share * thresholdTokens(window), most)));
}

/** How much of the earlier summaries a summarizer is shown, unless `recallTokens` says. */
export function defaultRecallTokens(window: Window): number {
  return Math.round(0.15 * thresholdTokens(window));
}

/** What the summaries of one request may take before they merge. Quotes and standing calls have the rest. */
export function summaryTokens(options: SessionOptions): number {
  return Math.round(options.historyTokens === null ? 0.15 * thresholdTokens(options) : 0.45 * options.historyTokens);
}

/** The chunk that a summarizer reads in one call, with room left for labels, context and its answer. */
export function readableTokens(summarizerLimit: number): number {
  return Math.max(2 * SLIVER_TOKENS, Math.floor(0.6 * summarizerLimit) - 500);
}

export function sliverTokens(chunkTokens: number): number {
  return chunkTokens < SLIVER_TOKENS ? chunkTokens / 2 : SLIVER_TOKENS;
}

/** Whether there is enough behind the live-prompt floor to be worth lifting it. */
export function isMeaningfulHead(window: Window, tokens: number, messages: number): boolean {
  return tokens >= Math.min(6_000, 0.1 * thresholdTokens(window)) || (messages >= 12 && tokens >= SLIVER_TOKENS);
}
