import { type Actor, createActor, fromPromise } from 'xstate';
import { type Attempt, cycleMachine } from '../../machines/cycle.js';
import { SLOW_RETRY_MS } from '../../machines/patience.js';
import { hasCode, HistorianError, messageOf } from '../model/errors.js';
import type { CycleState, StallCause } from '../model/events.js';
import type { WrapupResult } from '../model/interface.js';
import { keptStart } from '../plan/boundary.js';
import type { Snapshot } from '../plan/snapshot.js';
import { type Answer, rangeOf, Runner, type RunnerParts } from './runner.js';
import type { Slot } from './slots.js';

/** A slow retry must not keep a process alive that has nothing else to do. */
const CLOCK = {
  setTimeout: (callback: () => void, ms: number): NodeJS.Timeout =>
    ms >= SLOW_RETRY_MS ? setTimeout(callback, ms).unref() : setTimeout(callback, ms),
  clearTimeout,
};

/** The longest that a wait for another process's lease goes without looking again. It keeps the process alive. */
const LEASE_WAIT_MS = 1_000;

/** Changes that leave the trigger quiet share one pass, this long after the first of them. */
const QUIET_PASS_MS = 2_000;

export function closed(): HistorianError {
  return new HistorianError('closed', 'this historian is closed; call openHistorian again');
}

interface Wrapup {
  /** Fixed at the call, so that later appends cannot draw it out. */
  keepFrom: number;
  published: number;
}

/** One session's actor, with its effects provided. */
export class Cycle {
  /** A provided machine is large, so all sessions share one, and each effect finds its session by the actor's system. */
  static readonly #bySystem = new WeakMap<object, Cycle>();
  static readonly #machine = Cycle.#provided();

  static #provided(): typeof cycleMachine {
    const of = ({ system }: { system: object }): Cycle => Cycle.#bySystem.get(system)!;
    return cycleMachine.provide({
      actors: {
        trigger: fromPromise((step) => of(step).#runner.trigger(() => of(step).#keepFrom(), step.signal)),
        awaitTurn: fromPromise((step) => of(step).#awaitTurn(step.input, step.signal)),
        validateSnapshot: fromPromise((step) => of(step).#runner.isFresh(step.input)),
        refreshSnapshot: fromPromise((step) => of(step).#runner.refresh(step.input)),
        summarize: fromPromise((step) => of(step).#summarize(step.input, step.signal)),
        publish: fromPromise((step) => of(step).#publish(step.input.snapshot, step.input.answer as Answer)),
      },
      actions: {
        announce: (step, { to }) => of(step).#announce(to),
        reportFire: (step, { reason, snapshot: { job, numbers } }) =>
          of(step).#parts.journal.emit({
            type: 'fired',
            reason,
            ...rangeOf(job),
            admittedWhole: job.admittedWhole,
            ...numbers,
          }),
        reportStall: (step, { cause, isNew }) => {
          if (isNew) of(step).#parts.journal.emit({ type: 'stalled', cause });
        },
        reportFault: (step, { error }) => {
          const cause = hasCode(error, 'store-failed') ? 'store' : 'planner';
          of(step).#parts.journal.emit({ type: 'failed', cause, message: messageOf(error) });
        },
        freeSlot: (step) => of(step).#releaseSlot(),
        freeLease: (step) => of(step).#parts.lease.release(),
      },
    });
  }

  readonly #runner: Runner;
  readonly #parts: RunnerParts;
  readonly #actor: Actor<typeof cycleMachine>;
  readonly #wrapups = new Set<Wrapup>();
  #announced: CycleState = 'idle';
  #slot: Slot | undefined;
  #waiters: (() => void)[] = [];
  /** Only one call waits at a time, since later ones wait behind it. */
  #onPublish: (() => void) | undefined;
  #quietPass: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(parts: RunnerParts) {
    this.#parts = parts;
    this.#runner = new Runner(parts);
    this.#actor = createActor(Cycle.#machine, {
      clock: CLOCK,
      id: parts.session.id,
      inspect: parts.services.inspect,
    });
    Cycle.#bySystem.set(this.#actor.system, this);
    this.#actor.subscribe(() => this.lookForRest());
    this.#actor.start();
  }

  get state(): CycleState {
    return this.#actor.getSnapshot().value;
  }

  get stall(): StallCause | null {
    return this.#actor.getSnapshot().context.stall;
  }

  /** Nothing is running, and nothing will until the session changes or a stall is tried again. */
  get isDormant(): boolean {
    return (
      this.#isAtRest &&
      this.state !== 'waiting' &&
      this.#wrapups.size === 0 &&
      !this.#quietPass &&
      !this.#parts.lease.isWatching
    );
  }

  get #isAtRest(): boolean {
    const { state } = this;
    return state === 'idle' || state === 'stalled' || (state === 'waiting' && this.#parts.services.slots.isPaused);
  }

