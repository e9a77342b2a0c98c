import { countTokens } from 'gpt-tokenizer';
import { withBareStore } from './floors.js';
import { against } from './rows.js';
import { talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

/**
 * Messages a second. A sample makes all of `calls` on each of `count` sessions at once, and waits for the disk.
 * Summarizing is off, since it is no part of an append. The trigger still looks at each.
 */
function ours({ count, calls }, samples) {
  return withEngine({ defaults: { auto: false } }, async (historian) => {
    const sessions = await Promise.all(Array.from({ length: count }, (_, at) => historian.session(`s${at}`)));
    const write = () => Promise.all(sessions.flatMap((session) => calls.map((messages) => session.append(messages))));
    return (1_000 * count * calls.flat().length) / (await medianMs(write, { samples }));
  });
}

function bare({ count, calls }, samples) {
  return withBareStore(async (db) => {
    const messages = calls.flat();
    let seq = 0;
    const write = async () => {
      for (let session = 0; session < count; session++)
        for (const message of messages) void db.put([session, ++seq], JSON.stringify(message));
      await db.flushed;
    };
    return (1_000 * count * messages.length) / (await medianMs(write, { samples }));
  });
}

export async function* appends({ scale, samples: many }) {
  const [size, samples] = [scale(1_000), Math.ceil(many / 10)];
  const loads = {
    '1 session, each awaited': { count: 1, calls: [talk(1)] },
    [`1 session, ${size} messages a call`]: { count: 1, calls: [talk(size)] },
    [`1 session, ${size} calls at once`]: { count: 1, calls: talk(size).map((message) => [message]) },
    [`${size} sessions, 1 message a call`]: { count: size, calls: [talk(1)] },
  };
  for (const [name, load] of Object.entries(loads)) {
    const floor = { name: 'bare LMDB', value: await bare(load, samples) };
    yield against(`durable appends, ${name}`, await ours(load, samples), 'a second', floor, { atLeast: 0.5 });
  }

  const uncounted = talk(size).map(({ role, content }) => ({ role, content }));
  const tokenizing = await medianMs(() => uncounted.map(({ content }) => countTokens(content)), { samples });
  const floor = { name: 'the bare tokenizer', value: (1_000 * size) / tokenizing };
  const counting = await ours({ count: 1, calls: [uncounted] }, samples);
  yield against(`durable appends with our own counting, ${size} messages a call`, counting, 'a second', floor);
}
