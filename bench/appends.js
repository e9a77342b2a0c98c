import { talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

/** Durable appends of 1,000 messages at a time, to one session and spread over many. */
export async function* appends({ scale, samples }) {
  const batch = scale(1_000);
  for (const count of [1, batch]) {
    yield await withEngine({ defaults: { auto: false } }, async (historian) => {
      const sessions = await Promise.all(Array.from({ length: count }, (_, at) => historian.session(`s${at}`)));
      const messages = talk(batch / count);
      const ms = await medianMs(() => Promise.all(sessions.map((session) => session.append(messages))), {
        samples: Math.ceil(samples / 10),
        between: () => Promise.all(sessions.map((session) => session.settled())),
      });
      return { name: `durable appends, ${count} sessions`, value: (1_000 * batch) / ms, unit: 'a second' };
    });
  }
}
