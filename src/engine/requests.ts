import { compile, type Compiled } from '../compile/compile.js';
import { measure, measureParts } from '../compile/measure.js';
import type { Improviser } from '../compile/recover.js';
import { calibrate, providerTokens } from '../model/calibration.js';
import { OverBudgetError } from '../model/errors.js';
import type { CompiledRequest, CompileOptions } from '../model/interface.js';
import { isDegraded } from '../model/layout.js';
import { loadCounter } from '../model/tokenizer.js';
import { extract } from '../summarize/extractive/extract.js';
import { passagesOf } from '../summarize/passages.js';
import type { OpenSession } from './open-session.js';
import type { Resident } from './resident.js';

/** Usage can be reported for this many of the latest requests. */
const REMEMBERED_REQUESTS = 8;

/** Compiles the next request and stores its layout. Call it within a turn. */
export async function nextRequest(
  resident: Resident,
  { maxTokens = Infinity, flush = false }: CompileOptions,
): Promise<CompiledRequest> {
  const { session, journal, cycle } = resident;
  const { options, calibration, layout: before, sent } = session.state;
  const now = Date.now();
  const compilation = { now, flush, budget: Math.min(maxTokens, options.contextLimit), texts: session.store };
  let compiled = compile(session, compilation);
  if (!compiled.fits && options.overflow === 'recover') {
    compiled = compile(session, { ...compilation, improviser: await improviserFor(session) });
  }
  if (!compiled.fits) throw await overBudget(resident, compiled, compilation.budget);

  const { messages, sources, breakpoints, layout, counted, swap } = compiled;
  const requestId = `r${session.revision + 1}`;
  const requests = [...(sent?.requests ?? []), { id: requestId, counted }].slice(-REMEMBERED_REQUESTS);
  const swapped = swap && { layout, shownChanged: false };
  const tokensBefore = swap ? providerTokens(calibration, measure(session, before)) : 0;
  await session.commit({ state: { sent: { time: now, through: session.index.lastSeq, requests }, ...swapped } });
  const tokens = providerTokens(calibration, counted);
  const degraded = isDegraded(layout);
  if (swap) {
    journal.emit({ type: 'swapped', reason: swap, before: tokensBefore, after: tokens, degraded });
    cycle.changed();
  }
  return { messages, sources, breakpoints, tokens, swapped: swap !== undefined, degraded, requestId };
}

/** Sets a reported size against our count of the same request. Call it within a turn. */
export async function reportUsage(
  { session, cycle }: Resident,
  reported: number,
  requestId: string | undefined,
): Promise<void> {
  const { sent, layout, calibration } = session.state;
  const request = requestId === undefined ? sent?.requests.at(-1) : sent?.requests.find(({ id }) => id === requestId);
  if (requestId !== undefined && !request) return;
  const calibrated = calibrate(
    calibration,
    { counted: request?.counted ?? measure(session, layout), reported },
    session.state.options.contextLimit,
  );
  if (calibrated === calibration) return;
  await session.commit({ state: { calibration: calibrated } });
  cycle.changed();
}

async function improviserFor({ store }: OpenSession): Promise<Improviser> {
  const count = await loadCounter();
  return { count, extract: (range, tokens) => extract(passagesOf(store.messages(range)), tokens, count) };
}

async function overBudget(
  { session, planner }: Resident,
  { layout, counted }: Compiled,
  budget: number,
): Promise<OverBudgetError> {
  return new OverBudgetError({
    budget,
    actual: providerTokens(session.state.calibration, counted),
    parts: measureParts(session, layout),
    clearedBy: await planner.scan('remedies', isDegraded(layout)),
  });
}
