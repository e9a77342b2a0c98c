import { mapSlowly, readSlowly } from '../../compile/improviser.js';
import { afterRevision } from '../../compile/revised.js';
import { sum } from '../../basics/arithmetic.js';
import { digestOf } from '../../session-index/digest.js';
import { NO_LEDGER } from '../../model/layout.js';
import { meeting, meets, only, type Range, runsOf, subtract, union } from '../../model/range.js';
import { Flag, isSameDigest, REMOVED_ROW } from '../../model/row.js';
import type { SummaryRecord } from '../../model/summary.js';
import { topicsBefore } from '../../plan/heads.js';
import { idConflict } from './append.js';
import { CheckedMessage, weighAll } from './checked-message.js';
import type { Draft } from './draft.js';
import { warnOfUnconverted } from './warn-unconverted.js';
import { transitionMessage } from './topics.js';

// Each function here changes stored messages in a draft. Call `relink` once after them, before any append.

export interface Edit {
  seq: number;
  checked: CheckedMessage;
}

/** A message that comes without an id keeps the one it had. */
export async function edit(draft: Draft, edits: readonly Edit[]): Promise<void> {
  const { index, store } = draft.session;
  const compared = await mapSlowly(edits, draft.pause, ({ seq, checked: given }) => {
    const [old] = store.messages(only(seq));
    const checked =
      given.id === undefined && old!.id !== undefined
        ? new CheckedMessage({ ...given.message, id: old!.id }, given.field)
        : given;
    const owner = checked.id === undefined ? undefined : draft.seqOf(checked.id);
    if (owner !== undefined && owner !== seq) throw idConflict(checked, `seq ${owner}`);
    return checked.json === new CheckedMessage(old, 'stored').json ? [] : [{ seq, checked, old: old! }];
  });
  const changed = compared.flat();
  const batch = changed.map(({ checked }) => checked);
  await weighAll(batch, draft.pool);
  warnOfUnconverted(batch, draft.pool);
  const reworded = await mapSlowly(changed, draft.pause, ({ seq, checked, old }) => {
    draft.forget(seq, old);
    draft.write(seq, checked, { back: 0, flags: index.has(seq, Flag.transition) ? Flag.transition : 0 });
    if (isSameDigest(digestOf(old), checked.digest)) return [];
    draft.revised.set(seq, false);
    return [seq];
  });
  if (changed.length > 0)
    draft.set(await afterRevision(draft.state, runsOf(changed.map(({ seq }) => seq)), store, draft.pause));
  const rewordedRanges = runsOf(reworded.flat());
  await outdate(draft, rewordedRanges);
  // Their memories go, so what they say now is read afresh.
  const { learned } = draft.state;
  if (rewordedRanges.some((range) => meets(learned, range))) draft.set({ learned: subtract(learned, rewordedRanges) });
}

/** Summaries over the ranges stay in place until they are written again, and refused jobs there start afresh. */
export async function outdate(draft: Draft, ranges: readonly Range[]): Promise<void> {
  for (const summary of await summariesOver(draft, ranges)) draft.outdated.add(summary);
  forgetRefusals(draft, ranges);
}

async function summariesOver({ session, pause }: Draft, ranges: readonly Range[]): Promise<SummaryRecord[]> {
  return (await mapSlowly(ranges, pause, (range) => session.tree.overlapping(range))).flat();
}

export function forgetRefusals(draft: Draft, ranges: readonly Range[]): void {
  const refusals = draft.state.refusals.filter((job) => !meets(ranges, job));
  if (refusals.length < draft.state.refusals.length) draft.set({ refusals });
}

/** A merge cannot stand without its children, so it goes with them. */
async function withdraw(draft: Draft, summaries: readonly SummaryRecord[]): Promise<void> {
  const { tree } = draft.session;
  for (const summary of summaries) {
    if (draft.withdrawn.has(summary)) continue;
    for (const each of tree.overlapping(summary, summary.level))
      if (each.level >= summary.level) draft.withdrawn.add(each);
    await draft.pause();
  }
  forgetRefusals(draft, union([...draft.withdrawn]));
}

/** A summary that is left with no message goes too. The ranges are in order and apart. */
export async function remove(draft: Draft, ranges: readonly Range[]): Promise<void> {
  const { index, store } = draft.session;
  for (const range of ranges) {
    await readSlowly(store, range, draft.pause, (message) => {
      draft.forget(message.seq, message);
      draft.rows.set(message.seq, REMOVED_ROW);
      draft.bodies.set(message.seq, null);
      draft.revised.set(message.seq, false);
    });
  }
  draft.set(await afterRevision(draft.state, ranges, store, draft.pause));
  await outdate(draft, ranges);
  const isEmptied = (summary: Range): boolean =>
    sum(subtract([summary], meeting(ranges, summary)), (left) => index.liveCount(left)) === 0;
  await mapSlowly(draft.outdated, draft.pause, (summary) => isEmptied(summary) && draft.withdrawn.add(summary));
}

/** Removes messages as if they had never been: the summaries over them are withdrawn, not left to be rewritten. */
export async function takeBack(draft: Draft, ranges: readonly Range[]): Promise<void> {
  if (ranges.length === 0) return;
  await remove(draft, ranges);
  await withdraw(draft, await summariesOver(draft, ranges));
}

/** Takes back everything from `first` on, and the topics, pins and holds that began there. */
export async function undo(draft: Draft, first: number): Promise<void> {
  const undone = { first, last: draft.session.index.lastSeq };
  await takeBack(draft, [undone]);
  const { topics, pins, holds } = draft.state;
  draft.set({
    topics: topicsBefore(topics, first),
    pins: subtract(pins, [undone]),
    holds: holds.filter((seq) => seq < first),
  });
}

/** Withdraws all that was written with these messages in view: summaries, transitions, and what the layout quotes. */
export async function purge(draft: Draft, seqs: readonly number[]): Promise<void> {
  const { index, tree, revision } = draft.session;
  let purged = runsOf(seqs);
  const saw = (first: number, last: number): boolean => first <= last && meets(purged, { first, last });
  const blanked: Edit[] = [];
  for (const { start, shownFrom } of draft.state.topics) {
    if (shownFrom === undefined || !saw(shownFrom, start - 1)) continue;
    purged = union(purged, [only(start)]);
    if (index.isLive(start) && !draft.bodies.has(start))
      blanked.push({ seq: start, checked: new CheckedMessage(transitionMessage(), 'transition') });
    await draft.pause();
  }
  await edit(draft, blanked);
  await withdraw(
    draft,
    tree.all.filter((summary) => saw(summary.shownFrom, summary.last)),
  );
  for (const seq of seqs) draft.revised.set(seq, true);
  draft.set({ purgedAt: revision + 1 });
  const { layout, sent } = draft.state;
  if (!saw(1, sent?.through ?? 0)) return;
  const covers = layout.covers.filter((cover) => !('text' in cover));
  draft.set({ layout: { ...layout, covers, ledger: NO_LEDGER }, shownChanged: true });
}
