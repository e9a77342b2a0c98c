import { countTokens } from 'gpt-tokenizer';
import { describe, expect, it } from 'vitest';
import { describeEvent } from '../../src/index.js';
import { scripted, sessionWith, textIn } from '../support/engine.js';
import { call, exchange, prompt, reply, result, steps, turns, words } from '../support/messages.js';
import { blocks, compartments, expectTiled, expectValid } from '../support/promises.js';

describe('budgets', () => {
  it.each([
    [128_000, 65, 8_736, 20_800],
    [200_000, 0, 39_000, 78_000],
    [200_000, 65, 13_650, 32_500],
    [200_000, 85, 10_400, 45_500],
    [200_000, 95, 10_400, 65_000],
    [1_000_000, 65, 68_250, 136_500],
  ])(
    'at a limit of %i and %i percent are a tail of %i and a cap of %i',
    async (contextLimit, usage, tailTokens, chunkTokens) => {
      const filling = { role: 'user', content: 'Go.', tokens: (contextLimit * usage) / 100 };
      const { session } = await sessionWith([filling], { contextLimit, auto: false });
      const { boundary } = await session.status();
      expect(boundary).toMatchObject({ tailTokens, chunkTokens });
    },
  );
});

describe('an oversized exchange', () => {
  const opening = [...turns(2, 400), prompt('Read the log.', 400)];
  const backlog = turns(790, 1_900);

  async function afterOpening(rest, options, engineOptions) {
    const opened = await sessionWith(opening, { contextLimit: 96_000, auto: false }, engineOptions);
    await opened.session.wrapup({ keep: 0 });
    await opened.historian.session('test', options);
    await opened.session.append(rest);
    return opened;
  }

  it('reaches the summarizer whole, and the trigger drains what follows', async () => {
    const { session, requests } = await afterOpening([...exchange({ tokens: 190_000 }), ...backlog], { auto: true });
    await session.settled();
    expect(requests[1]).toMatchObject({ first: 6, last: 7 });
    expect(requests[1].part).toBeUndefined();
    expect(await session.queuedWork()).toMatchObject({ total: 0 });
    const written = await compartments(session);
    expectTiled(written);
    expect(written.at(-1).last).toBeGreaterThan(1_560);
  });

  it('is drained by wrapup too', async () => {
    const { session, requests } = await afterOpening([...exchange({ tokens: 190_000 }), ...backlog], {});
    expect(await session.wrapup()).toMatchObject({ complete: true });
    expect(requests[1]).toMatchObject({ first: 6, last: 7 });
    expectTiled(await compartments(session), 1_587 - 20);
  });

  it('takes the sliver of talk before it along', async () => {
    const { session, eventsOf } = await afterOpening(
      [reply('Looking.', 173), ...exchange({ tokens: 190_000 }), ...turns(40, 1_900)],
      { auto: true },
    );
    await session.settled();
    expect((await compartments(session))[1]).toMatchObject({ first: 6, last: 8 });
    expect(eventsOf('fired')[1]).toMatchObject({ admittedWhole: true });
  });

  it.each([
    ['words', words(95_000)],
    ['Chinese', '构建在第三步失败了，原因不明。'.repeat(9_000)],
  ])('is read in parts that fit a small summarizer, in %s', async (_, half) => {
    const summarizer = scripted({ contextLimit: 32_000 });
    const output = { type: 'tool_result', callId: 'a', content: `START-MARK ${half} MIDDLE-MARK ${half} END-MARK` };
    const { session } = await afterOpening(
      [call('a'), { role: 'tool', content: [output] }, ...turns(20)],
      {},
      { summarizer },
    );
    await session.wrapup();
    for (const request of summarizer.requests) {
      const size = countTokens([request.system, ...request.messages.map(({ content }) => content)].join('\n'));
      expect(size + request.targetTokens).toBeLessThan(32_000);
    }
    const read = summarizer.requests.map(textIn).join();
    for (const mark of ['START-MARK', 'MIDDLE-MARK', 'END-MARK']) expect(read).toContain(mark);
    expect((await compartments(session))[1]).toMatchObject({ first: 6, last: 7 });
  });
});

