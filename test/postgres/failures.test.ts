import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { startPostgres } from '../../examples/service/local-postgres.js';
import { checkStore } from '../../src/index.js';
import { crash, STATES, verify } from '../durability/processes.js';
import { scratchFolder } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';
import { cluster, DIRECT, POOLED } from './cluster.js';
import { relayTo } from '../../bench/relay.js';

const HOME = { group: 'acme', scope: 'home' };
const idsOf = async (session) => (await session.messages()).map(({ id }) => id);

async function behindRelay(settings) {
  const relay = await relayTo(DIRECT);
  onTestFinished(() => relay.close());
  const { node, record } = cluster();
  const { historian } = await node({ record: record({ url: relay.url, ...settings }) });
  return { relay, historian, session: await historian.session('chat', HOME), other: (await node()).historian };
}

it('L2: keeps every acknowledged append once, through 100 kills of nodes', async () => {
  const { schema, record } = cluster();
  const moments = [...STATES.slice(1, 4), ...Array.from({ length: 47 }, (_, at) => (at * 37) % 100)];
  const paths = [scratchFolder(), scratchFolder()];
  const lives = paths.map(async (path, node) => {
    const lines = [];
    for (const [at, when] of moments.entries())
      lines.push(...(await crash(path, `${node}-${at}`, when, { url: POOLED, schema })));
    return lines;
  });
  const lines = (await Promise.all(lives)).flat();
  expect((await verify(paths[0], lines, record())).messages).toBeGreaterThan(90);
  await verify(scratchFolder(), lines, record());
}, 600_000);

it('L2: keeps every acknowledged append once, through crashes of PostgreSQL', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.remove());
  const { node, record } = cluster({ url: server.url, timeoutMs: 1_500 });
  const nodes = [await node(), await node()];
  const [acknowledged, codes, load] = [new Map(), new Set(), { isOn: true }];
  const loads = nodes.map(async ({ historian }, at) => {
    const session = await historian.session('chat', { contextLimit: 8_000 });
    for (let n = 0; load.isOn; n++) {
      // With no id, only the engine can tell a repeat.
      const content = `Message ${at}-${n}.`;
      await session.append([{ role: 'user', content }]).then(
        ([seq]) => acknowledged.set(seq, content),
        ({ code }) => codes.add(code),
      );
    }
  });
  const progress = async () => {
    for (const before = acknowledged.size; acknowledged.size < before + 10;) await setTimeout(10);
  };
  for (const downMs of [0, 0, 0, 0, 0, 3_000]) {
    await progress();
    await server.crash();
    await setTimeout(downMs);
    await server.start();
  }
  await progress();
  load.isOn = false;
  await Promise.all(loads);

  const fresh = await node();
  const stored = (await (await fresh.historian.session('chat')).messages()).map(({ content }) => content);
  for (const [seq, content] of acknowledged) expect(stored[seq - 1]).toBe(content);
  expect(new Set(stored).size).toBe(stored.length);
  expect([...codes]).toEqual(['store-failed']);
  expect(await checkStore(nodes[0].path, { record: record() })).toMatchObject({ sound: true });
});

it.each(['before', 'after'])('L2: does each change once when its connection is cut %s the commit', async (when) => {
  const { relay, historian, session, other } = await behindRelay();
  for (let n = 0; n < 10; n++) {
    relay.cut('commit_changes', when);
    expect(await session.append([prompt()])).toEqual([n + 1]);
  }
  relay.cut('COMMIT\0', when);
  const { id } = await historian.remember({ ...HOME, text: 'The dog is a beagle.' });
  expect(await other.memories(HOME)).toMatchObject([{ id }]);
  relay.cut('COMMIT\0', when);
  expect(await historian.forget(id, HOME)).toBe(true);
  expect(await (await other.session('chat')).messages()).toHaveLength(10);
  relay.cut('COMMIT\0', when);
  expect(await historian.deleteGroup('acme')).toBe(1);
  expect(relay.cuts).toBe(13);
});

it('L2: fails while PostgreSQL is silent, serves nothing that it cannot check, and then works again', async () => {
  const { relay, historian, session } = await behindRelay({ timeoutMs: 2_000 });
  await session.append([{ ...prompt(), id: 'first' }]);
  relay.isSilent = true;
  const late = [{ ...prompt(), id: 'second' }];
  await expect(session.append(late)).rejects.toMatchObject({ code: 'store-failed', mayStand: true });
  for (const call of [
    () => session.compile({ dryRun: true }),
    () => session.search('build'),
    () => historian.sessions(),
  ])
    await expect(call()).rejects.toMatchObject({ code: 'store-failed' });
  relay.isSilent = false;
  await session.append(late);
  expect(await idsOf(session)).toEqual(['first', 'second']);
});

it('closes while PostgreSQL is silent', async () => {
  const { relay, historian, session } = await behindRelay({ timeoutMs: 1_000 });
  await session.append(turns(3));
  relay.isSilent = true;
  await historian.close();
  await expect(session.messages()).rejects.toMatchObject({ code: 'closed' });
});
