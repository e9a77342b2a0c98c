import { describe, expect, it } from 'vitest';
import { briefSummary, gate, restart, scripted, sessionWith, textIn } from '../support/engine.js';
import { call, exchange, prompt, reply, result, steps, turns, words } from '../support/messages.js';
import { blocks, expectExtends, expectValid } from '../support/promises.js';

const thinking = (n) => ({
  role: 'assistant',
  content: [
    { type: 'reasoning', text: words(150, `thought-${n}.`), signature: `signature-${n}` },
    { type: 'text', text: words(150) },
  ],
});
const image = (data = 'iVBORw0KGgo=') => ({ type: 'media', mediaType: 'image/png', data });
const allBlocks = ({ messages }) =>
  messages.flatMap(blocks).flatMap((block) => (block.type === 'tool_result' ? blocks(block) : block));
const seqsOfReasoning = ({ messages, sources }) =>
  sources.flatMap(({ seq }, at) => (blocks(messages[at])[0].type === 'reasoning' ? seq : []));

describe('the prompt cache', () => {
  it('holds over 200 turns and a restart, but for a few swaps that each free much', async () => {
    let opened = await sessionWith([], { contextLimit: 48_000 });
    const requests = [];
    for (let turn = 1; turn <= 200; turn++) {
      if (turn === 100) opened = await restart(opened);
      await opened.session.append([...(turn > 1 ? [thinking(turn)] : []), prompt(`ask-${turn}.`, 100)]);
      await opened.session.settled();
      requests.push(await opened.session.compile());
    }
    const pairs = requests.slice(1).map((request, at) => [request, requests[at]]);
    for (const [request, before] of pairs.filter(([{ swapped }]) => !swapped)) expectExtends(request, before);
    const kept = pairs.filter(([{ swapped }]) => swapped).map(([request, before]) => request.tokens / before.tokens);
    expect(kept.length).toBeGreaterThan(1);
    expect(kept.length).toBeLessThan(6);
    expect(Math.max(...kept)).toBeLessThan(0.6);
  });

  it('sends no reasoning from before a swap, and leaves later reasoning as it is', async () => {
    const summarizer = scripted();
    const { reached, open } = gate(summarizer);
    const history = [1, 2, 3].flatMap((n) => [prompt('Go.', 300), thinking(n)]);
    const { session } = await sessionWith(history, { chunkTokens: 700, tailTokens: 1_000 }, { summarizer });
    await reached;
    await session.append([prompt(), thinking(4)]);
    expect(seqsOfReasoning(await session.compile())).toEqual([2, 4, 6, 8]);
    open();
    await session.settled();
    expect(seqsOfReasoning(await session.compile({ flush: true }))).toEqual([]);
    await session.append([prompt(), thinking(5)]);
    expect((await session.compile()).messages.at(-1)).toEqual(thinking(5));
  });

  it.each([
    [0, true],
    [null, false],
  ])('with a life of %s ms is swapped for staged summaries: %s', async (cacheTtlMs, swapped) => {
    const { session } = await sessionWith(turns(20), { cacheTtlMs });
    await session.compile();
    expect((await session.compile()).swapped).toBe(false);
    await session.wrapup();
    expect((await session.compile()).swapped).toBe(swapped);
  });

  it('is marked after the system text, the summaries, the last request and this one', async () => {
    const { session } = await sessionWith([{ role: 'system', content: 'Be brief.' }, ...turns(20)]);
    await session.wrapup();
    await session.compile({ flush: true });
    await session.append(turns(2));
    expect((await session.compile({ ephemeral: [prompt('Today is Friday.')] })).breakpoints).toEqual([0, 2, 22, 26]);
  });
});

describe('compile', () => {
  it('puts ephemeral messages last, counted and not stored', async () => {
    const { session } = await sessionWith(turns(1));
    const request = await session.compile({ ephemeral: exchange({ id: 'now' }) });
    expectValid(request.messages);
    expect(request).toMatchObject({ tokens: 330, sources: [{}, {}, { kind: 'ephemeral' }, { kind: 'ephemeral' }] });
    expect(await session.compile()).toMatchObject({ tokens: 200, swapped: false });
    await expect(session.compile({ ephemeral: [prompt('Huge.', 900)], maxTokens: 500 })).rejects.toMatchObject({
      parts: { ephemeral: 900 },
    });
  });

  it('stores nothing in a dry run', async () => {
    const { session, eventsOf } = await sessionWith(turns(20));
    const before = await session.compile();
    await session.wrapup();
    expect((await session.compile({ flush: true, dryRun: true })).swapped).toBe(true);
    expect(await session.compile()).toMatchObject({ messages: before.messages, swapped: false });
    expect(eventsOf('swapped')).toEqual([]);
  });

  it('waits for summaries before it recovers, and later calls wait behind it', async () => {
    const summarizer = scripted();
    const { reached, open } = gate(summarizer);
    const { session } = await sessionWith(turns(100), { contextLimit: 16_000 }, { summarizer });
    await reached;
    const calls = [session.compile({ waitMs: 600_000 }), session.append([prompt('Too late.')])];
    open();
    const [request] = await Promise.all(calls);
    expect(request).toMatchObject({ degraded: false, swapped: true });
    expect(textIn(request)).not.toContain('Too late.');
  });

  it('recovers when the wait is over, though the summarizer never answers', async () => {
    const summarizer = scripted({ answer: () => new Promise(() => {}) });
    const { session } = await sessionWith(turns(100), { contextLimit: 16_000 }, { summarizer });
    expect(await session.compile({ waitMs: 20 })).toMatchObject({ degraded: true });
  });
});

