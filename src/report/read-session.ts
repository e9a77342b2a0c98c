import type { HistorianEvent } from '../model/events.js';
import type { Session } from '../model/interface.js';
import { type Block, blocksOf } from '../model/message.js';
import { flatten } from '../summarize/passages.js';
import { type Original, type Report, seqsOn } from './data.js';
import { statechart } from './statechart.js';

/** `events` stand in for the journal, which is bounded, where the caller has heard them all. */
export async function readReport(session: Session, events?: HistorianEvent[]): Promise<Report> {
  const { id, messages, lastSeq, revision, tokens, degraded, options } = await session.status();
  return {
    id,
    messages,
    lastSeq,
    revision,
    tokens,
    degraded,
    queuedWork: await session.queuedWork(),
    contextLimit: options.contextLimit,
    executeThreshold: options.executeThreshold,
    statechart: statechart(),
    events: events ?? (await session.events()),
    summaries: await session.summaries(),
  };
}

export async function readOriginals(session: Session, page: number): Promise<Original[]> {
  const messages = await session.messages(seqsOn(page));
  return messages.map(({ seq, role, content }) => ({ seq, role, text: blocksOf(content).map(labelled).join('\n\n') }));
}

function labelled(block: Block): string {
  switch (block.type) {
    case 'reasoning':
      return `[reasoning] ${block.text}`;
    case 'tool_call':
      return `[call] ${flatten(block)}`;
    case 'tool_result':
      return `[${block.isError ? 'error' : 'result'}] ${flatten(block)}`;
    default:
      return flatten(block);
  }
}
