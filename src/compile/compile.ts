import { countedBudget } from '../model/calibration.js';
import type { SwapReason } from '../model/events.js';
import type { Layout } from '../model/layout.js';
import type { SessionView } from '../model/state.js';
import type { Texts } from '../model/texts.js';
import { measure } from './measure.js';
import { type Improviser, recover } from './recover.js';
import { render, type Rendered } from './render.js';
import { type Occasion, swappedLayout, swapReason } from './swap.js';

export interface Compilation extends Occasion {
  texts: Texts;
  /** Left out where the request may not recover. */
  improviser?: Improviser;
}

export type Compiled =
  | ({ fits: true; layout: Layout; counted: number; swap: SwapReason | undefined } & Rendered)
  | { fits: false; layout: Layout; counted: number };

/** Repairs are known only once a layout is rendered, so recovery may have to go round again. */
const RECOVERY_ROUNDS = 3;

/** Tries the stored layout, then a swap, then recovery, and renders the first that fits. */
export function compile(session: SessionView, compilation: Compilation): Compiled {
  const { texts, improviser } = compilation;
  const budget = countedBudget(session.state.calibration, compilation.budget);
  const attempt = (layout: Layout, swap: SwapReason | undefined): Compiled => {
    const measured = measure(session, layout);
    if (measured > budget) return { fits: false, layout, counted: measured };
    const rendered = render(session, layout, texts);
    const counted = measured + rendered.repairTokens;
    return counted > budget ? { fits: false, layout, counted } : { fits: true, layout, counted, swap, ...rendered };
  };

  const next = swappedLayout(session, compilation.budget);
  const reason = swapReason(session, next, compilation);
  let compiled = attempt(reason ? next : session.state.layout, reason);
  if (!compiled.fits && !reason) compiled = attempt(next, 'over-budget');
  for (let round = 0, reserved = 0; !compiled.fits && improviser && round < RECOVERY_ROUNDS; round++) {
    if (round > 0) reserved += compiled.counted - measure(session, compiled.layout) + budget / 50;
    compiled = attempt(recover(session, next, budget - reserved, texts, improviser), 'over-budget');
  }
  return compiled;
}
