import { describe, expect, it } from 'vitest';
import { sessionWith, textIn } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';

describe('a usage report', () => {
  it.each([0, 3_333])('of %i for 10,000 tokens is ignored', async (inputTokens) => {
    const { session } = await sessionWith(turns(50));
    await session.compile();
    await session.reportUsage({ inputTokens });
    expect((await session.compile()).tokens).toBe(10_000);
  });

  it('teaches the ratio of another tokenizer', async () => {
    const { session } = await sessionWith([]);
    for (let step = 1; step <= 12; step++) {
      await session.append(turns(10));
      await session.compile();
      await session.reportUsage({ inputTokens: 15_000 + 1.3 * 2_000 * step });
    }
    await session.append(turns(100));
    expect((await session.compile()).tokens / (15_000 + 1.3 * 44_000)).toBeCloseTo(1, 1);
  });

  it('for a request from before a swap causes no second swap', async () => {
    const { session, eventsOf } = await sessionWith(turns(60), { contextLimit: 20_000, auto: false });
    const { requestId } = await session.compile();
    await session.wrapup();
    const { tokens } = await session.compile({ flush: true });
    await session.reportUsage({ inputTokens: 13_500, requestId });
    expect(await session.compile()).toMatchObject({ swapped: false, tokens: tokens + 1_500 });
    expect(eventsOf('swapped')).toHaveLength(1);
  });
});

describe('an overflow', () => {
  it.each([
    [new Error('prompt is too long: 26000 tokens > 16000 maximum'), 16_000],
    [{ error: { type: 'exceed_context_size_error', n_prompt_tokens: 20_100, n_ctx: 8_192 } }, 8_192],
    [{ error: { code: 'context_length_exceeded', message: 'Too long.' } }, 19_000],
    [new Error('prompt is too long: 140000 tokens > 128000 maximum'), 128_000],
    [{ limit: 12_000 }, 12_000],
  ])('makes the next request smaller, and within the limit named: %j', async (error, limit) => {
    const { session } = await sessionWith(turns(100), { auto: false });
    const refused = await session.compile();
    expect(await session.reportOverflow(error)).toBe(true);
    await session.configure({ contextLimit: 128_000 });
    const request = await session.compile();
    expect(request.tokens).toBeLessThanOrEqual(limit);
    expect(textIn(request).length).toBeLessThan(textIn(refused).length);
  });

  it('is not a 429 with no body', async () => {
    const { session } = await sessionWith(turns(2));
    await session.compile();
    expect(await session.reportOverflow({ status: 429 })).toBe(false);
    expect((await session.status()).options.contextLimit).toBe(128_000);
  });

  it('is forgotten with the model', async () => {
    const { session } = await sessionWith(turns(100));
    await session.reportOverflow({ limit: 12_000 });
    await session.configure({ model: 'larger' });
    expect((await session.status()).options.contextLimit).toBe(128_000);
  });
});

describe('a calibration', () => {
  it('keeps its overhead through one low report', async () => {
    const { session } = await sessionWith(turns(20));
    for (const inputTokens of [19_000, 6_300]) {
      await session.compile();
      await session.reportUsage({ inputTokens });
    }
    expect((await session.compile()).tokens).toBe(19_000);
  });

  it('believes any first report within the window', async () => {
    const { session } = await sessionWith(turns(1), { contextLimit: 20_000 });
    await session.compile();
    await session.reportUsage({ inputTokens: 19_000 });
    expect((await session.compile()).tokens).toBe(19_000);
  });

  it('leaves room for the next request after an overflow that nothing explains', async () => {
    const { session } = await sessionWith(turns(2), { contextLimit: 200_000 });
    await session.compile();
    await session.reportOverflow({ limit: 200_000, actual: 210_000 });
    await session.append([prompt('More.', 600)]);
    expect((await session.compile()).tokens).toBeLessThan(200_000);
  });
});
