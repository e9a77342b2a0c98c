import { and, assign, fromPromise, not, or, type PromiseActorLogic, raise, setup, stateIn } from 'xstate';
import type { Lack } from '../src/model/budget.js';
import type { CycleState, FireReason, StallCause } from '../src/model/events.js';
import type { Snapshot } from '../src/plan/snapshot.js';
import {
  afterFailure,
  afterNoRoom,
  afterNothingBuilt,
  afterStall,
  type Failure,
  FRESH,
  isStuck,
  type Patience,
  RENEW_EVERY_MS,
  STALL_PASSES,
} from './patience.js';

export interface Fire {
  kind: 'fire';
  reason: FireReason;
  snapshot: Snapshot;
}

/** `blockedBy` is set where usage is above the threshold and new messages cannot help. */
export type Pass = Fire | { kind: 'rest'; blockedBy: StallCause | undefined };

/** What summarizing hands to publishing. The machine never looks inside `answer`. */
export type Attempt<Answer = unknown> = { answer: Answer } | { failure: Failure } | { lack: Lack };

/** A stall is reported once, however many passes end in it. */
export interface Stall {
  cause: StallCause;
  isNew: boolean;
}

export interface Wrapup {
  /** Fixed at the call, so that later appends cannot draw it out. */
  keepFrom: number;
  publishedBefore: number;
}

export interface CycleContext {
  /** Without it, only a wrapup starts work. */
  background: boolean;
  wrapups: Wrapup[];
  /** The latest change: no pass has begun on it, one has, or one has acted on it. */
  change: 'new' | 'inPass' | 'seen';
  patience: Patience;
  /** Passes in a row that found usage blocked above the threshold. */
  blockedPasses: number;
  /** The stall that was reported and has not ended. */
  stall: StallCause | null;
  snapshot: Snapshot | null;
  /** The seq up to which learning has been asked for, and up to which it is under way. 0 where it is not. */
  learning: { asked: number; running: number };
}

export type CycleEvent =
  | { type: 'changed' | 'pause' | 'resume' | 'leaseTaken' | 'leaseRefused' | 'budgetSpent' }
  | { type: 'wrapup' | 'wrapupEnded'; wrapup: Wrapup }
  | { type: 'learn'; through: number };

function effect<Output, Input = unknown>(name: string): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => Promise.reject(new Error(`the cycle was not provided with ${name}`)));
}

/** The result of the actor that has just finished. */
export const outputOf = <Output>(event: unknown): Output => (event as { output: Output }).output;

const lackOf = (event: unknown): Lack | undefined => outputOf<{ lack?: Lack } | undefined>(event)?.lack;

const wrapupOf = (event: unknown): Wrapup => (event as { wrapup: Wrapup }).wrapup;

export function blockerOf(event: unknown): StallCause | undefined {
  const pass = outputOf<Pass>(event);
  return pass.kind === 'rest' ? pass.blockedBy : undefined;
}

/** Nothing runs in these, and nothing will before a change, a retry or a resume. */
export const AT_REST = [
  { work: 'idle' },
  { work: 'stalled' },
  { work: { waiting: 'forResume' } },
  { work: { backingOff: 'paused' } },
] as const;

const PAUSED = { extras: { inUse: { pause: 'on' } } } as const;

const mayWork = ({ background, wrapups }: CycleContext): boolean => background || wrapups.length > 0;

/** Whether `changed` would do anything. */
export const isNews = (context: CycleContext): boolean => context.change !== 'new' && mayWork(context);

/** A change that came during the pass is left for the next. */
const afterPass = ({ change }: CycleContext): CycleContext['change'] => (change === 'new' ? 'new' : 'seen');

