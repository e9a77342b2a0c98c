import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { run } from '../../cli/run.js';
import { engine } from '../../support/engine.js';
import {
  ANSWER,
  conversation,
  DELTA,
  fine,
  KEY,
  open,
  proxyProcess,
  read,
  send,
  STREAM,
  upstreamServer,
} from './processes.js';

async function served(flags?, options?) {
  const upstream = await upstreamServer();
  const proxy = await proxyProcess(upstream.url, flags, options);
  return { upstream, proxy, url: proxy.url };
}

async function sessionsIn(path) {
  const { historian } = await engine({ path, background: false });
  return (await historian.sessions()).sessions;
}

const lastMessages = ({ calls }) => JSON.parse(calls.at(-1).body).messages;
const GET = { method: 'GET', path: '/health' };

describe('what the client sees', () => {
  it('J6: refusals, redirects and gzip come as the upstream gave them, and a refused key leaves no session', async () => {
    const { upstream, proxy, url } = await served();
    for (const [status, headers] of [
      [401, { 'www-authenticate': 'Bearer' }],
      [429, { 'retry-after': '7', 'set-cookie': ['a=1', 'b=2'] }],
      [500, { 'request-id': 'r1' }],
      [307, { location: '/elsewhere' }],
    ]) {
      upstream.answer = (response) => response.writeHead(status, headers).end('No.');
      expect(await send(url, conversation(1))).toMatchObject({ status, headers, text: 'No.', isWhole: true });
    }
    expect(upstream.calls).toHaveLength(4);
    expect(await sessionsIn(proxy.store)).toEqual([]);

    const text = JSON.stringify({ ...ANSWER, usage: { input_tokens: 321, output_tokens: 2 } });
    upstream.answer = (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(text));
    const answer = await send(url, conversation(1), { headers: { 'accept-encoding': 'gzip, zstd' } });
    expect(answer).toMatchObject({ text, isWhole: true });
    expect(answer.headers).not.toHaveProperty('content-encoding');
    expect(upstream.calls.at(-1).headers['accept-encoding']).toBe('gzip');
    expect((await proxy.stop()).log.at(-1)).toMatchObject({ type: 'call', status: 200, inputTokens: 321 });
  });

  it('J6: a stream that breaks does so after all that came, and a dead upstream is a 502', async () => {
    const { upstream, url } = await served();
    upstream.answer = (response) => response.writeHead(200, STREAM).write(DELTA, () => response.destroy());
    for (const path of ['/v1/messages', '/v1/other'])
      expect(await send(url, conversation(1), { path })).toMatchObject({ status: 200, text: DELTA, isWhole: false });
    upstream.answer = (response) => response.destroy();
    const { status, text } = await send(url, conversation(1));
    expect([status, JSON.parse(text)]).toMatchObject([502, { type: 'error', error: { type: 'api_error' } }]);
  });

  it('J6: ten minutes of silence end nothing, before the head or after it', async () => {
    // undici keeps a clock of its own for its timeouts. A signal moves it on by eleven minutes.
    const preload = `import timers from '${new URL('../../../node_modules/undici/lib/util/timers.js', import.meta.url)}';
      process.on('SIGUSR2', () => { timers.tick(); timers.tick(660_000); console.log('later'); });`;
    const wait = () => proxy.child.kill('SIGUSR2') && once(proxy.child.stdout, 'data');
    const { upstream, proxy, url } = await served([], { preload });
    upstream.answer = () => {};
    const opening = open(url, conversation(1));
    const { response } = await upstream.next();
    await wait();
    response.writeHead(200, STREAM).write(DELTA);
    const reading = read(await opening);
    await wait();
    response.end(DELTA);
    expect(await reading).toMatchObject({ text: DELTA + DELTA, isWhole: true });
  });

  it('headers that are long, or are not ASCII, keep their bytes', async () => {
    const bytes = Buffer.from('attachment; filename="倉庫é.txt"').toString('latin1');
    const headers = { 'x-note': bytes, 'content-disposition': bytes, 'x-long': 'a'.repeat(40_000) };
    const head = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const upstream = await upstreamServer();
    const { url } = await proxyProcess(upstream.url);
    for (const length of ['content-length: 2\r\n', '']) {
      upstream.answer = ({ socket }) =>
        socket.end(`HTTP/1.1 200 OK\r\nconnection: close\r\n${head.join('')}${length}\r\n{}`, 'latin1');
      const body = Buffer.from(JSON.stringify(conversation(1)));
      expect(await send(url, body, { headers: { 'x-long': headers['x-long'] } })).toMatchObject({
        status: 200,
        headers,
        text: '{}',
      });
      expect(upstream.calls.at(-1).headers['x-long']).toBe(headers['x-long']);
    }
  });

  it('a hang-up ends the upstream call, before the head or after it', async () => {
    const { upstream, proxy, url } = await served();
    upstream.answer = () => {};
    for (const hasBegun of [false, true]) {
      const opening = open(url, conversation(1));
      opening.catch(() => {});
      const { response } = await upstream.next();
      if (hasBegun) {
        response.writeHead(200, STREAM).write(DELTA);
        await once(
          (await opening).on('error', () => {}),
          'data',
        );
      }
      opening.hangUp();
      await once(response, 'close');
    }
    expect((await proxy.stop()).log).toMatchObject([{ error: 'the client hung up' }, { error: 'the client hung up' }]);
  });
});

