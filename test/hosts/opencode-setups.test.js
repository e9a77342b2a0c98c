import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { openHistorian } from '../../dist/src/index.js';
import { INSTALL, WITH_OPTIONS } from './opencode-server.js';
import {
  addPrompts,
  assertExtends,
  calls,
  isToast,
  lastRequest,
  lastResult,
  model,
  openCode,
  read,
  reports,
  say,
  search,
  sessionOf,
  summarizedSession,
} from './opencode-suite.js';
import { DETAIL, reportOf, SUMMARY, WINDOW } from './scripted-model.js';

describe('OpenCode with a history from before the plugin', () => {
  const LONG = Array.from({ length: 120 }, (_, at) => reports(2 * at + 1, 2 * at + 2));
  const sessions = {};

  before(async () => {
    Object.assign(model, { script: calls(), window: WINDOW });
    await openCode.start({});
    sessions.long = await openCode.newSession();
    await addPrompts(sessions.long, LONG);
    sessions.compacted = await sessionOf(10);
    await openCode.call('POST', `/session/${sessions.compacted}/summarize`, { providerID: 'mock', modelID: 'big' });
    assert.ok(!(await say(sessions.compacted, 'Go on.')).text.includes(DETAIL));
    await openCode.start(WITH_OPTIONS);
  });

  // This much is tokenized and searched in the engine's workers, here on Bun.
  it('takes over four windows of it, and summarizes with the named model', async () => {
    model.script = calls(search('vault code'));
    await say(sessions.long, 'What was the code?');
    assert.ok(lastResult().includes(DETAIL));

    assert.doesNotMatch(await openCode.command(sessions.long, 'historian-wrapup'), /Jobs left/);
    assert.deepEqual(new Set(model.summaryRequests.map((request) => request.model)), new Set(['small']));
    assert.deepEqual(openCode.events.filter(isToast), []);
  });

  it('gets back what OpenCode had compacted away', async () => {
    model.script = calls(search('vault code'));
    await say(sessions.compacted, 'What was the code?');
    assert.match(lastResult(), new RegExp(`seq="3".*${DETAIL}`, 's'));
  });
});

describe('OpenCode with a store that other projects share', () => {
  it('leaves their pending work to them', async () => {
    await openCode.stop();
    const historian = await openHistorian({
      path: openCode.store,
      summarizer: { contextLimit: WINDOW, summarize: () => Promise.reject(new Error('Down')) },
    });
    const failed = new Promise((resolve) => historian.on(({ type }) => type === 'failed' && resolve()));
    const other = await historian.session('ses_other', { contextLimit: WINDOW, meta: { summarizer: 'mock/big' } });
    await other.append(
      Array.from({ length: 60 }, (_, at) => ({ role: 'user', content: `Otters. ${reportOf(at + 1)}` })),
    );
    await failed;
    await historian.close();

    await openCode.start(INSTALL);
    await summarizedSession();
    assert.equal(model.summaryRequests.filter(({ text }) => text.includes('Otters.')).length, 0);
  });
});

describe('OpenCode with summaries left to wrapup', () => {
  before(() => openCode.start({ plugin: [[INSTALL.plugin[0], { auto: false }]] }));

  it('leaves room for its system text in the first request, also after a command', async () => {
    const id = await openCode.newSession();
    await addPrompts(
      id,
      Array.from({ length: 11 }, (_, at) => reports(4 * at + 1, 4 * at + 4)),
    );
    assert.match(await openCode.command(id, 'historian-status'), /Context: 2[6-9],\d+ of 30,000/);
    await say(id, 'Go on.');
  });

  it("extends its origin's last request in a fork", async () => {
    const id = await sessionOf(7, 3);
    const earlier = lastRequest();
    const fork = await openCode.call('POST', `/session/${id}/fork`, {});
    assertExtends(await say(fork.id, 'Go on.'), earlier);
  });
});