/** The cycle's vocabulary: its effects, actions and guards. Each `assign` copies the whole state, so a step has few. */
export const cycleSetup = setup({
  types: {
    context: {} as CycleContext,
    events: {} as CycleEvent,
    input: {} as { background: boolean },
  },
  actors: {
    /** It is given the start of a running wrapup's tail. */
    trigger: effect<Pass, number | null>('trigger'),
    /** It takes none where the group's budget is spent, and says so. */
    takeSlot: effect<{ lack: 'spent' } | undefined, Snapshot>('takeSlot'),
    /** Resolves when it no longer is. */
    watchBudget: effect<void>('watchBudget'),
    /** Resolves with false where another process has it. */
    takeLease: effect<boolean, Snapshot>('takeLease'),
    /** Resolves when that process is done or gone. */
    watchLease: effect<void>('watchLease'),
    validateSnapshot: effect<boolean, Snapshot>('validateSnapshot'),
    refreshSnapshot: effect<Snapshot | undefined, Snapshot>('refreshSnapshot'),
    summarize: effect<Attempt, Snapshot>('summarize'),
    /** Resolves with false where the answer had to be discarded. */
    publish: effect<boolean, { snapshot: Snapshot; answer: unknown }>('publish'),
    /** It is given the last seq to learn from, and reports its own faults. Resolves with false where the budget is spent. */
    learn: effect<boolean, number>('learn'),
  },
  actions: {
    // The engine provides these.
    announce: (_step, _params: { to: CycleState }) => {},
    reportFire: (_step, _params: Fire) => {},
    reportStall: (_step, _params: Stall) => {},
    reportFault: (_step, _params: { error: unknown }) => {},
    reportPause: () => {},
    freeSlot: () => {},
    renewLease: () => {},
    freeLease: () => {},

    raiseAgain: raise(({ event }) => event),
    noteChange: raise({ type: 'changed' }),
    noteBudgetSpent: raise({ type: 'budgetSpent' }),
    addWrapup: assign({ wrapups: ({ context, event }) => [...context.wrapups, wrapupOf(event)], change: 'new' }),
    dropWrapup: assign({ wrapups: ({ context, event }) => context.wrapups.filter((each) => each !== wrapupOf(event)) }),
    keepStall: assign(({ context }, { cause }: Stall) => ({
      stall: cause,
      patience: { ...context.patience, mayTry: false },
    })),
    askForPass: assign({ change: 'new' }),
    beginPass: assign(({ context: { change } }) => ({
      snapshot: null,
      change: change === 'seen' ? 'seen' : 'inPass',
    })),
    seeChanges: assign({ change: ({ context }) => afterPass(context) }),
    allowOneTry: assign({ patience: ({ context }) => afterStall(context.patience) }),
    keepFire: assign(({ context, event }) => ({
      change: afterPass(context),
      snapshot: outputOf<Fire>(event).snapshot,
      patience: { ...context.patience, mayTry: false },
    })),
    keepSnapshot: assign({ snapshot: ({ event }) => outputOf<Snapshot>(event) }),
    countRest: assign(({ context, event }) => ({
      change: afterPass(context),
      patience: FRESH,
      ...(blockerOf(event) ? { blockedPasses: context.blockedPasses + 1 } : { blockedPasses: 0, stall: null }),
    })),
    countPublish: assign(({ context }) => ({
      patience: FRESH,
      stall: context.blockedPasses >= STALL_PASSES ? context.stall : null,
    })),
    countNothingBuilt: assign({ patience: ({ context }) => afterNothingBuilt(context.patience) }),
    countFailure: assign({
      patience: ({ context, event }) => afterFailure(context.patience, outputOf<{ failure: Failure }>(event).failure),
    }),
    excuse: assign({ patience: ({ context }) => ({ ...context.patience, backOffMs: 0, mayTry: true }) }),
    waitForRoom: assign({ patience: ({ context }) => afterNoRoom(context.patience) }),
    askToLearn: assign(({ context: { learning }, event }) => ({
      learning: { ...learning, asked: Math.max(learning.asked, (event as { through: number }).through) },
    })),
    beginLearning: assign({ learning: ({ context }) => ({ asked: 0, running: context.learning.asked }) }),
    putOffLearning: assign(({ context: { learning } }) => ({
      learning: { asked: Math.max(learning.asked, learning.running), running: 0 },
    })),
    endLearning: assign({ learning: ({ context }) => ({ ...context.learning, running: 0 }) }),
    countFault: assign({ patience: ({ context }) => afterFailure(context.patience, { cause: 'engine' }) }),
  },
  guards: {
    isUnwanted: ({ context }) => !mayWork(context),
    isNews: ({ context }) => isNews(context),
    noWrapupIsLeft: ({ context }) => context.wrapups.length === 0,
    isTriggering: stateIn({ work: 'triggering' }),
    isPaused: stateIn(PAUSED),
    waitsInPause: and([stateIn(PAUSED), ({ context }) => context.patience.backOffMs > 0]),
    isAtRest: or(AT_REST.map((state) => stateIn(state))),
    /** Summaries go first, and a process that has the lease will learn by itself. */
    mayLearn: and([
      ({ context }) => context.learning.asked > 0,
      or([stateIn({ work: 'idle' }), stateIn({ work: 'stalled' })]),
      not(stateIn({ lease: 'elsewhere' })),
      stateIn({ extras: { inUse: { pause: 'off', budget: 'open' } } }),
    ]),
    hasChanged: ({ context }) => context.change !== 'seen' && mayWork(context),
    mayRetry: ({ context: { change, patience } }) =>
      !patience.isToldToWait && (change !== 'seen' || patience.hasMovedOn),
    isStuck: ({ context }) => isStuck(context.patience) && mayWork(context),
    fired: ({ event }) => outputOf<Pass>(event).kind === 'fire',
    firedInVain: ({ context, event }) => outputOf<Pass>(event).kind === 'fire' && isStuck(context.patience),
    isBlocked: ({ event }) => blockerOf(event) !== undefined,
    staysBlocked: ({ context, event }) => blockerOf(event) !== undefined && context.blockedPasses + 1 >= STALL_PASSES,
    succeeded: ({ event }) => Boolean(outputOf(event)),
    isFresh: ({ event }) => outputOf<boolean>(event),
    floorWasLifted: ({ context }) => context.snapshot!.request.liftLivePromptFloor,
    budgetIsHeld: ({ event }) => lackOf(event) === 'held',
    budgetIsSpent: ({ event }) => lackOf(event) === 'spent',
    wasAccepted: ({ event }) => 'answer' in outputOf<Attempt>(event),
  },
  delays: {
    renewal: RENEW_EVERY_MS,
    backOff: ({ context }) => context.patience.backOffMs,
    slowRetry: ({ context }) => context.patience.slowRetryMs,
  },
});
