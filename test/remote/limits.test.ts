import { once } from 'node:events';
import { wrap } from 'comlink';
import { describe, expect, it } from 'vitest';
import { serveHistorian } from '../../src/remote/index.js';
import { prompt, turns } from '../support/messages.js';
import { connected, portPair } from './ports.js';

const FORBIDDEN = { code: 'forbidden' };

describe('a port that may only read', () => {
  const READING = {
    messages: [],
    search: ['ask'],
    expand: [1],
    settled: [],
    summaries: [],
    queuedWork: [],
    status: [],
    events: [],
  };

  async function reader() {
    const opened = await connected({ limits: { readOnly: true } });
    await (await opened.historian.session('chat')).append(turns(3));
    return { ...opened, session: await opened.client.session('chat') };
  }

  it('reads, and is refused every other method of a session', async () => {
    const { session } = await reader();
    const methods = Object.keys(session).filter((name) => name !== 'id');
    const outcomes = methods.map((name) =>
      session[name](...(READING[name] ?? [])).then(
        () => 'read',
        ({ code }) => code,
      ),
    );
    expect(await Promise.all(outcomes)).toEqual(methods.map((name) => (name in READING ? 'read' : 'forbidden')));
  });

  it('compiles only as a dry run', async () => {
    const { session } = await reader();
    expect((await session.compile({ dryRun: true })).messages).toHaveLength(6);
    await expect(session.compile({ dryRun: false })).rejects.toMatchObject(FORBIDDEN);
  });

  it('neither makes, configures nor deletes a session, nor pauses the engine', async () => {
    const { client, historian } = await reader();
    await expect(client.session('new')).rejects.toMatchObject({ code: 'session-not-found' });
    await expect(client.session('new', { create: true })).rejects.toMatchObject(FORBIDDEN);
    await expect(client.session('chat', { auto: false })).rejects.toMatchObject(FORBIDDEN);
    await expect(client.deleteSession('chat')).rejects.toMatchObject(FORBIDDEN);
    await expect(client.pause()).rejects.toMatchObject(FORBIDDEN);
    expect(await client.session('chat', { create: false })).toMatchObject({ id: 'chat' });
    await client.close();
    expect((await historian.sessions()).sessions).toMatchObject([{ id: 'chat' }]);
  });
});

describe('a port that is limited to some sessions', () => {
  it('reaches no other by opening, forking or deleting', async () => {
    const { client, historian } = await connected({ limits: { sessions: ['mine', 'branch'] } });
    await historian.session('theirs');
    const session = await client.session('mine', { contextLimit: 9_000 });
    await session.append([prompt()]);

    for (const id of ['theirs', 'missing', ['mine']]) {
      await expect(client.session(id)).rejects.toMatchObject(FORBIDDEN);
      await expect(session.fork(id)).rejects.toMatchObject(FORBIDDEN);
      await expect(client.deleteSession(id)).rejects.toMatchObject(FORBIDDEN);
    }
    expect(await (await session.fork('branch')).messages()).toHaveLength(1);
    expect(await client.deleteSession('branch')).toBe(true);
  });

  it('cannot pause the others, or pass for another tenant', async () => {
    const { client } = await connected({ limits: { sessions: ['mine'] } });
    await expect(client.pause()).rejects.toMatchObject(FORBIDDEN);
    await expect(client.resume()).rejects.toMatchObject(FORBIDDEN);
    await expect(client.session('mine', { group: 'theirs' })).rejects.toMatchObject(FORBIDDEN);
    await expect((await client.session('mine')).configure({ meta: null })).rejects.toMatchObject(FORBIDDEN);
  });

  it('lists its own, in full pages', async () => {
    const { client, historian } = await connected({ limits: { sessions: (id) => id.startsWith('a') } });
    for (const id of ['b1', 'a1', 'b2', 'b3', 'a2', 'a3', 'b4']) await historian.session(id);
    const first = await client.sessions({ limit: 2 });
    expect(first.sessions).toMatchObject([{ id: 'a1' }, { id: 'a2' }]);
    expect(await client.sessions({ limit: 2, after: first.next })).toMatchObject({
      sessions: [{ id: 'a3' }],
      next: null,
    });
  });

  it('hears its own events alone', async () => {
    const { client, historian } = await connected({ limits: { sessions: ['mine'] } });
    const heard = new Set();
    client.on(({ session }) => heard.add(session));
    await client.sessions();
    for (const session of [await historian.session('theirs'), await client.session('mine')]) {
      await session.append(turns(20));
      await session.wrapup({ keep: 2 });
    }
    expect([...heard]).toEqual(['mine']);
  });

  it('loses an open session when the server withdraws it', async () => {
    const granted = new Set(['mine']);
    const { client } = await connected({ limits: { sessions: (id) => granted.has(id) } });
    const session = await client.session('mine');
    granted.clear();
    await expect(session.messages()).rejects.toMatchObject(FORBIDDEN);
  });

  it('takes no promise for consent', async () => {
    const { client } = await connected({ limits: { sessions: async () => false } });
    await expect(client.session('mine')).rejects.toMatchObject(FORBIDDEN);
  });
});

describe('a server', () => {
  it('refuses a misspelt limit', async () => {
    const { historian } = await connected();
    expect(() => serveHistorian(historian, portPair()[0], { readonly: true })).toThrow('options.readonly');
  });

  it('answers nothing but the listed methods, whatever the client sends', async () => {
    const { clientPort, client } = await connected();
    const raw = wrap({
      postMessage: (historian) => clientPort.postMessage({ historian }),
      addEventListener: (_type, listener) => clientPort.on('message', ({ historian }) => listener({ data: historian })),
    });
    const refusal = { error: { fields: { code: 'invalid-input' } } };
    for (const values of [
      [null, 'close', []],
      [null, 'constructor', []],
      [7, 'messages', []],
      [null, 'sessions', 'no list'],
    ])
      expect(await raw({ name: 'invoke', values })).toMatchObject(refusal);
    expect(await raw.constructor.constructor({ name: 'close', values: [] })).toMatchObject(refusal);

    clientPort.postMessage({ historian: { id: 'bare', type: 'APPLY', argumentList: 3 } });
    expect((await once(clientPort, 'message'))[0].historian.value).toHaveProperty('error');
    expect(await client.sessions()).toMatchObject({ sessions: [] });
  });
});
