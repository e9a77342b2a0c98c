import { describe, expect, it, vi } from 'vitest';
import { messageAt, reading } from '../../src/compile/reading.js';
import { copyJson } from '../../src/json/copy.js';
import { PARSED_AT_ONCE, parsing } from '../../src/json/parsing.js';
import { atOnce, paced } from '../../src/pacing/pause.js';
import { spelling } from '../../src/json/spelling.js';
import { digestOf } from '../../src/session-index/digest.js';
import { SessionStore } from '../../src/store/session-store.js';
import { sessionWith } from '../support/engine.js';
import { prompt } from '../support/messages.js';

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const rows = (count = 16_000) => many(count, (id) => ({ id, name: `parcel "${id}", [fragile]\\`, tags: [{}, []] }));
const within = (depth, value) => (depth === 0 ? value : { before: 1, inner: [within(depth - 1, value)], after: 2 });

const LARGE = {
  'a list': rows(),
  'long lists side by side': [rows(6_000), rows(6_000), 1, rows(6_000), null],
  'an object of many keys': Object.fromEntries(many(40_000, (at) => [at % 3 ? `key ${at}` : 50_000 - at, at / 4])),
  'keys that JavaScript gives a meaning': { ['__proto__']: rows(), toJSON: 1, inner: { ['__proto__']: 2 } },
  'a deep list': within(40, rows()),
  'a text with pairs and halves': { text: `a${'😀'.repeat(300_000)}\ud83d"\n\\`, after: [''] },
  'a text alone': 'line\n'.repeat(200_000),
  'escapes wherever a text is cut': many(9, (at) => 'x'.repeat(at) + '\\\u0001\n"\\\\u'.repeat(9_000)),
  'a long key': { ['k'.repeat(PARSED_AT_ONCE)]: rows(), ['\\'.repeat(99_999)]: '\\'.repeat(99_999) },
  'absent properties': { first: undefined, rows: rows(), last: undefined },
};

describe('I1: JSON in steps', () => {
  it.each(Object.entries(LARGE))('spells, parses and copies %s as work in one piece does', async (_, value) => {
    const json = JSON.stringify(value);
    expect(json.length).toBeGreaterThan(PARSED_AT_ONCE);
    const pause = vi.fn();
    expect((await paced(spelling(value), pause)) === json).toBe(true);
    expect(pause.mock.calls.length).toBeGreaterThan(4);
    expect(JSON.stringify(atOnce(parsing(json))) === json).toBe(true);
    expect(JSON.stringify(copyJson(value)) === json).toBe(true);
  });

  const list = JSON.stringify(rows());

  it('parses white space and a repeated key as JSON.parse does', () => {
    for (const json of [` ${list}`, `[ ${list} , ${list}]`, `{"a":1,"b":2,"a": ${list},"b":3}`])
      expect(JSON.stringify(atOnce(parsing(json))) === JSON.stringify(JSON.parse(json))).toBe(true);
  });

  it.each(['"#', '["#\\"]', '["#\\x"]', '["#\n"]', '["#""#"]', '{"#"}'])('refuses %j around a long text', (frame) =>
    expect(() => atOnce(parsing(frame.replaceAll('#', 'x'.repeat(PARSED_AT_ONCE))))).toThrow(SyntaxError),
  );

  it.each(['[#,]', '[,#]', '[#,,1]', '[1#]', '[#1]', '[##]', '[#}', '[#', '#]', '1#', '{#}', '{"a"#}', '["#]'])(
    'refuses %s around a long list',
    (frame) => expect(() => atOnce(parsing(frame.replaceAll('#', list)))).toThrow(SyntaxError),
  );
});

describe('I1: reading in steps', () => {
  const textsOf = (bodies) => ({
    bodies: ({ first, last }) => bodies.filter(({ seq }) => first <= seq && seq <= last),
    messages() {
      throw new Error('the store is damaged');
    },
  });

  it('visits each live message once, in order', () => {
    const messages = many(900, (at) => ({ role: 'user', content: 'x'.repeat(at % 300 ? 9 : PARSED_AT_ONCE) }));
    const texts = textsOf(messages.map((message, at) => ({ seq: 2 * at + 1, json: JSON.stringify(message) })));
    const visited = [];
    atOnce(reading(texts, { first: 1, last: 1_800 }, (message) => void visited.push(message)));
    expect(visited).toEqual(messages.map((message, at) => ({ ...message, seq: 2 * at + 1 })));
    expect([2, 3].map((seq) => atOnce(messageAt(texts, seq)))).toEqual([undefined, visited[1]]);
  });

  it('leaves it to the store to say that a message is damaged', () => {
    expect(() => atOnce(messageAt(textsOf([{ seq: 1, json: '{"secret' }]), 1))).toThrow('the store is damaged');
  });
});

describe('I1: a call that is spelled in its turn', () => {
  const calling = (input) => ({
    role: 'assistant',
    content: [{ type: 'tool_call', id: 'a', name: 'put', input }],
    tokens: 9,
  });

  class Price {
    cents = 250;
    toJSON() {
      return this.cents / 100;
    }
  }

  it.each(['append', 'sync'])('%s stores what the host had at the call', async (method) => {
    const input = { absent: undefined, zero: -0, rows: rows(24_000) };
    const messages = [prompt(), calling(input), { ...prompt(), native: { price: new Price() } }];
    const spelled = messages.map((message) => JSON.stringify(message));
    const headers = vi.spyOn(SessionStore.prototype, 'header');
    const { session } = await sessionWith([], { auto: false });
    const storing = session[method](messages);
    input.rows[5].tags[0].changed = true;
    input.rows.length = 9;
    messages[0].content = 'changed';
    messages[2].native.price.cents = 1;
    await storing;
    const store = headers.mock.contexts.at(-1);
    headers.mockRestore();
    const all = { first: 1, last: 3 };
    const originals = spelled.map((json) => JSON.parse(json));
    expect([...store.bodies(all)].map(({ json }, at) => json === spelled[at])).toEqual([true, true, true]);
    expect([...store.rows(all)].map(({ digest }) => digest)).toEqual(originals.map(digestOf));
    expect(await session.sync(originals)).toMatchObject({ appended: 0, edited: 0, removed: 0 });
  });
});
