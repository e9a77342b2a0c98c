import type { Boundary, FireReason } from '../model/events.js';
import type { QueuedWork } from '../model/interface.js';
import type { SessionOptions } from '../model/options.js';
import type { Range } from '../model/range.js';
import { type Limits, limitsOf } from './boundary.js';
import { sliverTokens, targetTokens } from './budgets.js';
import { awaitingRuns, chunkJobs } from './chunks.js';
import { type Job, type JobClass, jobClassifier, jobOver } from './job.js';
import { mergeJobs } from './merges.js';
import type { PlanRequest, PlanView } from './view.js';

export interface QueuedJob {
  job: Job;
  class: JobClass;
}

export function pressureReason(
  { executeThreshold: threshold }: SessionOptions,
  { usage, projected }: Pick<PlanRequest, 'usage' | 'projected'>,
): FireReason | undefined {
  if (projected >= Math.max(85, threshold + 2)) return 'force_band';
  return usage >= threshold - 2 && projected > 0.75 * threshold ? 'projected_headroom' : undefined;
}

/** The one planner. The trigger, the runner, wrapup and the count all read their work from here. */
export class Queue {
  readonly view: PlanView;
  readonly request: PlanRequest;
  readonly limits: Limits;
  readonly runs: readonly Range[];
  readonly #classify: (job: Job) => JobClass;

  constructor(view: PlanView, request: PlanRequest, runs: readonly Range[] = awaitingRuns(view)) {
    this.view = view;
    this.request = request;
    this.limits = limitsOf(view, request);
    this.runs = runs;
    this.#classify = jobClassifier(view, runs);
  }

  with(changes: Partial<PlanRequest>): Queue {
    return new Queue(this.view, { ...this.request, ...changes }, this.runs);
  }

  /** The jobs that are due, in the order that they run. */
  *jobs(): Generator<QueuedJob> {
    const { view, request } = this;
    const { options } = view.state;
    let { projected } = request;
    for (const job of this.#chunks()) {
      if (job.shape === 'sliver') continue;
      const isDue =
        job.shape !== 'partial' || request.keepFrom !== null || pressureReason(options, { ...request, projected });
      if (!isDue) continue;
      const queued = { job, class: this.#classify(job) };
      if (queued.class === 'runnable') {
        projected -=
          (100 * view.pressure.ratio * (job.tokens - targetTokens(options, job.tokens))) / options.contextLimit;
      }
      yield queued;
    }
    const rewrites = view.awaitingRewrite.map((old) => {
      const tokens = view.index.tokens(old);
      const isSliver = old.level === 1 && tokens < sliverTokens(this.limits.chunkTokens);
      return jobOver(old, old.level, tokens, isSliver ? 'copy' : 'rewrite');
    });
    for (const job of [...rewrites, ...mergeJobs(view, this.runs)]) yield { job, class: this.#classify(job) };
  }

  next(): Job | undefined {
    for (const queued of this.jobs()) if (queued.class === 'runnable') return queued.job;
    return undefined;
  }

  count(): QueuedWork {
    const work = { total: 0, runnable: 0, deferred: 0, held: 0, quarantined: 0 };
    for (const queued of this.jobs()) {
      work.total++;
      work[queued.class]++;
    }
    return work;
  }

  /** The oldest chunk that is not quarantined, whether it is due or not. */
  firstChunk(): Job | undefined {
    for (const job of this.#chunks()) if (this.#classify(job) !== 'quarantined') return job;
    return undefined;
  }

  /** Whether there is a chunk worth writing, even if it cannot run now. */
  hasChunk(): boolean {
    for (const job of this.#chunks()) if (job.shape !== 'sliver' && this.#classify(job) !== 'quarantined') return true;
    return false;
  }

  boundary(chunk: Job | undefined = this.firstChunk()): Boundary {
    const { end, protectedTailStart, tailTokens, chunkTokens } = this.limits;
    const { index } = this.view;
    const offset = chunk?.first ?? index.nextLive(this.runs.find((run) => run.last >= end)?.first ?? index.lastSeq + 1);
    const arm = chunk ? chunk.arm : this.limits.arm;
    return {
      offset,
      eligibleEnd: chunk ? chunk.last + 1 : offset,
      protectedTailStart,
      ...(arm && { arm }),
      eligibleTokens: chunk?.tokens ?? 0,
      tailTokens,
      chunkTokens,
      emergencyTailScale: this.request.emergencyTailScale,
      liftLivePromptFloor: this.request.liftLivePromptFloor,
    };
  }

  #chunks(): Generator<Job> {
    return chunkJobs(this.view, this.runs, this.limits, this.request.keepFrom !== null);
  }
}
