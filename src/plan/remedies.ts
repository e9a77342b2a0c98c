import { sum } from '../basics/arithmetic.js';
import type { Remedy } from '../model/errors.js';
import { intersect } from '../model/range.js';
import { tailStart } from './boundary.js';
import { sliverTokens } from './budgets.js';
import { heldFrom } from './heads.js';
import { queueFor } from './trigger.js';
import type { PlanView } from './view.js';

/** What would shrink a request that does not fit. `hasShrunkTail` says that it shows only the newest exchange. */
export function remedies(view: PlanView, hasShrunkTail: boolean): Remedy[] {
  const { index } = view;
  // The budget may lie far below the context limit, so every chunk counts, as it does under full pressure.
  const queue = queueFor(view, null).with({ usage: 100, projected: 100 });
  const { runnable, deferred } = queue.count();
  const { end, arm, tailTokens, chunkTokens } = queue.limits;
  const newest = tailStart(index, 0);
  const protectedRuns = intersect(queue.runs, [
    { first: end, last: Math.min(newest, heldFrom(index, view.state)) - 1 },
  ]);
  const hasSlack = sum(protectedRuns, (run) => index.tokens(run)) >= sliverTokens(chunkTokens);
  const prompt = index.livePrompt ?? newest;
  const isProtectedAsNewest =
    index.tokens({ first: newest, last: index.lastSeq }) > tailTokens ||
    (prompt <= index.lastSeq && index.tokens({ first: prompt, last: prompt }) > tailTokens) ||
    (arm === 'live-prompt-floor' && hasSlack);
  const applies: Record<Remedy, boolean> = {
    compression: runnable > 0 && !hasShrunkTail,
    tools: deferred > 0 && !hasShrunkTail,
    'smaller-tail': hasSlack && !hasShrunkTail,
    'newer-message': isProtectedAsNewest,
  };
  return (Object.keys(applies) as Remedy[]).filter((remedy) => applies[remedy]);
}
