import { transitionText } from '../../compile/notes.js';
import { HistorianError } from '../../model/errors.js';
import type { Message } from '../../model/message.js';
import { Flag } from '../../model/row.js';
import { buildBrief } from '../../summarize/request.js';
import { Arrival, weighAll } from '../arrival.js';
import { addSpend, author } from '../author.js';
import type { Draft } from '../draft.js';
import type { Resident } from '../resident.js';

export function transitionMessage(content = '[A new topic starts here.]'): Message {
  return { role: 'user', content, synthetic: true };
}

/** Ends the newest topic and starts another. Returns the seq of the transition message. */
export async function resetHead(draft: Draft, resident: Resident, text: string | undefined): Promise<number> {
  const written = text === undefined ? await handOver(draft, resident) : undefined;
  const arrival = new Arrival(transitionMessage(text ?? written?.text), 'text');
  await weighAll([arrival], resident.services.pool);
  const start = draft.append([arrival], Flag.transition);
  const ended = draft.state.topics
    .filter((topic) => topic.start < start)
    .map((topic) => ({ ...topic, headEnd: topic.headEnd ?? start }));
  draft.set({ topics: [...ended, { start, headEnd: null, ...(written && { shownFrom: written.shownFrom }) }] });
  return start;
}

/** It takes no slot: the host is waiting, and the slot's holder may be this session's cycle, waiting for this turn. */
async function handOver(draft: Draft, resident: Resident): Promise<{ text: string; shownFrom: number } | undefined> {
  const { session, planner, services, journal, leaving } = resident;
  const topic = { first: draft.state.topics.at(-1)!.start, last: session.index.lastSeq };
  if (session.index.liveCount(topic) === 0) return undefined;
  const assignment = { ...topic, session: session.id, kind: 'transition', level: 0, isAlone: false } as const;
  const authored = await author(
    {
      chain: await planner.summarizers(),
      briefFor: (summarizer) => Promise.resolve(buildBrief(session, session.store, assignment, summarizer)),
      signal: leaving,
    },
    services,
    journal,
  );
  if (authored.kind !== 'written') {
    const why = authored.kind === 'failed' ? authored.failures.map(({ message }) => message).join('; ') : authored.kind;
    throw new HistorianError(
      'summarizer-failed',
      `no transition was written: ${why}; try again, or give resetHead a text`,
    );
  }
  draft.set({ spend: addSpend(draft.state.spend, authored.spend) });
  return { text: transitionText(topic, authored.written.text), shownFrom: authored.shown.first };
}
