import { describe, expect, it } from 'vitest';
import { countBrokenPairs } from '../../src/cli/replay/broken-pairs.js';
import { call, prompt, reply, result } from '../support/messages.js';

const joined = (role, ...messages) => ({
  role,
  content: messages.flatMap(({ content }) => (typeof content === 'string' ? { type: 'text', text: content } : content)),
});

describe('the check of tool pairs', () => {
  it.for([
    ['parallel calls', [call(['a', 'b']), result('b'), result('a'), reply()], 0],
    ["a provider's own tool", [joined('assistant', call('a'), result('a'), reply())], 0],
    ['a result, then text', [call('a'), joined('user', result('a'), prompt())], 0],
    ['text, then a result', [call('a'), joined('user', prompt(), result('a'))], 2],
    ['an unanswered call', [call(['a', 'b']), result('a')], 1],
    ['a late result', [call('a'), reply(), result('a')], 2],
    ['a result with no call', [result('a')], 1],
    ['a second result', [call('a'), result('a'), result('a')], 1],
    ['a repeated id', [call('a'), result('a'), call('a'), result('a')], 1],
  ])('counts the faults in %s', ([, messages, faults]) => {
    expect(countBrokenPairs(messages)).toBe(faults);
  });
});
