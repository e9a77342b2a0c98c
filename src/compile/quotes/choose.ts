import type { Layout, Quote, Quotes } from '../../model/layout.js';
import { escapeTags } from '../../wording/quote.js';
import { contains } from '../../model/range.js';
import type { Texts } from '../../model/texts.js';
import { MESSAGE_FRAME_TOKENS } from '../../tokens/weigh.js';
import { userLinesOf, withoutLines } from '../../salience/user-lines.js';
import type { Improviser } from '../improviser.js';
import { foldedRanges } from '../measure.js';
import { quotesText } from '../notes.js';
import { type Gathered, type Quotable, roomMeter } from './gather.js';
import { datedLines, type Line, lineOf, rememberLines } from './lines.js';

/** A choice of sentences, with its true size. */
type Showing = Pick<Quotes, 'tokens' | 'echoes' | 'echoTokens'> & { lines: Line[]; sentences: Quotable[] };

/** Shows the best sentences that fit, and remembers the next best. `layout` has the covers that they will stand beside. */
export async function chooseQuotes(
  { ranking, read }: Gathered,
  layout: Layout,
  room: { shown: number; remembered: number },
  texts: Texts,
  improviser: Improviser,
): Promise<Quotes> {
  const best: { sentence: Quotable; upTo: number }[] = [];
  const roomOf = roomMeter();
  let wanted = 0;
  for (const sentence of ranking.bestInSteps()) {
    if (wanted > room.remembered) break;
    if (sentence) best.push({ sentence, upTo: (wanted += roomOf(sentence)) });
    await improviser.pause();
  }

  const show = shower(layout, texts, improviser);
  const within = (tokens: number): Promise<Showing> =>
    show(best.filter(({ upTo }) => upTo <= tokens).map(({ sentence }) => sentence));
  const spare = ({ tokens, echoTokens }: Showing): number => room.shown - tokens + echoTokens;
  // The meter only guesses, and each line that a summary leaves out makes more room.
  let reach = room.shown;
  let showing = await within(reach);
  if (spare(showing) > 0 && reach < wanted) showing = await within((reach += spare(showing)));
  while (spare(showing) < 0 && showing.sentences.length > 0) {
    showing = await within((reach = Math.min(reach, wanted) + spare(showing) - 1));
  }

  const { tokens, echoes, echoTokens, lines } = showing;
  const shown = new Set(showing.sentences);
  const turns = byTurn(best.map(({ sentence }) => sentence)).map((sentences): Quote => ({
    seq: sentences[0]!.seq,
    sentences: sentences.map((each) => [
      each.start,
      each.end,
      each.tokens,
      each.isPasted ? 1 : 0,
      shown.has(each) ? 1 : 0,
    ]),
  }));
  const quotes = { turns, read, tokens, wanted, room: room.shown, echoes, echoTokens };
  rememberLines(quotes, lines);
  return quotes;
}

/** In the order said. */
function byTurn(sentences: readonly Quotable[]): Quotable[][] {
  const turns: Quotable[][] = [];
  for (const sentence of sentences.toSorted((a, b) => a.seq - b.seq || a.start - b.start)) {
    if (turns.at(-1)?.[0]!.seq === sentence.seq) turns.at(-1)!.push(sentence);
    else turns.push([sentence]);
  }
  return turns;
}

function shower(layout: Layout, texts: Texts, { count, pause }: Improviser): (chosen: Quotable[]) => Promise<Showing> {
  const counts = new Map<string, number>();
  const countOnce = async (text: string): Promise<number> => {
    if (!counts.has(text)) counts.set(text, count(text));
    await pause();
    return counts.get(text)!;
  };
  const folded = foldedRanges(layout);
  const summaries = layout.covers.flatMap((cover) => {
    if (cover.kind !== 'summary') return [];
    const text = texts.summary(cover.id);
    return [{ id: cover.id, text, userLines: userLinesOf(text) }];
  });
  return async (sentences) => {
    const lines = byTurn(sentences).map((turn) =>
      lineOf(
        turn[0]!.turn,
        turn.map(({ start, end }) => [start, end]),
      ),
    );
    let [tokens, echoTokens] = [0, 0];
    // Raw messages part the quotes into blocks, at most one for each folded range.
    for (const range of folded) {
      const block = datedLines(lines.filter(({ seq }) => contains(range, seq)));
      if (block.length > 0) tokens += MESSAGE_FRAME_TOKENS + (await countOnce(quotesText([])));
      for (const line of block) tokens += await countOnce(`${line}\n`);
    }
    const quoted = new Map(lines.map(({ seq, text }) => [seq, text.replace(/\s+/g, ' ')]));
    const echoes: Quotes['echoes'] = [];
    for (const { id, text, userLines } of summaries) {
      const repeated = userLines
        .filter(
          ({ seq, pieces }) => quoted.has(seq) && pieces.every((piece) => quoted.get(seq)!.includes(escapeTags(piece))),
        )
        .map(({ line }) => line);
      if (repeated.length === 0) continue;
      echoes.push({ id, lines: repeated });
      echoTokens += (await countOnce(escapeTags(text))) - (await countOnce(escapeTags(withoutLines(text, repeated))));
    }
    return { lines, sentences, tokens, echoes, echoTokens };
  };
}
