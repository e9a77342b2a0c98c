import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer';
import { expect, it } from 'vitest';
import { engine, scripted } from './support/engine.js';
import { beat, marksIn, speaker } from './support/histories.js';
import { blocks, compartments, expectExtends, expectNothingLost, expectValid } from './support/promises.js';

const options = fc.record({
  contextLimit: fc.constantFrom(6_000, 12_000),
  chunkTokens: fc.constantFrom(null, 400, 1_500),
  mergeFanIn: fc.constantFrom(2, 6),
  resolution: fc.constantFrom('adaptive', 'hierarchical'),
  auto: fc.constantFrom(true, true, false),
});

const spoken = (block) => block.text ?? (block.type === 'tool_result' ? blocks(block).map(spoken).join('') : '');

it('keeps its promises over random histories', async () => {
  const summarizer = scripted({ contextLimit: 8_000 });
  const { historian, events } = await engine({ summarizer });
  let run = 0;
  const property = fc.asyncProperty(
    options,
    fc.array(fc.array(beat, { minLength: 1, maxLength: 8 }), { minLength: 4, maxLength: 16 }),
    async (given, batches) => {
      const session = await historian.session(`run-${++run}`, given);
      const say = speaker();
      events.length = summarizer.requests.length = 0;
      let before;
      for (const batch of batches) {
        await session.append(say(batch));
        await session.settled();
        expect(given.auto && (await session.queuedWork()).total > 0).toBe(false);

        const request = await session.compile();
        expectValid(request.messages);
        expectNothingLost(request, await session.messages());
        expect(request.tokens).toBeLessThanOrEqual(given.contextLimit);
        expect(countTokens(request.messages.flatMap(blocks).map(spoken).join(''))).toBeLessThanOrEqual(request.tokens);
        if (before && !request.swapped) expectExtends(request, before);
        before = request;
      }
      expect(await session.wrapup({ keep: 0 })).toMatchObject({ complete: true });

      const count = (type) => events.filter((event) => event.type === type).length;
      const excused = events.filter(({ reason }) => reason === 'nothing-left').length;
      expect(count('published') + excused).toBe(count('fired'));
      expect(count('stalled') + count('failed')).toBe(0);

      const end = (await compartments(session)).at(-1)?.last ?? 0;
      const read = new Set(marksIn(summarizer.requests.map(({ source }) => source)));
      expect(marksIn(await session.messages({ last: end })).filter((mark) => !read.has(mark))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 20_261_225, numRuns: Number(process.env.PROPERTY_RUNS ?? 30) });
});
