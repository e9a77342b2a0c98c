import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { digestOf } from '../../src/session-index/digest.js';
import { ArcPairer } from '../../src/session-index/pairing.js';
import { extractiveSummarizer } from '../../src/index.js';
import { atOnce, paced } from '../../src/pacing/pause.js';
import { Ranking } from '../../src/salience/ranking.js';
import { SessionStore } from '../../src/store/session-store.js';
import { counting, loadCounter } from '../../src/tokens/tokenizer.js';
import { weigh, weighing } from '../../src/tokens/weigh.js';
import { restart, scripted, sessionWith, textIn } from '../support/engine.js';
import { call, prompt, reply, result, turns } from '../support/messages.js';

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** How often the event loop turns while `work` runs. */
async function turnsDuring(work) {
  let count = 0;
  const tick = () => (next = setImmediate(() => (count++, tick())));
  let next;
  tick();
  await work();
  clearImmediate(next);
  return count;
}

describe('I1: work in steps', () => {
  it('counts and weighs as work in one piece does', async () => {
    const count = await loadCounter();
    const text = `${'ACGT'.repeat(511)}abc😀${'建物の入口。 a line\n'.repeat(300)}`;
    const message = {
      role: 'assistant',
      content: [
        { type: 'reasoning', text, signature: 'x'.repeat(900) },
        { type: 'text', text: '' },
        { type: 'tool_call', id: 'a', name: 'write', input: { text } },
        { type: 'media', mediaType: 'text/plain', data: Buffer.from(text).toString('base64') },
      ],
    };
    const pause = vi.fn(async () => {});
    expect(await paced(counting(text, count), pause)).toBe(count(text));
    expect(pause).toHaveBeenCalledTimes(Math.ceil(text.length / 2_048));
    for (const each of [message, { ...message, tokens: 77 }, { role: 'user', content: text }])
      expect(atOnce(weighing(each, count))).toEqual(weigh(each, count));
  });

  it.each([{ tokens: 9 }, {}])('parses no large message in one piece on this thread: %j', async (counted) => {
    const { session } = await sessionWith([], { auto: false });
    const input = { rows: many(60_000, (at) => ({ [`k${at}`]: 1 })) };
    const parse = vi.spyOn(JSON, 'parse');
    onTestFinished(() => parse.mockRestore());
    await session.append([
      { role: 'assistant', content: [{ type: 'tool_call', id: 'a', name: 'write', input }], ...counted },
    ]);
    expect(parse.mock.calls.map(([text]) => text.length).filter((length) => length > 500_000)).toEqual([]);
  });

  it('lets the event loop turn during a long extract', async () => {
    await loadCounter();
    const source = many(4_000, (at) => ({ kind: 'user', seq: at + 1, text: `Parcel ${at} weighs ${at % 97} kg.` }));
    const summarize = () => extractiveSummarizer().summarize({ source, targetTokens: 500 });
    expect(await turnsDuring(summarize)).toBeGreaterThan(0);
  });

  it('ranks each of many sentences once, though the search pauses', () => {
    const ranking = new Ranking();
    for (let seq = 1; seq <= 700; seq++) {
      const text = `Parcel ${seq} weighs ${seq % 97} kg.`;
      ranking.add({ text, tokens: 9, seq, start: 0, turnCharacters: text.length, isPasted: false });
    }
    const stepped = [...ranking.bestInSteps()];
    expect(stepped).toContain(undefined);
    expect(stepped.flatMap((item) => item?.seq ?? []).sort((a, b) => a - b)).toEqual(many(700, (at) => at + 1));
  });

  it('pairs thousands of open calls, and those of one id in order', () => {
    const ids = many(3_000, (at) => `c${at % 1_000}`);
    const pairer = new ArcPairer();
    pairer.read(1, call(ids));
    const answered = ids.toReversed().map((id, at) => pairer.read(2 + at, result(id, 20))[0].call.block);
    expect(answered).toEqual(many(3_000, (at) => 999 - (at % 1_000) + 1_000 * Math.floor(at / 1_000)));
    expect(pairer.open.calls).toEqual([]);
  });
});

