import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { readSpend, reserve, setBudget, settle } from '../../src/budget/account.js';
import { Accounts } from '../../src/engine/runtime/accounts.js';
import { Batches } from '../../src/pacing/batches.js';
import { Pacer } from '../../src/pacing/pacer.js';
import { Store } from '../../src/store/store.js';
import { engine, scratchFolder } from '../support/engine.js';
import { turns } from '../support/messages.js';

const CALL = { calls: 1, inputTokens: 10, outputTokens: 1 };

async function accounts() {
  const store = await Store.open(scratchFolder());
  onTestFinished(() => store.close());
  return new Accounts(store.record);
}

it('lets work that is under way pass all that waits to begin, and keeps the order within each', async () => {
  const [pacer, order] = [new Pacer(), []];
  while (!pacer.admit('beginning'));
  const stages = ['beginning', 'resuming', 'beginning', 'resuming'];
  await Promise.all(stages.map((stage, at) => pacer.admit(stage).then(() => order.push(at))));
  expect(order).toEqual([1, 3, 0, 2]);
});

it('gives changes that share a write what each would have got alone', async () => {
  const shared = await accounts();
  const reserving = (id) => reserve({ id, tokens: 60 }, 60_000);
  const changes = [
    setBudget({ tokens: 100, perMs: 3_600_000 }),
    ...['a', 'b', 'c'].map(reserving),
    settle('a', CALL),
    reserving('d'),
    readSpend,
  ];
  const results = await Promise.all(changes.map((change) => shared.change('acme', change)));
  expect(results).toEqual([undefined, 'open', 'open', 'held', undefined, 'open', CALL]);
  expect(await shared.change('acme', reserving('e'))).toBe('held');
  expect(await shared.change('other', reserving('e'))).toBe('open');
});

it('goes on after a shared write that failed', async () => {
  const shared = await accounts();
  const later = [];
  const failing = shared.change('acme', () => {
    later.push(shared.change('acme', reserve({ id: 'a', tokens: 1 }, 1_000)));
    throw new Error('no');
  });
  await expect(failing).rejects.toThrow('no');
  expect(await Promise.all(later)).toEqual(['open']);
});

it('sends a lone item at once, and those that come meanwhile together, in their order', async () => {
  const sent = [];
  const batches = new Batches(async (items) => (sent.push(items), items.map((item) => item * 2)));
  expect(await Promise.all([1, 2, 3].map((item) => batches.add(item)))).toEqual([2, 4, 6]);
  expect(sent).toEqual([[1], [2, 3]]);
});

it('does not send an item whose time ran out behind another', async () => {
  const sent = [];
  const send = (items) => (sent.push(items), setTimeout(60, items));
  const batches = new Batches(send, { patience: { ms: 30, error: () => new Error('late') } });
  const [first, second] = await Promise.allSettled([batches.add(1), batches.add(2)]);
  expect([first.value, second.reason.message, sent]).toEqual([1, 'late', [[1]]]);
});

it('stores the events of sessions that share a write each in its own journal', async () => {
  const { historian, path } = await engine({ defaults: { contextLimit: 8_000 } });
  const told = [];
  historian.on((event) => told.push(event));
  const ids = Array.from({ length: 20 }, (_, at) => `s${at}`);
  await Promise.all(
    ids.map(async (id, at) => {
      const session = await historian.session(id);
      await session.append(turns(1 + at));
      await session.settled();
      await session.compile();
    }),
  );
  await historian.close();
  const { historian: reopened } = await engine({ path, background: false });
  for (const id of ids) {
    const stored = await (await reopened.session(id)).events();
    expect(stored.length).toBeGreaterThan(0);
    expect(stored).toEqual(told.filter(({ session }) => session === id));
  }
});
