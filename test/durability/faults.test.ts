import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { open } from 'lmdb';
import { describe, expect, it } from 'vitest';
import { createActor, fromPromise, waitFor } from 'xstate';
import { cycleMachine } from '../../machines/cycle.js';
import { AT_REST } from '../../machines/cycle-setup.js';
import { LIMITS, openHistorian } from '../../src/index.js';
import { briefSummary, engine, restart, scratchFolder, scripted, sessionWith } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';

async function closedStore() {
  const { historian, path } = await sessionWith(turns(400), { auto: false });
  await historian.close();
  return { path, file: join(path, 'data.mdb') };
}

describe('a folder', () => {
  it.each([
    ['with other files', 'notes.txt', 'not-a-store'],
    ['whose data file is something else', 'data.mdb', 'not-a-store'],
  ])('%s is refused untouched', async (_, name, code) => {
    const path = scratchFolder();
    writeFileSync(join(path, name), 'Dear diary. '.repeat(2_000));
    await expect(openHistorian({ path })).rejects.toMatchObject({ code });
    expect(readdirSync(path)).toEqual([name]);
  });

  it("of another program's LMDB is refused", async () => {
    const path = scratchFolder();
    const foreign = open({ path, noSubdir: false });
    await foreign.put('key', 'value');
    await foreign.close();
    await expect(openHistorian({ path })).rejects.toMatchObject({ code: 'not-a-store' });
  });

  it('that cannot be made, or must not be, gives a typed error', async () => {
    const path = scratchFolder();
    writeFileSync(join(path, 'file'), '');
    await expect(openHistorian({ path: join(path, 'file', 'store') })).rejects.toMatchObject({ code: 'store-failed' });
    await expect(openHistorian({ path: join(path, 'new'), create: false })).rejects.toMatchObject({
      code: 'not-a-store',
    });
  });

  it.skipIf(process.getuid?.() === 0)('that cannot be written gives a typed error', async () => {
    const path = join(scratchFolder(), 'store');
    mkdirSync(path, { mode: 0o500 });
    await expect(openHistorian({ path })).rejects.toMatchObject({ code: 'store-failed' });
  });

  it('is private to its user', async () => {
    const { path } = await engine({ path: join(scratchFolder(), 'store.d') });
    const modes = ['', ...readdirSync(path)].map((name) => statSync(join(path, name)).mode & 0o077);
    expect(modes).toEqual([0, 0, 0, 0, 0]);
  });
});

