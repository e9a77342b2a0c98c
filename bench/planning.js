import { appendTalk, talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

const BACKLOG = { contextLimit: 1_000_000, auto: false, headTokens: 4_000, tailTokens: 120_000, chunkTokens: 3_000 };

/** With no `setTools`, every job that would show it a tool block is deferred. */
const NATIVE = { contextLimit: 200_000, transcript: 'native', summarize: () => Promise.reject(new Error('not timed')) };

const TOOL_CYCLE = [
  { role: 'user', content: 'Look around.', tokens: 70 },
  { role: 'assistant', content: [{ type: 'tool_call', id: 'a', name: 'list', input: {} }], tokens: 70 },
  { role: 'tool', content: [{ type: 'tool_result', callId: 'a', content: 'src test' }], tokens: 70 },
];

/** A tool cycle in the opening, a backlog of talk, and a reset. `marked` adds 100 pins, 50 topics and a hold. */
async function backlog(historian, messages, marked) {
  const session = await historian.session('backlog', BACKLOG);
  const topics = marked ? 50 : 1;
  await session.append(TOOL_CYCLE);
  for (let topic = 0; topic < topics; topic++) {
    await appendTalk(session, Math.ceil(messages / topics));
    await session.resetHead('A new topic.');
  }
  if (marked) {
    for (let pin = 1; pin <= 100; pin++) await session.pin(Math.ceil((pin * messages) / 101));
    await session.hold(Math.max(1, messages - 2_000));
  }
  return session;
}

/** The resolver (`status`) and the count (`queuedWork`) on a backlog, with an append before each sample. */
export async function* planning({ scale, samples }) {
  for (const [place, scanFrom] of [
    ['inline', Number.MAX_SAFE_INTEGER],
    ['in a worker', 0],
  ]) {
    for (const marked of [false, true]) {
      for (const messages of [8_000, 16_000, 160_000].map(scale)) {
        yield* await withEngine({ summarizer: NATIVE, workers: { scanFrom } }, async (historian) => {
          const session = await backlog(historian, messages, marked);
          const between = async () => {
            await session.append(talk(1));
            await session.settled();
          };
          const { total } = await session.queuedWork();
          const size = `${messages} messages${marked ? ' with marks' : ''}, ${total} chunks, ${place}`;
          return [
            {
              name: `resolver, ${size}`,
              value: await medianMs(() => session.status(), { samples, between }),
              unit: 'ms',
            },
            {
              name: `count, ${size}`,
              value: await medianMs(() => session.queuedWork(), { samples, between }),
              unit: 'ms',
            },
          ];
        });
      }
    }
  }
}
