import type { View } from '../../model/interface.js';
import type { ShownPart } from '../../model/layout.js';
import { type Block, blocksOf, type Message } from '../../model/message.js';
import { isSameJson } from '../../json/same.js';
import { isMaskable } from '../../tokens/weigh.js';
import { clipped, masked, withBlocks, withoutReasoning } from '../views.js';

/** Parallel calls share their messages. */
export function partsBySeq(parts: readonly ShownPart[]): Map<number, ShownPart[]> {
  const bySeq = new Map<number, ShownPart[]>();
  for (const part of parts) bySeq.set(part.seq, [...(bySeq.get(part.seq) ?? []), part]);
  return bySeq;
}

/** These blocks of a stored message, each with what is shown of it. */
export function shownBlocks(stored: Message, parts: readonly ShownPart[]): Map<Block, Block> {
  const blocks = blocksOf(stored.content);
  const shown = new Map<Block, Block>();
  for (const { seq, block: at, characters } of parts) {
    const whole = blocks[at];
    if (!whole) continue;
    const [cut] =
      characters === undefined ? [] : blocksOf(clipped(withBlocks(stored, [whole]), seq, characters).content);
    shown.set(whole, !cut || isSameJson(whole, cut) ? whole : cut);
  }
  return shown;
}

const viewOf = (shown: ReadonlyMap<Block, Block>): View =>
  [...shown].every(([whole, cut]) => whole === cut) ? 'raw' : 'clipped';

/** A raw message that is masked but for its standing parts. `message` is `stored` as it would be shown unmasked. */
export function sparedView(
  stored: Message,
  message: Message,
  parts: readonly ShownPart[],
): { message: Message; view: View } {
  const shown = shownBlocks(stored, parts);
  const masksMore = blocksOf(message.content).some((block) => isMaskable(block, message) && !shown.has(block));
  const view = masksMore ? 'masked' : viewOf(shown);
  return { message: view === 'raw' ? message : masked(message, parts[0]!.seq, shown), view };
}

/** A folded message with nothing but its standing parts. It keeps its role, so tool data stays tool data. */
export function foldedView(stored: Message, parts: readonly ShownPart[]): { message: Message; view: View } {
  const whole = withBlocks(stored, blocksOf(stored.content));
  const shown = shownBlocks(whole, parts);
  const blocks = blocksOf(withoutReasoning(whole, (block) => shown.has(block)).content).map(
    (block) => shown.get(block) ?? block,
  );
  const message = withBlocks(whole, blocks);
  return { message: stored.role === 'user' ? { ...message, synthetic: true } : message, view: viewOf(shown) };
}
