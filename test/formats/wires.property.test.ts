import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { replay } from '../../src/cli/replay/replay.js';
import { engine } from '../support/engine.js';
import { beat, marksIn, speaker } from '../support/histories.js';
import { prompt } from '../support/messages.js';
import { wires, wireWatcher } from './wires.js';

const SEED = 20_240;

const text = fc.record({ type: fc.constant('text'), text: fc.constantFrom('', ' \n', 'Hello.', 'cut \uD83D') });
const media = fc.record(
  {
    type: fc.constant('media'),
    mediaType: fc.constantFrom('image/png', 'image/*', 'image/tiff', 'application/pdf', 'text/plain', 'audio/wav'),
    data: fc.constantFrom('', 'iVBORw0K', 'ICAg'),
    url: fc.constantFrom('https://example.com/a', 'file:///a', 'not a url'),
  },
  { requiredKeys: ['type', 'mediaType'] },
);
const opaque = fc.constant({ type: 'opaque', format: 'pi', value: { type: 'hologram' } });
const native = fc.constantFrom(
  undefined,
  { 'openai-responses': { type: 'reasoning', id: 'rs_1', summary: [] } },
  { 'openai-chat': { key: 'reasoning_content' } },
);
const reasoning = fc.record({
  type: fc.constant('reasoning'),
  text: fc.constantFrom('', 'Hm.'),
  signature: fc.constantFrom(undefined, 'sealed'),
  native,
});
const id = fc.constantFrom('a', 'b', 'odd|id', 'x'.repeat(70));
const call = fc.record({
  type: fc.constant('tool_call'),
  id,
  name: fc.constantFrom('run', 'files.read'),
  input: fc.constantFrom({}, { a: 1 }, 'text', null, [1]),
});
const result = fc.record({
  type: fc.constant('tool_result'),
  callId: id,
  content: fc.oneof(fc.constantFrom('', 'ok'), fc.array(fc.oneof(text, media, opaque, call), { maxLength: 3 })),
  isError: fc.boolean(),
});
const anyMessage = fc.record({
  role: fc.constantFrom('system', 'user', 'assistant', 'assistant', 'tool'),
  content: fc.oneof(
    { weight: 1, arbitrary: fc.constantFrom('', 'Hello.') },
    {
      weight: 5,
      arbitrary: fc.array(fc.oneof(text, media, opaque, reasoning, call, call, result, result), { maxLength: 4 }),
    },
  ),
});

/** Item ids are the provider's, and it never gives one twice. */
function withOwnItemIds(messages) {
  let count = 0;
  return JSON.parse(JSON.stringify(messages).replaceAll('rs_1', () => `rs_${++count}`));
}

describe('any history', () => {
  it('is valid in every format, with any blocks in any role, and is left unchanged', { timeout: 60_000 }, () => {
    const history = fc.array(anyMessage, { maxLength: 8 }).map(withOwnItemIds);
    fc.assert(
      fc.property(history, fc.array(fc.nat(9)), (given, breakpoints) => {
        const messages = [...given, prompt()];
        const copy = structuredClone(messages);
        expect(wireWatcher()({ messages, breakpoints })).toEqual([]);
        expect(messages).toEqual(copy);
      }),
      { seed: SEED, numRuns: 1_500 },
    );
  });

  it('keeps its texts and its prefix in every format, through the engine', { timeout: 60_000 }, async () => {
    const { historian } = await engine();
    let sessions = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(beat, { minLength: 10, maxLength: 30 }), async (beats) => {
        const watch = wireWatcher();
        const onRequest = (request) => {
          expect(watch(request)).toEqual([]);
          for (const { write } of wires) expect(marksIn(write(request))).toEqual(marksIn(request.messages));
        };
        const messages = [prompt(), ...speaker()(beats)];
        await replay(historian, messages, { session: `s${++sessions}`, contextLimit: 16_000, onRequest });
      }),
      { seed: SEED, numRuns: 15 },
    );
  });
});
