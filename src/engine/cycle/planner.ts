import type { Pass } from '../../../machines/cycle-setup.js';
import { pressureOf } from '../../compile/swap.js';
import { openCallOf } from '../../session-index/pairing.js';
import type { NoopReason, StallCause } from '../../model/events.js';
import type { Summarizer } from '../../model/summarizer.js';
import type { ScanArgument, ScanName, ScanResult } from '../../plan/scans.js';
import { type Plan, type Snapshot, takeSnapshot } from '../../plan/snapshot.js';
import { decide } from '../../plan/trigger.js';
import type { PlanView } from '../../plan/view.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import type { Models } from '../model-call/models.js';
import { windowOf } from '../model-call/windows.js';
import { inTime } from '../runtime/in-time.js';
import { endsStall } from './stall.js';

/** Plans go on where the host's function gives no summarizer. Its error is reported when a job needs one. */
const UNKNOWN_WINDOW = Number.MAX_SAFE_INTEGER;

/** The longest that a turn waits for the host's function. */
const CHOICE_MS = 1_000;

export function reportNoop(session: LoadedSession, reason: NoopReason, plan: Plan, blockedBy?: StallCause): false {
  const threshold = session.state.options.executeThreshold;
  session.journal.emit({ type: 'noop', reason, ...plan.numbers, threshold, ...(blockedBy && { blockedBy }) });
  return false;
}

/** Joins a session to the pure planner. */
export class Planner {
  readonly #session: LoadedSession;
  readonly #models: Models;
  #wasQuiet = false;

  constructor(session: LoadedSession, models: Models) {
    this.#session = session;
    this.#models = models;
  }

  /** Call it within a turn. */
  async scan<Name extends ScanName>(name: Name, argument: ScanArgument<Name>): Promise<ScanResult<Name>> {
    const primary = this.#models.primary ?? (await inTime(this.#choice(), CHOICE_MS, () => undefined));
    return this.#session.runtime.pool.scan(name, this.#view(primary), argument);
  }

  /** `keepFrom` is the start of a running wrapup's tail. */
  async trigger(keepFrom: number | null, signal: AbortSignal): Promise<Pass> {
    // The host's function may be slow, so it is waited for outside the turn.
    if (!this.#models.primary) await this.#choice();
    signal.throwIfAborted();
    return this.#session.exclusively(async ({ session, commit }) => {
      let decision = await this.scan('decide', keepFrom);
      if (decision.floorMark !== session.state.floorMark) {
        await commit({ state: { floorMark: decision.floorMark } });
        decision = await this.scan('decide', keepFrom);
      }
      this.#wasQuiet = decision.kind === 'quiet';
      if (decision.kind === 'fire') {
        return { kind: 'fire', reason: decision.reason, snapshot: takeSnapshot(session, decision.plan)! };
      }
      const { stall } = session.state;
      // A wrapup that keeps much finds no work where the host's cycle does.
      if (stall && endsStall(keepFrom === null ? decision : await this.scan('decide', null), stall))
        await commit({ state: { stall: null } });
      session.journal.rest(session.revision);
      if (decision.kind === 'noop') reportNoop(session, decision.reason, decision.plan, decision.blockedBy);
      return { kind: 'rest', blockedBy: decision.kind === 'noop' ? decision.blockedBy : undefined };
    });
  }

  /** Whether the last pass did and reported nothing, and the next would not either. Call it within a turn. */
  staysQuiet(): boolean {
    const primary = this.#wasQuiet && !this.#session.state.stall && this.#models.primary;
    if (!primary) return false;
    const { kind, floorMark } = decide(this.#view(primary), null);
    return kind === 'quiet' && floorMark === this.#session.state.floorMark;
  }

  isFresh(snapshot: Snapshot): Promise<boolean> {
    return this.#session.exclusively(({ session }) => session.changedAt === snapshot.revision);
  }

  refresh(stale: Snapshot): Promise<Snapshot | undefined> {
    return this.#session.exclusively(async ({ session }) => {
      const plan = await this.scan('replan', stale.request);
      if (!plan.job) reportNoop(session, 'nothing-left', plan);
      return takeSnapshot(session, plan);
    });
  }

  #choice(): Promise<Summarizer | undefined> {
    return this.#models.chain().then(
      ([primary]) => primary,
      () => undefined,
    );
  }

  #view(primary: Summarizer | undefined): PlanView {
    const { index, tree, state, changedAt } = this.#session;
    const { options, topics, pins, holds, refusals, floorMark } = state;
    return {
      index,
      revision: changedAt,
      state: { options, topics, pins, holds, refusals, floorMark },
      openCall: openCallOf(state.arcs),
      roots: tree.roots,
      awaitingRewrite: tree.awaitingRewrite,
      pressure: pressureOf(this.#session),
      summarizerLimit: primary ? windowOf(primary) : UNKNOWN_WINDOW,
      awaitsTools: primary?.transcript === 'native' && state.tools === null,
    };
  }
}