describe('I1: large calls', () => {
  it('keeps pairs across the pauses of one append, and copies at the call', async () => {
    const ids = many(1_200, (at) => `c${at}`);
    const messages = [prompt(), call(ids), ...ids.map((id) => result(id, 20))];
    const { session } = await sessionWith([], { auto: false });
    const given = structuredClone(messages);
    const appending = session.append(given);
    for (const message of given) message.content = 'changed';
    await appending;
    expect((await session.compile()).messages).toEqual(messages);
    expect(await session.sync(messages)).toMatchObject({ appended: 0, edited: 0, removed: 0 });
  });

  it.each(['text', 'native'])(
    'gives a summarizer thousands of results whole and in order, as %s',
    async (transcript) => {
      const ids = many(1_200, (at) => `c${at}`);
      const messages = [prompt(), call(ids), ...ids.map((id) => result(id, 30)), reply(), prompt()];
      const options = { auto: false, headTokens: 0 };
      const { session, requests } = await sessionWith(messages, options, { summarizer: scripted({ transcript }) });
      await session.setTools([{ name: 'run' }]);
      await session.wrapup({ keep: 1 });
      const request = requests.find(({ first, last }) => first <= 2 && 2 < last);
      expect(request.source.flatMap(({ id }) => id ?? [])).toEqual([...ids, ...ids]);
      expect(textIn(request).match(/(?<=output of )c\d+/g)).toEqual(ids);
    },
  );

  it.each([{}, { path: '/no/such/worker.js' }])(
    'hashes a message of many values alike, with workers %j',
    async (workers) => {
      const input = { rows: many(6_000, (id) => ({ name: `parcel ${id}`, id })) };
      const message = { role: 'assistant', content: [{ type: 'tool_call', id: 'a', name: 'put', input }], tokens: 9 };
      const rows = vi.spyOn(SessionStore.prototype, 'header');
      await sessionWith([prompt(), message], { auto: false }, { workers });
      const [row] = rows.mock.contexts.at(-1).rows({ first: 2, last: 2 });
      rows.mockRestore();
      expect(row.digest).toEqual(digestOf(message));
    },
  );
});

describe('I1: a bulky message that is masked', () => {
  async function masking() {
    const history = [prompt(), call('big'), result('big', 30_000), ...turns(4)];
    const opened = await sessionWith(history, { auto: false, tailTokens: 300, headTokens: 0 });
    const first = await opened.session.compile({ flush: true });
    expect(first.sources[2]).toEqual({ kind: 'message', seq: 3, view: 'masked' });
    return { ...opened, first };
  }

  it('is not read again, and is shown as a new process would show it', async () => {
    const opened = await masking();
    opened.first.messages[2].content[0].content = 'changed by the host';
    // After another engine's change, the request does not go on from the last.
    const { session: theirs } = await sessionWith([], {}, { path: opened.path, background: false });
    await theirs.append([prompt(), reply()]);
    const reads = vi.spyOn(SessionStore.prototype, 'bodies');
    const { messages } = await opened.session.compile();
    const ranges = reads.mock.calls.map(([range]) => range);
    reads.mockRestore();
    expect(ranges).toEqual([
      { first: 1, last: 2 },
      { first: 4, last: 13 },
    ]);
    expect((await (await restart(opened)).session.compile()).messages).toEqual(messages);
  });

  it('is read again once another process has edited it, or it is pinned', async () => {
    const { session, path } = await masking();
    const { session: theirs } = await sessionWith([], {}, { path, background: false });
    await theirs.edit(3, { ...result('big', 30_000), time: 5 });
    expect((await session.compile()).messages[2].time).toBe(5);
    await session.pin({ first: 3, last: 3 });
    expect(textIn(await session.compile())).toContain('output of big');
  });
});