  /** `changed`, for what happens at every step. Call it within a turn. A pass costs more than the step itself. */
  stepped(): void {
    const { state } = this;
    const mayWait = (state === 'idle' || state === 'triggering') && this.#wrapups.size === 0 && !this.#isStopped;
    if (mayWait && this.#runner.staysQuiet())
      this.#quietPass ??= setTimeout(() => this.changed(), QUIET_PASS_MS).unref();
    else this.changed();
  }

  changed(): void {
    clearTimeout(this.#quietPass);
    this.#quietPass = undefined;
    const mayRun = this.#parts.services.background || this.#wrapups.size > 0;
    if (mayRun && !this.#isStopped) this.#actor.send({ type: 'changed' });
  }

  /** Wakes those who wait for the actor to rest, if it does. */
  lookForRest(): void {
    if (this.#isAtRest) this.#wake();
  }

  /** Resolves with true at the next publish, and with false after `ms` or where none can come. */
  nextPublish(ms: number): Promise<boolean> {
    if (ms <= 0 || this.#isStopped || this.#isAtRest) return Promise.resolve(false);
    return new Promise((resolve) => {
      const end = (hasPublished: boolean): void => {
        clearTimeout(timer);
        resolve(hasPublished);
      };
      const timer = setTimeout(end, ms, false);
      this.#onPublish = () => end(true);
      this.#waiters.push(() => end(false));
    });
  }

  /** Waits for the calls made so far and the work that they cause, but not for later calls. */
  async settled(): Promise<void> {
    await this.#parts.session.turnsTaken();
    if (this.#quietPass) this.changed();
    if (!this.#isStopped && !this.#isAtRest) await this.#nextRest();
    await this.#parts.session.turnsTaken();
  }

  async wrapup(keep: number): Promise<WrapupResult> {
    const { session, planner, lease } = this.#parts;
    const wrapup = { keepFrom: 0, published: 0 };
    try {
      await session.turn(() => {
        wrapup.keepFrom = keptStart(session.index, keep);
        this.#wrapups.add(wrapup);
        return this.#reportProgress(wrapup);
      });
      this.changed();
      await this.settled();
      while (lease.isWatching && !this.#isStopped) {
        await this.#nextRest(LEASE_WAIT_MS);
        await this.settled();
      }
      if (this.#isStopped) throw closed();
      const remaining = await session.turn(() => planner.scan('count', wrapup.keepFrom));
      const stall = remaining.runnable > 0 ? this.stall : null;
      return { complete: remaining.total === 0, published: wrapup.published, remaining, stall };
    } finally {
      this.#wrapups.delete(wrapup);
    }
  }

  /** An answer that is being published still is: the lease goes only after the turns that are under way. */
  async stop(): Promise<void> {
    const { session, lease } = this.#parts;
    this.#isStopped = true;
    clearTimeout(this.#quietPass);
    this.#actor.stop();
    this.#releaseSlot();
    this.#wake();
    do await session.turnsTaken();
    while (session.isBusy);
    lease.stop();
    await session.turnsTaken();
  }

  #announce(to: CycleState): void {
    const from = this.#announced;
    this.#announced = to;
    if (from !== to) this.#parts.journal.emit({ type: 'transition', from, to });
  }

  #keepFrom(): number | null {
    return this.#wrapups.size === 0 ? null : Math.max(...Array.from(this.#wrapups, ({ keepFrom }) => keepFrom));
  }

  async #awaitTurn(snapshot: Snapshot, signal: AbortSignal): Promise<boolean> {
    const { session, services, lease } = this.#parts;
    this.#slot = await services.slots.acquire(
      { group: session.state.options.group, usage: snapshot.request.projected },
      signal,
    );
    if (signal.aborted) {
      this.#releaseSlot();
      return false;
    }
    const isOurs = await this.#runner.takeLease(snapshot, signal);
    if (!isOurs && !signal.aborted) lease.watch(() => this.changed());
    return isOurs;
  }

  async #summarize(snapshot: Snapshot, signal: AbortSignal): Promise<Attempt> {
    const { revoked } = this.#slot!;
    try {
      return await this.#runner.summarize(snapshot, AbortSignal.any([signal, revoked]));
    } catch (error) {
      if (revoked.aborted) return { paused: true };
      throw error;
    }
  }

  async #publish(snapshot: Snapshot, answer: Answer): Promise<boolean> {
    if (!(await this.#runner.publish(snapshot, answer))) return false;
    this.#onPublish?.();
    for (const wrapup of this.#wrapups) {
      wrapup.published++;
      if (!this.#isStopped) await this.#parts.session.turn(() => this.#reportProgress(wrapup));
    }
    return true;
  }

  async #reportProgress({ keepFrom, published }: Wrapup): Promise<void> {
    const { runnable } = await this.#parts.planner.scan('count', keepFrom);
    this.#parts.journal.emit({ type: 'progress', done: published, remaining: runnable });
  }

  #releaseSlot(): void {
    this.#slot?.free();
    this.#slot = undefined;
  }

  /** Resolves when the actor next comes to rest, or after `ms`. */
  #nextRest(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
      this.#waiters.push(() => {
        clearTimeout(timer);
        resolve();
      });
    });
  }

  #wake(): void {
    for (const waiter of this.#waiters.splice(0)) waiter();
  }
}
