import { clamp } from '../../basics/arithmetic.js';
import type { LoadedSessions } from '../loaded/loaded-sessions.js';
import type { Chore } from '../runtime/rounds.js';

/** A round reads every header, so there are ten to a period of retention, within these bounds. */
const ROUND_EVERY_MS = { least: 100, most: 60 * 60_000 };
const AT_ONCE = 16;

/** Deletes the sessions that have expired. What a round has begun are calls like the host's, which closing waits for. */
export function retention(sessions: LoadedSessions, retainMs: number): Chore {
  return {
    everyMs: clamp(retainMs / 10, ROUND_EVERY_MS.least, ROUND_EVERY_MS.most),
    failure: 'expired Historian sessions were not deleted, and will be tried again',
    async round(stopping) {
      const ids = await sessions.alongside(() => sessions.runtime.record.expired(retainMs));
      const deletions: Promise<void>[] = [];
      while (deletions.length < ids.length && !stopping.aborted) {
        const next = ids.slice(deletions.length, deletions.length + AT_ONCE).map((id) => sessions.expire(id, retainMs));
        deletions.push(...next);
        await Promise.allSettled(next);
      }
      await Promise.all(deletions);
    },
  };
}
