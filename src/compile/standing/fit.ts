import { sum } from '../../basics/arithmetic.js';
import type { Layout, Part, ShownPart, Standing } from '../../model/layout.js';
import { blocksOf, type Message } from '../../model/message.js';
import { contains, type Range } from '../../model/range.js';
import type { SessionView } from '../../session-index/session-view.js';
import type { Texts } from '../../model/texts.js';
import { isMaskable, weighing } from '../../tokens/weigh.js';
import { isLongerThan } from '../../json/size.js';
import { paced, type Steps } from '../../pacing/pause.js';
import type { Improviser } from '../improviser.js';
import { foldedRanges, maskedRanges } from '../measure.js';
import { messageAt } from '../reading.js';
import { charactersWithin, withBlocks } from '../views.js';
import { foldedView, shownBlocks, sparedView } from './views.js';

/** A clip with less room would hold little but its note. */
const LEAST_CLIP_TOKENS = 120;

/** Text does not pack this many characters into a token, so what is longer need not be counted to be too large. */
const MOST_CHARACTERS_A_TOKEN = 12;

/** A part that the layout hides, and what showing it adds to the request. */
interface Hidden {
  part: Part;
  costAt(characters?: number): Steps<number>;
}

function* costOf(hidden: readonly Hidden[], characters?: number): Steps<number> {
  let tokens = 0;
  for (const each of hidden) tokens += yield* each.costAt(characters);
  return tokens;
}

/** Shows the calls in their order of worth, while `room` lasts. One that is too large is clipped, and leaves room for the rest. */
export async function fitStanding(
  { index, state }: SessionView,
  layout: Layout,
  standing: Standing,
  room: number,
  texts: Texts,
  { count, pause }: Improviser,
): Promise<Standing> {
  const [folded, masks] = [foldedRanges(layout), maskedRanges(layout)];
  const most = Math.max(room, LEAST_CLIP_TOKENS);
  function* sizeOf(message: Message): Steps<number> {
    if (isLongerThan(message.content, MOST_CHARACTERS_A_TOKEN * most)) return 2 * most;
    return (yield* weighing(message, count)).tokens;
  }
  const hiddenOf = (part: Part, stored: Message | undefined): Hidden[] => {
    const only = { first: part.seq, last: part.seq };
    const isIn = (ranges: readonly Range[]): boolean => ranges.some((range) => contains(range, part.seq));
    const block = stored && blocksOf(stored.content)[part.block];
    if (!block) return [];
    if (isIn(folded)) {
      return [{ part, costAt: (characters) => sizeOf(foldedView(stored, [{ ...part, characters }]).message) }];
    }
    const isMasked = isIn(masks) && index.output(only) > 0 && isMaskable(block, stored);
    if (!isMasked || layout.clips.some(({ seq }) => seq === part.seq)) return [];
    const costAt = function* (characters?: number): Steps<number> {
      if (sparedView(stored, stored, [{ ...part, characters }]).view === 'raw') return index.output(only);
      return yield* sizeOf(withBlocks(stored, [...shownBlocks(stored, [{ ...part, characters }]).values()]));
    };
    return [{ part, costAt }];
  };

  const dropped = new Set(state.drops.map(({ seq }) => seq));
  const calls: { hidden: Hidden[]; whole: number }[] = [];
  for (const { parts } of standing.calls) {
    const hidden: Hidden[] = [];
    for (const part of parts.some(({ seq }) => dropped.has(seq)) ? [] : parts)
      hidden.push(...hiddenOf(part, await paced(messageAt(texts, part.seq), pause)));
    calls.push({ hidden, whole: await paced(costOf(hidden), pause) });
    await pause();
  }

  const shown: ShownPart[] = [];
  let [tokens, others] = [0, sum(calls, ({ whole }) => whole)];
  for (const { hidden, whole } of calls) {
    const left = room - tokens;
    others -= whole;
    const share = whole <= left ? whole : left - Math.min(others, left / 2);
    if (share < Math.min(whole, LEAST_CLIP_TOKENS)) continue;
    const sizeAt = (characters: number): Steps<number> => costOf(hidden, characters);
    const characters = share < whole ? await paced(charactersWithin(share, sizeAt), pause) : undefined;
    const size = characters === undefined ? whole : await paced(sizeAt(characters), pause);
    await pause();
    if (size > left) continue;
    tokens += size;
    shown.push(...hidden.map(({ part }) => (characters === undefined ? part : { ...part, characters })));
  }
  return { ...standing, shown: shown.sort((a, b) => a.seq - b.seq), tokens };
}
