import { countTokens } from 'gpt-tokenizer';
import { withBareStore } from './floors.js';
import { against } from './rows.js';
import { talk, withEngine } from './stores.js';
import { elapsedMs, inTurns } from './timing.js';

/**
 * Messages a second, ours and the floor's. A sample makes all of `calls` on each of `count` sessions at once, and waits
 * for the disk. Summarizing is off, since it is no part of an append. The trigger still looks at each.
 */
function ratesOf({ count, calls }, floor, samples) {
  return withEngine({ defaults: { auto: false } }, async (historian) => {
    const sessions = await Promise.all(Array.from({ length: count }, (_, at) => historian.session(`s${at}`)));
    const ours = () => Promise.all(sessions.flatMap((session) => calls.map((messages) => session.append(messages))));
    const times = await inTurns([() => elapsedMs(ours), () => elapsedMs(floor)], samples);
    return times.map((ms) => (1_000 * count * calls.flat().length) / ms);
  });
}

function besideBareStore(load, samples) {
  const messages = load.calls.flat();
  let seq = 0;
  return withBareStore((db) => {
    const write = async () => {
      for (let session = 0; session < load.count; session++)
        for (const message of messages) void db.put([session, ++seq], JSON.stringify(message));
      await db.flushed;
    };
    return ratesOf(load, write, samples);
  });
}

export async function* appends({ scale, samples: many }) {
  const [size, samples] = [scale(1_000), Math.ceil(many / 5)];
  const loads = {
    '1 session, each awaited': { count: 1, calls: [talk(1)] },
    [`1 session, ${size} messages a call`]: { count: 1, calls: [talk(size)] },
    [`1 session, ${size} calls at once`]: { count: 1, calls: talk(size).map((message) => [message]) },
    [`${size} sessions, 1 message a call`]: { count: size, calls: [talk(1)] },
  };
  for (const [name, load] of Object.entries(loads)) {
    const [rate, value] = await besideBareStore(load, load.count * load.calls.flat().length > 1 ? samples : 5 * many);
    yield against(`durable appends, ${name}`, rate, 'a second', { name: 'bare LMDB', value }, { atLeast: 0.5 });
  }

  const uncounted = talk(size).map(({ role, content }) => ({ role, content }));
  const tokenize = () => uncounted.map(({ content }) => countTokens(content));
  const [rate, value] = await ratesOf({ count: 1, calls: [uncounted] }, tokenize, samples);
  const floor = { name: 'the bare tokenizer', value };
  yield against(`durable appends with our own counting, ${size} messages a call`, rate, 'a second', floor);
}
