import { measure } from '../compile/measure.js';
import { calibrate, overflowed, providerTokens } from '../model/calibration.js';
import type { Overflow } from '../model/overflow.js';
import type { Resident } from './resident.js';

// What the provider said of a request. Call these within a turn.

/** How far past its limit a refused request is taken to be, where the provider gives no size. */
const UNKNOWN_EXCESS = 1.1;

/** Sets a reported size against our count of the same request. */
export async function reportUsage(
  { session, cycle }: Resident,
  reported: number,
  requestId: string | undefined,
): Promise<void> {
  const { sent, layout, calibration, options } = session.state;
  const request = requestId === undefined ? sent?.requests.at(-1) : sent?.requests.find(({ id }) => id === requestId);
  if (requestId !== undefined && !request) return;
  const calibrated = calibrate(
    calibration,
    { counted: request?.counted ?? measure(session, layout), reported },
    options.contextLimit,
  );
  if (calibrated === calibration) return;
  await session.commit({ state: { calibration: calibrated } });
  cycle.stepped();
}

/** Lowers the limit, raises the estimate, or both, until the refused request would no longer fit. */
export async function reportOverflow({ session, cycle }: Resident, overflow: Overflow): Promise<void> {
  const { sent, layout, calibration, options, askedLimit } = session.state;
  const counted = sent?.requests.at(-1)?.counted ?? measure(session, layout);
  const { actual } = overflow;
  const limit = overflow.limit && Math.min(overflow.limit, options.contextLimit);
  const size = actual ?? Math.max(providerTokens(calibration, counted), Math.ceil((limit ?? 0) * UNKNOWN_EXCESS));
  const room = limit !== undefined && limit < size ? limit : Math.floor(size / UNKNOWN_EXCESS);
  const contextLimit = Math.max(1, Math.min(options.contextLimit, room));
  await session.commit({
    state: {
      calibration: overflowed(calibration, { counted, reported: size }, contextLimit),
      ...(contextLimit < options.contextLimit && {
        options: { ...options, contextLimit },
        askedLimit: askedLimit ?? options.contextLimit,
      }),
    },
  });
  cycle.changed();
}
