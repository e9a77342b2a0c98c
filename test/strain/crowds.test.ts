import { expect, it, onTestFinished } from 'vitest';
import { readSpend, reserve, setBudget, settle } from '../../src/budget/account.js';
import { Accounts } from '../../src/engine/runtime/accounts.js';
import { Pacer } from '../../src/pacing/pacer.js';
import { Store } from '../../src/store/store.js';
import { scratchFolder } from '../support/engine.js';

const CALL = { calls: 1, inputTokens: 10, outputTokens: 1 };

async function accounts() {
  const store = await Store.open(scratchFolder());
  onTestFinished(() => store.close());
  return new Accounts(store.record);
}

it('lets work that is ending pass all that waits to begin, and keeps the order within each', async () => {
  const [pacer, order] = [new Pacer(), []];
  while (!pacer.admit('beginning'));
  const stages = ['beginning', 'ending', 'beginning', 'ending'];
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
