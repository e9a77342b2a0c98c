import { mapSlowly } from '../../compile/improviser.js';
import { wordsOf } from '../../compile/names.js';
import { standsForHistory } from '../../compile/notes.js';
import { render } from '../../compile/render.js';
import { invalid } from '../../validation/check.js';
import { digestOf } from '../../session-index/digest.js';
import { DivergedError } from '../../model/errors.js';
import type { SyncOptions, SyncResult } from '../../model/interface.js';
import { blocksOf } from '../../model/message.js';
import { runsOf } from '../../model/range.js';
import { Flag, isSameDigest } from '../../model/row.js';
import { appendHistory, idConflict } from './append.js';
import { type CheckedMessage, hashAll } from './checked-message.js';
import type { Draft } from './draft.js';
import { earlyPiecesAt, withEarlyOpening } from './early-history.js';
import { splitOpening, withSystem } from './system.js';
import { relink } from './relink.js';
import { renewRows } from './renew-rows.js';
import { edit, type Edit, takeBack, undo } from './revise.js';

/** A history that was trimmed or edited meets the stored one within so many messages of its start. */
const MESSAGES_SOUGHT = 32;

/** How the stored history becomes the host's. */
interface Difference {
  /** The seqs of the host's first messages, which are stored already. The rest are appended. */
  seqs: number[];
  edits: Edit[];
  /** Stored messages that the host has dropped from between others. */
  dropped: number[];
  /** Everything from here on is undone. */
  undoFrom: number | undefined;
}

/** Makes the stored history equal to the host's. What is the same is neither counted nor stored again. */
export async function sync(
  draft: Draft,
  batch: readonly CheckedMessage[],
  { onDiverge }: SyncOptions,
): Promise<SyncResult> {
  const { index } = draft.session;
  await hashAll(batch, draft.pool, { isKept: true });
  const { opening, rest, folded } = withEarlyOpening(draft, ...splitOpening(batch));
  if (opening.length > 0) draft.set(await withSystem(draft.state, opening, draft.pool));
  let history = withoutRepeats(rest);
  let difference = await compare(draft, history, 1);
  const echo =
    difference.undoFrom !== undefined || difference.edits.length + difference.dropped.length > 0
      ? await echoIn(draft, history)
      : undefined;
  if (echo) {
    history = history.slice(echo.count);
    difference = await compare(draft, history, echo.through + 1);
  }

  const { seqs, edits, dropped, undoFrom } = difference;
  const divergence =
    undoFrom === undefined
      ? undefined
      : { first: undoFrom, unrelated: !echo && seqs.length === 0 && !sharesMessage(draft, history) };
  if (divergence && onDiverge === 'refuse') throw new DivergedError(divergence);
  const replacing = [
    ...edits.map(({ checked }) => checked),
    ...(undoFrom === undefined ? [] : history.slice(seqs.length)),
  ];
  const copy = replacing.find(isCompiled);
  if (copy)
    throw invalid(
      copy.field,
      'it comes from an earlier compiled request, and would replace originals; give sync your own history',
    );
  await takeBack(draft, runsOf(dropped));
  if (undoFrom !== undefined) await undo(draft, undoFrom);
  await edit(draft, edits);
  await relink(draft);
  await renewRows(draft);
  const appended = await appendHistory(draft, history.slice(seqs.length));
  const undone = undoFrom === undefined ? 0 : index.liveCount({ first: undoFrom, last: index.lastSeq });
  if (divergence)
    draft.events.push({
      type: 'undone',
      ...divergence,
      last: index.lastSeq,
      removed: undone,
      withdrawn: draft.withdrawn.size,
    });
  const all = [...seqs, ...appended];
  return {
    seqs: folded > 0 && !echo ? [...Array<number>(folded).fill(all[0]!), ...all] : all,
    appended: appended.length,
    edited: edits.length,
    removed: dropped.length + undone,
  };
}

function sharesMessage({ session: { index } }: Draft, history: readonly CheckedMessage[]): boolean {
  const sought = history.slice(0, MESSAGES_SOUGHT);
  for (let seq = index.nextLive(1); seq <= index.lastSeq; seq = index.nextLive(seq + 1))
    if (sought.some(({ digest }) => index.hasDigest(seq, digest))) return true;
  return false;
}

function isCompiled({ message }: CheckedMessage): boolean {
  return blocksOf(message.content).some((block) => standsForHistory(wordsOf(block)));
}

