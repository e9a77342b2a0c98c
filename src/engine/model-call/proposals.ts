import { scopeOf, type Scope } from '../../model/memory.js';
import { Flag } from '../../model/row.js';
import type { SessionState } from '../../model/state.js';
import type { Summarizer, SummaryRequest } from '../../model/summarizer.js';
import { paced } from '../../pacing/pause.js';
import { SummaryFailure } from '../../summarize/accept.js';
import { type Proposal, readProposals } from '../../summarize/learning/proposals.js';
import { learningRequest, roomForTurns } from '../../summarize/learning/request.js';
import { nextReading, type Reading } from '../../summarize/learning/turns.js';
import type { LoadedSession } from '../loaded/loaded-session.js';
import { ask, type Call, Obsolete } from './ask.js';
import { reportFailure, type SummarizerChain } from './fallbacks.js';
import { windowOf } from './windows.js';

export interface Proposed {
  scope: Scope;
  reading: Reading;
  /** Of each turn, as it was read. */
  fingerprints: Map<number, string>;
  proposals: Proposal[];
}

export function hasChanged({ index }: LoadedSession, { fingerprints }: Proposed, seq: number): boolean {
  return !index.has(seq, Flag.prompt) || index.fingerprint({ first: seq, last: seq }) !== fingerprints.get(seq);
}

export function learningScope({ options }: SessionState): Scope | undefined {
  return options.learn ? scopeOf(options) : undefined;
}

/**
 * Has the oldest unread turns up to `through` read by the first summarizer that gives a usable answer. It gives nothing
 * where none is left, or where a summarizer was out of reach. Turns that all refuse are passed over: they would be
 * refused again, and keep later ones from being read.
 */
export async function proposeWithFallbacks(
  chain: SummarizerChain,
  { group, through }: { group: string | null; through: number },
  call: Call,
): Promise<Proposed | undefined> {
  const { session } = call;
  let refused: Proposed | undefined;
  let hadOutage = false;
  for (const summarizer of chain) {
    call.signal.throwIfAborted();
    const prepared = await session.exclusively(() => prepare(session, summarizer, through));
    // The chain is one group's, and must not be sent another's memories.
    if (!prepared || prepared.read.scope.group !== group) return undefined;
    const { read, request } = prepared;
    if (read.reading.turns.length === 0) return read;
    const stands = (): boolean => !read.reading.turns.some(({ seq }) => hasChanged(session, read, seq));
    try {
      return { ...read, proposals: readProposals(await ask(summarizer, request, call, stands)) };
    } catch (error) {
      if (error instanceof Obsolete) return proposeWithFallbacks(chain, { group, through }, call);
      if (!(error instanceof SummaryFailure)) throw error;
      reportFailure(session, { type: 'learning-failed', first: request.first, last: request.last }, error);
      hadOutage ||= !error.isRefusal;
      refused = read;
    }
  }
  return hadOutage ? undefined : refused;
}

async function prepare(
  session: LoadedSession,
  summarizer: Summarizer,
  through: number,
): Promise<{ read: Proposed; request: SummaryRequest } | undefined> {
  const { id, index, state, store } = session;
  const window = windowOf(summarizer);
  const scope = learningScope(state);
  const reading = scope && (await paced(nextReading(session, store, through, roomForTurns(window))));
  if (!scope || !reading) return undefined;
  const fingerprints = new Map(reading.turns.map(({ seq }) => [seq, index.fingerprint({ first: seq, last: seq })]));
  const request = learningRequest(id, reading, store.scope(scope).newest('others'), window);
  return { read: { scope, reading, fingerprints, proposals: [] }, request };
}