describe('pause', () => {
  it('aborts the call under way, counts no failure, and resume goes on', async () => {
    const summarizer = scripted();
    const signals = [];
    const called = new Promise((resolve) => {
      summarizer.answer = (_, { signal }) => new Promise(() => resolve(signals.push(signal)));
    });
    const { historian, session, eventsOf } = await sessionWith(
      turns(12),
      { tailTokens: 200, chunkTokens: 2_000 },
      { summarizer },
    );
    await called;
    await historian.pause();
    await session.settled();
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    expect(await session.status()).toMatchObject({ state: 'waiting' });

    summarizer.answer = briefSummary;
    await historian.resume();
    await session.settled();
    expect(await session.summaries()).toHaveLength(1);
    expect(eventsOf('failed')).toEqual([]);
  });
});

describe('media', () => {
  it('has a bounded price, reaches no text summarizer, and comes back from expand', async () => {
    const large = image('QUJD'.repeat(700_000));
    const history = [
      { role: 'user', content: [{ type: 'text', text: 'Look.' }, large] },
      call('a'),
      { role: 'tool', content: [{ type: 'tool_result', callId: 'a', content: [large] }] },
    ];
    const { session, requests } = await sessionWith(history);
    expect((await session.compile()).tokens).toBeCloseTo(3_250, -2);
    await session.wrapup({ keep: 0 });
    expect(requests).toHaveLength(1);
    expect(JSON.stringify(requests)).not.toContain('QUJDQUJD');
    expect((await session.expand(1)).messages[0].content[1]).toEqual(large);
  });

  it('is sent as the newest hundred images at most, and a new one is no new swap', async () => {
    const shown = (at) => ({ role: 'user', content: [image(`image${at}`)] });
    const { session } = await sessionWith(Array.from({ length: 100 }, (_, at) => shown(at)));
    expect(allBlocks(await session.compile()).filter(({ type }) => type === 'media')).toHaveLength(100);
    await session.append([shown(100)]);
    const request = await session.compile();
    const sent = allBlocks(request).flatMap(({ data }) => data ?? []);
    expect([request.swapped, sent.length, sent.at(-1)]).toEqual([true, 90, 'image100']);
    expect(request.messages[0].content[0].text).toContain('expand seq 1');
    await session.append([shown(101)]);
    expectExtends(await session.compile(), request);
  });

  it('is priced by its text where it is text', async () => {
    const data = Buffer.from(words(40_000)).toString('base64');
    const { session } = await sessionWith([
      { role: 'user', content: [{ type: 'media', mediaType: 'text/plain', data }] },
    ]);
    expect((await session.compile()).tokens).toBeCloseTo(40_000, -3);
  });
});

