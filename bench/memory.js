import { setTimeout } from 'node:timers/promises';
import { against, under } from './rows.js';
import { appendTalk, BRIEF, talk, withEngine } from './stores.js';

/** Heap and buffers in use, once journals are written and garbage is gone. */
async function bytesInUse() {
  for (const wait of [1_200, 50]) {
    await setTimeout(wait);
    globalThis.gc();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function pass(historian, from, count) {
  for (let at = from; at < from + count; at += 100) {
    const visit = async (_, nth) => {
      const session = await historian.session(`s${at + nth}`);
      await session.append(talk(2));
      await session.compile();
    };
    await Promise.all(Array.from({ length: Math.min(100, count) }, visit));
  }
}

/** What `work` leaves in memory, after a smaller run of it has warmed the engine up. */
function growth(options, warm, work) {
  return withEngine({ summarizer: BRIEF, ...options }, async (historian) => {
    await warm(historian);
    const before = await bytesInUse();
    await work(historian);
    return { before, after: await bytesInUse() };
  });
}

const INDEX_BYTES = 64;
const FLAT = { atMost: 1.1 };

export async function* memory({ scale }) {
  const [messages, idle, passing] = [scale(160_000), scale(1_000), scale(10_000)];
  const fill = (id, count) => async (historian) => appendTalk(await historian.session(id, { auto: false }), count);
  const index = await growth(
    { workers: { scanFrom: 2 * messages } },
    fill('warm', scale(10_000)),
    fill('long', messages),
  );
  yield under('index', (index.after - index.before) / messages, 'bytes a message', INDEX_BYTES);

  const resident = await growth(
    {},
    (historian) => pass(historian, 0, 100),
    (historian) => pass(historian, 100, idle),
  );
  yield under('idle session', (resident.after - resident.before) / idle / 1e3, 'KB', 20);

  const evicting = await growth(
    { evictAfterMs: 0 },
    (historian) => pass(historian, 0, idle),
    (historian) => pass(historian, idle, passing),
  );
  const before = { name: 'that before', value: evicting.before / 1e6 };
  yield against(`memory after ${passing} sessions have passed through`, evicting.after / 1e6, 'MB', before, FLAT);
  yield { name: 'that growth', value: (evicting.after - evicting.before) / passing, unit: 'bytes a session' };
}

/** Twenty sessions step without a pause, in small windows, for ten minutes. They stay open, so their indexes grow. */
export async function* soak({ scale }) {
  let appended;
  const stepFor = (ms) => async (historian) => {
    appended = 0;
    const end = performance.now() + ms;
    const run = async (_, at) => {
      const session = await historian.session(`s${at}`, { contextLimit: 32_000 });
      for (let step = 0; performance.now() < end; step += 2) {
        await session.append(talk(2, step));
        await session.compile();
        appended += 2;
        await setTimeout(100);
      }
    };
    await Promise.all(Array.from({ length: 20 }, run));
  };
  const { before, after } = await growth({}, stepFor(scale(60_000)), stepFor(scale(600_000)));
  const name = `memory after ${scale(600)} s of steps`;
  yield against(name, after / 1e6, 'MB', { name: 'that before', value: before / 1e6 });
  const withIndex = (before + INDEX_BYTES * appended) / 1e6;
  yield against(
    name,
    after / 1e6,
    'MB',
    { name: `that and the index of ${appended} new messages`, value: withIndex },
    FLAT,
  );
}
