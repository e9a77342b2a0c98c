import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchChromium } from '../../bench/browser.js';
import { openHistorian } from '../../dist/src/index.js';
import { serveHistorian } from '../../dist/src/remote/index.js';
import { buildExample, EXAMPLE, requireTool, scratch } from './electron-example.js';

const { build } = requireTool('esbuild');
const { extractFile } = requireTool('@electron/asar');

/** It fails on any import of Node's. */
async function bundleForBrowser(entry) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: EXAMPLE,
    stdin: { contents: `export * from '${entry}'`, resolveDir: EXAMPLE },
    bundle: true,
    platform: 'browser',
    format: 'esm',
    metafile: true,
    write: false,
  });
  return { text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

const client = await bundleForBrowser('historian-engine/remote/client');
const archive = buildExample();
const FILES = {
  '/blank.html': '<!doctype html>',
  '/client.js': client.text,
  '/remote.js': (await bundleForBrowser('historian-engine/remote')).text,
  '/index.html': extractFile(archive, 'index.html'),
  '/renderer.js': extractFile(archive, 'renderer.js'),
};

/** A page whose `window.port` is a real MessagePort, with its other end relayed to a real engine in this process. */
async function pageWithEngine(t, { browser, origin }, file) {
  const historian = await openHistorian({ path: join(scratch, t.name) });
  t.after(() => historian.close());
  const page = await browser.newPage();
  t.after(() => page.close());
  const relay = Object.assign(new EventEmitter(), {
    postMessage: (message) => void page.evaluate((data) => window.farEnd.postMessage(data), message).catch(() => {}),
  });
  await page.exposeFunction('toEngine', (message) => void relay.emit('message', message));
  await page.goto(origin + file);
  await page.evaluate(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => window.toEngine(data);
    Object.assign(window, { farEnd: port1, port: port2 });
  });
  serveHistorian(historian, relay, { sessions: ['chat'] });
  return { page, historian };
}

async function launch(t) {
  const server = createServer(({ url }, response) =>
    response.writeHead(200, { 'content-type': url.endsWith('.js') ? 'text/javascript' : 'text/html' }).end(FILES[url]),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const browser = await launchChromium();
  t.after(() => browser.close());
  return { browser, origin: `http://127.0.0.1:${server.address().port}` };
}

await test('the client brings no package but comlink', () => {
  const packages = client.inputs.flatMap((input) => /node_modules\/([^/]+)/.exec(input)?.[1] ?? []);
  assert.deepEqual(packages, ['comlink']);
});

await test('in Chromium', async (suite) => {
  const site = await launch(suite);

  for (const entry of ['client.js', 'remote.js']) {
    await suite.test(`${entry} drives a real engine`, async (t) => {
      const { page, historian } = await pageWithEngine(t, site, '/blank.html');
      const seen = await page.evaluate(async (url) => {
        const { connectHistorian, OverBudgetError } = await import(url);
        const remote = connectHistorian(window.port);
        const published = [];
        remote.on((event) => event.type === 'published' && published.push(event.id));
        const session = await remote.session('chat', { contextLimit: 8_000, auto: false });
        for (let at = 0; at < 60; at++)
          void session.append([{ role: at % 2 ? 'assistant' : 'user', content: `${at} ${'build log '.repeat(60)}` }]);
        await session.wrapup({ keep: 4 });
        const { messages } = await session.compile();
        const error = await session.compile({ maxTokens: 5 }).catch((thrown) => thrown);
        return {
          published,
          messages,
          order: (await session.messages()).map(({ content }) => parseInt(content)),
          error: [error instanceof OverBudgetError, error.code, error.budget],
          refusal: await remote.session('another').catch(({ code }) => code),
        };
      }, `/${entry}`);

      const session = await historian.session('chat');
      assert.ok(seen.published.length > 0);
      assert.deepEqual(new Set(seen.published), new Set((await session.summaries()).map(({ id }) => id)));
      assert.deepEqual(seen.messages, (await session.compile()).messages);
      assert.deepEqual(seen.order, [...Array(60).keys()]);
      assert.deepEqual(seen.error, [true, 'over-budget', 5]);
      assert.equal(seen.refusal, 'forbidden');
    });
  }

  await suite.test('calls reject once the other end is gone', async (t) => {
    const { page } = await pageWithEngine(t, site, '/blank.html');
    const codes = await page.evaluate(async (url) => {
      const remote = (await import(url)).connectHistorian(window.port, { timeoutMs: 500 });
      window.farEnd.close();
      const attempt = () => remote.sessions().catch(({ code }) => code);
      return [await attempt(), await attempt()];
    }, '/client.js');
    assert.deepEqual(codes, ['disconnected', 'disconnected']);
  });

  await suite.test('the page of the Electron example takes a turn', async (t) => {
    const { page, historian } = await pageWithEngine(t, site, '/index.html');
    await page.exposeFunction('reply', (messages) => `You said: ${messages.at(-1).content}`);
    await page.evaluate(() => window.postMessage('historian-port', '*', [window.port]));
    await page.getByLabel('Prompt').fill('Hello.');
    await page.getByLabel('Prompt').press('Enter');
    await page.getByText('assistant: You said: Hello.').waitFor();

    const stored = await (await historian.session('chat')).messages();
    assert.deepEqual(
      stored.map(({ content }) => content),
      ['Hello.', 'You said: Hello.'],
    );
  });
});
