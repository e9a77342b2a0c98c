import { assign, fromPromise, type PromiseActorLogic, setup } from 'xstate';
import type { CycleState, FireReason, StallCause } from '../src/model/events.js';
import type { Snapshot } from '../src/plan/snapshot.js';
import {
  afterFailure,
  afterNothingBuilt,
  afterStall,
  type Failure,
  FRESH,
  isStuck,
  type Patience,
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
export type Attempt<Answer = unknown> = { answer: Answer } | { failure: Failure } | { paused: true };

/** A stall is reported once, however many passes end in it. */
export interface Stall {
  cause: StallCause;
  isNew: boolean;
}

export interface CycleContext {
  /** How many changes were announced, how many when this pass began, and how many a pass has acted on. */
  changes: { announced: number; atPass: number; seen: number };
  patience: Patience;
  /** Passes in a row that found usage blocked above the threshold. */
  blockedPasses: number;
  /** The stall that was reported and has not ended. */
  stall: StallCause | null;
  snapshot: Snapshot | null;
  answer: unknown;
}

export type CycleEvent = { type: 'changed' };

function effect<Output, Input = unknown>(name: string): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => Promise.reject(new Error(`the cycle was not provided with ${name}`)));
}

/** The result of the actor that has just finished. */
const outputOf = <Output>(event: unknown): Output => (event as { output: Output }).output;

function blockerOf(event: unknown): StallCause | undefined {
  const pass = outputOf<Pass>(event);
  return pass.kind === 'rest' ? pass.blockedBy : undefined;
}

const enter = (to: CycleState): { type: 'announce'; params: { to: CycleState } } => ({
  type: 'announce',
  params: { to },
});

const withSnapshot = ({ context }: { context: CycleContext }): Snapshot => context.snapshot!;

const cycleSetup = setup({
  types: { context: {} as CycleContext, events: {} as CycleEvent },
  actors: {
    trigger: effect<Pass>('trigger'),
    /** Resolves with a summarizer slot and the lease, or with false. */
    awaitTurn: effect<boolean, Snapshot>('awaitTurn'),
    validateSnapshot: effect<boolean, Snapshot>('validateSnapshot'),
    refreshSnapshot: effect<Snapshot | undefined, Snapshot>('refreshSnapshot'),
    summarize: effect<Attempt, Snapshot>('summarize'),
    /** Resolves with false where the answer had to be discarded. */
    publish: effect<boolean, { snapshot: Snapshot; answer: unknown }>('publish'),
  },
  actions: {
    // The engine provides these.
    announce: (_step, _params: { to: CycleState }) => {},
    reportFire: (_step, _params: Fire) => {},
    reportStall: (_step, _params: Stall) => {},
    reportFault: (_step, _params: { error: unknown }) => {},
    freeSlot: () => {},
    freeLease: () => {},

    keepStall: assign(({ context }, { cause }: Stall) => ({
      stall: cause,
      patience: { ...context.patience, mayTry: false },
    })),
    countChange: assign({ changes: ({ context: { changes } }) => ({ ...changes, announced: changes.announced + 1 }) }),
    beginPass: assign({ changes: ({ context: { changes } }) => ({ ...changes, atPass: changes.announced }) }),
    seeChanges: assign({ changes: ({ context: { changes } }) => ({ ...changes, seen: changes.atPass }) }),
    askForPass: assign({ changes: ({ context: { changes } }) => ({ ...changes, seen: -1 }) }),
    allowOneTry: assign({ patience: ({ context }) => afterStall(context.patience) }),
    keepFire: assign(({ context, event }) => ({
      snapshot: outputOf<Fire>(event).snapshot,
      patience: { ...context.patience, mayTry: false },
    })),
    keepSnapshot: assign({ snapshot: ({ event }) => outputOf<Snapshot>(event) }),
    keepAnswer: assign({ answer: ({ event }) => outputOf<{ answer: unknown }>(event).answer }),
    forgetJob: assign({ snapshot: null, answer: null }),
    countRest: assign(({ context, event }) =>
      blockerOf(event)
        ? { patience: FRESH, blockedPasses: context.blockedPasses + 1 }
        : { patience: FRESH, blockedPasses: 0, stall: null },
    ),
    countPublish: assign(({ context }) => ({
      patience: FRESH,
      stall: context.blockedPasses >= STALL_PASSES ? context.stall : null,
    })),
    countNothingBuilt: assign({ patience: ({ context }) => afterNothingBuilt(context.patience) }),
    countFailure: assign({
      patience: ({ context, event }) => afterFailure(context.patience, outputOf<{ failure: Failure }>(event).failure),
    }),
    excuse: assign({ patience: ({ context }) => ({ ...context.patience, backOffMs: 0, mayTry: true }) }),
    countFault: assign({ patience: ({ context }) => afterFailure(context.patience, { cause: 'engine' }) }),
  },
  guards: {
    hasChanged: ({ context: { changes } }) => changes.announced > changes.seen,
    mayRetry: ({ context: { changes, patience } }) =>
      !patience.isToldToWait && (changes.announced > changes.seen || patience.hasMovedOn),
    isStuck: ({ context }) => isStuck(context.patience),
    fired: ({ event }) => outputOf<Pass>(event).kind === 'fire',
    firedInVain: ({ context, event }) => outputOf<Pass>(event).kind === 'fire' && isStuck(context.patience),
    isBlocked: ({ event }) => blockerOf(event) !== undefined,
    staysBlocked: ({ context, event }) => blockerOf(event) !== undefined && context.blockedPasses + 1 >= STALL_PASSES,
    succeeded: ({ event }) => Boolean(outputOf(event)),
    isFresh: ({ event }) => outputOf<boolean>(event),
    floorWasLifted: ({ context }) => context.snapshot!.request.liftLivePromptFloor,
    wasPaused: ({ event }) => 'paused' in outputOf<Attempt>(event),
    wasAccepted: ({ event }) => 'answer' in outputOf<Attempt>(event),
  },
  delays: {
    backOff: ({ context }) => context.patience.backOffMs,
    slowRetry: ({ context }) => context.patience.slowRetryMs,
  },
});

