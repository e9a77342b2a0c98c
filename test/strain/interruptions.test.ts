import { describe, expect, it, vi } from 'vitest';
import { Pool } from '../../src/engine/runtime/pool.js';
import { briefSummary, engine, gate, restart, scripted, sessionWith } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';

const SMALL = { tailTokens: 200, chunkTokens: 2_000 };
const LEARNS = { group: 'acme', scope: 'kitchen', learn: true };

const busy = (retryAfterMs) => () => Promise.reject(Object.assign(new Error('busy'), { retryAfterMs }));
const teacher = () =>
  scripted({ answer: (request) => (request.learn ? { text: 'NONE', stop: 'end' } : briefSummary(request)) });

describe('a pause', () => {
  async function pausedInBackOff() {
    const opened = await sessionWith([], SMALL, { summarizer: scripted({ answer: busy(25_000) }) });
    const backsOff = opened.next(({ to }) => to === 'backingOff');
    await opened.session.append(turns(12));
    await backsOff;
    await opened.historian.pause();
    await opened.session.settled();
    return opened;
  }

  it('I6: gives the lease up during a back-off', async () => {
    const { path, session } = await pausedInBackOff();
    expect((await session.status()).state).toBe('backingOff');
    const other = await sessionWith([], {}, { path });
    await other.session.settled();
    expect(other.requests).toHaveLength(1);
  });

  it('does not cut short the wait that a provider asked for', async () => {
    const { historian, session, requests } = await pausedInBackOff();
    await historian.resume();
    expect((await session.status()).state).toBe('backingOff');
    expect(requests).toHaveLength(1);
  });

  it('I8: has the call that it cut off counted once the session has settled', async () => {
    const summarizer = scripted();
    const { reached } = gate(summarizer);
    const { historian, session } = await sessionWith(turns(12), SMALL, { summarizer });
    await reached;
    await historian.pause();
    await session.settled();
    expect((await session.status()).summarizer.calls).toBe(1);
  });
});

describe('without background work', () => {
  it('drops the job of a wrapup that a pause has ended', async () => {
    const { historian, session, requests } = await sessionWith(turns(100), SMALL, { background: false });
    await historian.pause();
    expect(await session.wrapup({ keep: 150 })).toMatchObject({ complete: false });
    await historian.resume();
    await session.settled();
    expect(requests).toEqual([]);
    expect(await session.wrapup({ keep: 150 })).toMatchObject({ complete: true });
    expect(Math.max(...requests.map(({ last }) => last))).toBe(50);
  });

  it('does not try a stalled wrapup again by itself', async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const summarizer = scripted({ answer: busy(60_000) });
    const { session } = await sessionWith(turns(40), SMALL, { summarizer, background: false });
    expect(await session.wrapup()).toMatchObject({ stall: 'summarizer' });
    summarizer.answer = briefSummary;
    vi.advanceTimersByTime(60_000);
    await session.settled();
    expect(summarizer.requests).toHaveLength(1);
    expect(await session.wrapup()).toMatchObject({ complete: true });
  });

  it('learns once a spent budget is lifted', async () => {
    const { historian, session, requests } = await sessionWith([prompt()], LEARNS, {
      summarizer: teacher(),
      background: false,
    });
    await historian.setBudget('acme', { tokens: 0, perMs: 3_600_000 });
    await session.learn();
    expect(requests).toEqual([]);
    await historian.setBudget('acme', null);
    await session.learn();
    expect(requests).toHaveLength(1);
  });
});

describe('a purge between the reading of a source and its call', () => {
  /** The request is counted after it is built, and before it is sent. */
  function purgeWhileCounting(session) {
    const count = vi.spyOn(Pool.prototype, 'count').mockImplementationOnce(async function (texts) {
      count.mockRestore();
      await session.remove([1], { purge: true });
      return this.count(texts);
    });
  }

  it.each([
    ['a summary', 'this', { ...SMALL, auto: false }, (session) => session.wrapup({ keep: 2 })],
    ['a summary', 'another', { ...SMALL, auto: false }, (session) => session.wrapup({ keep: 2 })],
    ['memories', 'this', LEARNS, (session) => session.learn()],
  ])('keeps the text out of the call for %s, where %s engine purges', async (_, whose, options, work) => {
    const messages = [prompt('The code is zanzibar.'), ...turns(12)];
    const { session, path, requests } = await sessionWith(messages, options, { summarizer: teacher() });
    const other = await sessionWith([], {}, { path, background: false });
    purgeWhileCounting(whose === 'this' ? session : other.session);
    await work(session);
    expect(requests.length).toBeGreaterThan(0);
    expect(JSON.stringify(requests)).not.toContain('zanzibar');
  });
});

describe('closing', () => {
  it.each([true, false])(
    'I8: counts a call for memories (answered: %s), and stores all that it told',
    async (answers) => {
      const summarizer = teacher();
      const { reached, open } = gate(summarizer);
      const opened = await sessionWith([prompt()], LEARNS, { summarizer });
      const learning = opened.session.learn();
      await reached;
      if (answers) open();
      await new Promise(setImmediate);
      const { session } = await restart(opened, { background: false });
      await learning;
      expect((await session.status()).summarizer.calls).toBe(1);
      expect(await session.events()).toEqual(opened.events);
    },
  );

  it('I11: does not wait for a summarizer function that never answers', async () => {
    const { historian, session } = await sessionWith(turns(4), {}, { summarizer: () => new Promise(() => {}) });
    const reset = session.resetHead().catch((error) => error);
    await historian.close();
    expect(await reset).toMatchObject({ code: 'closed' });
  });
});

describe('a session that another process deletes', () => {
  it('is found again once that process has made another of its id', async () => {
    const { session, path } = await sessionWith(turns(2));
    await session.settled();
    const { historian: other } = await engine({ path });
    await other.deleteSession('test');
    await (await other.session('test')).append([{ role: 'user', content: 'Afresh.' }]);
    expect(await session.messages()).toMatchObject([{ seq: 1, content: 'Afresh.' }]);
  });

  it('ends its summary with no word of a failure or a stall', async () => {
    const summarizer = scripted();
    const { reached, open } = gate(summarizer);
    const { session, path, events } = await sessionWith(turns(12), SMALL, { summarizer });
    await reached;
    const settled = session.settled();
    await session.status();
    await (await engine({ path, background: false })).historian.deleteSession('test');
    open();
    await settled;
    expect(events.filter(({ type }) => type === 'failed' || type === 'stalled')).toEqual([]);
    await expect(session.status()).rejects.toMatchObject({ code: 'session-not-found' });
  });
});

it('reports a stall when purges undo three summaries in a row, and goes on at the next change', async () => {
  const { session, summarizer, eventsOf } = await sessionWith([], SMALL);
  const purged = [];
  summarizer.answer = async (request) => {
    if (purged.length < 3) await session.remove([purged.push(request)], { purge: true });
    return briefSummary(request);
  };
  await session.append(turns(14));
  await session.settled();
  expect(eventsOf('stalled')).toMatchObject([{ cause: 'nothing-built' }]);
  await session.append([prompt()]);
  await session.settled();
  expect([eventsOf('published').length, (await session.status()).stall]).toEqual([1, null]);
});
