import { compile, type Compiled } from '../../compile/compile.js';
import { mapSlowly } from '../../compile/improviser.js';
import { measure, measureParts } from '../../compile/measure.js';
import { bytesOf } from '../../compile/media.js';
import { swapEffect } from '../../compile/swap-effect.js';
import { sum } from '../../basics/arithmetic.js';
import { copyJson } from '../../json/copy.js';
import { providerTokens } from '../../providers/calibrate.js';
import { OverBudgetError } from '../../model/errors.js';
import type { EventOf } from '../../model/events.js';
import { afterRequest, dueGuesses, type Learned, waysOut, without } from '../../providers/guesses.js';
import type { CompiledRequest, CompileOptions } from '../../model/interface.js';
import { FIRST_LAYOUT, isDegraded } from '../../model/layout.js';
import type { SessionView } from '../../session-index/session-view.js';
import { improviserFor } from '../../summarize/stand-ins.js';
import { type CheckedMessage, weighAll } from '../history/checked-message.js';
import type { Access, LoadedSession } from '../loaded/loaded-session.js';
import { pauser } from '../../pacing/pause.js';
import type { Cycle } from '../cycle/cycle.js';
import type { Work } from '../loaded/loaded-sessions.js';

/** Usage can be reported for this many of the latest requests. */
const REMEMBERED_REQUESTS = 8;

export type Order = Omit<CompileOptions, 'ephemeral'> & { ephemeral: CheckedMessage[] };

/** Compiles the next request. While it does not fit, it steps aside for summaries, whose publishing needs a turn. */
export function nextRequest(order: Order): Work<CompiledRequest> {
  let deadline: number | undefined;
  let mayWait = Boolean(order.waitMs);
  return async (access, cycle) => {
    const until = (deadline ??= performance.now() + (order.waitMs ?? 0));
    for (;;) {
      const request = await attempt(access, cycle, order, mayWait);
      if (request) return request;
      mayWait = await access.stepAside(() => cycle.nextPublish(until - performance.now()));
    }
  };
}

/** A request, and what was given up to compile it. */
interface Trial {
  compiled: Compiled;
  view: SessionView;
  budget: number;
  dropped: Pick<EventOf<'guess-dropped'>, 'guess' | 'reason'>[];
}

/** Gives nothing where the request does not fit and `mayWait`. */
async function attempt(
  access: Access,
  cycle: Cycle,
  order: Order,
  mayWait: boolean,
): Promise<CompiledRequest | undefined> {
  const { session } = access;
  await weighAll(order.ephemeral, session.runtime.pool);
  const ephemeral = {
    messages: order.ephemeral.map(({ message }) => message),
    tokens: sum(order.ephemeral, ({ weight }) => weight!.tokens),
  };
  const pause = pauser();
  const trialOf = async (learned: Learned, dropped: Trial['dropped']): Promise<Trial> => {
    const { id, index, tree, state } = session;
    const view = { id, index, tree, state: learned === state ? state : { ...state, ...learned } };
    const budget = Math.min(order.maxTokens ?? Infinity, learned.options.contextLimit);
    const compiled = await compile(view, {
      now: Date.now(),
      flush: order.flush ?? false,
      budget,
      texts: session.store,
      shrunk: session.shrunkViews,
      last: session.lastRender,
      ephemeral,
      mayRecover: learned.options.overflow === 'recover' && !mayWait,
      improviser: () => improviserFor(session.store, pause),
      pause,
    });
    return { compiled, view, budget, dropped };
  };

  const due = dueGuesses(session.state);
  const standing = without(session.state, due, 0);
  const lapsed = due.map((guess) => ({ guess, reason: 'unconfirmed' as const }));
  let trial = await trialOf(standing, lapsed);
  if (!trial.compiled.fits && mayWait) return undefined;
  const smallest = trial.compiled.counted;
  for (const guesses of waysOut(standing)) {
    if (trial.compiled.fits) break;
    const dropped = guesses.map((guess) => ({ guess, reason: 'over-budget' as const }));
    const next = await trialOf(without(standing, guesses, smallest), [...lapsed, ...dropped]);
    if (next.compiled.fits) trial = next;
  }

  const { compiled, view, budget } = trial;
  const tokens = providerTokens(view.state.calibration, compiled.counted);
  const degraded = isDegraded(compiled.layout);
  if (!compiled.fits) {
    const clearedBy = await cycle.planner.scan('remedies', degraded);
    const parts = measureParts(view, compiled.layout, ephemeral.tokens);
    throw new OverBudgetError({ budget, actual: tokens, parts, clearedBy });
  }
  const { breakpoints, swap } = compiled;
  const messages = await mapSlowly(compiled.messages, pause, copyJson);
  const sources = copyJson(compiled.sources);
  // It commits nothing, and so would not notice what another process changed during a pause.
  if (order.dryRun) access.confirm();
  const requestId = order.dryRun ? 'dry-run' : await record(access, cycle, compiled, trial, ephemeral.tokens);
  return { messages, sources, breakpoints, tokens, swapped: swap !== undefined, degraded, requestId };
}

/** Stores that a request was handed out, with its layout if it swapped, and what became of the guesses. Returns its id. */
async function record(
  { session, commit }: Access,
  cycle: Cycle,
  { layout, counted, swap, messages, media }: Compiled & { fits: true },
  { view, dropped }: Trial,
  ephemeralTokens: number,
): Promise<string> {
  const { options, askedLimit, sent, tools } = view.state;
  const degraded = isDegraded(layout);
  const calibration = afterRequest(view.state, degraded);
  const id = `r${session.revision + 1}`;
  const size = { counted, ...(media.some(({ isSpare }) => isSpare) && { bytes: bytesOf(messages, media, tools) }) };
  const requests = [...(sent?.requests ?? []), { id, ...size }].slice(-REMEMBERED_REQUESTS);
  const tokens = providerTokens(calibration, counted);
  const swapped = swap && {
    reason: swap,
    before: providerTokens(calibration, measure(session, session.state.layout)),
    ...swapEffect(view, layout),
  };
  const request = requestsSent(session) + 1;
  await commit({
    state: {
      sent: { time: Date.now(), count: request, through: session.index.lastSeq, requests },
      ...(layout !== session.state.layout && { layout }),
      ...(swap && { shownChanged: false }),
      ...(dropped.length > 0 && { options, askedLimit }),
      ...(calibration !== session.state.calibration && { calibration }),
    },
  });
  for (const guess of dropped)
    session.journal.emit({ type: 'guess-dropped', ...guess, contextLimit: options.contextLimit });
  if (swapped) session.journal.emit({ type: 'swapped', ...swapped, after: tokens, degraded });
  const rawTokens = providerTokens(calibration, measure(session, FIRST_LAYOUT) + ephemeralTokens);
  const parts = measureParts(session, layout, ephemeralTokens);
  session.journal.emit({ type: 'compiled', requestId: id, request, tokens, rawTokens, degraded, parts });
  if (swap || dropped.length > 0) cycle.changed();
  return id;
}

/** Where an earlier release kept no count, it goes on from the requests that the journal still holds. */
function requestsSent({ state: { sent }, store }: LoadedSession): number {
  return sent ? (sent.count ?? store.events(0).filter(({ type }) => type === 'compiled').length) : 0;
}