type Step = { context: CycleContext; event: unknown };

function stall(
  causeOf: (step: Step) => StallCause,
): { type: 'reportStall' | 'keepStall'; params: (step: Step) => Stall }[] {
  const params = (step: Step): Stall => ({ cause: causeOf(step), isNew: causeOf(step) !== step.context.stall });
  return [
    { type: 'reportStall', params },
    { type: 'keepStall', params },
  ];
}

const fault = [
  { type: 'reportFault', params: ({ event }: { event: { error: unknown } }) => ({ error: event.error }) },
  'countFault',
] as const;

const refresh = {
  src: 'refreshSnapshot',
  input: withSnapshot,
  onDone: [
    { guard: 'succeeded', target: 'summarizing', actions: 'keepSnapshot' },
    { target: 'idle', actions: 'countNothingBuilt' },
  ],
  onError: { target: 'idle', actions: [...fault, 'askForPass'] },
} as const;

/** One session's cycle: trigger, validate, refresh, summarize, publish. The engine provides every effect. */
export const cycleMachine = cycleSetup.createMachine({
  id: 'cycle',
  initial: 'idle',
  context: {
    changes: { announced: 0, atPass: 0, seen: 0 },
    patience: FRESH,
    blockedPasses: 0,
    stall: null,
    snapshot: null,
    answer: null,
  },
  on: { changed: { actions: 'countChange' } },
  states: {
    idle: {
      entry: [enter('idle'), 'forgetJob', 'freeSlot', 'freeLease'],
      always: [
        { guard: 'hasChanged', target: 'triggering' },
        { guard: 'isStuck', target: 'triggering' },
      ],
    },
    triggering: {
      entry: [enter('triggering'), 'forgetJob', 'beginPass'],
      invoke: {
        src: 'trigger',
        onDone: [
          { guard: 'firedInVain', target: 'stalled', actions: stall(({ context }) => context.patience.cause) },
          {
            guard: 'fired',
            target: 'waiting',
            actions: ['seeChanges', 'keepFire', { type: 'reportFire', params: ({ event }) => outputOf<Fire>(event) }],
          },
          {
            guard: 'staysBlocked',
            target: 'stalled',
            actions: ['seeChanges', 'countRest', ...stall(({ event }) => blockerOf(event)!)],
          },
          // The alarm must not wait for the host's next message, which may never fit.
          { guard: 'isBlocked', target: 'idle', actions: ['countRest', 'askForPass'] },
          { target: 'idle', actions: ['seeChanges', 'countRest'] },
        ],
        onError: { target: 'stalled', actions: ['seeChanges', ...fault, ...stall(() => 'engine')] },
      },
    },
    waiting: {
      entry: enter('waiting'),
      invoke: {
        src: 'awaitTurn',
        input: withSnapshot,
        onDone: [
          { guard: 'succeeded', target: 'validating' },
          { target: 'idle', actions: assign({ patience: FRESH }) },
        ],
        onError: { target: 'idle', actions: [...fault, 'askForPass'] },
      },
    },
    validating: {
      entry: enter('validating'),
      invoke: {
        src: 'validateSnapshot',
        input: withSnapshot,
        onDone: [
          { guard: 'isFresh', target: 'summarizing' },
          { guard: 'floorWasLifted', target: 'refreshingWithLift' },
          { target: 'refreshing' },
        ],
        onError: { target: 'refreshing' },
      },
    },
    refreshing: { entry: enter('refreshing'), invoke: refresh },
    refreshingWithLift: { entry: enter('refreshingWithLift'), invoke: refresh },
    summarizing: {
      entry: enter('summarizing'),
      exit: 'freeSlot',
      invoke: {
        src: 'summarize',
        input: withSnapshot,
        onDone: [
          { guard: 'wasAccepted', target: 'publishing', actions: 'keepAnswer' },
          { guard: 'wasPaused', target: 'backingOff', actions: 'excuse' },
          { target: 'backingOff', actions: 'countFailure' },
        ],
        onError: { target: 'backingOff', actions: [...fault] },
      },
    },
    publishing: {
      entry: enter('publishing'),
      invoke: {
        src: 'publish',
        input: ({ context }) => ({ snapshot: context.snapshot!, answer: context.answer }),
        onDone: [
          { guard: 'succeeded', target: 'triggering', actions: 'countPublish' },
          { target: 'triggering', actions: 'countNothingBuilt' },
        ],
        onError: { target: 'backingOff', actions: [...fault] },
      },
    },
    backingOff: {
      entry: enter('backingOff'),
      after: { backOff: 'triggering' },
    },
    stalled: {
      entry: [enter('stalled'), 'freeLease'],
      exit: 'allowOneTry',
      always: { guard: 'mayRetry', target: 'triggering' },
      after: { slowRetry: 'triggering' },
    },
  },
});
