import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { HistorianError } from '../../src/index.js';
import { startHistorian } from '../../src/remote/index.js';
import { briefSummary, engine, scratchFolder, scripted } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';
import { silentSummarizer } from './ports.js';

async function started(options = {}, sessionOptions = {}) {
  const path = scratchFolder();
  const historian = await startHistorian({ path, ...options });
  onTestFinished(() => historian.close());
  const session = await historian.session('chat', { auto: false, ...sessionOptions });
  await session.append(turns(20));
  return { historian, session, path };
}

function moduleOf(source) {
  const file = join(scratchFolder(), 'summarizer.mjs');
  writeFileSync(file, source);
  return file;
}

const nextFailure = (historian) =>
  new Promise((resolve) => historian.on((event) => event.type === 'failed' && resolve(event)));

describe('an engine in its own worker', () => {
  it('finishes its calls and closes with its client', async () => {
    const { historian, session, path } = await started();
    const appended = session.append([prompt()]);
    await historian.close();
    expect(await appended).toEqual([41]);
    await expect(session.status()).rejects.toMatchObject({ code: 'closed' });
    const reopened = await (await engine({ path })).historian.session('chat');
    expect(await reopened.messages()).toHaveLength(41);
  });

  it('drains with the host’s summarizer while it closes, and stays open after a bad option', async () => {
    const { historian, session, path } = await started({ summarizer: scripted() }, { contextLimit: 8_000 });
    await expect(historian.close({ drainMs: -1 })).rejects.toMatchObject({ field: 'options.drainMs' });
    await session.append(turns(20));
    void session.configure({ auto: true });
    await historian.close({ drainMs: 60_000 });
    const reopened = await (await engine({ path, background: false })).historian.session('chat');
    expect((await reopened.summaries())[0].text).toMatch(/^Summary of 1/);
  });

  it('calls the host’s summarizers, fallbacks included', async () => {
    const down = scripted({ answer: () => Promise.reject(new Error('down')) });
    const well = scripted({ answer: (request) => ({ ...briefSummary(request), toResponse() {} }) });
    const { session } = await started({ summarizer: [down, well] });
    await session.wrapup({ keep: 2 });
    expect(down.requests[0]).toMatchObject({ session: 'chat', first: 1 });
    expect(await session.summaries()).toMatchObject([{ text: 'Summary of 1..38.' }]);
  });

  it('asks the host which summarizer a session has', async () => {
    const summarizer = ({ group }) => scripted({ answer: () => ({ text: `For ${group}.`, stop: 'end' }) });
    const { session } = await started({ summarizer }, { group: 'acme' });
    await session.wrapup({ keep: 2 });
    expect(await session.summaries()).toMatchObject([{ text: 'For acme.' }]);
  });

  it('waits as long as a summarizer’s error asks', async () => {
    const answer = () => Promise.reject(Object.assign(new Error('busy'), { retryAfterMs: 45_000, retry() {} }));
    const { historian, session } = await started({ summarizer: scripted({ answer }) });
    const failure = nextFailure(historian);
    session.wrapup({ keep: 2 }).catch(() => {});
    expect(await failure).toMatchObject({ message: expect.stringContaining('busy'), retryAfterMs: 45_000 });
  });

  it('reads in parts after a summarizer’s overflow', async () => {
    const overflow = new Error('400', { cause: { code: 'context_length_exceeded' } });
    const summarizer = scripted({
      answer: (request) => (summarizer.requests.length === 1 ? Promise.reject(overflow) : briefSummary(request)),
    });
    const { session } = await started({ summarizer });
    await session.append(turns(20, 500));
    await session.wrapup({ keep: 2 });
    expect(summarizer.requests[1].source.length).toBeLessThan(summarizer.requests[0].source.length);
  });

  it.each(['pause', 'close'])('aborts the host’s summarizer on %s', async (method) => {
    const { summarizer, reached } = silentSummarizer();
    const { historian, session } = await started({ summarizer });
    session.wrapup({ keep: 2 }).catch(() => {});
    const signal = await reached;
    await Promise.all([once(signal, 'abort'), historian[method]()]);
    expect(signal.reason).toBeInstanceOf(Error);
  });

  it('runs a summarizer module on its own thread', async () => {
    const summarizer = moduleOf(`
      import { isMainThread } from 'node:worker_threads';
      setInterval(() => {}, 1000);
      export default { contextLimit: 100000, summarize: async () => ({ text: 'Main: ' + isMainThread, stop: 'end' }) };`);
    const { session } = await started({ summarizer });
    await session.wrapup({ keep: 2 });
    expect(await session.summaries()).toMatchObject([{ text: 'Main: false' }]);
  });

  it('rejects calls with the cause when its thread dies', async () => {
    const summarizer = moduleOf(`
      const crash = () => { throw new RangeError('boom'); };
      export default { contextLimit: 100000, summarize: () => new Promise(() => setTimeout(crash, 100)) };`);
    const { historian, session } = await started({ summarizer });
    await expect(session.wrapup({ keep: 2 })).rejects.toMatchObject({
      code: 'disconnected',
      cause: { message: 'boom' },
    });
    await expect(historian.sessions()).rejects.toMatchObject({ code: 'disconnected' });
  });

  it.each([
    ['a bad option', () => ({ concurrency: 0 }), { field: 'options.concurrency' }],
    ['a bad default', () => ({ defaults: { auto: 1 } }), { field: 'options.defaults.auto' }],
    ['a missing module', () => ({ summarizer: join(scratchFolder(), 'no.mjs') }), { field: 'options.summarizer' }],
    ['a module with no default', () => ({ summarizer: moduleOf('') }), { field: 'options.summarizer' }],
    ['a missing engine', () => ({ enginePath: join(scratchFolder(), 'no.mjs') }), { code: 'disconnected' }],
  ])('does not start with %s', async (_name, options, expected) => {
    const error = await startHistorian({ path: scratchFolder(), ...options() }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(HistorianError);
    expect(error).toMatchObject(expected);
  });
});

describe('the examples', () => {
  it.each([
    ['worker', 'seq 1\n'],
    ['port', '1 message\nforbidden\n'],
  ])('%s.js runs to its end', async (name, output) => {
    const file = fileURLToPath(new URL(`../../examples/remote/${name}.js`, import.meta.url));
    const { stdout } = await promisify(execFile)(process.execPath, [file], { cwd: scratchFolder() });
    expect(stdout).toBe(output);
  });
});
