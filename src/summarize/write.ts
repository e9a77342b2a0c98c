import { sum } from '../basics/arithmetic.js';
import { escapeTags } from '../wording/quote.js';
import type { Passage, SummaryAnswer, SummaryRequest } from '../model/summarizer.js';
import { paced, wholeTurn } from '../pacing/pause.js';
import { accept, SummaryFailure } from './accept.js';
import { spanOf } from './dates.js';
import { type CountAll, splitIntoParts } from './parts.js';
import { answerRoom, type Brief, requestOf } from './request.js';

export interface Writer {
  /** One call of one summarizer. It throws a `SummaryFailure`. */
  ask(request: SummaryRequest): Promise<SummaryAnswer>;
  countAll: CountAll;
}

export interface Written {
  text: string;
  tokens: number;
  model: string | undefined;
}

/** Writes a brief's summary, in one call or in parts. Throws a `SummaryFailure` unless every answer is accepted. */
export function writeSummary(brief: Brief, writer: Writer): Promise<Written> {
  if (brief.misfit !== undefined) return Promise.reject(new SummaryFailure('truncated', brief.misfit));
  return brief.whole ? answer(brief.whole, brief, writer) : writeInParts(brief.source, brief, writer);
}

async function answer(request: SummaryRequest, { sourceTokens }: Brief, writer: Writer): Promise<Written> {
  const { targetTokens } = request;
  const given = await writer.ask(request);
  const [tokens = 0] = await writer.countAll([escapeTags(given.text)]);
  accept(given, { tokens, sourceTokens, targetTokens });
  return { text: given.text, tokens, model: given.model };
}

/** Summarizes each part, and then their summaries in turn, until what is left is within the target. */
async function writeInParts(source: Passage[], brief: Brief, writer: Writer, partsBefore = Infinity): Promise<Written> {
  const { session, kind, first, last, targetTokens, guidance } = brief;
  await wholeTurn();
  const parts = await splitIntoParts(source, brief.room, writer.countAll);
  if (parts.length >= partsBefore) {
    throw new SummaryFailure('too-long', "the answers for the source's parts are too long to combine in this window");
  }
  await wholeTurn();
  const maxTokens = answerRoom(brief, Math.max(0, ...parts.map(({ tokens }) => tokens)));
  const heading = { session, kind, first, last, targetTokens, maxTokens };
  if (parts.length <= 1) return answer(await paced(requestOf(heading, guidance, source)), brief, writer);
  const answers: (Written & { passage: Passage })[] = [];
  for (const [at, { passages }] of parts.entries()) {
    const part = { index: at + 1, count: parts.length };
    const request = await paced(requestOf({ ...heading, part }, guidance, passages));
    await wholeTurn();
    const written = await answer(request, brief, writer);
    const end = passages.at(-1)!;
    const range = { seq: passages[0]!.seq, last: end.kind === 'summary' ? end.last : end.seq };
    answers.push({
      ...written,
      passage: { kind: 'summary', ...range, ...spanOf(passages[0], end), text: written.text },
    });
  }
  const tokens = sum(answers, (written) => written.tokens + 1);
  if (tokens > targetTokens)
    return writeInParts(
      answers.map(({ passage }) => passage),
      brief,
      writer,
      parts.length,
    );
  return { text: answers.map(({ text }) => text).join('\n\n'), tokens, model: answers[0]!.model };
}
