import { HistorianError } from '../../model/errors.js';
import { isSameDigest } from '../../model/row.js';
import { type SessionState, systemMessagesOf } from '../../model/state.js';
import { CheckedMessage, hashAll, isBulk, isLight, weighAll } from './checked-message.js';
import type { Draft } from './draft.js';
import { splitOpening, systemText, withSystem } from './system.js';
import { warnOfUnconverted } from './warn-unconverted.js';

const MESSAGES_BETWEEN_PAUSES = 500;

export function idConflict({ id, field }: CheckedMessage, other: string): HistorianError {
  const problem = `the id ${JSON.stringify(id)} belongs to ${other}, whose content differs; use edit, or another id`;
  return new HistorianError('id-conflict', `${field}.id: ${problem}`, { field: `${field}.id` });
}

/** Adds messages to a draft, and returns their seqs. If it throws, the draft is as it was. */
export function append(draft: Draft, batch: readonly CheckedMessage[]): Promise<number[]> | number[] {
  if (batch[0]?.role === 'system') return appendOpening(draft, batch);
  return isLight(batch) ? appendLight(draft, batch) : appendHistory(draft, batch);
}

async function appendOpening(draft: Draft, batch: readonly CheckedMessage[]): Promise<number[]> {
  const { history, changes } = await takeOpening(draft, batch);
  const seqs = await appendHistory(draft, history);
  draft.set(changes);
  return seqs;
}

/** System messages that open a history join the system text. They add nothing when their batch is given again. */
async function takeOpening(
  draft: Draft,
  batch: readonly CheckedMessage[],
): Promise<{ history: CheckedMessage[]; changes: Partial<SessionState> }> {
  const [given, rest] = splitOpening(batch);
  const { system, openingIds } = draft.state;
  const opening = given.filter(({ id }) => id === undefined || !openingIds.includes(id));
  const isRepeat = draft.lastSeq === 0 || (rest[0]?.id !== undefined && draft.seqOf(rest[0].id) !== undefined);
  if (opening.length === 0 || (isRepeat && systemText(opening) === system.text)) return { history: rest, changes: {} };
  if (draft.lastSeq > 0) return { history: [...opening, ...rest], changes: {} };
  const earlier =
    system.text === ''
      ? []
      : [new CheckedMessage({ role: 'system', content: system.text, tokens: system.tokens }, 'system')];
  const messages = systemMessagesOf(draft.state) + opening.length;
  const joined = await withSystem(draft.state, [...earlier, ...opening], draft.pool, messages);
  return {
    history: rest,
    changes: { ...joined, openingIds: [...openingIds, ...opening.flatMap(({ id }) => id ?? [])] },
  };
}

/** Gives each message of a batch its seq. One whose id is live adds nothing, and has the seq that it had. */
class Numbering {
  readonly fresh: CheckedMessage[] = [];
  readonly #draft: Draft;
  #inBatch: Map<string, { seq: number; checked: CheckedMessage }> | undefined;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  seqOf(checked: CheckedMessage): number {
    const [draft, { id, digest }] = [this.#draft, checked];
    const seq = draft.lastSeq + this.fresh.length + 1;
    if (id !== undefined) {
      const twin = this.#inBatch?.get(id);
      if (twin && !isSameDigest(twin.checked.digest, digest)) throw idConflict(checked, twin.checked.field);
      if (twin) return twin.seq;
      const stored = draft.seqOf(id);
      if (stored !== undefined && !draft.holds(stored, checked)) throw idConflict(checked, `seq ${stored}`);
      if (stored !== undefined) return stored;
      (this.#inBatch ??= new Map()).set(id, { seq, checked });
    }
    this.fresh.push(checked);
    return seq;
  }
}

/** `appendHistory`, for a batch that needs neither a pause nor the tokenizer. */
function appendLight(draft: Draft, batch: readonly CheckedMessage[]): number[] {
  const numbering = new Numbering(draft);
  const seqs = batch.map((checked) => numbering.seqOf(checked));
  for (const checked of numbering.fresh) checked.weighByOwnCount();
  draft.append(numbering.fresh);
  warnOfUnconverted(numbering.fresh, draft.pool);
  return seqs;
}

export async function appendHistory(draft: Draft, batch: readonly CheckedMessage[]): Promise<number[]> {
  const numbering = new Numbering(draft);
  const { fresh } = numbering;
  // One with no id is surely fresh, so a worker can count it while this thread hashes.
  const early = isBulk(batch) ? [] : batch.filter(({ id, isCounted }) => id === undefined && !isCounted);
  await Promise.all([weighAll(early, draft.pool), hashAll(batch, draft.pool)]);
  const seqs: number[] = [];
  for (const checked of batch)
    if (seqs.push(numbering.seqOf(checked)) % MESSAGES_BETWEEN_PAUSES === 0) await draft.pause();
  await weighAll(fresh, draft.pool);
  for (let at = 0; at < fresh.length; at += MESSAGES_BETWEEN_PAUSES) {
    await draft.pause();
    draft.append(fresh.slice(at, at + MESSAGES_BETWEEN_PAUSES));
  }
  await draft.pause();
  warnOfUnconverted(fresh, draft.pool);
  return seqs;
}