describe('exchanges', () => {
  // The results of one turn's calls arrive after the next turn's call.
  const interleaved = (n) => [
    call([`a${n}`, `b${n}`], 100),
    result(`b${n}`),
    call(`c${n}`, 100),
    result(`a${n}`),
    result(`c${n}`),
  ];
  const history = [prompt('Go.', 300), ...[1, 2, 3, 4].flatMap((n) => [...interleaved(n), reply('Next.', 300)])];
  const exchangeStarts = [2, 8, 14, 20];

  it.each(Array.from({ length: 16 }, (_, at) => 300 + 100 * at))(
    'are never split by chunks of %i',
    async (chunkTokens) => {
      const summarizer = scripted();
      const { session } = await sessionWith(history, { chunkTokens, auto: false, mergeFanIn: 100 }, { summarizer });
      await session.wrapup({ keep: 0 });
      const written = await compartments(session);
      expectTiled(written, 25);
      for (const { last } of written)
        expect(exchangeStarts.some((start) => start <= last && last < start + 4)).toBe(false);
      for (const { source } of summarizer.requests) {
        const idsOf = (kind) =>
          source.flatMap((passage) => (passage.kind === kind ? [passage.id] : [])).sort((a, b) => a.localeCompare(b));
        expect(idsOf('tool_result')).toEqual(idsOf('tool_call'));
      }
    },
  );

  it('are not split by any number of kept messages', async () => {
    const { session } = await sessionWith(history, { auto: false });
    for (let keep = 24; keep > 0; keep--) await session.wrapup({ keep });
    const ends = (await compartments(session)).map(({ last }) => last);
    expect(ends).toEqual([1, 6, 7, 12, 13, 18, 19, 24]);
  });

  it('pass an abandoned call, and stop before one that may still be running', async () => {
    const { session } = await sessionWith([prompt(), call('lost'), ...turns(10), call('running')], { auto: false });
    await session.wrapup({ keep: 0 });
    expectTiled(await compartments(session), 22);
    await session.append([result('running', 400)]);
    await session.wrapup({ keep: 0 });
    expect((await compartments(session)).at(-1)).toMatchObject({ first: 23, last: 24 });
  });

  it('put a result that came early after its call', async () => {
    const { session } = await sessionWith([prompt(), result('early'), call('early')]);
    const { messages } = await session.compile();
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(textIn({ messages })).toContain('output of early');
  });

  it('keep their own results where fifty rounds share one id', async () => {
    const rounds = Array.from({ length: 50 }, (_, at) => [
      { role: 'assistant', content: [{ type: 'tool_call', id: 'same', name: 'run', input: { round: at } }] },
      result('same', 40, `round-${at}.`),
    ]);
    const { session } = await sessionWith([prompt(), ...rounds.flat()], { auto: false });
    const idsIn = ({ messages }) =>
      messages.flatMap(blocks).flatMap(({ type, id }) => (type === 'tool_call' ? [id] : []));
    const before = await session.compile();
    await session.wrapup({ keep: 80 });
    const after = await session.compile({ flush: true });
    expectValid(after.messages);
    expect(idsIn(after)).toEqual(idsIn(before).slice(10));
    const all = after.messages.flatMap(blocks);
    for (const { id, input } of all.filter(({ type }) => type === 'tool_call')) {
      expect(all.find(({ callId }) => callId === id).content).toContain(`round-${input.round}.`);
    }
  });
});

describe('the arm that sets eligibleEnd', () => {
  const options = { contextLimit: 20_000, tailTokens: 500, chunkTokens: 1_000 };
  const filler = (tokens) => ({ role: 'system', content: 'A reminder.', tokens });

  it.each([
    ['cap', turns(10), { type: 'fired', offset: 1, eligibleEnd: 11, protectedTailStart: 16, tokens: 2_000 }],
    [
      'completed-arc-fence',
      [...turns(4), ...exchange({ tokens: 400 }), ...turns(4)],
      { type: 'fired', offset: 1, eligibleEnd: 9, protectedTailStart: 14, tokens: 2_000 },
    ],
    [
      'open-arc-clamp',
      [{ ...prompt('Go.', 1_000), synthetic: true }, call('open', 11_800), filler(400)],
      { type: 'noop', offset: 2, eligibleEnd: 2, protectedTailStart: 3 },
    ],
    [
      'live-prompt-floor',
      [prompt('Go.', 100), ...steps(127, 100)],
      { type: 'noop', offset: 1, eligibleEnd: 1, protectedTailStart: 1, tokens: 12_800 },
    ],
  ])('is named in the event and the log line: %s', async (arm, messages, numbers) => {
    const { session, events } = await sessionWith(messages, options);
    await session.settled();
    const event = events.find((each) => each.arm === arm && each.type === numbers.type);
    expect(event).toMatchObject(numbers);
    const line = describeEvent(event);
    expect(line).toMatch(new RegExp(`${arm} \\w+ eligibleEnd at ${event.eligibleEnd} `));
    expect(line).toContain(
      `offset ${event.offset}, tail from ${event.protectedTailStart}, ${event.tokens.toLocaleString('en-US')} tokens`,
    );
  });

  it('is not named where the protected tail sets the end', async () => {
    const { session } = await sessionWith(turns(6), options);
    const { boundary } = await session.status();
    expect(boundary).toMatchObject({ offset: 1, eligibleEnd: 8, protectedTailStart: 8 });
    expect(boundary.arm).toBeUndefined();
  });
});

describe('system text above the threshold', () => {
  it.each([20, 600])('stalls once with its cause and does not loop, with messages of %i tokens', async (tokens) => {
    const { session, events, eventsOf } = await sessionWith([], { contextLimit: 40_000 });
    await session.setSystem(words(28_000));
    await session.settled();
    expect(eventsOf('stalled')).toHaveLength(1);
    for (const message of turns(6, tokens)) {
      await session.append([message]);
      await session.settled();
    }
    expect(eventsOf('stalled')).toMatchObject([{ cause: 'system' }]);
    expect(await session.status()).toMatchObject({ state: 'stalled', stall: 'system' });
    expect(events.length).toBeLessThan(200);

    await session.setSystem('Be brief.');
    await session.settled();
    expect(await session.status()).toMatchObject({ state: 'idle', stall: null });
  });

  it('is told apart from one large message, which newer ones will move on', async () => {
    const { session, eventsOf } = await sessionWith([prompt('Go.', 28_000)], {
      contextLimit: 40_000,
      tailTokens: 200_000,
    });
    for (const message of turns(3, 20)) await session.append([message]);
    await session.settled();
    expect(eventsOf('noop').length).toBeGreaterThan(2);
    expect(eventsOf('stalled')).toEqual([]);
  });
});

it('fits a summarizer with text that grows when it is escaped', async () => {
  const summarizer = scripted({ contextLimit: 8_000 });
  const feed = Array.from({ length: 40 }, () => ({ role: 'user', content: '<entry>'.repeat(150) }));
  const { session } = await sessionWith(feed, { headTokens: 3_000, auto: false }, { summarizer });
  await session.wrapup({ keep: 0 });
  const sizes = summarizer.requests.map(({ messages }) => countTokens(messages.map(({ content }) => content).join('')));
  expect(sizes.length).toBeGreaterThan(1);
  expect(Math.max(...sizes)).toBeLessThan(7_500);
});
