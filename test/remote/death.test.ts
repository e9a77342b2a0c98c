import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HistorianError } from '../../src/index.js';
import { connectHistorian } from '../../src/remote/index.js';
import { scratchFolder } from '../support/engine.js';
import { turns } from '../support/messages.js';
import { connected, portPair, silentSummarizer } from './ports.js';

const DISCONNECTED = { code: 'disconnected' };

/** A wrapup that waits for a summarizer that never answers. `outcome` resolves with its error. */
async function waitingClient(options) {
  const { summarizer, reached } = silentSummarizer();
  const opened = await connected({ ...options, engine: { summarizer } });
  const session = await opened.client.session('chat');
  await session.append(turns(20));
  const outcome = session.wrapup({ keep: 2 }).catch((error) => error);
  await reached;
  return { ...opened, session, outcome };
}

function fakeIntervals() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
}

describe('when the peer goes', () => {
  it.each(['Node', 'Electron'])('pending and later calls reject on a closed %s port', async (shape) => {
    const { client, serverPort, session, outcome } = await waitingClient({ shape });
    serverPort.close();
    expect(await outcome).toBeInstanceOf(HistorianError);
    expect(await outcome).toMatchObject(DISCONNECTED);
    await expect(session.status()).rejects.toMatchObject(DISCONNECTED);
    expect(await client.disconnected).toMatchObject(DISCONNECTED);
    await client.close();
  });

  it('they reject after silence on a port with no close event', async () => {
    fakeIntervals();
    const { serverPort, session, outcome } = await waitingClient({ shape: 'web' });
    serverPort.close();
    vi.advanceTimersByTime(30_000);
    expect(await outcome).toMatchObject({ ...DISCONNECTED, message: expect.stringContaining('silent') });
    await expect(session.status()).rejects.toMatchObject(DISCONNECTED);
  });

  it('they reject on a port that had closed before the client came', async () => {
    fakeIntervals();
    const [serverPort, clientPort] = portPair();
    serverPort.close();
    await once(clientPort, 'close');
    const listing = connectHistorian(clientPort).sessions();
    vi.advanceTimersByTime(30_000);
    await expect(listing).rejects.toMatchObject(DISCONNECTED);
  });

  it('they reject when the server ends the connection', async () => {
    const { served, outcome } = await waitingClient({ shape: 'web' });
    served.close();
    expect(await outcome).toMatchObject(DISCONNECTED);
  });

  it('they reject when the port throws', async () => {
    const { client, clientPort } = await connected({ shape: 'web' });
    clientPort.postMessage = () => {
      throw new Error('Object has been destroyed');
    };
    await expect(client.sessions()).rejects.toMatchObject(DISCONNECTED);
  });

  it('they reject when the serving thread is terminated', async () => {
    const worker = new Worker(new URL('serving-thread.js', import.meta.url), { workerData: { path: scratchFolder() } });
    onTestFinished(() => worker.terminate());
    const client = connectHistorian(worker);
    expect(await client.sessions()).toMatchObject({ sessions: [] });
    await worker.terminate();
    await expect(client.sessions()).rejects.toMatchObject(DISCONNECTED);
  });

  it('the server lets go of a silent listener', async () => {
    fakeIntervals();
    const { client, clientPort, served, historian } = await connected({ shape: 'web' });
    client.on(() => {});
    await client.sessions();
    clientPort.close();
    const session = await historian.session('chat');
    await session.append(turns(20));
    await session.wrapup({ keep: 2 });
    vi.advanceTimersByTime(30_000);
    expect(await served.disconnected).toMatchObject(DISCONNECTED);
  });
});

describe('a call that waits for background work', () => {
  it('outlasts the timeout while the peer answers pings, and is given up by close', async () => {
    fakeIntervals();
    const { client, clientPort, outcome } = await waitingClient({ link: { timeoutMs: 400 } });
    for (let beat = 0; beat < 12; beat++) {
      vi.advanceTimersByTime(100);
      await once(clientPort, 'message');
    }
    await client.close();
    expect(await outcome).toMatchObject({ code: 'closed' });
  });
});
