import { assign, raise, type SnapshotFrom } from 'xstate';
import type { CycleState, StallCause } from '../src/model/events.js';
import type { Snapshot } from '../src/plan/snapshot.js';
import { blockerOf, type CycleContext, cycleSetup, type Fire, outputOf, type Stall } from './cycle-setup.js';
import { FRESH } from './patience.js';

const enter = (to: CycleState): { type: 'announce'; params: { to: CycleState } } => ({
  type: 'announce',
  params: { to },
});

const withSnapshot = ({ context }: { context: CycleContext }): Snapshot => context.snapshot!;

const keepFrom = ({ context: { wrapups } }: { context: CycleContext }): number | null =>
  wrapups.length === 0 ? null : Math.max(...wrapups.map((wrapup) => wrapup.keepFrom));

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

const unfunded = ['waitForRoom', ...stall(() => 'spend-limit'), 'noteBudgetSpent'] as const;

/** The wrapup that asked for this work has ended, and `background` is off. */
const unwanted = { guard: 'isUnwanted', target: '#cycle.work.idle' } as const;

const refresh = {
  src: 'refreshSnapshot',
  input: withSnapshot,
  onDone: [
    { guard: 'succeeded', target: 'summarizing', actions: 'keepSnapshot' },
    { target: 'idle', actions: 'countNothingBuilt' },
  ],
  onError: { target: 'idle', actions: [...fault, 'askForPass'] },
} as const;

