import { UNCALIBRATED } from '../model/calibration.js';
import { overflowed, providerTokens, withOwnCount } from './calibrate.js';
import type { Guess } from '../model/events.js';
import type { Overflow } from './overflow.js';
import type { SessionState } from '../model/state.js';

/** The part of a session that a provider's word can change. */
export type Learned = Pick<SessionState, 'options' | 'askedLimit' | 'calibration'>;

/** How far past its limit a refused request is taken to be, where the provider gives no size. */
const UNKNOWN_EXCESS = 1.1;
/** A degraded request ages a guessed limit as much as this many others. */
const DEGRADED_AGE = 8;
const BYTES_AFTER_REFUSAL = 0.7;
const MOST_PATIENCE = 512;
/** The degraded requests that an estimate may cause with no report to bear it out. */
const MOST_UNCONFIRMED = 4;

/** The limit that is no guess: the host's, or a lower one that the provider named. */
function knownLimit({ options, askedLimit, calibration }: Learned): number {
  return Math.min(askedLimit ?? options.contextLimit, calibration.window.named ?? Infinity);
}

function isLimitGuessed(learned: Learned): boolean {
  return learned.options.contextLimit < knownLimit(learned);
}

function withLimit({ options, askedLimit, calibration }: Learned, contextLimit: number): Learned {
  const asked = askedLimit ?? options.contextLimit;
  return { options: { ...options, contextLimit }, askedLimit: contextLimit < asked ? asked : null, calibration };
}

/** Lowers the limit, raises the estimate, or both, until the refused request would no longer fit. */
export function afterOverflow(learned: Learned, counted: number, { limit, actual, output = 0 }: Overflow): Learned {
  const { options, calibration } = learned;
  const { named, patience, lapsed } = calibration.window;
  const estimate = providerTokens(calibration, counted);
  const room = limit === undefined ? undefined : Math.min(limit - output, options.contextLimit);
  const size = actual ?? Math.max(estimate, Math.ceil((room ?? 0) * UNKNOWN_EXCESS));
  const guessed =
    room !== undefined && room < size ? room : Math.min(Math.floor(size / UNKNOWN_EXCESS), lapsed ?? Infinity);
  // Where the answer alone fills the window, no shorter prompt would help.
  const contextLimit = Math.min(options.contextLimit, limit ?? Infinity, guessed > 0 ? guessed : Infinity);
  const window = {
    named: limit === undefined ? named : Math.min(limit, named ?? Infinity),
    age: 0,
    patience: lapsed === null ? patience : doubled(patience),
    lapsed: null,
  };
  const raised = overflowed(calibration, { counted, reported: size }, contextLimit);
  return withLimit({ ...learned, calibration: { ...raised, window } }, contextLimit);
}

/** A request of `refused` bytes was too large. */
export function afterTooLarge({ calibration }: Learned, refused: number): Learned['calibration'] {
  const most = Math.min(Math.ceil(BYTES_AFTER_REFUSAL * refused), calibration.bytes.most ?? Infinity);
  return { ...calibration, bytes: { ...calibration.bytes, most, age: 0 } };
}

/** The host's bound on a request's bytes, or a lower one that was guessed. */
export function byteLimit({ options, calibration }: Learned): number {
  return Math.min(options.maxRequestBytes ?? Infinity, calibration.bytes.most ?? Infinity);
}

function doubled(patience: number): number {
  return Math.min(2 * patience, MOST_PATIENCE);
}

/** A request that went through, and was larger than a lapsed guess, shows that guess to have been wrong. */
export function afterSuccess({ calibration }: Learned, counted: number): Learned['calibration'] {
  const { window } = calibration;
  if (window.lapsed === null || providerTokens(calibration, counted) <= window.lapsed * UNKNOWN_EXCESS ** 2)
    return calibration;
  return { ...calibration, window: { ...UNCALIBRATED.window, named: window.named } };
}

/** Ages the guesses by one request. Where there are none, it gives the calibration that it was given. */
export function afterRequest(learned: Learned, degraded: boolean): Learned['calibration'] {
  const { calibration } = learned;
  const { window, bytes } = calibration;
  const unconfirmed = degraded && raisesCount(learned) ? calibration.unconfirmed + 1 : 0;
  const windowAge = isLimitGuessed(learned) ? window.age + (degraded ? DEGRADED_AGE : 1) : 0;
  const bytesAge = bytes.most === null ? 0 : bytes.age + 1;
  if (unconfirmed === calibration.unconfirmed && windowAge === window.age && bytesAge === bytes.age) return calibration;
  return { ...calibration, unconfirmed, window: { ...window, age: windowAge }, bytes: { ...bytes, age: bytesAge } };
}

function raisesCount({ calibration }: Learned): boolean {
  return calibration.ratio > 1 || calibration.overhead > 0;
}

/** What has stood long enough. No request is larger than a guessed limit, so only giving it up can show it too low. */
export function dueGuesses(learned: Learned): Guess[] {
  const { unconfirmed, window, bytes } = learned.calibration;
  const isDue: Record<Guess, boolean> = {
    estimate: unconfirmed >= MOST_UNCONFIRMED,
    limit: isLimitGuessed(learned) && window.age >= window.patience,
    bytes: bytes.most !== null && bytes.age >= bytes.patience,
  };
  return (Object.keys(isDue) as Guess[]).filter((guess) => isDue[guess]);
}

/** What could be given up for a request that does not fit, in the order to try it. */
export function waysOut(learned: Learned): Guess[][] {
  const held = (['limit', 'estimate'] as const).filter((guess) =>
    guess === 'limit' ? isLimitGuessed(learned) : raisesCount(learned),
  );
  return [...held.map((guess) => [guess]), ...(held.length > 1 ? [held] : [])];
}

/** `counted` is our count of the request that the guesses stood in the way of, or 0. */
export function without(learned: Learned, guesses: readonly Guess[], counted: number): Learned {
  if (guesses.length === 0) return learned;
  const { options, askedLimit } = learned;
  let calibration = guesses.includes('estimate') ? withOwnCount(learned.calibration, counted) : learned.calibration;
  if (guesses.includes('bytes'))
    calibration = { ...calibration, bytes: { most: null, age: 0, patience: doubled(calibration.bytes.patience) } };
  if (!guesses.includes('limit')) return { options, askedLimit, calibration };
  const lapsed = Math.max(options.contextLimit, Math.ceil(providerTokens(calibration, counted) * UNKNOWN_EXCESS));
  const window = { ...calibration.window, age: 0, lapsed };
  return withLimit({ options, askedLimit, calibration: { ...calibration, window } }, knownLimit(learned));
}