function withoutRepeats(batch: readonly CheckedMessage[]): CheckedMessage[] {
  const byId = new Map<string, CheckedMessage>();
  return batch.filter((checked) => {
    const twin = checked.id === undefined ? undefined : byId.get(checked.id);
    if (twin && !isSameDigest(twin.digest, checked.digest)) throw idConflict(checked, twin.field);
    if (checked.id !== undefined && !twin) byId.set(checked.id, checked);
    return !twin;
  });
}

async function compare(draft: Draft, history: readonly CheckedMessage[], from: number): Promise<Difference> {
  const { index } = draft.session;
  const isOurs = (seq: number): boolean => index.has(seq, Flag.transition);
  const stored: number[] = [];
  for (let seq = index.nextLive(from); seq <= index.lastSeq; seq = index.nextLive(seq + 1)) stored.push(seq);
  const ownerOf = ({ id }: CheckedMessage): number | undefined => (id === undefined ? undefined : draft.seqOf(id));
  const owners = history.some(({ id }) => id !== undefined) ? await mapSlowly(history, draft.pause, ownerOf) : [];
  const owned = new Set(owners);
  const difference: Difference = { seqs: [], edits: [], dropped: [], undoFrom: undefined };
  let endsAlike: boolean | undefined;
  let piecesEnd = 0;
  for (const [at, seq] of stored.entries()) {
    if (at < piecesEnd) {
      difference.dropped.push(seq);
      continue;
    }
    const place = difference.seqs.length;
    const [checked, owner] = [history[place], owners[place]];
    const isSame = checked !== undefined && draft.holds(seq, checked);
    if (isOurs(seq)) {
      // The host's copy of a transition differs once a purge has blanked it.
      if (isSame || (checked?.message.synthetic && isCompiled(checked))) difference.seqs.push(seq);
      continue;
    }
    const isFree = owner === undefined && !owned.has(seq);
    if (owner !== undefined && owner > seq && !owned.has(seq)) {
      difference.dropped.push(seq);
    } else if (checked && (owner === seq || (isFree && isSame))) {
      difference.seqs.push(seq);
      if (!isSame || (isFree && checked.id !== undefined)) difference.edits.push({ seq, checked });
    } else {
      if (!checked || !isFree || checked.id !== undefined) return { ...difference, undoFrom: seq };
      piecesEnd = at + earlyPiecesAt(draft, seq, checked);
      const isEdit = piecesEnd > at || (endsAlike ??= isInStep(draft, stored.slice(at), history.slice(place)));
      if (!isEdit) return { ...difference, undoFrom: seq };
      difference.seqs.push(seq);
      difference.edits.push({ seq, checked });
    }
  }
  return difference;
}

/** Without ids, a changed message is an edit only if the newest stored one is still in its place. Else it is a redo. */
function isInStep(draft: Draft, stored: readonly number[], history: readonly CheckedMessage[]): boolean {
  const { index } = draft.session;
  const hosts = stored.filter((seq) => !index.has(seq, Flag.transition));
  const counterpart = history[hosts.length - 1];
  return counterpart !== undefined && draft.holds(hosts.at(-1)!, counterpart);
}

/** A host may hand back a compiled request. Its summaries and masks stand for the originals, and must not replace them. */
async function echoIn(
  draft: Draft,
  history: readonly CheckedMessage[],
): Promise<{ count: number; through: number } | undefined> {
  const { session } = draft;
  if (session.state.layout.covers.some((cover) => cover.kind === 'summary' && !session.tree.get(cover.id)))
    return undefined;
  const { messages, sources } = await render(session, session.state.layout, {
    texts: session.store,
    shrunk: session.shrunkViews,
    last: session.lastRender,
    pause: draft.pause,
  });
  const start = sources[0]?.kind === 'system' ? 1 : 0;
  let [count, through, holdsOurs] = [0, 0, false];
  for (const source of sources.slice(start)) {
    const digest = digestOf(messages[start + count]!);
    const given = history[count];
    if (!given || !isSameDigest(given.digest, digest)) break;
    count++;
    through = Math.max(through, 'last' in source ? source.last : 'seq' in source ? source.seq : 0);
    holdsOurs ||= source.kind !== 'message' || !draft.holds(source.seq, given);
  }
  return holdsOurs ? { count, through } : undefined;
}
