import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, it } from 'vitest';
import { sessionWith } from '../support/engine.js';
import { prompt, turns, words } from '../support/messages.js';

const QUIET = { auto: false };
const image = (data) => ({ type: 'media', mediaType: 'image/png', data });

async function pagesOf(session, target, maxTokens) {
  const pages = [];
  for (let cursor; cursor !== null;) {
    const { messages, next } = await session.expand(target, { maxTokens, cursor });
    pages.push(messages);
    cursor = next;
  }
  return pages;
}

describe('expand', () => {
  it('takes a seq, a range, a summary or its id', async () => {
    const { session } = await sessionWith(turns(20), QUIET);
    await session.wrapup({ keep: 2 });
    const [summary] = await session.summaries();
    const messages = await session.messages({ first: summary.first, last: summary.last });
    expect(await session.expand(summary)).toEqual({ messages, next: null });
    expect(await session.expand(summary.id)).toEqual({ messages, next: null });
    expect(await session.expand(2)).toEqual({ messages: [messages[1]], next: null });
  });

  it('pages whole messages, and passes over removed ones', async () => {
    const { session } = await sessionWith(turns(4), QUIET);
    await session.remove([3, 7, 8]);
    const pages = await pagesOf(session, { first: 1, last: 8 }, 250);
    expect(pages.map((page) => page.map(({ seq }) => seq))).toEqual([[1, 2], [4, 5], [6]]);
  });

  it.for([1, 7, 300])('reaches every character in pages of %i tokens', async (maxTokens) => {
    const text = `${words(maxTokens + 20)} ${'数据😀'.repeat(maxTokens)}`;
    const input = { text };
    const content = [
      { type: 'reasoning', text, signature: 's' },
      { type: 'tool_call', id: 'a', name: 'run', input },
      { type: 'tool_result', callId: 'a', content: [image('AAAA'), { type: 'text', text }] },
    ];
    const { session } = await sessionWith(
      [prompt(), { role: 'assistant', content }, { role: 'user', content: text }],
      QUIET,
    );
    const blocks = (await pagesOf(session, 2, maxTokens)).flat().flatMap((part) => part.content);
    const ofType = (type, among = blocks) => among.filter((block) => block.type === type);
    const joined = (some, field) => some.map((block) => block[field]).join('');
    const results = ofType('tool_result').flatMap((block) => block.content);
    expect(joined(ofType('reasoning'), 'text')).toBe(text);
    expect(JSON.parse(joined(ofType('tool_call'), 'input'))).toEqual(input);
    expect(joined(ofType('text', results), 'text')).toBe(text);
    expect(ofType('media', results)).toEqual([image('AAAA')]);

    const parts = (await pagesOf(session, 3, maxTokens)).flat().map((part) => part.content);
    expect(parts.join('')).toBe(text);
    expect(parts.filter((part) => !part || !part.isWellFormed() || countTokens(part) > Math.max(2, maxTokens))).toEqual(
      [],
    );
  });

  it("bounds a page whatever the host's count says", async () => {
    const { session } = await sessionWith([{ role: 'user', content: words(50_000), tokens: 1 }], QUIET);
    const { messages, next } = await session.expand(1, { maxTokens: 500 });
    expect(countTokens(messages[0].content)).toBeLessThanOrEqual(500);
    expect(next).not.toBeNull();
  });

  it('returns media whole, however small the page', async () => {
    const large = image('QUJD'.repeat(700_000));
    const many = Array.from({ length: 101 }, (_, at) => image(btoa(`image ${at}`)));
    const attachment = { type: 'media', mediaType: 'text/plain', data: btoa(words(40_000)) };
    const result = { type: 'tool_result', callId: 'a', content: [large] };
    const { session } = await sessionWith(
      [
        { role: 'user', content: [large, ...many, attachment] },
        { role: 'tool', content: [result] },
      ],
      QUIET,
    );
    const pages = await pagesOf(session, { first: 1, last: 2 }, 1_000);
    expect(pages.flat().flatMap(({ content }) => content)).toEqual([large, ...many, attachment, result]);
  });

  it('starts a message again if it changed between pages, and goes on if it was removed', async () => {
    const { session } = await sessionWith([prompt('old', 1_000), prompt('after')], QUIET);
    const range = { first: 1, last: 2 };
    const { next: cursor } = await session.expand(range, { maxTokens: 100 });
    await session.edit(1, prompt('new', 1_000));
    expect((await session.expand(range, { maxTokens: 100, cursor })).messages[0].content).toMatch(/^new /);
    await session.remove([1]);
    expect(await session.expand(range, { cursor })).toMatchObject({ messages: [{ seq: 2 }], next: null });
  });

  it('says what is wrong with a target or an option', async () => {
    const { session } = await sessionWith(turns(2), QUIET);
    await session.remove([2]);
    for (const target of [2, 5, { first: 1, last: 5 }, 'L1:1-4', '__proto__'])
      await expect(session.expand(target)).rejects.toMatchObject({ code: 'message-not-found' });
    for (const target of [0, 1.5, null, { first: 3, last: 1 }])
      await expect(session.expand(target)).rejects.toMatchObject({ code: 'invalid-input' });
    for (const options of [{ cursor: 'x' }, { cursor: '3' }, { maxTokens: 0 }, { limit: 1 }])
      await expect(session.expand(1, options)).rejects.toMatchObject({ code: 'invalid-input' });
  });
});
