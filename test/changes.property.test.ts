import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openHistorian } from '../src/index.js';
import { scratchFolder } from './support/engine.js';
import { beat } from './support/histories.js';
import { Trial } from './support/trial.js';

const place = fc.nat(999);
const is = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });
const beats = fc.array(beat, { minLength: 1, maxLength: 8 });

const step = fc.oneof(
  { weight: 8, arbitrary: is('append', { beats }) },
  { weight: 2, arbitrary: is('edit', { place, beat }) },
  { weight: 2, arbitrary: is('remove', { place, count: fc.integer({ min: 1, max: 5 }), purge: fc.boolean() }) },
  { weight: 2, arbitrary: is('sync', { undone: fc.nat(12), beats: fc.array(beat, { maxLength: 3 }) }) },
  { weight: 2, arbitrary: is('pin', { place, count: fc.nat(3) }) },
  { weight: 2, arbitrary: is('resetHead', { written: fc.boolean() }) },
  { weight: 2, arbitrary: is('wrapup', { keep: fc.nat(4) }) },
  { weight: 3, arbitrary: is('compile', { flush: fc.boolean() }) },
  { weight: 3, arbitrary: is('drain') },
  { weight: 2, arbitrary: is('mood', { mood: fc.constantFrom('well', 'well', 'slow', 'slow', 'flaky', 'refusing') }) },
  is('unpin', { place }),
  is('hold', { place }),
  is('release'),
  is('recompact', { place }),
  is('fork', { place }),
  is('setTools', { some: fc.boolean() }),
  is('configure', {
    options: fc.record({
      headTokens: fc.constantFrom(0, 600),
      mergeFanIn: fc.constantFrom(2, 4),
      contextLimit: fc.constantFrom(16_000, 24_000),
    }),
  }),
  is('restart'),
);

const setting = fc.record({
  transcript: fc.constantFrom('text', 'text', 'native'),
  options: fc.record({
    headTokens: fc.constantFrom(0, 600),
    mergeFanIn: fc.constantFrom(2, 4),
    chunkTokens: fc.constantFrom(400, 900),
  }),
  scanFrom: fc.oneof({ weight: 9, arbitrary: fc.constant(100_000) }, fc.constant(0)),
});

it('keeps its promises through any mix of changes, restarts and summarizers', async () => {
  const path = scratchFolder();
  let [run, requests] = [0, 0];
  const property = fc.asyncProperty(
    setting,
    beats,
    fc.array(step, { minLength: 15, maxLength: 40, size: 'max' }),
    async (given, opening, steps) => {
      const trial = new Trial(`run-${++run}`, given.transcript, (summarizer) =>
        openHistorian({ path, summarizer, workers: { scanFrom: given.scanFrom } }),
      );
      try {
        await trial.start({ ...given.options, contextLimit: 24_000, tailTokens: 300 });
        for (const each of [
          { name: 'append', beats: opening },
          ...steps,
          { name: 'drain' },
          { name: 'compile', flush: true },
        ]) {
          await trial[each.name](each);
          await trial.check();
        }
        requests += trial.requests.length;
      } finally {
        await trial.historian.close();
      }
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.PROPERTY_SEED ?? 3),
    numRuns: Number(process.env.PROPERTY_RUNS ?? 25),
    endOnFailure: true,
  });
  expect(requests).toBeGreaterThan(run);
});
