import { readFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { HistorianError, openHistorian } from '../src/index.js';
import { engine, restart, scratchFolder, scripted, sessionWith } from './support/engine.js';
import { prompt, reply, turns } from './support/messages.js';

const user = (content, more = {}) => ({ role: 'user', content, ...more });

describe('append', () => {
  it('numbers messages from 1, and gives them back after a restart', async () => {
    const messages = [user('a', { id: 'x', time: 5, native: { k: [1] } }), reply()];
    const first = await sessionWith([]);
    expect(await first.session.append(messages)).toEqual([1, 2]);
    const { session } = await restart(first);
    expect(await session.messages()).toEqual(messages.map((message, at) => ({ ...message, seq: at + 1 })));
    expect(await session.append([prompt()])).toEqual([3]);
    expect(await session.messages({ first: 2, limit: 1 })).toMatchObject([{ seq: 2 }]);
    expect(await session.messages({ first: 9 })).toEqual([]);
  });

  it('takes effect in the order made, awaited or not, with the message as it was at the call', async () => {
    const { session } = await sessionWith([]);
    const large = user('many words '.repeat(20_000));
    const small = user('second');
    const calls = [session.append([large]), session.append([small]), session.compile()];
    small.content = 'changed';
    const [one, two, { messages }] = await Promise.all(calls);
    expect([one, two, messages[1].content]).toEqual([[1], [2], 'second']);
  });

  it('adds nothing for a live id, whatever the order of its keys, and refuses other content under it', async () => {
    const { session } = await sessionWith([user([{ type: 'text', text: 'a' }], { id: 'x' })]);
    expect(
      await session.append([{ id: 'x', content: [{ text: 'a', type: 'text' }], role: 'user' }, user('b')]),
    ).toEqual([1, 2]);
    await expect(session.append([user('c'), user('d', { id: 'x' })])).rejects.toMatchObject({
      code: 'id-conflict',
      field: 'messages[1].id',
    });
    await expect(session.append([user('e', { id: 'y' }), user('f', { id: 'y' })])).rejects.toMatchObject({
      code: 'id-conflict',
    });
    expect(await session.messages()).toHaveLength(2);
  });

  it('makes system text of the system messages that open a history, and history of later ones', async () => {
    const system = (content) => ({ role: 'system', content });
    const { session } = await sessionWith([system('One.')]);
    expect(await session.append([system('Two.'), user('Hi'), system('Later.')])).toEqual([1, 2]);
    expect((await session.compile()).messages).toEqual([system('One.\n\nTwo.'), user('Hi'), system('Later.')]);
    await session.setSystem('Other.');
    expect(await session.compile()).toMatchObject({ swapped: true, messages: [system('Other.'), {}, {}] });
  });

  it('takes a repeated opening for what it is, and the same words later for history', async () => {
    const opening = [{ role: 'system', content: 'One.', id: 's' }, user('Hi', { id: 'u' })];
    const { session } = await sessionWith(opening);
    await session.setSystem('Two.');
    expect(await session.append(opening)).toEqual([1]);
    expect(await session.append([{ role: 'system', content: 'Two.' }])).toEqual([2]);
  });

  const cyclic = {};
  cyclic.self = cyclic;
  const calling = (input) => ({ role: 'assistant', content: [{ type: 'tool_call', id: 'a', name: 'run', input }] });

  it.each([
    [null, 'messages[1]'],
    [{ role: 'robot', content: 'x' }, 'messages[1].role'],
    [{ role: 'user' }, 'messages[1].content'],
    [user([{ type: 'text', text: 5 }]), 'messages[1].content[0].text'],
    [user([{ type: 'picture' }]), 'messages[1].content[0].type'],
    [
      user([{ type: 'tool_result', callId: 'a', content: [{ type: 'text' }] }]),
      'messages[1].content[0].content[0].text',
    ],
    [{ ...calling({}), role: 'user' }, 'messages[1].content[0]'],
    [calling(undefined), 'messages[1].content[0].input'],
    [calling({ size: 1n }), 'messages[1].content[0].input.size'],
    [calling({ at: new Date() }), 'messages[1].content[0].input.at'],
    [calling(cyclic), 'messages[1].content[0].input.self'],
    [user('x', { tokens: -1 }), 'messages[1].tokens'],
    [user('x', { tokens: NaN }), 'messages[1].tokens'],
  ])('refuses bad message %# by its field, and stores nothing of the call', async (bad, field) => {
    const { session } = await sessionWith([]);
    const error = await session.append([prompt(), bad]).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(HistorianError);
    expect(error).toMatchObject({ code: 'invalid-input', field, message: expect.stringContaining(field) });
    expect(await session.messages()).toEqual([]);
  });

  it('counts special tokens as the text they are', async () => {
    const { session } = await sessionWith([user('<|endoftext|>')]);
    expect((await session.compile()).tokens).toBeGreaterThan(8);
  });
});

describe('options', () => {
  it.each([
    [{ contextLimit: 0 }, 'options.contextLimit'],
    [{ contextLimit: '200k' }, 'options.contextLimit'],
    [{ executeThreshold: 101 }, 'options.executeThreshold'],
    [{ mergeFanIn: 1 }, 'options.mergeFanIn'],
    [{ contextLimt: 5 }, 'options.contextLimt'],
    [{ meta: { big: 1n } }, 'options.meta.big'],
  ])('of a session are refused by their field: %o', async (options, field) => {
    const { historian } = await engine();
    await expect(historian.session('a', options)).rejects.toMatchObject({ code: 'invalid-input', field });
    await expect(historian.session('a', { create: false })).rejects.toMatchObject({ code: 'session-not-found' });
  });

  it.each([
    [{ path: '' }, 'options.path'],
    [{ concurrency: 0 }, 'options.concurrency'],
    [{ summarizer: { contextLimit: 8_000 } }, 'options.summarizer.summarize'],
    [{ defaults: { auto: 'yes' } }, 'options.defaults.auto'],
  ])('of the engine are refused by their field: %o', async (options, field) => {
    await expect(openHistorian({ path: scratchFolder(), ...options })).rejects.toMatchObject({
      code: 'invalid-input',
      field,
    });
  });

  it('are stored with the session, and defaults touch only new ones', async () => {
    const first = await sessionWith([], { contextLimit: 50_000, meta: { tenant: 7 } });
    const { session, historian } = await restart(first, { defaults: { contextLimit: 9_000 } });
    expect((await session.status()).options).toMatchObject({ contextLimit: 50_000, meta: { tenant: 7 } });
    expect((await (await historian.session('new')).status()).options).toMatchObject({ contextLimit: 9_000 });
  });
});

it('writes extractive summaries by default, labelled and with the version', async () => {
  const historian = await openHistorian({ path: scratchFolder() });
  const session = await historian.session('a');
  await session.append([user('Rename parseHeader to readHeader, and keep the old name working.'), ...turns(20)]);
  await session.wrapup();
  const [summary] = await session.summaries();
  await historian.close();
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  expect(summary).toMatchObject({ model: 'extractive', engine: version, shownThrough: 21 });
  expect(summary.text).toMatch(/^Extractive.*Rename parseHeader to readHeader/s);
});

it('gives each session the summarizer that a function picks', async () => {
  const models = { red: scripted(), blue: scripted() };
  const { historian } = await engine({ summarizer: ({ group }) => models[group] });
  for (const group of ['red', 'blue']) {
    const session = await historian.session(`${group}-1`, { group });
    await session.append(turns(20));
    await session.wrapup();
    expect(models[group].requests).toMatchObject([{ session: `${group}-1` }]);
  }
});

it('tells listeners and the journal the same events, whatever another listener throws', async () => {
  const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const { historian, session, events } = await sessionWith([]);
  const stop = historian.on(() => {
    throw new Error('mine');
  });
  await session.append(turns(20));
  await session.wrapup();
  stop();
  expect(warnings).toHaveBeenCalledTimes(events.length);
  warnings.mockRestore();
  expect(await session.events()).toEqual(events);
  expect(await session.events({ after: 3 })).toEqual(events.slice(3));
  expect(events[0]).toEqual({
    type: 'transition',
    from: 'idle',
    to: 'triggering',
    session: 'test',
    n: 1,
    time: expect.any(Number),
  });
});

it('finishes earlier calls on close, refuses later ones, and may close twice', async () => {
  const first = await sessionWith([]);
  const appended = first.session.append([prompt()]);
  await Promise.all([first.historian.close(), first.historian.close()]);
  expect(await appended).toEqual([1]);
  await expect(first.session.append([prompt()])).rejects.toMatchObject({ code: 'closed' });
  await expect(first.historian.session('a')).rejects.toMatchObject({ code: 'closed' });
  expect(await (await restart(first)).session.messages()).toHaveLength(1);
});

it('really sends large work to the worker file', async () => {
  const { session } = await sessionWith([], {}, { workers: { path: `${scratchFolder()}/missing.js` } });
  await expect(session.append([user('many words '.repeat(20_000))])).rejects.toMatchObject({ code: 'worker-failed' });
});