describe('masking', () => {
  it('keeps working through one long turn, with no summary', async () => {
    const { session, eventsOf } = await sessionWith([prompt()], {
      contextLimit: 32_000,
      auto: false,
      overflow: 'refuse',
    });
    for (let step = 0; step < 60; step++) {
      await session.append(exchange({ tokens: 2_000 }));
      expect((await session.compile()).tokens).toBeLessThan(0.65 * 32_000);
    }
    expect(eventsOf('swapped').length).toBeGreaterThan(4);
  });

  it('leaves arguments whole or plainly absent, and an approval with its call and result', async () => {
    const write = (id, tokens) => ({
      role: 'assistant',
      content: [{ type: 'tool_call', id, name: 'write', input: { text: words(tokens) } }],
    });
    const approval = {
      role: 'tool',
      content: [{ type: 'opaque', format: 'ai-sdk', value: { type: 'tool-approval-response' } }],
    };
    const history = [
      prompt(),
      write('long', 2_000),
      approval,
      result('long'),
      write('short', 50),
      result('short'),
      reply(),
    ];
    const { session } = await sessionWith(history, { tailTokens: 0, chunkTokens: 300, auto: false });
    const { messages, sources } = await session.compile({ flush: true });
    expect(messages.flatMap(blocks).flatMap(({ input }) => input ?? [])).toEqual([
      { omitted: '[arguments hidden; expand seq 2 to see it]' },
      { text: words(50) },
    ]);
    expect(sources.map(({ seq }) => seq)).toEqual([1, 2, 4, 3, 5, 6, 7]);
    await session.wrapup({ keep: 3 });
    expect((await session.summaries()).map(({ id }) => id)).toEqual(['L1:1-4']);
  });

  it('is queued by drop, counted once, and applied at the next swap', async () => {
    const { session } = await sessionWith([
      prompt(),
      reply('Some noise.', 400),
      ...steps(1, 5_000),
      call('small'),
      result('small', 30),
    ]);
    const before = await session.compile();
    await session.drop([2, 4, 4, 6]);
    await session.drop([4]);
    expect(await session.compile()).toMatchObject({ messages: before.messages });
    const { projected } = await session.status();
    const after = await session.compile({ flush: true });
    expectValid(after.messages);
    expect(textIn(after)).not.toMatch(/Some noise|output of/);
    expect(after.tokens).toBeCloseTo(projected * 1_280);
    expect(after.tokens).toBeLessThan(200);
    await session.pin(4);
    expect(textIn(await session.compile())).toContain('output of call');
  });
});

describe('the ledger', () => {
  const work = [
    prompt('Fix the parser.', 300),
    { role: 'assistant', content: [{ type: 'tool_call', id: 'a', name: 'read', input: { path: 'src/lexer.ts' } }] },
    result('a', 2_000, 'export function scanToken(MAX_DEPTH) in grammar.json'),
    {
      role: 'assistant',
      content: [
        { type: 'tool_call', id: 'b', name: 'edit', input: { path: 'src/parser.ts', newText: 'parseHeader()' } },
      ],
    },
    result('b'),
    prompt('Go on.'),
  ];
  const ledgerOf = ({ messages, sources }) => messages[sources.findIndex(({ kind }) => kind === 'ledger')]?.content;

  it('lists the files and names of folded history, from swap to swap and across a restart', async () => {
    const first = await sessionWith(work, { auto: false });
    await first.session.wrapup({ keep: 1 });
    await first.session.compile({ flush: true });
    const { session } = await restart(first);
    await session.append(turns(20));
    await session.wrapup();
    expect(ledgerOf(await session.compile({ flush: true }))).toMatch(
      /change: src\/parser.ts\nFiles read: src\/lexer.ts\n.*parseHeader.*scanToken MAX_DEPTH grammar.json/,
    );
  });

  it('loses the names of a purged message at once', async () => {
    const { session } = await sessionWith([...turns(20), ...work], { auto: false, chunkTokens: 2_000 });
    await session.wrapup({ keep: 1 });
    expect(textIn(await session.compile({ flush: true }))).toContain('scanToken');
    await session.remove([43], { purge: true });
    expect(textIn(await session.compile())).not.toContain('scanToken');
  });

  it('loses the names of a removed message, and keeps the others', async () => {
    const { session } = await sessionWith([...turns(20), ...work], { auto: false });
    await session.wrapup({ keep: 1 });
    await session.compile({ flush: true });
    await session.remove([43]);
    const ledger = ledgerOf(await session.compile());
    expect(ledger).toContain('parseHeader');
    expect(ledger).not.toContain('scanToken');
  });

  it('stays within 4% of the window', async () => {
    const listing = Array.from({ length: 3_000 }, (_, at) => `someName${at}`).join(' ');
    const { session } = await sessionWith([{ role: 'user', content: listing }, prompt()], {
      contextLimit: 32_000,
      auto: false,
    });
    await session.wrapup({ keep: 1 });
    const { tokens } = await session.compile({ flush: true });
    expect(tokens).toBeGreaterThan(1_000);
    expect(tokens).toBeLessThan(0.04 * 32_000 + 100);
  });
});

describe('a degraded request', () => {
  it('is extended, though only ephemeral messages keep it degraded', async () => {
    const { session } = await sessionWith(turns(12, 510), { contextLimit: 20_000, auto: false });
    const ephemeral = [prompt('A large note.', 8_000)];
    expect(await session.compile({ ephemeral })).toMatchObject({ degraded: true });
    expect(await session.compile({ ephemeral })).toMatchObject({ swapped: false });
  });

  it('takes in drops on a flush', async () => {
    const { session } = await sessionWith(turns(20, 400), { contextLimit: 10_000, auto: false });
    await session.compile();
    await session.drop(await session.append([reply('Some noise.', 200)]));
    expect(textIn(await session.compile({ flush: true }))).not.toContain('Some noise');
  });
});
