import { describe, expect, it } from 'vitest';
import { fromAnthropicMessages, parseTranscript } from '../../src/formats/index.js';
import { outline } from './outline.js';
import { text, toolResult, toolUse } from './samples.js';

const blocks = (role: string, ...content: unknown[]) => fromAnthropicMessages({ messages: [{ role, content }] });

describe('Anthropic Messages', () => {
  it('opens with the system blocks', () => {
    const cached = { cache_control: { type: 'ephemeral' } };
    const request = { system: [{ ...text('Be brief.'), ...cached }], messages: [{ role: 'user', content: 'go' }] };
    expect(parseTranscript(JSON.stringify(request))).toMatchObject({
      format: 'anthropic-messages',
      messages: [{ role: 'system', content: [{ text: 'Be brief.', native: { 'anthropic-messages': cached } }] }, {}],
    });
  });

  it('keeps results that come with text in a user turn', () => {
    const messages = blocks('user', { ...toolResult('c1'), is_error: true }, text('try again'));
    expect(outline({ messages })).toEqual(['user: error c1 | try again']);
  });

  it('keeps a server tool and its result in the assistant turn', () => {
    const result = { type: 'web_search_tool_result', tool_use_id: 's1', content: [{ type: 'web_search_result' }] };
    expect(blocks('assistant', { ...toolUse('s1'), type: 'server_tool_use' }, result)[0]?.content).toMatchObject([
      { type: 'tool_call', id: 's1', native: { 'anthropic-messages': { type: 'server_tool_use' } } },
      { callId: 's1', content: [{ type: 'opaque' }], native: { 'anthropic-messages': { type: result.type } } },
    ]);
  });

  it('reads signed and redacted thinking as reasoning', () => {
    const thinking = { type: 'thinking', thinking: '', signature: 'sig' };
    expect(blocks('assistant', thinking, { type: 'redacted_thinking', data: 'secret' })[0]?.content).toMatchObject([
      { type: 'reasoning', text: '', signature: 'sig' },
      { type: 'reasoning', signature: 'secret', native: { 'anthropic-messages': { type: 'redacted_thinking' } } },
    ]);
  });

  it('reads images and structured data inside a result', () => {
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
    expect(blocks('user', { ...toolResult('c1'), content: [image, { b: 1, a: 2 }] })[0]?.content).toMatchObject([
      { content: [{ type: 'media', mediaType: 'image/png', data: 'AAAA' }, text('{"a":2,"b":1}')] },
    ]);
  });
});
