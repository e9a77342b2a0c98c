import { expect, it, onTestFinished, vi } from 'vitest';
import { briefSummary, scripted, sessionWith } from './support/engine.js';
import { prompt, turns } from './support/messages.js';

const SMALL = { tailTokens: 200, chunkTokens: 1_000 };

/** An engine that evicts at each sweep. `staysInMemory` tells by whether the next call has to start an actor. */
async function evicting(messages, summarizer = scripted()) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  let starts = 0;
  const inspect = ({ type, actorRef }) => (starts += Number(type === '@xstate.actor' && actorRef.id === 'test'));
  const opened = await sessionWith(messages, SMALL, { summarizer, evictAfterMs: 0, inspect });
  const staysInMemory = async () => {
    await opened.session.settled();
    await opened.session.events();
    const before = starts;
    vi.advanceTimersByTime(1_000);
    await opened.session.messages();
    return starts === before;
  };
  return { ...opened, staysInMemory };
}

it('evicts an idle session, whose handle goes on working', async () => {
  const { session, staysInMemory } = await evicting(turns(40, 70));
  await session.settled();
  const before = await session.compile({ flush: true });
  expect(await staysInMemory()).toBe(false);
  expect((await session.compile()).messages).toEqual(before.messages);
  expect(await session.append([prompt()])).toEqual([(await session.status()).lastSeq]);
});

it('keeps a stalled session until memory is crowded, and takes its work up at its next use', async () => {
  const summarizer = scripted({ answer: () => Promise.reject(new Error('down')) });
  const { historian, session, staysInMemory } = await evicting(turns(40, 70), summarizer);
  expect(await staysInMemory()).toBe(true);
  expect(await session.status()).toMatchObject({ stall: 'summarizer' });

  const crowd = await Promise.all(Array.from({ length: 2_001 }, (_, at) => historian.session(`s${at}`)));
  await Promise.all(crowd.map((each) => each.status()));
  summarizer.answer = briefSummary;
  await session.events();
  // The crowd is used last, so that the stalled session is first to go.
  await Promise.all(crowd.map((each) => each.status()));
  vi.advanceTimersByTime(1_000);
  await session.settled();
  expect(await session.status()).toMatchObject({ stall: null });
  expect(await session.queuedWork()).toMatchObject({ total: 0 });
});
