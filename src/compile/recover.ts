import { clamp, sum } from '../basics/arithmetic.js';
import type { Clip, Cover, Layout } from '../model/layout.js';
import { bySeq, contains, rangesAt, subtract, union } from '../model/range.js';
import type { SessionView } from '../session-index/session-view.js';
import type { Texts } from '../model/texts.js';
import type { StoredMessage } from '../model/message.js';
import { paced, type Steps } from '../pacing/pause.js';
import { counting } from '../tokens/tokenizer.js';
import { weighing } from '../tokens/weigh.js';
import { tailBudget, tailStart } from '../plan/boundary.js';
import { WRAPPER_TOKENS } from '../plan/budgets.js';
import { liveHead, pinnedRanges } from '../plan/heads.js';
import { type Improviser, mapSlowly, readSlowly } from './improviser.js';
import { measure } from './measure.js';
import { escapeTags } from '../wording/quote.js';
import { pressureOf } from './swap.js';
import { charactersWithin, clipped, withoutReasoning } from './views.js';

/** A recovered request leaves room to grow, or every next one would have to recover too. */
const COMFORT = 0.7;
const SUMMARY_SHARE = 0.25;
const STAND_IN_SHARE = 0.08;
const STAND_IN_TOKENS = { least: 64, most: 4_000 };
const CLIP_SHARE = 0.5;

/** A request waits for its stand-ins, so they read this many windows at most. Older history gets a marker. */
const STAND_IN_WINDOWS = 4;

/** A layout that fits `budget`, in our tokens, or the smallest one there is. `base` is what a swap gave. */
export async function recover(
  session: SessionView,
  base: Layout,
  budget: number,
  texts: Texts,
  improviser: Improviser,
): Promise<Layout> {
  const { index, state } = session;
  const room = budget - state.system.tokens - (state.tools?.tokens ?? 0);
  const size = (layout: Layout): number => measure(session, layout);
  const tail = Math.min(tailBudget({ state, pressure: pressureOf(session) }, 100), 0.4 * room);
  const folds = [1, 0.5, 0.25, 0].map((scale) => fold(session, base, tailStart(index, tail * scale), room));
  const tightest = folds.at(-1)!;
  const clips = size(tightest) > budget ? await clipNewest(session, tightest, budget, texts, improviser) : [];
  const layouts = [base, ...folds, fold(session, base, tailStart(index, 0), 0)];
  const candidates = await mapSlowly(layouts, improviser.pause, (unclipped) => {
    const layout = { ...unclipped, clips };
    return { layout, tokens: size(layout) };
  });
  const chosen =
    candidates.slice(0, -1).find(({ tokens }) => tokens <= budget - (1 - COMFORT) * room) ??
    candidates.find(({ tokens }) => tokens <= budget);
  return chosen ? withStandIns(chosen.layout, improviser) : candidates.at(-1)!.layout;
}

/** Covers all before `tail`. A stand-in has no text yet, only the size that it may take. */
function fold(session: SessionView, base: Layout, tail: number, room: number): Layout {
  const { index, state, tree } = session;
  const staysRaw = [...pinnedRanges(index, state), ...liveHead(index, state, tree.roots)];
  const backlog = subtract([{ first: 1, last: tail - 1 }], [...base.covers, ...staysRaw]);
  const reach = STAND_IN_WINDOWS * state.options.contextLimit + index.tokens({ first: tail, last: index.lastSeq });
  const readable = subtract(backlog, [{ first: 1, last: tailStart(index, reach) - 1 }]);
  const allowance = clamp(STAND_IN_SHARE * room, 0, STAND_IN_TOKENS.most);
  const total = sum(readable, (range) => index.tokens(range));
  const standIns = readable.flatMap((range): Cover[] => {
    const tokens = Math.floor(Math.min((allowance * index.tokens(range)) / total, index.tokens(range) / 2));
    return tokens >= STAND_IN_TOKENS.least
      ? [{ ...range, kind: 'stand-in', text: '', tokens: tokens + WRAPPER_TOKENS }]
      : [];
  });
  const summaries = newestWithin(base.covers, SUMMARY_SHARE * room);
  const markers = union([
    ...subtract(backlog, standIns),
    ...base.covers.slice(0, base.covers.length - summaries.length),
  ])
    .filter((range) => index.tokens(range) > WRAPPER_TOKENS)
    .map((range): Cover => ({ ...range, kind: 'marker', tokens: WRAPPER_TOKENS }));
  const covers = [...markers, ...summaries, ...standIns].sort(bySeq);
  return { ...base, covers, drops: base.drops.filter(({ seq }) => !covers.some((cover) => contains(cover, seq))) };
}

function newestWithin(covers: readonly Cover[], tokens: number): Cover[] {
  let left = tokens;
  return covers.slice(covers.findLastIndex((cover) => (left -= cover.tokens) < 0) + 1);
}

async function withStandIns(layout: Layout, improviser: Improviser): Promise<Layout> {
  const covers = [...layout.covers];
  for (const [at, cover] of covers.entries()) {
    if (cover.kind !== 'stand-in') continue;
    const text = await improviser.extract(cover, cover.tokens - WRAPPER_TOKENS);
    const tokens = await paced(counting(escapeTags(text), improviser.count), improviser.pause);
    covers[at] = { ...cover, text, tokens: tokens + WRAPPER_TOKENS };
  }
  return { ...layout, covers };
}

/** Shares half of the free room among the newest exchange's results, arguments and injected text. Those within their share stay whole. */
async function clipNewest(
  session: SessionView,
  layout: Layout,
  budget: number,
  texts: Texts,
  { count, pause }: Improviser,
): Promise<Clip[]> {
  const { index } = session;
  const newest = { first: Math.max(tailStart(index, 0), layout.maskedBefore), last: index.lastSeq };
  const messages: StoredMessage[] = [];
  for (const range of subtract([newest], [...layout.covers, ...layout.kept, ...rangesAt(layout.drops)]))
    await readSlowly(texts, range, pause, (message) => messages.push(message));
  const bulky = [];
  for (const { seq, ...message } of messages) {
    const only = { first: seq, last: seq };
    if (!index.holdsTools(only) && !(message.role === 'user' && message.synthetic === true)) continue;
    const sizeAt = function* (characters: number): Steps<number> {
      const shown = clipped(withoutReasoning(message), seq, characters);
      yield;
      return (yield* weighing(shown, count)).tokens;
    };
    const least = await paced(sizeAt(0), pause);
    const bulk = index.tokens(only) - index.reasoning(only) - least;
    if (bulk > 0) bulky.push({ seq, sizeAt, least, bulk });
  }
  bulky.sort((a, b) => a.bulk - b.bulk);
  let room = CLIP_SHARE * Math.max(0, budget - measure(session, layout) + sum(bulky, ({ bulk }) => bulk));
  const clips: Clip[] = [];
  for (const [nth, { seq, sizeAt, least, bulk }] of bulky.entries()) {
    const share = room / (bulky.length - nth);
    room -= Math.min(share, bulk);
    if (bulk <= share) continue;
    const characters = await paced(charactersWithin(least + share, sizeAt), pause);
    clips.push({ seq, characters, tokens: await paced(sizeAt(characters), pause) });
  }
  return clips;
}
