import { countTokens } from 'gpt-tokenizer';
import { withBareStore } from './floors.js';
import { against } from './rows.js';
import { talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

/** Messages a second, where each sample appends `messages` to each of `count` sessions at once. */
function ours(count, messages, samples) {
  return withEngine({ defaults: { auto: false } }, async (historian) => {
    const sessions = await Promise.all(Array.from({ length: count }, (_, at) => historian.session(`s${at}`)));
    const ms = await medianMs(() => Promise.all(sessions.map((session) => session.append(messages))), {
      samples,
      between: () => Promise.all(sessions.map((session) => session.settled())),
    });
    return (1_000 * count * messages.length) / ms;
  });
}

function bare(count, messages, samples) {
  return withBareStore(async (db) => {
    let seq = 0;
    const write = async () => {
      for (let session = 0; session < count; session++)
        for (const message of messages) void db.put([session, ++seq], JSON.stringify(message));
      await db.flushed;
    };
    return (1_000 * count * messages.length) / (await medianMs(write, { samples }));
  });
}

/** Durable appends of 1,000 messages at a time, to one session and spread over many. */
export async function* appends({ scale, samples: many }) {
  const [batch, samples] = [scale(1_000), Math.ceil(many / 10)];
  for (const count of [1, batch]) {
    const messages = talk(batch / count);
    const floor = { name: 'bare LMDB', value: await bare(count, messages, samples) };
    yield against(`durable appends, ${count} sessions`, await ours(count, messages, samples), 'a second', floor, {
      atLeast: 0.5,
    });
  }
  const uncounted = talk(batch).map(({ role, content }) => ({ role, content }));
  const tokenizing = await medianMs(() => uncounted.map(({ content }) => countTokens(content)), { samples });
  const floor = { name: 'the bare tokenizer', value: (1_000 * batch) / tokenizing };
  yield against(
    'durable appends with our own counting, 1 session',
    await ours(1, uncounted, samples),
    'a second',
    floor,
  );
}
