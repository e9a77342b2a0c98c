import { type Range, subtract } from '../model/range.js';
import type { SessionIndex } from '../model/session-index.js';
import { cutChunk, type Limits } from './boundary.js';
import { sliverTokens } from './budgets.js';
import { heldFrom, liveHead, pinnedRanges } from './heads.js';
import { type Job, jobOver } from './job.js';
import type { PlanView } from './view.js';

/** The history that awaits a summary, in runs that no chunk crosses: they also part at topics, heads and refusals. */
export function awaitingRuns({ index, state, roots }: PlanView): Range[] {
  const walls = [...roots, ...pinnedRanges(index, state), ...liveHead(index, state, [])];
  const partings = [
    ...state.topics.flatMap(({ start, headEnd }) => [start, headEnd ?? start].map((seq) => index.exchangeStart(seq))),
    ...state.refusals.flatMap(({ first, last }) => [first, last + 1]),
  ].sort((a, b) => a - b);
  const runs: Range[] = [];
  let next = 0;
  for (const gap of subtract([index.all], walls)) {
    let { first } = gap;
    for (; next < partings.length && partings[next]! <= gap.last; next++) {
      if (partings[next]! <= first) continue;
      runs.push({ first, last: partings[next]! - 1 });
      first = partings[next]!;
    }
    runs.push({ first, last: gap.last });
  }
  return runs.filter((run) => index.liveCount(run) > 0);
}

/** Every chunk before the limits' end, oldest first. `draining` leaves no sliver behind where a cut can avoid it. */
export function* chunkJobs(view: PlanView, runs: readonly Range[], limits: Limits, draining: boolean): Generator<Job> {
  const { index, state } = view;
  const held = heldFrom(index, state);
  for (const run of runs) {
    const refusal = state.refusals.find(
      ({ level, first, last }) => level === 1 && first <= run.first && run.last <= last,
    );
    if (refusal) {
      yield jobOver(refusal, 1, index.tokens(refusal), 'whole');
      continue;
    }
    const end = Math.min(run.last + 1, limits.end);
    const isWalled = run.last < limits.end && run.last < index.lastSeq;
    if (run.first < held && held < end) {
      yield* chunksOf(index, run.first, held, { ...limits, arm: undefined, isWalled: false, draining });
      yield* chunksOf(index, held, end, { ...limits, isWalled, draining });
    } else {
      yield* chunksOf(index, run.first, end, { ...limits, isWalled, draining });
    }
  }
}

function* chunksOf(
  index: SessionIndex,
  start: number,
  end: number,
  { chunkTokens, arm, isWalled, draining }: Limits & { isWalled: boolean; draining: boolean },
): Generator<Job> {
  const sliver = sliverTokens(chunkTokens);
  for (let first = index.nextLive(start); first < end;) {
    const rest = index.tokens({ first, last: end - 1 });
    if (rest <= chunkTokens) {
      const shape =
        rest < sliver ? (isWalled ? 'copy' : 'sliver') : isWalled || rest === chunkTokens ? 'whole' : 'partial';
      const job = jobOver({ first, last: index.previousLive(end - 1) }, 1, rest, shape);
      if (!isWalled) job.arm = arm;
      yield job;
      return;
    }
    const size = draining && rest >= 3 * sliver ? Math.min(chunkTokens, rest - sliver) : chunkTokens;
    const cut = cutChunk(index, first, size);
    const range = { first, last: index.previousLive(Math.min(cut.end, end) - 1) };
    const job = jobOver(range, 1, index.tokens(range), 'whole');
    job.arm = cut.arm;
    job.admittedWhole = cut.admittedWhole;
    yield job;
    first = index.nextLive(cut.end);
  }
}
