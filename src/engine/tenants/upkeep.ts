import { LEASE_MS } from '../../../machines/patience.js';
import type { Upstream } from '../../store/record.js';
import type { LoadedSessions } from '../loaded/loaded-sessions.js';
import type { Chore } from '../runtime/rounds.js';
import type { Groups } from './groups.js';

const ROUND_EVERY_MS = 5_000;
const CLAIMED_SESSIONS = 64;

/** What an engine does by itself because other nodes share its record: it follows their deletions, and may take over from those that are gone. */
export function upkeep(
  upstream: Upstream,
  sessions: LoadedSessions,
  groups: Groups,
  { sweeps, resumes }: { sweeps: boolean; resumes: boolean },
): Chore {
  const takeOver = async (): Promise<void> => {
    if (sweeps) await upstream.sweepLeftovers();
    for (let isFull = resumes; isFull && sessions.hasRoom;) {
      const ids = await upstream.claimAbandoned(LEASE_MS, CLAIMED_SESSIONS);
      for (const id of ids) await sessions.resume(id);
      isFull = ids.length === CLAIMED_SESSIONS;
    }
  };
  return {
    everyMs: ROUND_EVERY_MS,
    failure: 'a Historian node could not keep up with its record, and will try again',
    async round() {
      const duties = [groups.followDeletions(upstream), takeOver()];
      await Promise.allSettled(duties);
      await Promise.all(duties);
    },
  };
}