describe('a store', () => {
  it.each([0, 0.001, 0.01, 0.5, 0.9])('cut to %d of its size is refused as damaged', async (share) => {
    const { path, file } = await closedStore();
    truncateSync(file, Math.floor(share * statSync(file).size));
    await expect(openHistorian({ path })).rejects.toMatchObject({ code: 'store-damaged' });
  });

  it('without its data file is not made anew', async () => {
    const { path, file } = await closedStore();
    rmSync(file);
    await expect(openHistorian({ path })).rejects.toMatchObject({ code: 'store-damaged' });
  });

  it.each([
    [{ version: 3, oldestReader: 1, oldestWriter: 3 }, 'store-too-new'],
    [{ version: 3, oldestReader: 1, oldestWriter: 1 }, 'opened'],
  ])('of format %j is %s, and stays as it was', async (format, outcome) => {
    const { path, file } = await closedStore();
    const root = open({ path, noSubdir: false, maxDbs: 32 });
    await root.openDB('meta', { encoding: 'string' }).put('format', JSON.stringify(format));
    await root.close();
    const before = readFileSync(file);
    const opened = openHistorian({ path, resume: false }).then((historian) => historian.close());
    expect(
      await opened.then(
        () => 'opened',
        ({ code }) => code,
      ),
    ).toBe(outcome);
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

it('keeps other sessions going while one summarizer hangs', async () => {
  const summarizer = scripted({
    answer: (request) => (request.session === 'hangs' ? new Promise(() => {}) : briefSummary(request)),
  });
  const { historian, eventsOf } = await engine({
    summarizer,
    concurrency: 1,
    summarizerTimeoutMs: 30,
    defaults: { tailTokens: 200, chunkTokens: 2_000 },
  });
  const sessions = await Promise.all(['hangs', 'works'].map((id) => historian.session(id)));
  for (const session of sessions) await session.append(turns(12));
  await Promise.all(sessions.map((session) => session.settled()));
  expect(eventsOf('published')).toMatchObject([{ session: 'works' }]);
  expect(eventsOf('failed')[0]).toMatchObject({ session: 'hangs', cause: 'timeout' });
});

it('starts another worker after one has died', async () => {
  const path = join(scratchFolder(), 'worker.mjs');
  const real = new URL('../../dist/workers/tasks.js', import.meta.url);
  writeFileSync(
    path,
    `import * as real from '${real}';\nexport const tokenize = (task) => (task.texts[0].includes('die') ? process.exit(1) : real.tokenize(task));`,
  );
  const { session } = await sessionWith([], {}, { workers: { path, tokenizeFrom: 0 } });
  await expect(session.append([{ role: 'user', content: 'die' }])).rejects.toMatchObject({ code: 'worker-failed' });
  expect(await session.append([{ role: 'user', content: 'live' }])).toEqual([1]);
});

it('reports a planner that fires and builds nothing as stalled within three passes', async () => {
  const seen = [];
  const snapshot = { request: { liftLivePromptFloor: false } };
  const machine = cycleMachine.provide({
    actors: {
      trigger: fromPromise(async () => ({ kind: 'fire', reason: 'backlog', snapshot })),
      takeSlot: fromPromise(async () => {}),
      takeLease: fromPromise(async () => true),
      validateSnapshot: fromPromise(async () => false),
      refreshSnapshot: fromPromise(async () => undefined),
    },
    actions: { reportFire: () => seen.push('fired'), reportStall: (_step, { cause }) => seen.push(cause) },
  });
  const actor = createActor(machine, { input: { background: true } }).start();
  for (let pass = 0; pass < 3; pass++) {
    actor.send({ type: 'changed' });
    await waitFor(actor, (now) => AT_REST.some((state) => now.matches(state)));
  }
  actor.stop();
  expect(seen).toEqual(['fired', 'fired', 'fired', 'nothing-built']);
});

it.each(['\ud800', '\udc00 \ud800', 'a\0b', '__proto__', '<|endoftext|>', '', 'é'.repeat(4_000)])(
  'keeps any string as content and as an id: %#',
  async (text) => {
    const first = await engine();
    const input = JSON.parse(`{${JSON.stringify(text)}: ${JSON.stringify(text)}}`);
    const message = {
      id: text,
      role: 'assistant',
      content: [
        { type: 'text', text },
        { type: 'tool_call', id: text, name: 'run', input },
      ],
    };
    await (await first.historian.session(text, { meta: input })).append([message]);
    await first.historian.session('\ufffd');
    const { historian } = await restart(first);
    const session = await historian.session(text, { create: false });
    expect(JSON.stringify(await session.messages())).toBe(JSON.stringify([{ ...message, seq: 1 }]));
    expect(await session.append([message])).toEqual([1]);
    const [listed] = (await historian.sessions()).sessions;
    expect(JSON.stringify([listed.id, listed.meta])).toBe(JSON.stringify([text, input]));
  },
);

it('refuses calls as overloaded while too much waits, and takes them again afterwards', async () => {
  const { session } = await sessionWith([], {}, { maxQueuedCharacters: 5_000 });
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => session.append([prompt('Go.', 400)])));
  expect(outcomes.map(({ value, reason }) => value ?? reason.code)).toEqual([[1], [2], 'overloaded']);
  expect(await session.append([prompt('Go.', 4_000)])).toEqual([3]);
});

it('refuses a session id past its limit', async () => {
  const { historian } = await engine();
  await expect(historian.session('x'.repeat(LIMITS.idCharacters + 1))).rejects.toMatchObject({
    code: 'too-large',
    field: 'id',
  });
});

describe('a damaged record', () => {
  async function damagedBy(damage) {
    const { historian, session, path } = await sessionWith(turns(40), { auto: false });
    await session.fork('sound');
    await historian.close();
    const root = open({ path, noSubdir: false, maxDbs: 32 });
    await damage((name) => root.openDB(name, { encoding: 'string' }));
    await root.close();
    return (await engine({ path, resume: false })).historian;
  }

  it.each([
    ['the first page of the index', (db) => db('pages').remove([1, 0])],
    ['its last page', (db) => db('pages').remove([1, 1])],
    ['a field of the state', (db) => db('state').put([1, 'pins'], '{secret')],
    ['a body', (db) => db('bodies').put([1, 7], '{secret')],
    ['a missing body', (db) => db('bodies').remove([1, 7])],
  ])('such as %s is a typed error, harms no other session, and can be deleted', async (_, damage) => {
    const historian = await damagedBy(damage);
    const error = await historian
      .session('test')
      .then((session) => session.compile())
      .catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'store-damaged', message: expect.not.stringContaining('secret') });
    expect((await historian.sessions()).sessions.at(-1).id).toBe('sound');
    expect(await historian.deleteSession('test')).toBe(true);
  });
});

it('reports a summarizer function that never answers, and still closes', async () => {
  const { historian, session, next } = await sessionWith(
    [],
    { tailTokens: 200, chunkTokens: 2_000 },
    { summarizer: () => new Promise(() => {}), summarizerTimeoutMs: 50 },
  );
  const failed = next(({ type }) => type === 'failed');
  await session.append(turns(12));
  expect((await failed).message).toContain('gave no answer');
  expect(await session.status()).toMatchObject({ messages: 24 });
  await historian.close();
});

it('keeps openings, deletions and a close in the order made', async () => {
  const { historian, session, path } = await sessionWith(turns(1));
  const outcomes = await Promise.all([
    session.compile({ waitMs: 50 }).then(() => 'compiled'),
    session.fork('fork').then(({ id }) => id),
    historian.deleteSession('test'),
    historian.session('passing').then(({ id }) => id),
    historian.deleteSession('passing'),
    historian.session('last').then(({ id }) => id),
    historian.close(),
  ]);
  expect(outcomes).toEqual(['compiled', 'fork', true, 'passing', true, 'last', undefined]);
  const { sessions } = await (await engine({ path })).historian.sessions();
  expect(sessions.map(({ id }) => id).sort((a, b) => a.localeCompare(b))).toEqual(['fork', 'last']);
});