describe('OpenCode with a summarizer that does not finish', () => {
  const CALL = { index: 0, id: 'call_1', type: 'function', function: { name: 'read', arguments: '{}' } };
  const CHOICES = {
    'calls a tool': { delta: { tool_calls: [CALL] }, finish_reason: 'tool_calls' },
    'declines in words': { delta: { content: "I can't help with that." }, finish_reason: 'stop' },
    'is cut off': { delta: { content: 'Half a summ' } },
    'stops for an unknown reason': { delta: { content: 'Half a summ' }, finish_reason: 'insufficient_system_resource' },
  };
  /** The summarizer's next answer. Those after it are whole. */
  let next;
  const server = createServer((request, response) => {
    const choice = next ?? { delta: { content: SUMMARY }, finish_reason: 'stop' };
    next = undefined;
    request.resume().on('end', () => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\ndata: [DONE]\n\n`);
    });
  });

  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const options = { baseURL: `http://127.0.0.1:${server.address().port}/v1`, apiKey: 'x' };
    await openCode.start({
      enabled_providers: ['mock', 'odd'],
      provider: { odd: { npm: '@ai-sdk/openai-compatible', options, models: { one: {} } } },
      plugin: [[INSTALL.plugin[0], { summarizer: 'odd/one', auto: false }]],
    });
  });

  after(() => server.close().closeAllConnections());

  for (const [name, choice] of Object.entries(CHOICES)) {
    it(`leaves the retry to the engine when it ${name}`, async () => {
      const id = await sessionOf(3);
      next = choice;
      const from = openCode.events.length;
      await openCode.command(id, 'historian-wrapup', '2');
      assert.deepEqual(
        openCode.events.slice(from).filter(({ type }) => type === 'session.error'),
        [],
      );

      assert.match(await openCode.command(id, 'historian-status'), /compartments: 1;.*Summarizer calls: 2 /s);
      const { text } = await say(id, 'Go on.');
      assert.ok(text.includes(SUMMARY) && !text.includes('Half a summ'));
    });
  }
});

describe('OpenCode with a summarizer that it does not have', () => {
  it("names it to the user, and summarizes with the session's model", async () => {
    await openCode.start({ plugin: [[INSTALL.plugin[0], { summarizer: 'mock/absent' }]] });
    await summarizedSession();
    assert.match((await openCode.event(isToast)).properties.message, /no model mock\/absent/);
  });
});

describe('OpenCode with a scope', () => {
  it("K1, K5: shows the next session what was saved and learned, but no subagent's prompt, and searches the first", async () => {
    const [rule, order] = ['From now on, count crates in dozens.', 'Always empty the depot first.'];
    await openCode.start({ plugin: [[INSTALL.plugin[0], { scope: true, memoryTools: true, learn: true }]] });
    const task = { description: 'Look', prompt: order, subagent_type: 'explore' };
    const working = calls(
      { name: 'memory_save', input: { text: 'Depot 9 is closed.' } },
      { name: 'task', input: task },
    );
    const proposals = [rule, order].map((quote) => JSON.stringify({ quote })).join('\n');
    model.script = (request) => (request.tools.length > 0 ? working() : { text: proposals });
    const first = await openCode.newSession();
    await say(first, `The ferry leaves from Quimper. ${rule}`);
    await openCode.command(first, 'historian-wrapup');

    const searching = calls(search('Quimper'));
    model.script = (request) => (request.tools.length > 0 ? searching() : { text: 'NONE' });
    const next = await openCode.newSession();
    await say(next, 'Go on.');
    await openCode.command(next, 'historian-wrapup');
    const { text } = model.requests.findLast(({ tools }) => tools.length > 0);
    assert.deepEqual(
      Array.from(text.matchAll(/(?:agent|learn)\] (.*)/g), ([, memory]) => memory).sort((a, b) => a.localeCompare(b)),
      ['Depot 9 is closed.', rule],
    );
    assert.ok(text.includes(`session="${first}"`), text);
    assert.deepEqual(openCode.events.filter(isToast), []);
  });
});

describe('OpenCode with a store that cannot be opened', () => {
  it('tells the user once a turn, goes on within the window, and recovers', async () => {
    await openCode.stop();
    rmSync(openCode.store, { recursive: true, force: true });
    mkdirSync(dirname(openCode.store), { recursive: true });
    writeFileSync(openCode.store, 'a file in the place of the folder');
    await openCode.start(INSTALL);
    const id = await openCode.newSession();
    await addPrompts(id, [reports(1, 20), reports(21, 40), reports(41, 60)]);

    model.script = calls(read(70), read(71));
    const { text } = await say(id, 'Read two reports.');
    assert.match(text, /Read two reports.*Depot 71 shelf 30/s);
    assert.match((await openCode.event(isToast)).properties.message, /store.*The turn goes on/s);
    assert.equal(openCode.events.filter(isToast).length, 1);
    assert.match(await openCode.command(id, 'historian-status'), /Historian failed/);

    rmSync(openCode.store);
    model.script = calls(search('vault code'));
    await say(id, 'What was the code?');
    assert.ok(lastResult().includes(DETAIL));
  });
});
