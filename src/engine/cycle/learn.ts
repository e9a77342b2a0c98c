import { isDeepStrictEqual } from 'node:util';
import { newMemory } from '../../memory/new-memory.js';
import type { Lack } from '../../model/budget.js';
import { hasCode, messageOf } from '../../model/errors.js';
import type { Memory } from '../../model/memory.js';
import { contains, rangesAt, subtract, union } from '../../model/range.js';
import { lessonsOf } from '../../summarize/learning/judge.js';
import type { TypedTurn } from '../../summarize/learning/turns.js';
import type { Access, LoadedSession } from '../loaded/loaded-session.js';
import { lackOf } from '../model-call/meter.js';
import type { Models } from '../model-call/models.js';
import { hasChanged, learningScope, type Proposed } from '../model-call/proposals.js';
import { fundedSlot } from './funded-slot.js';
import type { Slot, Slots } from './slots.js';

/**
 * Learns from the typed turns up to `through`. A fault ends it with an event, and leaves the rest for the next time.
 * It resolves with false where the group's budget is spent.
 */
export async function learn(models: Models, slots: Slots, through: number, signal: AbortSignal): Promise<boolean> {
  const { session } = models;
  try {
    for (;;) {
      const proposed = await inSlot(models, slots, signal, () => models.propose(through, signal));
      if (proposed === 'held') continue;
      if (proposed === 'spent') return false;
      if (!proposed) return true;
      const memories = lessonsOf(proposed.proposals, proposed.reading.turns).map(({ turn, ...said }) =>
        newMemory({ ...said, source: { session: session.id, seq: turn.seq } }, 'learn', timeOf(turn, session)),
      );
      signal.throwIfAborted();
      const isOn = await session.exclusively((access) => keep(access, proposed, memories));
      if (!isOn || proposed.reading.last >= through) return true;
    }
  } catch (error) {
    if (signal.aborted || session.isDeleted) return true;
    const cause = hasCode(error, 'summarizer-failed') ? 'error' : 'store';
    session.journal.emit({ type: 'learning-failed', cause, message: messageOf(error) });
    return true;
  }
}

/** No request waits for a memory, so summaries go first. */
async function inSlot<T>(models: Models, slots: Slots, signal: AbortSignal, work: () => Promise<T>): Promise<T | Lack> {
  signal.throwIfAborted();
  let slot: Slot | undefined;
  const claim = (): Slot => (slot = slots.claim({ group: models.session.state.options.group, usage: 0 }));
  const free = (): void => slot?.free();
  signal.addEventListener('abort', free);
  try {
    return (await fundedSlot(models, claim, signal)) ? await work().catch(lackOf) : 'spent';
  } finally {
    signal.removeEventListener('abort', free);
    free();
  }
}

/** When a turn was said, or at the latest: what an old session teaches late must not pass for news. */
function timeOf({ seq, time }: TypedTurn, { state: { sent } }: LoadedSession): number {
  return Math.min(Date.now(), time ?? (sent && seq <= sent.through ? sent.time : Infinity));
}

/** Resolves with false where the session has left the scope, or learns no more. It may be run again. */
async function keep({ session, commit }: Access, proposed: Proposed, memories: readonly Memory[]): Promise<boolean> {
  const { index, state, store, runtime, journal } = session;
  const { scope, reading, fingerprints, proposals } = proposed;
  const isOn = isDeepStrictEqual(learningScope(state), scope);
  const ids: string[] = [];
  let refusal: string | undefined;
  for (const memory of memories) {
    const { seq } = memory.source!;
    if (hasChanged(session, proposed, seq)) {
      // Another process changed the turn while an earlier run of this was writing.
      if (store.scope(scope).memory(memory.id)) await runtime.record.forget(scope, memory.id, 'learn');
    } else if (
      isOn &&
      !state.drops.some((drop) => drop.seq === seq) &&
      !state.learned.some((range) => contains(range, seq))
    ) {
      try {
        if ((await runtime.record.remember(scope, memory))?.id === memory.id) ids.push(memory.id);
      } catch (error) {
        // A full scope would be as full the next time, and the call paid for again.
        if (!hasCode(error, 'too-large')) throw error;
        refusal = messageOf(error);
      }
    }
  }
  if (ids.length > 0) runtime.onTexts(store.scope(scope));
  if (!isOn) return false;
  const { first, last } = reading;
  const changed = reading.turns.filter(({ seq }) => index.isLive(seq) && hasChanged(session, proposed, seq));
  const read = subtract([{ first: 1, last }], rangesAt(changed));
  await commit({ state: { learned: union(state.learned, read) } });
  if (refusal) journal.emit({ type: 'learning-failed', cause: 'store', message: refusal, first, last });
  if (fingerprints.size > 0) journal.emit({ type: 'learned', first, last, proposed: proposals.length, ids });
  return true;
}
