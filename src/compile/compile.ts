import { countedBudget } from '../providers/calibrate.js';
import type { SwapReason } from '../model/events.js';
import type { Layout } from '../model/layout.js';
import type { Message } from '../model/message.js';
import type { SessionView } from '../session-index/session-view.js';
import { buildLedger } from './ledger.js';
import { measure } from './measure.js';
import type { Improviser } from './improviser.js';
import { withKeptHistory, withoutKeptHistory } from './kept-history.js';
import { keepsMedia, withLessMedia } from './media.js';
import { memoryNews, withMemories, withoutMemories } from './memories.js';
import { recover } from './recover.js';
import { render, type Rendered } from './render.js';
import type { Reader } from './render-history.js';
import { type Occasion, swappedLayout, swapReason } from './swap.js';

export interface Compilation extends Occasion, Reader {
  ephemeral: { messages: Message[]; tokens: number };
  mayRecover: boolean;
  /** Asked for only by a swap that needs it, since it loads the tokenizer. */
  improviser(): Promise<Improviser>;
}

export type Compiled =
  | ({ fits: true; layout: Layout; counted: number; swap: SwapReason | undefined } & Rendered)
  | { fits: false; layout: Layout; counted: number };

/** Repairs are known only once a layout is rendered, so recovery may have to go round again. */
const RECOVERY_ROUNDS = 3;

/** Tries the stored layout, then a swap, then recovery, and renders the first that fits. */
export async function compile(session: SessionView, compilation: Compilation): Promise<Compiled> {
  const { texts, ephemeral } = compilation;
  const budget = countedBudget(session.state.calibration, compilation.budget);
  const attempt = async (layout: Layout, swap: SwapReason | undefined): Promise<Compiled> => {
    const measured = measure(session, layout) + ephemeral.tokens;
    if (measured > budget) return { fits: false, layout, counted: measured };
    const rendered = await render(session, layout, compilation, ephemeral.messages);
    const counted = measured + rendered.repairTokens;
    if (counted > budget) return { fits: false, layout, counted };
    const thinned = withLessMedia(session.state, layout, rendered);
    if (!thinned) return { fits: true, layout, counted, swap, ...rendered };
    return swap ? await attempt(thinned, swap) : { fits: false, layout, counted };
  };

  let next: Layout | undefined;
  const swapped = (): Layout => (next ??= swappedLayout(session, compilation.budget));
  const news = memoryNews(session.state, texts);
  // Before the first request there is no cache to lose, so its memories need no swap.
  const isFirst = session.state.sent === null;
  const memories = isFirst ? 'none' : news;
  const reason = swapReason(session, swapped, compilation, { reserved: ephemeral.tokens, memories });
  let { layout } = session.state;
  if (isFirst && news !== 'none') layout = await withMemories(session.state, layout, compilation, budget);
  const extended = reason ? undefined : await attempt(layout, undefined);
  // The index knows nothing of bytes, so only a rendered request shows that a new pin covers hidden media.
  if (extended?.fits && !extended.thinned.some((seq) => keepsMedia(swapped(), seq))) return extended;
  const bare = withoutMemories(withoutKeptHistory(session, swapped()));
  let compiled = await attempt(bare, reason ?? (extended?.fits ? 'changed' : 'over-budget'));
  for (
    let round = 0, room = budget - ephemeral.tokens;
    !compiled.fits && compilation.mayRecover && round < RECOVERY_ROUNDS;
    round++
  ) {
    if (round > 0) room -= compiled.counted - ephemeral.tokens - measure(session, compiled.layout) + budget / 50;
    compiled = await attempt(await recover(session, bare, room, texts, await compilation.improviser()), 'over-budget');
  }
  if (!compiled.fits) return compiled;

  const remembering = await withMemories(session.state, compiled.layout, compilation, budget - compiled.counted);
  if (remembering !== compiled.layout) {
    const withBlock = await attempt(remembering, compiled.swap);
    if (withBlock.fits) compiled = withBlock;
  }

  // Standing calls, quotes, finer summaries and the ledger go into the room that is left.
  await compilation.pause();
  const kept = await withKeptHistory(session, compiled.layout, compilation, budget - compiled.counted);
  await compilation.pause();
  const keeping = await attempt({ ...kept, hiddenImages: 0, hiddenMedia: 0 }, compiled.swap);
  if (keeping.fits) compiled = keeping;
  if (compiled.layout.covers.length === 0) return compiled;

  const room = { budget, free: budget - compiled.counted, shown: compiled.messages };
  const ledger = await buildLedger(session, compiled.layout, room, texts, await compilation.improviser());
  await compilation.pause();
  const listed = await attempt({ ...compiled.layout, ledger }, compiled.swap);
  return listed.fits ? listed : compiled;
}
