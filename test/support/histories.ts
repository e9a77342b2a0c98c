import fc from 'fast-check';
import { words } from './messages.js';

const size = fc.oneof(
  { weight: 12, arbitrary: fc.integer({ min: 8, max: 300 }) },
  { weight: 3, arbitrary: fc.integer({ min: 300, max: 1_500 }) },
);
const hugeSize = fc.oneof(
  { weight: 12, arbitrary: size },
  { weight: 1, arbitrary: fc.integer({ min: 5_000, max: 12_000 }) },
);
const id = fc.constantFrom('a', 'b', 'c', 'odd|id');

/** What one step of a conversation is, before it has words. Calls and results need not match. */
export const beat = fc.oneof(
  { weight: 3, arbitrary: fc.record({ is: fc.constantFrom('prompt', 'reply', 'reply', 'notice', 'thought'), size }) },
  {
    weight: 4,
    arbitrary: fc.record({
      is: fc.constant('exchange'),
      ids: fc.array(id, { minLength: 1, maxLength: 3 }),
      size: hugeSize,
    }),
  },
  { weight: 1, arbitrary: fc.record({ is: fc.constantFrom('call', 'result', 'mixed', 'blank', 'system'), id, size }) },
);

/** Gives beats their messages. Each message holds a mark of its own, such as `<<17>>`, which no other text has. */
export function speaker() {
  let marks = 0;
  const text = (tokens) => ({ type: 'text', text: words(tokens, `<<${++marks}>>`) });
  const call = (callId) => ({ type: 'tool_call', id: callId, name: 'run', input: {} });
  const result = (callId, tokens) => ({ type: 'tool_result', callId, content: text(tokens).text });
  const BY_KIND = {
    prompt: (b) => [{ role: 'user', content: text(b.size).text }],
    notice: (b) => [{ role: 'user', content: [text(b.size)], synthetic: true }],
    reply: (b) => [{ role: 'assistant', content: text(b.size).text }],
    system: (b) => [
      { role: 'assistant', content: text(8).text },
      { role: 'system', content: text(b.size).text },
    ],
    thought: (b) => [
      { role: 'assistant', content: [{ type: 'reasoning', text: words(b.size), signature: 's' }, text(8)] },
    ],
    exchange: (b) => [
      { role: 'assistant', content: [text(8), ...b.ids.map(call)] },
      ...b.ids.toReversed().map((callId) => ({ role: 'tool', content: [result(callId, b.size / b.ids.length)] })),
    ],
    call: (b) => [{ role: 'assistant', content: [text(8), call(b.id)] }],
    result: (b) => [{ role: 'tool', content: [result(b.id, b.size)] }],
    mixed: (b) => [{ role: 'user', content: [result(b.id, b.size), { type: 'text', text: 'And then?' }] }],
    blank: () => [{ role: 'assistant', content: [] }],
  };
  return (beats) => beats.flatMap((each) => BY_KIND[each.is](each));
}

export const marksIn = (value) => JSON.stringify(value).match(/<<\d+>>/g) ?? [];
