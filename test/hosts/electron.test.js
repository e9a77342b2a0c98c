import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { connectHistorian } from '../../dist/src/remote/client.js';
import { buildExample, EXAMPLE, requireTool, scratch } from './electron-example.js';

const archive = buildExample();
const engineFolder = join(`${archive}.unpacked`, 'engine');

/** Enough to be tokenized, and then searched, in the worker file. */
const LARGE = Array.from({ length: 400 }, (_, at) => ({
  role: at % 2 === 0 ? 'user' : 'assistant',
  content: `Note ${at}${at === 7 ? ' names the albatross' : ''}. ${'We checked the build once more. '.repeat(15)}`,
}));

function startEngine(t, store) {
  const engine = new Worker(new URL('electron-utility-process.js', import.meta.url), {
    workerData: join(engineFolder, 'main.js'),
    argv: [join(scratch, store)],
  });
  const exited = once(engine, 'exit');
  const close = () => (engine.postMessage({ data: { type: 'close' } }), exited);
  t.after(close);
  const { port1, port2 } = new MessageChannel();
  engine.postMessage({ data: { type: 'connect', sessions: ['chat'] }, ports: [port1] }, [port1]);
  return { historian: connectHistorian(port2), close };
}

await test('the example type-checks against Electron’s types', () => {
  const tsc = join(EXAMPLE, '../../node_modules/.bin/tsc');
  const { status, stdout } = spawnSync(tsc, ['--project', EXAMPLE], { encoding: 'utf8' });
  assert.deepEqual({ status, stdout }, { status: 0, stdout: '' });
});

await test('the archive holds the page, and leaves the engine and every binary outside', () => {
  const { listPackage } = requireTool('@electron/asar');
  const packed = listPackage(archive, { isPack: true }).flatMap((line) => /^pack +: \/(.*)/.exec(line)?.[1] ?? []);
  assert.deepEqual(packed.sort(), ['index.html', 'main.js', 'package.json', 'preload.cjs', 'renderer.js']);
});

await test('the unpacked engine summarizes, searches and closes under Node', async (t) => {
  const { historian, close } = startEngine(t, 'store');
  const session = await historian.session('chat', { contextLimit: 32_000 });
  await session.append(LARGE);
  assert.equal((await session.wrapup()).complete, true);
  assert.ok((await session.compile()).sources.some(({ kind }) => kind === 'summary'));
  assert.equal((await session.search('albatross'))[0].seq, 8);
  await assert.rejects(historian.session('another'), { code: 'forbidden' });

  assert.deepEqual(await close(), [0]);
  await assert.rejects(session.status(), { code: 'disconnected' });
});

await test('large input goes to the bundled worker file, and fails without it', async (t) => {
  const file = join(engineFolder, 'worker.js');
  renameSync(file, `${file}.away`);
  t.after(() => renameSync(`${file}.away`, file));
  const session = await startEngine(t, 'other-store').historian.session('chat');
  await assert.rejects(session.append(LARGE), { code: 'worker-failed' });
});
