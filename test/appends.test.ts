import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Pool } from '../src/engine/runtime/pool.js';
import { FolderRecord } from '../src/store/folder-record.js';
import { restart, sessionWith } from './support/engine.js';
import { turns } from './support/messages.js';

const said = (content, id) => ({ role: 'user', content, id });
const outcomesOf = async (calls) => (await Promise.allSettled(calls)).map(({ value, reason }) => value ?? reason.code);
const contentsOf = async (session) => (await session.messages()).map(({ content }) => content);

describe('appends that are not awaited', () => {
  it('share a commit, and keep their order', async () => {
    const { session } = await sessionWith([]);
    const commits = vi.spyOn(FolderRecord.prototype, 'commit');
    onTestFinished(() => commits.mockRestore());
    const texts = Array.from({ length: 50 }, (_, at) => `Message ${at}.`);
    expect(await Promise.all(texts.map((text) => session.append([said(text)])))).toEqual(
      texts.map((_, at) => [at + 1]),
    );
    expect(await contentsOf(session)).toEqual(texts);
    expect(commits).toHaveBeenCalledOnce();
  });

  it('fail alone, and see the ids of those before them', async () => {
    const opened = await sessionWith([]);
    const batches = [[said('a', 'x')], [said('lost'), said('other', 'x')], [said('a', 'x'), said('b')]];
    expect(await outcomesOf(batches.map((batch) => opened.session.append(batch)))).toEqual([
      [1],
      'id-conflict',
      [1, 2],
    ]);
    expect(await contentsOf((await restart(opened)).session)).toEqual(['a', 'b']);
  });

  it('leave no system text behind when they fail', async () => {
    const { session } = await sessionWith([]);
    const refused = [{ role: 'system', content: 'Lost.' }, said('a', 'x'), said('b', 'x')];
    expect(await outcomesOf([session.append(refused), session.append([said('c')])])).toEqual(['id-conflict', [1]]);
    expect((await session.compile()).messages).toMatchObject([{ role: 'user', content: 'c' }]);
  });

  it('do not pass a call that was made between them', async () => {
    const { session } = await sessionWith([]);
    const [, between] = await Promise.all([
      session.append([said('a')]),
      contentsOf(session),
      session.append([said('b')]),
    ]);
    expect(between).toEqual(['a']);
  });
});

describe('steps that leave the trigger quiet', () => {
  async function afterQuietSteps() {
    const opened = await sessionWith(turns(2, 10), { tailTokens: 200, chunkTokens: 2_000 });
    await opened.session.settled();
    const passes = () => opened.eventsOf('transition').filter(({ to }) => to === 'triggering').length;
    const before = passes();
    for (const message of turns(4, 10)) await opened.session.append([message]);
    return { ...opened, newPasses: () => passes() - before };
  }

  it('share one pass', async () => {
    const { session, newPasses } = await afterQuietSteps();
    await session.settled();
    expect(newPasses()).toBe(1);
  });

  it('put that pass off for as long as they go on', async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const { session, newPasses } = await afterQuietSteps();
    for (const message of turns(3, 10)) {
      vi.advanceTimersByTime(500);
      await session.append([message]);
    }
    expect(newPasses()).toBe(0);
  });

  it('get that pass without another call', async () => {
    const { next, newPasses } = await afterQuietSteps();
    await next(({ to }) => to === 'idle');
    expect(newPasses()).toBe(1);
  });

  it('do not hold back the step that makes work due', async () => {
    const { session } = await afterQuietSteps();
    await session.append(turns(40, 70));
    expect((await session.status()).state).not.toBe('idle');
  });
});

describe('a message that another engine stores during the turn', () => {
  /** The other engine's append lands while ours waits for its tokenizer, and a second session's turn then renews the reads. */
  async function overtakenWhileCounting(content) {
    const ours = await sessionWith([]);
    const theirs = await sessionWith([], {}, { path: ours.path });
    const bystander = await ours.historian.session('bystander');
    const count = vi.spyOn(Pool.prototype, 'weigh').mockImplementationOnce(async function (bodies) {
      await theirs.session.append([{ ...said(content, 'x'), tokens: 1 }]);
      await bystander.status();
      return this.weigh(bodies);
    });
    onTestFinished(() => count.mockRestore());
    return ours.session;
  }

  it('is no conflict for a sync that holds the same', async () => {
    const session = await overtakenWhileCounting('a');
    expect(await session.sync([{ role: 'system', content: 'Be brief.' }, said('a', 'x')])).toMatchObject({ seqs: [1] });
  });

  it.each([
    ['a', [2, 1]],
    ['other', 'id-conflict'],
  ])('is compared with an append as it is stored: %s', async (theirs, outcome) => {
    const session = await overtakenWhileCounting(theirs);
    expect(await outcomesOf([session.append([{ role: 'system', content: 'Be brief.' }, said('a', 'x')])])).toEqual([
      outcome,
    ]);
  });
});
