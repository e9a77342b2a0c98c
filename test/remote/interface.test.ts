import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { HistorianError, OverBudgetError } from '../../src/index.js';
import { connectHistorian } from '../../src/remote/client.js';
import { prompt, reply, turns } from '../support/messages.js';
import { clientOf, connected, SHAPES } from './ports.js';

describe.each(Object.keys(SHAPES))('a client on a port of the %s kind', (shape) => {
  it('summarizes, compiles and forks, and hears the events that the engine tells', async () => {
    const { client, historian, events } = await connected({ shape });
    const heard = [];
    client.on((event) => heard.push(event));
    const session = await client.session('chat', { contextLimit: 8_000, auto: false });
    await session.append(turns(40));
    await session.wrapup({ keep: 4 });
    await session.settled();

    expect(heard).toEqual(events);
    expect(heard.map(({ type }) => type)).toContain('published');
    const local = await historian.session('chat');
    expect((await session.compile()).messages).toEqual((await local.compile()).messages);
    const fork = await session.fork('branch', { at: 2 });
    expect([fork.id, (await fork.messages()).length]).toEqual(['branch', 2]);
  });

  it('keeps the order of calls that nobody awaits', async () => {
    const { client } = await connected({ shape });
    const [one, other] = [await client.session('chat'), await client.session('chat')];
    const calls = Array.from({ length: 50 }, (_, at) => (at % 2 ? one : other).append([prompt(`m${at}`)]));
    void one.remove([1]);
    const stored = other.messages();

    expect((await Promise.all(calls)).flat()).toEqual(calls.map((_, at) => at + 1));
    expect(await stored).toHaveLength(49);
  });

  it('gets errors with their class, code and fields', async () => {
    const { client, historian } = await connected({ shape });
    const session = await client.session('chat', { contextLimit: 1_000, overflow: 'refuse' });
    const invalid = await session.append([{ role: 'nobody', content: '' }]).catch((error) => error);
    expect(invalid).toBeInstanceOf(HistorianError);
    expect(invalid).toMatchObject({ name: 'HistorianError', code: 'invalid-input', field: 'messages[0].role' });

    await session.append([prompt('Big.', 5_000)]);
    const remote = await session.compile().catch((error) => error);
    const local = await (await historian.session('chat')).compile().catch((error) => error);
    expect(remote).toBeInstanceOf(OverBudgetError);
    expect({ ...remote, message: remote.message }).toEqual({ ...local, message: local.message });
  });
});

describe('a client', () => {
  it('has every method of the engine', async () => {
    const { client, historian } = await connected();
    expect(Object.keys(client)).toEqual(expect.arrayContaining(Object.keys(historian)));
    expect(Object.keys(await client.session('a')).sort()).toEqual(Object.keys(await historian.session('a')).sort());
  });

  it('copies arguments when the call is made', async () => {
    const session = await (await connected()).client.session('chat');
    const message = { role: 'user', content: 'before', tokens: 5 };
    void session.append([message]);
    message.content = 'after';
    expect(await session.messages()).toMatchObject([{ content: 'before' }]);
  });

  it('refuses an argument that no port can carry, and goes on', async () => {
    const session = await (await connected()).client.session('chat');
    await expect(session.append([{ ...prompt(), native: () => {} }])).rejects.toMatchObject({ code: 'invalid-input' });
    expect(await session.append([prompt()])).toEqual([1]);
  });

  class ClientError extends Error {
    retry = () => {};
    get body() {
      return { error: { type: 'exceed_context_size_error', n_ctx: 4_096, n_prompt_tokens: 5_000 } };
    }
  }

  it.each([
    ['figures behind a getter', new ClientError('Bad request'), true],
    ['a code alone', Object.assign(new Error('400'), { code: 'context_length_exceeded' }), true],
    ['a cause', new Error('failed', { cause: new Error('prompt is too long: 9000 tokens > 8000 maximum') }), true],
    ['figures', { limit: 4_096 }, true],
    ['a rate limit', Object.assign(new Error('too many input tokens'), { status: 429 }), false],
    ['another error', new Error('down'), false],
    ['nothing', undefined, false],
  ])('reports an overflow as the engine would read it: %s', async (_name, error, isOverflow) => {
    const { client, historian } = await connected();
    const [remote, local] = await Promise.all(
      [client, historian].map(async (opener, at) => {
        const session = await opener.session(`chat-${at}`, { auto: false });
        await session.append(turns(15));
        await session.compile();
        const verdict = await session.reportOverflow(error);
        const { tokens, options } = await session.status();
        return { verdict, tokens, options };
      }),
    );
    expect(remote).toEqual({ ...local, verdict: isOverflow });
  });

  it('turns a listener’s throw into a warning, and stops telling one that has left', async () => {
    const { client } = await connected();
    const [heard, warned] = [[], once(process, 'warning')];
    const stopThrowing = client.on(() => {
      stopThrowing();
      throw new Error('oops');
    });
    const stop = client.on((event) => heard.push(event));
    const session = await client.session('chat');
    await session.append(turns(20));
    await session.wrapup({ keep: 2 });
    expect((await warned)[0].message).toContain('oops');

    stop();
    const { length } = heard;
    await session.append(turns(20));
    await session.wrapup({ keep: 2 });
    expect(length).toBeGreaterThan(1);
    expect(heard).toHaveLength(length);
  });

  it('shares a port with other messages', async () => {
    const { client, clientPort, serverPort } = await connected();
    for (const port of [clientPort, serverPort])
      for (const other of [null, 'hello', { id: 1 }]) port.postMessage(other);
    expect(await client.sessions()).toEqual({ sessions: [], next: null });
  });

  it('finishes its calls when it closes, and leaves the engine to the others', async () => {
    const { client, historian, served } = await connected();
    const other = clientOf(historian).client;
    const session = await client.session('chat');
    const appended = session.append([prompt(), reply()]);
    await client.close();

    expect(await appended).toEqual([1, 2]);
    await expect(session.messages()).rejects.toMatchObject({ code: 'closed' });
    expect(await served.disconnected).toMatchObject({ code: 'disconnected' });
    expect(await (await other.session('chat')).append([prompt()])).toEqual([3]);
  });

  it('refuses what is not a port, or not a timeout', async () => {
    const { clientPort } = await connected();
    expect(() => connectHistorian({})).toThrow('port: expected');
    expect(() => connectHistorian(clientPort, { timeoutMs: 0 })).toThrow('options.timeoutMs');
  });
});
