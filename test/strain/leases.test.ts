import { open as openLmdb } from 'lmdb';
import { afterEach, expect, it, vi } from 'vitest';
import { gate, scripted, sessionWith } from '../support/engine.js';
import { turns } from '../support/messages.js';

const SMALL = { tailTokens: 200, chunkTokens: 2_000 };
const HOUR = 3_600_000;

afterEach(() => vi.useRealTimers());

/** An engine that has the lease, and is in a call that ends at `open`. */
async function holding() {
  const summarizer = scripted({ answer: () => ({ text: 'From the holder.', stop: 'end' }) });
  const { reached, open } = gate(summarizer);
  const holder = await sessionWith(turns(12), SMALL, { summarizer });
  await reached;
  return { ...holder, open };
}

async function watching(path) {
  const other = await sessionWith([], {}, { path });
  await other.session.settled();
  return other;
}

/** Leaves the lease as a process that has gone without a word would. */
async function orphaned(change) {
  const holder = await holding();
  const root = openLmdb({ path: holder.path, noSubdir: false, maxDbs: 32 });
  const state = root.openDB('state', { encoding: 'string' });
  const lease = JSON.parse(state.get([1, 'lease']));
  await holder.historian.close();
  await state.put([1, 'lease'], JSON.stringify({ ...lease, pid: 2 ** 22 + 1, ...change(lease) }));
  await root.close();
  return holder.path;
}

it('I6: takes over a lease that it has seen unrenewed for its term, though the clock was set back', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  const sleeper = await holding();
  vi.clearAllTimers();
  vi.setSystemTime(Date.now() - HOUR);
  const other = await watching(sleeper.path);
  expect(other.eventsOf('noop')).toMatchObject([{ reason: 'lease-held' }]);
  const published = other.next(({ type }) => type === 'published');
  vi.advanceTimersByTime(15_000);
  await published;
  sleeper.open();
  await sleeper.session.settled();
  expect(sleeper.eventsOf('noop')[0]).toMatchObject({ reason: 'lease-lost' });
  expect(await sleeper.session.summaries()).toMatchObject([{ text: 'Summary of 1..20.' }]);
  expect((await sleeper.session.status()).summarizer.calls).toBe(2);
});

it('I6: does not steal a lease because the clock was set forward', async () => {
  const holder = await holding();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + HOUR });
  expect((await watching(holder.path)).requests).toEqual([]);
});

it('I6: takes the lease of a dead process at once, but does not judge a pid of another namespace', async () => {
  const here = await orphaned(({ holder }) => ({ holder }));
  expect((await watching(here)).requests).toHaveLength(1);
  const elsewhere = await orphaned(({ holder }) => ({ holder: `${holder}-of-another-container` }));
  expect((await watching(elsewhere)).eventsOf('noop')).toMatchObject([{ reason: 'lease-held' }]);
});

it.each([
  ['in another container', ({ holder, tick }) => ({ holder: `${holder}-of-another`, tick: tick - 20_000 })],
  ['before a restart', ({ holder, tick }) => ({ holder: `${holder}-of-another`, tick: tick + HOUR })],
  ['by 0.1.0', () => ({ holder: 'engine', tick: undefined })],
])('I6: takes at once a lease that was written %s, and has run out', async (_, change) => {
  const path = await orphaned((lease) => ({ ...change(lease), expires: Date.now() - 5_000 }));
  expect((await watching(path)).requests).toHaveLength(1);
});

it('I6: gives the lease up while it is paused', async () => {
  const holder = await holding();
  await holder.historian.pause();
  await holder.session.settled();
  expect((await watching(holder.path)).requests).toHaveLength(1);
  expect(await holder.session.status()).toMatchObject({ state: 'waiting' });
});

it('renews its lease while a call runs', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  const holder = await holding();
  const other = await watching(holder.path);
  for (let seconds = 0; seconds < 30; seconds += 5) {
    vi.advanceTimersByTime(5_000);
    await holder.session.status();
    await other.session.append(turns(1));
    await other.session.settled();
  }
  expect(other.requests).toEqual([]);
});
