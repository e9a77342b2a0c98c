import type { CompiledRequest, Historian, HistorianEvent, Source, Summary } from '../../index.js';
import { replay, type ReplayCounts } from '../replay/replay.js';
import { conversation, LONG_TASK, NOTICE } from './conversation.js';
import { type Evidence, findEvidence, seen } from './evidence.js';

const CONTEXT_LIMIT = 32_000;

export interface Demonstration extends ReplayCounts, Evidence {
  /** `livePrompt` is the index of the source that holds the newest prompt word for word. */
  lastRequest: { tokens: number; sources: Source[]; livePrompt: number };
  /** The compartment that holds the oversized exchange. */
  summary: Summary;
}

/** Runs the generated conversation through the engine, and returns what happened. */
export async function demonstrate(historian: Historian): Promise<Demonstration> {
  const events: HistorianEvent[] = [];
  const notices: Promise<unknown>[] = [];
  const { counts, summaries, lastRequest } = await replay(historian, conversation(), {
    session: 'demo',
    contextLimit: CONTEXT_LIMIT,
    onEvent(event, session) {
      events.push(event);
      // Calls take effect in the order made, so this one lands between the fire and its validation.
      if (event.type === 'fired' && event.liftLivePromptFloor) notices.push(session.append([NOTICE]));
    },
  });
  await Promise.all(notices);

  const evidence = findEvidence(events);
  const summary = summaries.find(({ id }) => id === evidence.admittedWhole.published.id);
  return {
    ...counts,
    messages: counts.messages + notices.length,
    ...evidence,
    lastRequest: { tokens: lastRequest.tokens, sources: lastRequest.sources, livePrompt: livePromptIn(lastRequest) },
    summary: seen('the summary of that exchange', summary),
  };
}

function livePromptIn({ messages }: CompiledRequest): number {
  const at = messages.findIndex(({ content }) => content === LONG_TASK);
  return seen('the live prompt in the last request', at === -1 ? undefined : at);
}
