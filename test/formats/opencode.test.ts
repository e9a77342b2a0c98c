import { describe, expect, it } from 'vitest';
import { fromOpenCodeMessage, parseTranscript } from '../../src/formats/index.js';
import { outline } from './outline.js';
import { openCode, text } from './samples.js';

const { message, tool, tokens } = openCode;
const read = (messages: unknown[], info = {}) => parseTranscript(JSON.stringify({ info, messages }));
const prompt = message('a', 'user', [text('go')]);

describe('OpenCode', () => {
  it('answers only the calls that ended', () => {
    const parts = [
      tool('c1', { status: 'completed', output: 'ok' }),
      tool('c2', { status: 'error', error: 'no' }),
      tool('c3', { status: 'pending' }),
    ];
    const messages = fromOpenCodeMessage(message('b', 'assistant', parts));
    expect(outline({ messages })).toEqual(['assistant: call c1 | call c2 | call c3', 'tool: result c1 | error c2']);
    expect(messages.map(({ id }) => id)).toEqual(['b', 'b:1']);
  });

  it('makes each step a response with its own usage', () => {
    const step = (n: number) => [{ type: 'step-start' }, text(`step ${n}`), { type: 'step-finish', ...tokens(n) }];
    const transcript = read([message('b', 'assistant', [...step(1), ...step(2)], tokens(3))]);
    expect(outline(transcript)).toEqual(['assistant: step 1', 'assistant: step 2']);
    expect(transcript.usage.map(({ inputTokens }) => inputTokens)).toEqual([91, 92]);
  });

  it('skips both halves of a compaction', () => {
    const transcript = read([
      prompt,
      message('b', 'user', [{ type: 'compaction' }]),
      message('c', 'assistant', [text('so far')], { summary: true }),
      message('d', 'user', [{ ...text('Continue'), synthetic: true }]),
    ]);
    expect(outline(transcript)).toEqual(['user: go', 'user*: Continue']);
    expect(transcript.compactions).toEqual([1]);
  });

  it('reads images and subtasks, but not what the model never saw', () => {
    const parts = [
      { type: 'file', mime: 'image/png', url: 'data:image/png;base64,AAAA' },
      { type: 'file', mime: 'text/plain', url: 'file:///a.ts' },
      { ...text('status'), ignored: true },
      { type: 'subtask', prompt: 'review', agent: 'general' },
    ];
    expect(read([message('a', 'user', parts)]).messages[0]?.content).toMatchObject([
      { type: 'media', mediaType: 'image/png', data: 'AAAA' },
      { type: 'text', text: 'review' },
    ]);
  });

  it('stops at an undo', () => {
    const transcript = read([prompt, message('b', 'user', [text('oops')])], { revert: { messageID: 'b' } });
    expect(outline(transcript)).toEqual(['user: go']);
  });
});
