import { sum } from '../basics/arithmetic.js';
import { type Layout, NO_LEDGER, NO_QUOTES, NO_STANDING } from '../model/layout.js';
import { meets, only, type Range, subtract, union } from '../model/range.js';
import type { SessionState } from '../model/state.js';
import type { SessionView } from '../session-index/session-view.js';
import type { Texts } from '../model/texts.js';
import { tailStart } from '../plan/boundary.js';
import { historyBudget, shareHistory } from './history-budget.js';
import type { Improviser, Pause } from './improviser.js';
import { foldedRanges } from './measure.js';
import { chooseQuotes } from './quotes/choose.js';
import { gatherSentences } from './quotes/gather.js';
import { chooseSummaries } from './resolution.js';
import { findStanding } from './standing/find.js';
import { fitStanding } from './standing/fit.js';

// What the engine keeps of folded history by itself, whatever the summarizer does.

/** Of a crowded request's free room. The rest is for the next steps, unless the newest exchange is what crowds it. */
const FREE_SHARE = { lasting: 0.6, passing: 0.9 };

/** Where there is too little for both, standing calls leave quotes this much of the room. */
const QUOTE_SHARE = 0.4;

/** Quotes are remembered beyond their room, so that a swap which is short of it loses none for good. */
const RESERVE = 1.5;

export interface Reading {
  /** The request's, in the provider's tokens. */
  budget: number;
  texts: Texts;
  pause: Pause;
  improviser(): Promise<Improviser>;
}

/** Shows the fewest summaries, and no ledger, quote or standing call. It forgets none. */
export function withoutKeptHistory(session: SessionView, layout: Layout): Layout {
  const turns = layout.quotes.turns.map(({ seq, sentences }) => ({
    seq,
    sentences: sentences.map((sentence) => sentence.with(4, 0) as typeof sentence),
  }));
  return {
    ...layout,
    covers: chooseSummaries(session, 0),
    ledger: { ...NO_LEDGER, tally: layout.ledger.tally },
    quotes: { ...layout.quotes, turns, tokens: 0, echoes: [], echoTokens: 0 },
    standing: { ...layout.standing, shown: [], tokens: 0 },
  };
}

/** Adds standing calls and quotes to a layout that has none, and that leaves `free` tokens of its request. */
export async function withKeptHistory(
  session: SessionView,
  bare: Layout,
  reading: Reading,
  free: number,
): Promise<Layout> {
  const { index, state } = session;
  const { texts } = reading;
  const found = await findStanding(session, bare, texts, reading.pause);
  if (bare.covers.length + found.calls.length === 0) return { ...bare, quotes: NO_QUOTES, standing: found };

  const improviser = await reading.improviser();
  const covered = sum(bare.covers, ({ tokens }) => tokens);
  const newest = index.tokens({ first: tailStart(index, 0), last: index.lastSeq });
  const uncrowded = Math.floor(Math.min(FREE_SHARE.lasting * (free + newest), FREE_SHARE.passing * free));
  const room = Math.min(historyBudget(state, reading.budget), covered + uncrowded);
  const remembered = RESERVE * historyBudget(state, state.options.contextLimit);
  const gathered = await gatherSentences(session, foldedRanges(bare), texts, improviser);

  const spare = Math.max(0, room - covered);
  const standingRoom = spare - Math.min(gathered.wanted, QUOTE_SHARE * spare);
  const standing = await fitStanding(session, bare, found, standingRoom, texts, improviser);
  const { covers, quoteRoom } = bare.covers.every(({ kind }) => kind === 'summary')
    ? shareHistory(session, room - standing.tokens, gathered.wanted)
    : { covers: bare.covers, quoteRoom: spare - standing.tokens };
  const layout = { ...bare, covers, standing };
  const quotes = await chooseQuotes(gathered, layout, { shown: quoteRoom, remembered }, texts, improviser);
  return { ...layout, quotes };
}

/** The change of state by which edited or removed messages lose their quotes and standing, until a swap reads them again. */
export function forgetKeptHistory({ layout }: SessionState, revised: readonly Range[]): Partial<SessionState> {
  const { quotes, standing } = layout;
  const ranges = union(revised);
  const first = ranges[0]?.first ?? Infinity;
  const isRevised = ({ seq }: { seq: number }): boolean => meets(ranges, only(seq));
  const wasRead = quotes.read.some((read) => meets(ranges, read));
  const wasStanding = standing.calls.some(({ parts }) => parts.some(isRevised));
  if (!wasRead && !wasStanding && first > standing.through) return {};
  const wasShown =
    standing.shown.some(isRevised) ||
    quotes.turns.some((turn) => isRevised(turn) && turn.sentences.some(([, , , , isShown]) => isShown));
  // An older plan may be the latest again, so the search starts over.
  const searched = wasStanding ? NO_STANDING.through : Math.min(standing.through, first - 1);
  return {
    layout: {
      ...layout,
      quotes: {
        ...quotes,
        turns: quotes.turns.filter((turn) => !isRevised(turn)),
        read: subtract(quotes.read, ranges),
      },
      standing: { ...standing, through: searched, shown: standing.shown.filter((part) => !isRevised(part)) },
    },
    ...(wasShown && { shownChanged: true }),
  };
}
