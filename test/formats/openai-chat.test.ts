import { describe, expect, it } from 'vitest';
import { fromOpenAIChat, parseTranscript } from '../../src/formats/index.js';
import { outline } from './outline.js';

describe('OpenAI Chat', () => {
  it.each([
    ['{"a":1}', { input: { a: 1 } }],
    ['{"a": 1}', { input: { a: 1 }, native: { 'openai-chat': { arguments: '{"a": 1}' } } }],
    ['{"a":', { input: '{"a":', native: { 'openai-chat': { arguments: '{"a":' } } }],
    [{ a: 1 }, { input: { a: 1 } }],
  ])('loses nothing of the arguments %j', (text, expected) => {
    const call = { id: 'c1', type: 'function', function: { name: 'read', arguments: text } };
    expect(fromOpenAIChat([{ role: 'assistant', content: '', tool_calls: [call] }])[0]?.content).toEqual([
      { type: 'tool_call', id: 'c1', name: 'read', ...expected },
    ]);
  });

  it('pairs a legacy function call by its name', () => {
    const messages = fromOpenAIChat([
      { role: 'assistant', content: null, reasoning_content: 'hm', function_call: { name: 'read', arguments: '{}' } },
      { role: 'function', name: 'read', content: 'ok' },
    ]);
    expect(outline({ messages })).toEqual(['assistant: reasoning | call read', 'tool: result read']);
  });

  it('keeps wire keys, and not bookkeeping', () => {
    expect(fromOpenAIChat([{ role: 'developer', content: 'Be brief.', name: 'ops', agent: 'main' }])).toEqual([
      { role: 'system', content: 'Be brief.', native: { 'openai-chat': { role: 'developer', name: 'ops' } } },
    ]);
  });

  it('reads media, and carries unknown parts', () => {
    const content = [
      { type: 'image_url', image_url: { url: 'https://example.com/a.png', detail: 'low' } },
      { type: 'input_audio', input_audio: { data: 'AAAA', format: 'wav' } },
      { type: 'hologram' },
    ];
    expect(fromOpenAIChat([{ role: 'user', content }])[0]?.content).toMatchObject([
      { type: 'media', url: 'https://example.com/a.png', native: { 'openai-chat': { detail: 'low' } } },
      { type: 'media', mediaType: 'audio/wav', data: 'AAAA' },
      { type: 'opaque', format: 'openai-chat', value: { type: 'hologram' } },
    ]);
  });

  it('takes the user turns that answer the model in a trajectory for observations', () => {
    const history = ['user', 'assistant', 'user'].map((role) => ({ role, content: 'x' }));
    expect(outline(parseTranscript(JSON.stringify({ trajectory: [], history }))).at(-1)).toBe('user*: x');
    expect(outline(parseTranscript(JSON.stringify({ history }))).at(-1)).toBe('user: x');
  });
});
