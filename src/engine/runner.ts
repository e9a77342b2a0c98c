import type { Attempt, Pass } from '../../machines/cycle.js';
import type { Failure } from '../../machines/patience.js';
import type { JobRange, NoopReason, StallCause } from '../model/events.js';
import { escapeTags } from '../model/quote.js';
import type { SessionState } from '../model/state.js';
import type { SummarizerSpend } from '../model/summarizer.js';
import { summaryId } from '../model/summary.js';
import { ENGINE_VERSION } from '../model/version.js';
import { goesAlone, isQuarantined, type Job, refusalOf } from '../plan/job.js';
import { fingerprintOf, type Plan, type Snapshot, takeSnapshot } from '../plan/snapshot.js';
import type { SummaryFailure } from '../summarize/accept.js';
import { copyOf, passagesOf } from '../summarize/passages.js';
import { buildBrief } from '../summarize/request.js';
import { addSpend, author, type Authored } from './author.js';
import type { Journal } from './journal.js';
import type { Lease } from './lease.js';
import type { OpenSession } from './open-session.js';
import type { Planner } from './planner.js';
import type { Services } from './services.js';

export type Answer = Exclude<Authored, { kind: 'failed' }>;

export interface RunnerParts {
  session: OpenSession;
  planner: Planner;
  journal: Journal;
  lease: Lease;
  services: Services;
}

export function rangeOf({ kind, first, last }: Job): JobRange {
  return { kind, first, last };
}

/** The effects of one session's cycle. Each does one state's work, and knows nothing of what comes next. */
export class Runner {
  readonly #parts: RunnerParts;
  #wasQuiet = false;

  constructor(parts: RunnerParts) {
    this.#parts = parts;
  }

  /** `keepFrom` gives the start of a running wrapup's tail. */
  async trigger(keepFrom: () => number | null, signal: AbortSignal): Promise<Pass> {
    const { session, planner, services } = this.#parts;
    if (services.picksSummarizers) await planner.summarizers().catch(() => {});
    signal.throwIfAborted();
    return session.turn(async () => {
      let decision = await planner.scan('decide', keepFrom());
      if (decision.floorMark !== session.state.floorMark) {
        await session.commit({ state: { floorMark: decision.floorMark } });
        decision = await planner.scan('decide', keepFrom());
      }
      this.#wasQuiet = decision.kind === 'quiet';
      if (decision.kind === 'fire') {
        return { kind: 'fire', reason: decision.reason, snapshot: takeSnapshot(session, decision.plan)! };
      }
      session.mayHaveWork = false;
      if (decision.kind === 'noop') this.#noop(decision.reason, decision.plan, decision.blockedBy);
      return { kind: 'rest', blockedBy: decision.kind === 'noop' ? decision.blockedBy : undefined };
    });
  }

  /** Whether the last pass did and reported nothing, and the next would not either. Call it within a turn. */
  staysQuiet(): boolean {
    return this.#wasQuiet && this.#parts.planner.isQuiet();
  }

  takeLease(snapshot: Snapshot, signal: AbortSignal): Promise<boolean> {
    const { session, lease } = this.#parts;
    return session.turn(async () => {
      if (signal.aborted) return false;
      if (await lease.take()) return true;
      this.#noop('lease-held', snapshot);
      return false;
    });
  }

  isFresh(snapshot: Snapshot): Promise<boolean> {
    const { session } = this.#parts;
    return session.turn(() => session.changedAt === snapshot.revision);
  }

  refresh(stale: Snapshot): Promise<Snapshot | undefined> {
    const { session, planner } = this.#parts;
    return session.turn(async () => {
      const plan = await planner.scan('replan', stale.request);
      if (!plan.job) this.#noop('nothing-left', plan);
      return takeSnapshot(session, plan);
    });
  }

