import { fromPiMessage } from '../../formats/index.js';
import type { Message } from '../../index.js';
import type { PiCompaction, PiEntry, PiMessage } from './pi-types.js';
import { withJoinedIds } from './to-pi.js';

/** Pi keeps these answers in the session, but sends them to no model. */
const UNSENT = new Set<unknown>(['error', 'aborted']);

const NO_SUMMARY = 'Historian manages this conversation. No message was removed.';

/** A branch's messages from its root on. Pi's compactions are passed over, since the originals are still there. */
export function historyOf(branch: readonly PiEntry[]): Message[] {
  const edits = new Map(branch.filter(isEdit).map(({ targetId, replacement }) => [targetId, replacement]));
  return branch.flatMap((entry) => {
    const wire = wireOf(entry);
    const edit = edits.get(entry.id);
    if (!wire || edit === null || wire.role === 'system' || UNSENT.has(wire.stopReason)) return [];
    const message = fromPiMessage({ ...wire, ...edit });
    return message ? [{ ...withJoinedIds(message), id: entry.id }] : [];
  });
}

/** What a branch has gained since that entry was its leaf. Undefined if it has changed in any other way. */
export function addedSince(branch: readonly PiEntry[], leaf: string | undefined): Message[] | undefined {
  const at = branch.findLastIndex(({ id }) => id === leaf);
  if (at < 0) return undefined;
  const added = branch.slice(at + 1);
  const ids = new Set<unknown>(added.map(({ id }) => id));
  return added.some((entry) => isEdit(entry) && !ids.has(entry.targetId)) ? undefined : historyOf(added);
}

/** What other extensions have put after the session's own messages, for this request alone. */
export function injectedIn(request: readonly PiMessage[], branch: readonly PiEntry[]): Message[] {
  const isStored = ({ role, timestamp }: PiMessage): boolean =>
    branch.findLast((entry) => {
      const wire = wireOf(entry);
      return wire?.role === role && wire.timestamp === timestamp;
    }) !== undefined;
  const last = request.findLastIndex(isStored);
  return last < 0 ? [] : request.slice(last + 1).flatMap((wire) => fromPiMessage(wire) ?? []);
}

/** A compaction that leaves Pi's own view of the branch as it is, so the session still works without the extension. */
export function emptyCompaction(branch: readonly PiEntry[], tokensBefore: number): PiCompaction {
  const { summary = NO_SUMMARY, firstKeptEntryId = branch[0]!.id } = lastCompaction(branch) ?? {};
  return { summary, firstKeptEntryId, tokensBefore };
}

export function lastCompaction(branch: readonly PiEntry[]): PiEntry | undefined {
  return branch.findLast(({ type }) => type === 'compaction');
}

function isEdit({ type }: PiEntry): boolean {
  return type === 'context_edit';
}

function wireOf(entry: PiEntry): PiMessage | undefined {
  if (entry.type === 'message') return entry.message;
  const role = { custom_message: 'custom', branch_summary: 'branchSummary' }[entry.type];
  return role === undefined ? undefined : { ...entry, role, timestamp: Date.parse(entry.timestamp) };
}