describe('what the upstream gets', () => {
  it('nothing of a body that breaks off, and the log does not blame it', async () => {
    const upstream = await upstreamServer();
    const { url, stop } = await proxyProcess(upstream.url);
    const headers = { 'content-length': 100, expect: '100-continue' };
    const outgoing = request(`${url}/v1/messages`, { method: 'POST', headers }).on('error', () => {});
    await once(outgoing, 'continue');
    outgoing.destroy();
    expect((await stop()).log).toMatchObject([{ status: null, error: "the request's body broke off" }]);
    expect(upstream.calls).toEqual([]);
  });

  it("the client's path, bytes and headers, under its own path, with none of ours or of the connection", async () => {
    const upstream = await upstreamServer();
    const { url } = await proxyProcess(`${upstream.url}/base/?v=2`);
    const body = JSON.stringify(conversation(1), null, 3);
    const headers = { 'x-historian-session': 's', connection: 'close, x-hop', 'x-hop': '1', 'anthropic-beta': 'b' };
    expect(
      (await send(url, body, { path: '/v1/messages?beta=true', headers })).headers['x-historian-session'],
    ).toBeTruthy();
    await send(url, undefined, { method: 'GET', path: '//v1/../models' });
    await send(url, 'a file', { path: '/v1/files', headers: { 'transfer-encoding': 'chunked' } });
    expect(upstream.calls.map((call) => [call.method, call.url, String(call.body)])).toEqual([
      ['POST', '/base/v1/messages?v=2&beta=true', body],
      ['GET', '/base//models?v=2', ''],
      ['POST', '/base/v1/files?v=2', 'a file'],
    ]);
    expect(upstream.calls[0].headers).toEqual({
      host: new URL(upstream.url).host,
      connection: 'keep-alive',
      'content-length': String(body.length),
      'anthropic-beta': 'b',
      'x-api-key': KEY,
    });
  });

  it('J8: counts and odd bodies pass, a compressed one is read, and one over the limit is refused unread', async () => {
    const { upstream, proxy, url } = await served(['--max-body-bytes', '10000']);
    await send(url, conversation(1), { path: '/v1/messages/count_tokens' });
    await send(url, '{ no JSON');
    expect(await sessionsIn(proxy.store)).toEqual([]);
    const packed = gzipSync(JSON.stringify(conversation(1)));
    await send(url, packed, { headers: { 'content-encoding': 'gzip' } });
    expect(upstream.calls.slice(1).map(({ body }) => body)).toEqual([Buffer.from('{ no JSON'), packed]);
    expect(await sessionsIn(proxy.store)).toHaveLength(1);

    const promised = await send(url, '{', { headers: { 'content-length': '9999999' } });
    expect([promised.status, JSON.parse(promised.text)]).toMatchObject([413, { error: { type: 'request_too_large' } }]);
    const chunked = { path: '/v1/responses', headers: { 'transfer-encoding': 'chunked' } };
    const streamed = await send(url, conversation(50), chunked);
    expect([streamed.status, JSON.parse(streamed.text)]).toMatchObject([413, { error: { code: 'request_too_large' } }]);
    expect(upstream.calls).toHaveLength(3);
  });

  it('J7: a request that extends the last, from a proxy that was killed and started again', async () => {
    const flags = ['--context-limit', '1000000', '--context-limit', 'sm*=8000'];
    const { upstream, proxy, url } = await served(flags);
    await send(url, conversation(60, 'big'), { headers: { 'x-historian-session': 'other' } });
    expect(lastMessages(upstream)).toHaveLength(121);
    for (let count = 1; count <= 32; count++) await send(url, conversation(count, 'small'));
    const unmarked = () =>
      JSON.stringify(
        lastMessages(upstream)
          .slice(0, -1)
          .map(({ content }) => content[0]?.text ?? content),
      );
    const before = unmarked();
    expect(before).toContain('<history');
    await proxy.stop('SIGKILL');
    await send((await proxyProcess(upstream.url, flags, { store: proxy.store })).url, conversation(33, 'small'));
    expect(unmarked().startsWith(before.slice(0, -1))).toBe(true);
  });

  it.skipIf(process.platform !== 'linux')('J7: the request as it came, while the store cannot grow', async () => {
    const { upstream, proxy, url } = await served(['--context-limit', '1000000'], { fileBlocks: 1_000 });
    const body = JSON.stringify(conversation(1_000));
    expect(await send(url, body)).toMatchObject({ status: 200, text: JSON.stringify(ANSWER) });
    expect(String(upstream.calls[0].body) === body).toBe(true);
    expect(await send(url, conversation(1_001))).toMatchObject({ status: 200 });
    expect((await proxy.stop()).log[0]).toMatchObject({
      outcome: 'bypassed',
      error: expect.stringContaining('store-failed'),
    });
  });
});

