import { type Actor, createActor, fromPromise, waitFor } from 'xstate';
import { cycleMachine, extrasOf, type Now, workStateOf } from '../../../machines/cycle.js';
import { AT_REST, isNews, type Wrapup } from '../../../machines/cycle-setup.js';
import { SLOW_RETRY_MS } from '../../../machines/patience.js';
import { closed, hasCode, messageOf, notFound } from '../../model/errors.js';
import type { CycleState, StallCause } from '../../model/events.js';
import type { HistorianOptions, WrapupResult } from '../../model/interface.js';
import { keptStart } from '../../plan/boundary.js';
import { rangeOf } from '../../plan/job.js';
import type { Snapshot } from '../../plan/snapshot.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import { type ModelSettings, Models } from '../model-call/models.js';
import { learningScope } from '../model-call/proposals.js';
import { fundedSlot } from './funded-slot.js';
import { learn } from './learn.js';
import { Lease } from './lease.js';
import { Planner } from './planner.js';
import { publish } from './publish.js';
import type { Slot, Slots } from './slots.js';
import { StallKeeper } from './stall.js';
import { type Answer, summarize } from './summarize.js';

/** A slow retry must not keep a process alive that has nothing else to do. */
const CLOCK = {
  setTimeout: (callback: () => void, ms: number): NodeJS.Timeout =>
    ms >= SLOW_RETRY_MS ? setTimeout(callback, ms).unref() : setTimeout(callback, ms),
  clearTimeout,
};

/** Changes that leave the trigger quiet share one pass, this long after the last of them. */
const QUIET_PASS_MS = 2_000;

/** What the cycles of one engine share. */
interface CycleSettings extends ModelSettings {
  /** Names this engine in the leases that it holds. */
  holder: string;
  slots: Slots;
  background: boolean;
  inspect: HistorianOptions['inspect'];
}

const isAtRest = (now: Now): boolean => AT_REST.some((state) => now.matches(state));
const isSettled = (now: Now): boolean => isAtRest(now) && extrasOf(now).learning === 'resting';
const isDone = (now: Now): boolean => isAtRest(now) && now.value.lease !== 'elsewhere';

