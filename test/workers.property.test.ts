import fc from 'fast-check';
import { expect, it } from 'vitest';
import { engine, scripted } from './support/engine.js';
import { beat, speaker } from './support/histories.js';

const step = fc.record({
  beats: fc.array(beat, { minLength: 1, maxLength: 8 }),
  change: fc.constantFrom('none', 'none', 'pin', 'hold', 'release', 'resetHead', 'setTools', 'wrapup'),
  back: fc.nat(30),
});

const options = fc.record({
  contextLimit: fc.constantFrom(6_000, 40_000),
  headTokens: fc.constantFrom(0, 600),
  chunkTokens: fc.constantFrom(null, 400),
  mergeFanIn: fc.constantFrom(2, 6),
});

const CHANGES = {
  none: () => {},
  pin: (session, seq) => session.pin(seq),
  hold: (session, seq) => session.hold(seq),
  release: (session) => session.release(),
  resetHead: (session) => session.resetHead('A new topic.'),
  setTools: (session) => session.setTools([]),
  wrapup: (session) => session.wrapup({ keep: 2 }),
};

/** Asks after every message and waits for none of it, so each scan has appends queued on both sides. */
async function answersOf(session, steps) {
  const say = speaker();
  const answers = [];
  for (const { beats, change, back } of steps) {
    const asked = say(beats).map((message) =>
      Promise.all([session.append([message]), session.queuedWork(), session.status()]),
    );
    const numbers = (await Promise.all(asked)).map(([seqs, work, { boundary, usage, projected, lastSeq }]) => ({
      seqs,
      work,
      boundary,
      usage,
      projected,
      lastSeq,
    }));
    await CHANGES[change](session, Math.max(1, numbers.at(-1).lastSeq - back));
    answers.push({ numbers, summaries: (await session.summaries()).map(({ id }) => id) });
  }
  return answers;
}

it('plans and counts in a worker as it does inline, while appends go on', async () => {
  // With no background work, only the calls change a session, so the two engines stay in step.
  const engines = await Promise.all(
    [{}, { scanFrom: 0, tokenizeFrom: 0 }].map((workers) =>
      engine({ workers, background: false, summarizer: scripted({ transcript: 'native' }) }),
    ),
  );
  const seen = new Set();
  let run = 0;
  const property = fc.asyncProperty(options, fc.array(step, { minLength: 4, maxLength: 12 }), async (given, steps) => {
    const id = `run-${++run}`;
    const [inline, threaded] = await Promise.all(
      engines.map(async ({ historian }) => answersOf(await historian.session(id, given), steps)),
    );
    expect(threaded).toEqual(inline);
    for (const { work } of inline.flatMap(({ numbers }) => numbers))
      for (const name of Object.keys(work)) if (work[name] > 0) seen.add(name);
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 12) });
  expect([...seen]).toEqual(expect.arrayContaining(['runnable', 'deferred', 'held']));
});
