import { hasCode } from '../../model/errors.js';
import type { Pacer } from '../../pacing/pacer.js';
import type { Upstream } from '../../store/record.js';
import type { Store } from '../../store/store.js';
import type { Access } from './loaded-session.js';

/** Takes one turn, and lets `watch` wrap the access that the work gets. */
type Turn<T> = (watch: (access: Access) => Access) => Promise<T>;

/**
 * A host's turn where the folder is a replica, which may be behind. A commit is its own check, so work that is expected to
 * commit goes ahead, and is checked only if it did not. Other work is checked first.
 */
export async function checkedTurn<T>(
  { store, upstream, pacer }: { store: Store; upstream: Upstream; pacer: Pacer },
  id: string,
  turn: Turn<T>,
  { commits }: { commits: boolean },
): Promise<T> {
  const seen: { access?: Access; hasCommitted?: true } = {};
  const watch = (access: Access): Access => {
    seen.access = access;
    return { ...access, commit: (...change) => access.commit(...change).then(() => void (seen.hasCommitted = true)) };
  };
  const isBehind = (): boolean => {
    const session = seen.access?.session;
    return !session || session.store.latestRevision() !== session.revision;
  };
  // One answer can wake hundreds of sessions.
  const check = (): Promise<void> => upstream.session(id).then(() => pacer.admit('resuming'));
  if (!commits) await check();
  for (let isChecked = !commits; ; isChecked = true) {
    const [outcome] = await Promise.allSettled([turn(watch)]);
    const error: unknown = outcome.status === 'rejected' ? outcome.reason : undefined;
    if (!seen.hasCommitted && !hasCode(error, 'store-failed')) {
      if (!isChecked) await check();
      // The copy that was loaded may have given way to a new one.
      if (hasCode(error, 'session-not-found') ? store.find(id) : !isChecked && isBehind()) continue;
    }
    if (outcome.status === 'rejected') throw error;
    return outcome.value;
  }
}