function hasLearned(now: Now): boolean {
  const { learning, pause, budget } = extrasOf(now);
  return learning === 'resting' && (now.context.learning.asked === 0 || pause === 'on' || budget === 'spent');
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
        trigger: fromPromise((step) => of(step).planner.trigger(step.input, step.signal)),
        takeSlot: fromPromise((step) => of(step).#takeSlot(step.input, step.signal)),
        watchBudget: fromPromise((step) => of(step).#budgetRenewed(step.signal)),
        takeLease: fromPromise((step) => of(step).#lease.take(step.input)),
        watchLease: fromPromise((step) => of(step).#lease.freed(step.signal)),
        validateSnapshot: fromPromise((step) => of(step).planner.isFresh(step.input)),
        refreshSnapshot: fromPromise((step) => of(step).planner.refresh(step.input)),
        summarize: fromPromise((step) => summarize(of(step).models, of(step).#lease, step.input, step.signal)),
        publish: fromPromise((step) => of(step).#publish(step.input.snapshot, step.input.answer as Answer)),
        learn: fromPromise((step) => learn(of(step).models, of(step).#slots, step.input, step.signal)),
      },
      actions: {
        announce: (step, { to }) => of(step).#announce(to),
        reportFire: (step, { reason, snapshot: { job, numbers } }) => {
          const { admittedWhole } = job;
          of(step).session.journal.emit({ type: 'fired', reason, ...rangeOf(job), admittedWhole, ...numbers });
        },
        reportStall: (step, { cause, isNew }) => {
          void of(step).stalls.keep(cause);
          if (isNew) of(step).session.journal.emit({ type: 'stalled', cause });
        },
        reportFault: (step, { error }) => {
          const cause = hasCode(error, 'store-failed') ? 'store' : 'planner';
          of(step).session.journal.emit({ type: 'failed', cause, message: messageOf(error) });
        },
        reportPause: (step) => of(step).session.journal.emit({ type: 'paused' }),
        freeSlot: (step) => of(step).#slot?.free(),
        renewLease: (step) => void of(step).#lease.renew(),
        freeLease: (step) => void of(step).#lease.release(),
      },
    });
  }

  readonly session: LoadedSession;
  readonly models: Models;
  readonly planner: Planner;
  readonly stalls: StallKeeper;
  readonly #lease: Lease;
  readonly #slots: Slots;
  readonly #actor: Actor<typeof cycleMachine>;
  #announced: CycleState = 'idle';
  #slot: Slot | undefined;
  #published = 0;
  #quietPass: NodeJS.Timeout | undefined;

  constructor(session: LoadedSession, settings: CycleSettings) {
    const { holder, slots, background, inspect } = settings;
    this.session = session;
    this.models = new Models(session, settings);
    this.planner = new Planner(session, this.models);
    this.stalls = new StallKeeper(session);
    this.#lease = new Lease(session, holder);
    this.#slots = slots;
    this.#actor = createActor(Cycle.#machine, { clock: CLOCK, id: session.id, inspect, input: { background } });
    Cycle.#bySystem.set(this.#actor.system, this);
    this.#actor.start();
    session.onDeleted = () => this.stop();
  }

  get state(): CycleState {
    return workStateOf(this.#now);
  }

  get stall(): StallCause | null {
    return this.#now.context.stall;
  }

  /** Summaries or learning wait for the group's budget. */
  get isUnfunded(): boolean {
    return extrasOf(this.#now).budget === 'spent';
  }

  /** Nothing is running, and nothing will until the session changes or a stall is tried again. */
  get isDormant(): boolean {
    const { asked, running } = this.#now.context.learning;
    const isAsked = extrasOf(this.#now).wrapup !== 'none' || running > 0 || (asked > 0 && !this.isUnfunded);
    return isDone(this.#now) && ['idle', 'stalled'].includes(this.state) && !isAsked && !this.#quietPass;
  }

  get #now(): Now {
    return this.#actor.getSnapshot();
  }

  get #isActive(): boolean {
    return this.#now.status === 'active';
  }

  /** `changed`, for what happens at every step. Call it within a turn. A pass costs more than the step itself. */
  stepped(): void {
    const [{ work }, { wrapup }] = [this.#now.value, extrasOf(this.#now)];
    const mayWait = (work === 'idle' || work === 'triggering') && wrapup === 'none' && this.#isActive;
    if (!mayWait || !this.planner.staysQuiet()) return this.changed();
    this.#quietPass = this.#quietPass?.refresh() ?? setTimeout(() => this.changed(), QUIET_PASS_MS).unref();
  }

  changed(): void {
    clearTimeout(this.#quietPass);
    this.#quietPass = undefined;
    // The machine would ignore it, but only after a search of all its regions.
    if (isNews(this.#now.context)) this.#send({ type: 'changed' });
  }

  setPaused(isPaused: boolean): void {
    this.#send({ type: isPaused ? 'pause' : 'resume' });
  }

  /** Resolves with true at the next publish, and with false after `ms` or where none can come. */
  async nextPublish(ms: number): Promise<boolean> {
    const before = this.#published;
    // The budget may have been raised a moment ago.
    if (ms > 0 && this.isUnfunded) this.changed();
    if (ms > 0) await this.#until((now) => this.#published > before || isAtRest(now), ms);
    return this.#published > before;
  }

  /** Waits for the work that the turns so far have caused. */
  async settled(): Promise<void> {
    if (this.#quietPass || this.isUnfunded) this.changed();
    await this.#until(isSettled);
    // A call that the pause has cut off is yet to be counted.
    if (extrasOf(this.#now).pause === 'on') await this.models.ended();
    await this.#turnsTaken();
  }

  /** Call it within a turn, and await the result outside. */
  async wrapup(keep: number): Promise<{ result: Promise<WrapupResult> }> {
    const wrapup = { keepFrom: keptStart(this.session.index, keep), publishedBefore: this.#published };
    await this.#reportProgress(wrapup);
    this.#send({ type: 'wrapup', wrapup });
    this.#askToLearn(this.session.index.lastSeq);
    // The wrapup ends first, since no chunk behind its tail can fire while it lasts.
    return { result: this.#resultOf(wrapup).then((result) => this.#awaited(hasLearned).then(() => result)) };
  }

  /** Call it within a turn, and await `done` outside. */
  learn(): { done: Promise<void> } {
    this.#askToLearn(this.session.index.lastSeq);
    return { done: this.#awaited(hasLearned) };
  }

  /** `#until`, for a host that waits. The watches on a lease or a budget do not keep its process alive. */
  async #awaited(condition: (now: Now) => boolean): Promise<void> {
    const alive = setInterval(() => {}, QUIET_PASS_MS);
    await this.#until(condition);
    clearInterval(alive);
  }

  async #resultOf(wrapup: Wrapup): Promise<WrapupResult> {
    try {
      await this.#awaited(isDone);
      if (!this.#isActive) throw this.session.isDeleted ? notFound(this.session.id) : closed();
      const remaining = await this.session.exclusively(() => this.planner.scan('count', wrapup.keepFrom));
      const stall = remaining.runnable > 0 ? this.stall : null;
      return { complete: remaining.total === 0, published: this.#published - wrapup.publishedBefore, remaining, stall };
    } finally {
      this.#send({ type: 'wrapupEnded', wrapup });
    }
  }

  /** Gives up background work and model calls, and ends every wait for them. */
  stop(): void {
    clearTimeout(this.#quietPass);
    this.#actor.stop();
    this.#slot?.free();
    this.models.stop();
  }

  /** An answer that is being published still is: the lease goes only after the turns that are under way. */
  async leave(): Promise<void> {
    this.stop();
    await this.models.ended();
    await this.#turnsTaken();
    if (this.#lease.isHeld) await this.#lease.release();
    await this.session.journal.flush();
  }

  #send(event: Parameters<Actor<typeof cycleMachine>['send']>[0]): void {
    if (this.#isActive) this.#actor.send(event);
  }

  /** It also ends after `timeout`, and when the actor stops. */
  async #until(condition: (now: Now) => boolean, timeout = Infinity): Promise<void> {
    if (this.#isActive) await waitFor(this.#actor, condition, { timeout }).catch(() => {});
  }

  #turnsTaken(): Promise<void> {
    return this.session.runtime.queues.passed(this.session.id);
  }

  #askToLearn(through: number): void {
    if (learningScope(this.session.state)) this.#send({ type: 'learn', through });
  }

  #announce(to: CycleState): void {
    const from = this.#announced;
    this.#announced = to;
    if (from !== to) this.session.journal.emit({ type: 'transition', from, to });
  }

  async #takeSlot({ request }: Snapshot, signal: AbortSignal): Promise<{ lack: 'spent' } | undefined> {
    const claim = (): Slot =>
      (this.#slot = this.#slots.claim({ group: this.session.state.options.group, usage: request.projected }));
    return (await fundedSlot(this.models, claim, signal)) ? undefined : { lack: 'spent' };
  }

  #budgetRenewed(signal: AbortSignal): Promise<void> {
    return this.session.runtime.budgets.outwait(this.session.state.options.group, 'spent', signal);
  }

  #publish(snapshot: Snapshot, answer: Answer): Promise<boolean> {
    return this.session.exclusively(async (access) => {
      if (!(await publish(access, this.#lease, snapshot, answer))) return false;
      this.#published++;
      if (snapshot.job.kind === 'chunk') this.#askToLearn(snapshot.job.last);
      if (this.#isActive) for (const wrapup of this.#now.context.wrapups) await this.#reportProgress(wrapup);
      return true;
    });
  }

  async #reportProgress({ keepFrom, publishedBefore }: Wrapup): Promise<void> {
    const { runnable } = await this.planner.scan('count', keepFrom);
    this.session.journal.emit({ type: 'progress', done: this.#published - publishedBefore, remaining: runnable });
  }
}
