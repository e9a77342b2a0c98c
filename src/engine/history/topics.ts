import { transitionText } from '../../compile/notes.js';
import { HistorianError } from '../../model/errors.js';
import type { Message } from '../../model/message.js';
import type { Range } from '../../model/range.js';
import { Flag } from '../../model/row.js';
import type { SessionView } from '../../session-index/session-view.js';
import type { Work } from '../loaded/loaded-sessions.js';
import { lackOf } from '../model-call/meter.js';
import type { Models } from '../model-call/models.js';
import { CheckedMessage, weighAll } from './checked-message.js';
import { changing, type Draft } from './draft.js';

/** How often a transition is paid for, where another process keeps changing what it is written from. */
const MOST_ATTEMPTS = 3;

interface Transition {
  text: string;
  shownFrom?: number;
}

interface Attempt {
  transition?: Transition;
  /** Whether the messages that it was written from are as they were. */
  stands(session: SessionView): boolean;
}

export function transitionMessage(content = '[A new topic starts here.]'): Message {
  return { role: 'user', content, synthetic: true };
}

/** Ends the newest topic and starts another. It gives the seq of the transition message. */
export function resetHead(text: string | undefined): Work<number> {
  // Outside the work, so that a turn which is taken again does not pay again.
  const attempts: Attempt[] = [];
  return async (access, cycle) => {
    const { session } = access;
    const start = (transition?: Transition): Promise<number> =>
      changing((draft) => startTopic(draft, transition))(access, cycle);
    if (text !== undefined) return start({ text });
    for (;;) {
      const latest = attempts.at(-1);
      if (latest?.transition && latest.stands(session)) return start(latest.transition);
      const topic = { first: session.state.topics.at(-1)!.start, last: session.index.lastSeq };
      if (session.index.liveCount(topic) === 0) return start();
      if (attempts.length === MOST_ATTEMPTS) throw unwritten('another process keeps changing the topic');
      const fingerprint = ({ index, state }: SessionView): string => `${index.fingerprint(topic)} ${state.purgedAt}`;
      const before = fingerprint(session);
      const attempt: Attempt = { stands: (now) => fingerprint(now) === before };
      attempts.push(attempt);
      await access.stepAside(() => writeTransition(cycle.models, topic, attempt));
    }
  };
}

async function startTopic(draft: Draft, transition: Transition | undefined): Promise<number> {
  const { text, ...shown } = transition ?? {};
  const checked = new CheckedMessage(transitionMessage(text), 'text');
  await weighAll([checked], draft.pool);
  const start = draft.append([checked], Flag.transition);
  const ended = draft.state.topics
    .filter((topic) => topic.start < start)
    .map((topic) => ({ ...topic, headEnd: topic.headEnd ?? start }));
  draft.set({ topics: [...ended, { start, headEnd: null, ...shown }] });
  return start;
}

/** It takes no slot and heeds no pause: the host has asked for it, and is waiting. */
async function writeTransition(models: Models, topic: Range, attempt: Attempt): Promise<void> {
  const assignment = { ...topic, session: models.session.id, kind: 'transition', level: 0, isAlone: false } as const;
  const outcome = await models
    .write({ assignment: () => (attempt.stands(models.session) ? assignment : undefined) })
    .catch(lackOf);
  if (outcome === 'spent') throw unwritten("its group's budget is spent for this period (spend-limit)");
  if (outcome === 'held') return models.unheld().then(() => writeTransition(models, topic, attempt));
  if (outcome.kind === 'failed') throw unwritten(outcome.failures.map(({ message }) => message).join('; '));
  if (outcome.kind === 'obsolete') return;
  attempt.transition = { text: transitionText(topic, outcome.written.text), shownFrom: outcome.shown.first };
}

function unwritten(why: string): HistorianError {
  return new HistorianError(
    'summarizer-failed',
    `no transition was written: ${why}; try again, or give resetHead a text`,
  );
}