describe('for an operator', () => {
  it('answers for its health, and refuses a foreign Host or Origin and a WebSocket, all without the upstream', async () => {
    const { upstream, url } = await served(['--allow-host', 'proxy.internal']);
    const statusWith = async (headers, path = '/v1/models') =>
      (await send(url, undefined, { ...GET, path, headers })).status;
    expect(await send(url, undefined, GET)).toMatchObject({ status: 200, text: '{"status":"ok"}' });
    for (const headers of [{ host: 'localhost:1' }, { host: 'Proxy.internal' }, { origin: url }])
      expect(await statusWith(headers, '/health')).toBe(200);
    for (const headers of [
      { host: 'a.example' },
      { host: 'localhost.example' },
      { origin: 'http://localhost:3000' },
      { origin: 'null' },
    ])
      expect(await statusWith(headers)).toBe(403);
    expect(await statusWith({ connection: 'Upgrade', upgrade: 'websocket' }, '/v1/responses')).toBe(426);
    expect(upstream.calls).toEqual([]);
  });

  it.each([
    [[], 'own'],
    [['--trust-headers'], 'named'],
  ])('with %j, the group is the %s one', async (flags, group) => {
    const { proxy, url } = await served(['--group', 'own', ...flags]);
    await send(url, conversation(1), { headers: { 'x-historian-group': 'named' } });
    expect(await sessionsIn(proxy.store)).toMatchObject([{ group }]);
  });

  it('lets a stream finish after SIGTERM and takes no new call; a second signal cuts the rest off', async () => {
    const { upstream, proxy, url } = await served();
    upstream.answer = (response) => response.writeHead(200, STREAM).write(DELTA);
    const [finishing, lasting] = [read(await open(url, conversation(1))), read(await open(url, conversation(2)))];
    proxy.child.kill('SIGTERM');
    await vi.waitFor(() => expect(send(url, undefined, GET)).rejects.toMatchObject({ code: 'ECONNREFUSED' }), 20_000);
    upstream.calls[0].response.end(DELTA);
    expect(await finishing).toMatchObject({ text: DELTA + DELTA, isWhole: true });
    expect(await proxy.stop()).toMatchObject({ code: 0, log: [{ status: 200 }, { status: 200 }] });
    expect(await lasting).toMatchObject({ text: DELTA, isWhole: false });
  });

  it('dies of a signal once it has closed, where something else holds its process', async () => {
    const proxy = await proxyProcess((await upstreamServer()).url, [], { preload: 'setInterval(() => {}, 1000)' });
    const asking = setInterval(() => proxy.child.kill('SIGTERM'), 100);
    onTestFinished(() => (clearInterval(asking), void proxy.child.kill('SIGKILL')));
    await proxy.ended;
    expect(proxy.child.signalCode).toBe('SIGTERM');
  });

  it('J9: a model summarizes with its own key, and no key is in the store, the log or a report', async () => {
    const own = 'sk-summarizer-55aa';
    const model = await upstreamServer((response) =>
      response.setHeader('content-type', 'application/json').end(
        JSON.stringify({
          choices: [{ message: { role: 'assistant', content: 'They talked.' }, finish_reason: 'stop' }],
        }),
      ),
    );
    const flags = ['--context-limit', '8000', '--model', 'm', '--base-url', `${model.url}/v1`];
    const { upstream, proxy, url } = await served(flags, { env: { HISTORIAN_API_KEY: own } });
    const path = `/v1/messages?key=${KEY}`;
    upstream.answer = (response) => response.writeHead(401).end(`bad key ${KEY}`);
    for (const count of [60, 61]) await send(url, conversation(count), { path });
    expect(model.calls).toEqual([]);
    upstream.answer = fine;
    const asked = model.next();
    for (const count of [60, 61]) await send(url, conversation(count), { path });
    expect((await asked).headers).toMatchObject({ authorization: `Bearer ${own}` });
    await send(url, undefined, { method: 'GET', path, headers: { host: 'a.example' } });

    const { stdout, stderr, log } = await proxy.stop();
    const { home } = await run('report', log[3].session, '--store', proxy.store, '--output', 'report.html');
    const files = [join(home, 'report.html'), ...readdirSync(proxy.store).map((name) => join(proxy.store, name))];
    const toModel = JSON.stringify(model.calls.map(({ headers, body }) => [headers, String(body)]));
    const kept = [stdout, stderr, ...files.map((file) => readFileSync(file, 'latin1'))];
    expect([...kept, toModel].filter((text) => text.includes(KEY))).toHaveLength(0);
    expect(kept.filter((text) => text.includes(own))).toHaveLength(0);
  });

  it.each([
    [['--upstream', 'localhost:1'], 'must be an http'],
    [['--upstream', 'http://me:pw@127.0.0.1:1'], 'no user or password'],
    [['--upstream', 'http://127.0.0.1:1', '--context-limit', '=5'], 'Name a model'],
    [['--upstream', 'http://127.0.0.1:1', '--context-limit', '*-mini=8000'], 'may only end'],
    [['--upstream', 'http://127.0.0.1:1', '--group', ''], '--group'],
  ])('refuses %j', async (flags, problem) => {
    const { code, stderr, home } = await run('proxy', '--store', 'store', ...flags);
    expect([code, stderr, readdirSync(home)]).toEqual([2, expect.stringContaining(problem), []]);
  });
});