  async summarize(snapshot: Snapshot, signal: AbortSignal): Promise<Attempt<Answer>> {
    const { session, planner, journal, services } = this.#parts;
    const { job } = snapshot;
    if (job.shape === 'copy') return { answer: await this.#copy(job) };
    const authored = await author(
      {
        chain: await planner.summarizers(),
        briefFor: (summarizer) =>
          session.turn(() => {
            if (!this.#stands(snapshot)) return undefined;
            const isAlone = goesAlone(refusalOf(session.state.refusals, job));
            const assignment = { ...rangeOf(job), session: session.id, level: job.level, isAlone };
            return buildBrief(session, session.store, assignment, summarizer);
          }),
        stands: () => session.turn(() => this.#stands(snapshot)),
        job: rangeOf(job),
        signal,
      },
      services,
      journal,
    );
    signal.throwIfAborted();
    if (authored.kind !== 'failed') return { answer: authored };
    return { failure: await this.#recordFailure(snapshot, authored.failures, authored.spend) };
  }

  /** One commit, under the lease and only if the range is as it was read. Resolves with whether it published. */
  publish(snapshot: Snapshot, answer: Answer): Promise<boolean> {
    const { session, journal, lease } = this.#parts;
    const { job } = snapshot;
    return session.turn(async () => {
      if (!lease.isHeld) return this.#noop('lease-lost', snapshot);
      const spend = addSpend(session.state.spend, answer.spend);
      if (answer.kind === 'obsolete' || !this.#stands(snapshot)) {
        await session.commit({ state: { spend } });
        return this.#noop('range-changed', snapshot);
      }
      const { text, tokens, model } = answer.written;
      const { first, last, level } = job;
      const id = summaryId(level, job);
      const time = Date.now();
      const record = {
        id,
        level,
        first,
        last,
        tokens,
        ...(model !== undefined && { model }),
        engine: ENGINE_VERSION,
        shownFrom: answer.shown.first,
        shownThrough: answer.shown.last,
        outdated: false,
        revision: session.revision + 1,
        time,
      };
      const refusal = refusalOf(session.state.refusals, job);
      const refusals = refusal && { refusals: session.state.refusals.filter((each) => each !== refusal) };
      await session.commit({
        summaries: [{ record, text }],
        state: { spend, lastProgress: { time, summary: id }, ...refusals, ...this.#keepingShownText(id) },
      });
      journal.emit({ type: 'published', ...rangeOf(job), id, level, sourceTokens: job.tokens, tokens });
      return true;
    });
  }

  /** Publishing changes no request, so the layout takes over the words of a shown summary that is replaced. */
  #keepingShownText(id: string): Partial<SessionState> {
    const { state, store, tree } = this.#parts.session;
    const at = state.layout.covers.findIndex((cover) => cover.kind === 'summary' && cover.id === id);
    const cover = state.layout.covers[at];
    if (cover?.kind !== 'summary') return {};
    // A withdrawn summary's words are gone, and must not come back under its id.
    if (!tree.get(id)) return { shownChanged: true };
    return {
      layout: {
        ...state.layout,
        covers: state.layout.covers.with(at, { ...cover, text: cover.text ?? store.summary(id) }),
      },
    };
  }

  #stands({ job, fingerprint }: Snapshot): boolean {
    return fingerprintOf(this.#parts.session, job) === fingerprint;
  }

  async #copy(job: Job): Promise<Answer> {
    const { session, services } = this.#parts;
    const text = await session.turn(() => copyOf(passagesOf(session.store.messages(job))));
    const [tokens = 0] = await services.pool.count([escapeTags(text)]);
    const spend = { calls: 0, inputTokens: 0, outputTokens: 0 };
    return { kind: 'written', written: { text, tokens, model: 'copy' }, shown: job, spend };
  }

  /** A job counts as refused only if a summarizer refused it and none was out of reach. */
  #recordFailure(snapshot: Snapshot, failures: readonly SummaryFailure[], spent: SummarizerSpend): Promise<Failure> {
    const { session, journal, lease } = this.#parts;
    const { first, last, level } = snapshot.job;
    const retryAfterMs = Math.min(...failures.map((failure) => failure.retryAfterMs ?? 0));
    return session.turn(async () => {
      const { refusals, spend } = session.state;
      const isRefused = failures.every((failure) => failure.isRefusal) && lease.isHeld && this.#stands(snapshot);
      const earlier = refusalOf(refusals, snapshot.job);
      const refusal = isRefused ? { first, last, level, count: (earlier?.count ?? 0) + 1 } : undefined;
      const changed = refusal && { refusals: [...refusals.filter((each) => each !== earlier), refusal] };
      await session.commit({ state: { spend: addSpend(spend, spent), ...changed } });
      if (isQuarantined(refusal)) journal.emit({ type: 'quarantined', ...rangeOf(snapshot.job) });
      return { cause: 'summarizer', retryAfterMs, isQuarantined: isQuarantined(refusal) };
    });
  }

  #noop(reason: NoopReason, { numbers }: Plan, blockedBy?: StallCause): false {
    const { session, journal } = this.#parts;
    const threshold = session.state.options.executeThreshold;
    journal.emit({ type: 'noop', reason, ...numbers, threshold, ...(blockedBy && { blockedBy }) });
    return false;
  }
}