/** Trigger, validate, refresh, summarize, publish. */
const work = cycleSetup.createStateConfig({
  initial: 'idle',
  states: {
    idle: {
      entry: [enter('idle'), 'freeSlot'],
      always: [
        { guard: 'hasChanged', target: 'triggering' },
        { guard: 'isStuck', target: 'triggering' },
      ],
    },
    triggering: {
      entry: [enter('triggering'), 'beginPass'],
      always: unwanted,
      invoke: {
        src: 'trigger',
        input: keepFrom,
        onDone: [
          { guard: 'firedInVain', target: 'stalled', actions: stall(({ context }) => context.patience.cause) },
          {
            guard: 'fired',
            target: 'waiting',
            actions: ['keepFire', { type: 'reportFire', params: ({ event }) => outputOf<Fire>(event) }],
          },
          {
            guard: 'staysBlocked',
            target: 'stalled',
            actions: ['countRest', ...stall(({ event }) => blockerOf(event)!)],
          },
          // The alarm must not wait for the host's next message, which may never fit.
          { guard: 'isBlocked', target: 'idle', actions: ['countRest', 'askForPass'] },
          { target: 'idle', actions: 'countRest' },
        ],
        onError: { target: 'stalled', actions: ['seeChanges', ...fault, ...stall(() => 'engine')] },
      },
    },
    waiting: {
      entry: enter('waiting'),
      initial: 'forSlot',
      states: {
        forSlot: {
          always: { guard: 'isPaused', target: 'forResume', actions: 'freeSlot' },
          invoke: {
            src: 'takeSlot',
            input: withSnapshot,
            onDone: [
              { guard: 'budgetIsSpent', target: '#cycle.work.stalled', actions: [...unfunded] },
              { target: 'forLease' },
            ],
            onError: { target: '#cycle.work.backingOff', actions: [...fault, 'freeSlot'] },
          },
        },
        forResume: { entry: 'reportPause', always: unwanted, on: { resume: 'forSlot' } },
        forLease: {
          invoke: {
            src: 'takeLease',
            input: withSnapshot,
            onDone: [
              { guard: 'succeeded', target: '#cycle.work.validating', actions: raise({ type: 'leaseTaken' }) },
              { target: '#cycle.work.idle', actions: [assign({ patience: FRESH }), raise({ type: 'leaseRefused' })] },
            ],
            onError: { target: '#cycle.work.idle', actions: [...fault, 'askForPass'] },
          },
        },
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
      always: { guard: 'isPaused', target: 'backingOff', actions: 'excuse' },
      invoke: {
        src: 'summarize',
        input: withSnapshot,
        onDone: [
          { guard: 'wasAccepted', target: 'publishing' },
          { guard: 'budgetIsSpent', target: 'stalled', actions: [...unfunded] },
          { guard: 'budgetIsHeld', target: 'backingOff', actions: 'waitForRoom' },
          { target: 'backingOff', actions: 'countFailure' },
        ],
        onError: { target: 'backingOff', actions: [...fault] },
      },
    },
    publishing: {
      entry: enter('publishing'),
      invoke: {
        src: 'publish',
        input: ({ context, event }) => ({ snapshot: context.snapshot!, ...outputOf<{ answer: unknown }>(event) }),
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
      initial: 'active',
      states: { active: { always: { guard: 'waitsInPause', target: 'paused' } }, paused: { on: { resume: 'active' } } },
    },
    stalled: {
      entry: enter('stalled'),
      exit: 'allowOneTry',
      always: { guard: 'mayRetry', target: 'triggering' },
      after: { slowRetry: 'triggering' },
    },
  },
});

/** Of several processes, the one that has the lease works. It keeps it only while there is work that it may do. */
const lease = cycleSetup.createStateConfig({
  initial: 'free',
  states: {
    free: { on: { leaseTaken: 'held', leaseRefused: 'elsewhere' } },
    held: {
      after: { renewal: { target: 'held', reenter: true, actions: 'renewLease' } },
      always: { guard: 'isAtRest', target: 'free', actions: 'freeLease' },
      on: { leaseRefused: 'elsewhere' },
    },
    elsewhere: {
      invoke: { src: 'watchLease', onDone: { target: 'free', actions: 'noteChange' } },
      on: { leaseTaken: 'held' },
    },
  },
});

/** Every pass and every call to learn asks anew: the budget may have been raised, or the session moved to another group. */
const budget = cycleSetup.createStateConfig({
  initial: 'open',
  states: {
    open: { on: { budgetSpent: 'spent' } },
    spent: {
      always: { guard: 'isTriggering', target: 'open' },
      invoke: { src: 'watchBudget', onDone: { target: 'open', actions: 'noteChange' } },
      on: { learn: { target: 'open', actions: 'noteChange' } },
    },
  },
});

const pause = cycleSetup.createStateConfig({
  initial: 'off',
  states: { off: { on: { pause: 'on' } }, on: { on: { resume: 'off' } } },
});

const wrapup = cycleSetup.createStateConfig({
  initial: 'none',
  states: {
    none: { on: { wrapup: { target: 'running', actions: 'addWrapup' } } },
    running: {
      on: { wrapup: { actions: 'addWrapup' }, wrapupEnded: { actions: 'dropWrapup' } },
      always: { guard: 'noWrapupIsLeft', target: 'none' },
    },
  },
});

/** It runs beside the work, so that a slow or failing call holds up no summary. */
const learning = cycleSetup.createStateConfig({
  initial: 'resting',
  on: { learn: { actions: 'askToLearn' } },
  states: {
    resting: { always: { guard: 'mayLearn', target: 'proposing', actions: 'beginLearning' } },
    proposing: {
      always: { guard: 'isPaused', target: 'resting', actions: 'putOffLearning' },
      invoke: {
        src: 'learn',
        input: ({ context }) => context.learning.running,
        onDone: [
          { guard: 'succeeded', target: 'resting', actions: 'endLearning' },
          { target: 'resting', actions: ['putOffLearning', 'noteBudgetSpent'] },
        ],
      },
    },
  },
});

/** Each step of XState takes time for every active state, and most sessions never need these four. */
const enterExtras = { target: 'inUse', actions: 'raiseAgain' } as const;

const extras = cycleSetup.createStateConfig({
  initial: 'unused',
  states: {
    unused: { on: { pause: enterExtras, wrapup: enterExtras, budgetSpent: enterExtras, learn: enterExtras } },
    inUse: { type: 'parallel', states: { pause, wrapup, budget, learning } },
  },
});

/** One session's cycle. The engine provides every effect. */
export const cycleMachine = cycleSetup.createMachine({
  id: 'cycle',
  type: 'parallel',
  context: ({ input }) => ({
    background: input.background,
    wrapups: [],
    change: 'seen',
    patience: FRESH,
    blockedPasses: 0,
    stall: null,
    snapshot: null,
    learning: { asked: 0, running: 0 },
  }),
  on: { changed: { guard: 'isNews', actions: 'askForPass' } },
  states: { work, lease, extras },
});

export type Now = SnapshotFrom<typeof cycleMachine>;

type Extras = Exclude<Now['value']['extras'], string>['inUse'];

const UNUSED = {
  pause: pause.initial,
  wrapup: wrapup.initial,
  budget: budget.initial,
  learning: learning.initial,
} as Extras;

export function extrasOf({ value }: Now): Extras {
  return value.extras === 'unused' ? UNUSED : value.extras.inUse;
}

/** What `status` and `transition` events call the state. */
export function workStateOf({ value }: Now): CycleState {
  return typeof value.work === 'string' ? value.work : (Object.keys(value.work)[0] as CycleState);
}
