import { appendTalk, talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

const BACKLOG = { auto: false, tailTokens: 120_000, chunkTokens: 3_000 };

/** The resolver (`status`) and the count (`queuedWork`) on a backlog, with an append before each sample. */
export async function* planning({ scale, samples }) {
  for (const [place, scanFrom] of [
    ['inline', Number.MAX_SAFE_INTEGER],
    ['in a worker', 0],
  ]) {
    for (const messages of [8_000, 16_000, 160_000].map(scale)) {
      yield* await withEngine({ workers: { scanFrom } }, async (historian) => {
        const session = await historian.session('backlog', BACKLOG);
        await appendTalk(session, messages);
        const between = async () => {
          await session.append(talk(1));
          await session.settled();
        };
        const { total } = await session.queuedWork();
        const size = `${messages} messages, ${total} chunks, ${place}`;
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
