import { sum } from '../basics/arithmetic.js';
import type { FireReason, NoopReason, StallCause } from '../model/events.js';
import type { QueuedWork } from '../model/interface.js';
import { intersect, type Range, subtract } from '../model/range.js';
import { isMeaningfulHead } from './budgets.js';
import { heldFrom, liveHead, pinnedRanges } from './heads.js';
import { isQuarantined } from '../model/refusals.js';
import type { Job } from './job.js';
import { pressureReason, Queue } from './queue.js';
import { type Plan, planOf } from './snapshot.js';
import type { PlanView, Pressure } from './view.js';

export type Decision = { plan: Plan; floorMark: number | null } & (
  | { kind: 'fire'; reason: FireReason }
  /** `blockedBy` is set where usage is above the threshold and new messages cannot help. */
  | { kind: 'noop'; reason: NoopReason; blockedBy: StallCause | undefined }
  | { kind: 'quiet' }
);

/** The queue as the trigger sees it. Under pressure with no chunk, it lifts the floor and then scales the tail. */
export function queueFor(view: PlanView, keepFrom: number | null): Queue {
  const { options, floorMark } = view.state;
  const { projected } = view.pressure;
  // A request that had to recover is small, but the history behind it presses as before.
  const usage = Math.max(view.pressure.usage, projected);
  const isMarked = floorMark !== null && floorMark === view.index.livePrompt;
  const plain = new Queue(view, {
    keepFrom,
    usage,
    projected,
    emergencyTailScale: 1,
    liftLivePromptFloor: keepFrom !== null || isMarked,
  });
  const reason = pressureReason(options, plain.request);
  if (keepFrom !== null || !reason || plain.hasChunk()) return plain;
  const lifted = withLiftIfBlocked(plain);
  if (reason !== 'force_band' || lifted.hasChunk()) return lifted;
  return withLiftIfBlocked(lifted.with({ emergencyTailScale: projected >= 95 ? 0.25 : 0.5 }));
}

function withLiftIfBlocked(queue: Queue): Queue {
  const { index, state } = queue.view;
  if (queue.limits.arm === undefined || queue.request.usage < state.options.executeThreshold) return queue;
  const lifted = queue.with({ liftLivePromptFloor: true });
  const freed = intersect(queue.runs, [{ first: queue.limits.end, last: lifted.limits.end - 1 }]);
  const tokens = sum(freed, (run) => index.tokens(run));
  const messages = sum(freed, (run) => index.liveCount(run));
  return isMeaningfulHead(state.options, tokens, messages) ? lifted : queue;
}

/** One pass of the trigger. `keepFrom` is where a wrapup's tail starts, or null. */
export function decide(view: PlanView, keepFrom: number | null): Decision {
  const { options } = view.state;
  const queue = queueFor(view, keepFrom);
  const { next, work } = queue.survey();
  const plan = planOf(queue, next);
  const isLifted = keepFrom === null && queue.request.liftLivePromptFloor;
  const common = { plan, floorMark: isLifted ? view.index.livePrompt : view.state.floorMark };
  const pressure = pressureReason(options, queue.request);
  if (next) {
    if (keepFrom === null && !options.auto)
      return { ...common, kind: 'noop', reason: 'auto-off', blockedBy: undefined };
    return { ...common, kind: 'fire', reason: keepFrom === null ? fireReason(next, pressure) : 'wrapup' };
  }
  if (!pressure && work.total === 0) return { ...common, kind: 'quiet' };
  return { ...common, kind: 'noop', reason: noopReason(queue, work), blockedBy: blockedBy(queue, work) };
}

function fireReason(job: Job, pressure: FireReason | undefined): FireReason {
  return job.kind === 'merge' ? 'merge' : (pressure ?? 'backlog');
}

function noopReason(queue: Queue, work: QueuedWork): NoopReason {
  const waiting = (['deferred', 'held', 'quarantined'] as const).find((name) => work[name] > 0);
  return waiting ?? (queue.firstChunk() ? 'sliver' : 'nothing-eligible');
}

function blockedBy({ view, runs }: Queue, work: QueuedWork): StallCause | undefined {
  const { index, state, pressure } = view;
  const { executeThreshold, contextLimit } = state.options;
  if (pressure.projected < executeThreshold) return undefined;
  if (work.deferred > 0) return 'deferred';
  const tokensIn = (ranges: readonly Range[]): number => pressure.ratio * sum(ranges, (range) => index.tokens(range));
  const quarantined = state.refusals.filter((job) => job.level === 1 && isQuarantined(job));
  const lasting: [StallCause, number][] = [
    ['system', pressure.fixed.system],
    ['tools', pressure.fixed.tools],
    ['summaries', pressure.fixed.summaries],
    ['head', tokensIn(subtract(liveHead(index, state, view.roots), state.pins))],
    ['pins', tokensIn(pinnedRanges(index, state))],
    ['holds', tokensIn(intersect(runs, [{ first: heldFrom(index, state), last: index.lastSeq }]))],
    ['quarantined', tokensIn(quarantined)],
  ];
  const canNeverFit = (100 * sum(lasting, ([, tokens]) => tokens)) / contextLimit >= executeThreshold;
  if (canNeverFit) return largestOf(lasting, pressure);
  return work.held > 0 ? 'holds' : undefined;
}

/** What reports have added to our own count is a part by itself, or a false one would put the blame on the host's text. */
function largestOf(parts: readonly [StallCause, number][], { overhead, ratio }: Pressure): StallCause {
  const own = parts.map(([cause, tokens]): [StallCause, number] => [
    cause,
    (cause === 'system' ? tokens - overhead : tokens) / Math.max(1, ratio),
  ]);
  own.push(['reported-usage', sum(parts, ([, tokens]) => tokens) - sum(own, ([, tokens]) => tokens)]);
  return own.reduce((largest, part) => (part[1] > largest[1] ? part : largest))[0];
}
