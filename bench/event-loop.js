import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { startHistorian } from 'historian-engine/remote';
import { talk } from './stores.js';

const BATCH = 100;
const TARGET_MS = 10;
/** Every sample includes it, so an idle loop reads about this much. */
const RESOLUTION_MS = 1;

/** It stays on the host's thread, so every request crosses the port, as a model client's would. */
const ON_HOST = {
  contextLimit: 200_000,
  summarize: async ({ first, last }) => ({ text: `Summary of ${first}..${last}.`, stop: 'end' }),
};

async function appendAndDrain(historian, messages) {
  const session = await historian.session('backlog');
  for (let from = 0; from < messages; from += BATCH) {
    const batch = talk(Math.min(BATCH, messages - from), from);
    // With no count of the host's, the engine tokenizes them.
    await session.append(batch.map(({ role, content }) => ({ role, content })));
  }
  const { complete } = await session.wrapup();
  if (!complete) throw new Error('the backlog was not drained');
}

async function delaysOf(summarizer, messages) {
  const path = mkdtempSync(join(tmpdir(), 'historian-bench-'));
  const historian = await startHistorian({ path, summarizer });
  const delays = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  try {
    let compartments = 0;
    historian.on((event) => (compartments += Number(event.type === 'published' && event.level === 1)));
    delays.enable();
    // The monitor measures from one tick to the next, so it needs a first.
    await setTimeout(2 * RESOLUTION_MS);
    await appendAndDrain(historian, messages);
    return { compartments, p99: delays.percentile(99) / 1e6, most: delays.max / 1e6 };
  } finally {
    delays.disable();
    await historian.close();
    rmSync(path, { recursive: true });
  }
}

/** The delay of a host's event loop while an engine in its worker takes in a backlog and drains it. */
export async function* eventLoop({ scale }) {
  const messages = scale(16_000);
  for (const [place, summarizer] of Object.entries({ worker: undefined, host: ON_HOST })) {
    const { compartments, p99, most } = await delaysOf(summarizer, messages);
    const size = `${messages} messages, ${compartments} chunks, summarizer in the ${place}`;
    yield { name: `loop delay p99, ${size}`, value: p99, unit: 'ms', isMet: p99 < TARGET_MS };
    yield { name: `loop delay max, ${size}`, value: most, unit: 'ms' };
  }
}
