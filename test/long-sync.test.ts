import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isSameJson } from '../src/json/same.js';
import { sessionWith } from './support/engine.js';
import { prompt, reply } from './support/messages.js';

/** A session that has synced a history long enough for the engine to keep it, and the host's own objects. */
async function synced() {
  const { session } = await sessionWith([], { auto: false });
  const input = { path: 'a.ts', lines: [1, 2], options: {}, limit: null };
  const history = [
    { role: 'user', content: 'x'.repeat(600_000), tokens: 10 },
    { role: 'assistant', content: [{ type: 'tool_call', id: 'c', name: 'read', input }] },
    { role: 'tool', content: [{ type: 'tool_result', callId: 'c', content: 'text' }] },
    reply(),
  ];
  await session.sync(history);
  await session.sync(history);
  return { session, history, input };
}

const stored = async (session) => (await session.messages()).map((message) => ({ ...message, seq: undefined }));

describe('a long history that is synced again', () => {
  it.each([
    ['a string', (input) => (input.path = 'b.ts')],
    ['an item', (input) => (input.lines[1] = 3)],
    ['a longer list', (input) => input.lines.push(3)],
    ['a new key', (input) => (input.options.all = true)],
    ['a key less', (input) => delete input.limit],
    ['a key left undefined', (input) => (input.path = undefined)],
    ['a list for an object', (input) => (input.options = [])],
  ])('shows %s, changed in place, as an edit', async (_, change) => {
    const { session, history, input } = await synced();
    change(input);
    expect(await session.sync(history)).toMatchObject({ appended: 0, edited: 1, removed: 0 });
    expect(await stored(session)).toEqual(history);
  });

  it.each([
    ['options', new Date(0)],
    ['options', new Map()],
    ['limit', Number.NaN],
    ['added', () => {}],
  ])('is still refused where its %s becomes %o', async (key, value) => {
    const { session, history, input } = await synced();
    input[key] = value;
    await expect(session.sync(history)).rejects.toMatchObject({
      code: 'invalid-input',
      field: `messages[1].content[0].input.${key}`,
    });
  });

  it.each([
    ['is frozen only at its top', (input) => input],
    [
      'is frozen around a getter',
      (input) =>
        Object.freeze({
          get path() {
            return input.path;
          },
        }),
    ],
  ])('shows a change in a message that %s', async (_, wrap) => {
    const { session, history, input } = await synced();
    const call = Object.freeze({ ...history[1].content[0], input: wrap(input) });
    history[1] = Object.freeze({ role: 'assistant', content: Object.freeze([call]) });
    await session.sync(history);
    input.path = 'b.ts';
    expect(await session.sync(history)).toMatchObject({ edited: 1 });
  });

  it('is stored whole again after other calls have changed the session', async () => {
    const { session, history } = await synced();
    await session.edit(1, prompt());
    await session.remove([2, 3]);
    await session.sync(history);
    expect(await stored(session)).toEqual(history);
  });

  it('takes each of several calls as it was when made', async () => {
    const { session, history, input } = await synced();
    const calls = ['b.ts', 'b.ts', 'c.ts'].map((path) => {
      input.path = path;
      return session.sync(history);
    });
    expect((await Promise.all(calls)).map(({ edited }) => edited)).toEqual([1, 0, 1]);
    expect(await stored(session)).toEqual(history);
  });
});

it('takes two values as the same just where their JSON is', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 0, '0'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'length', '__proto__'), fc.option(tie('value'), { nil: undefined, freq: 3 })),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => {
      const parsed = JSON.parse(JSON.stringify(a));
      expect(isSameJson(parsed, a)).toBe(true);
      expect(isSameJson(parsed, b)).toBe(JSON.stringify(a) === JSON.stringify(b));
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
