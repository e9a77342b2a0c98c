import { describe, expect, it } from 'vitest';
import { fromOpenAIResponses, parseTranscript } from '../../src/formats/index.js';
import { jsonLines, outline } from './outline.js';
import { codex } from './samples.js';

const { row, item, says, call, output, count } = codex;
const read = (...rows: unknown[]) => parseTranscript(jsonLines(rows));
const prompt = says('user', 'go');

describe('Codex', () => {
  it('opens a fork with its instructions once, and marks the notes', () => {
    const header = row('session_meta', { base_instructions: { text: 'Be brief.' } });
    const note = '<environment_context>zsh</environment_context>';
    expect(outline(read(header, header, says('developer', 'No network.'), says('user', note), prompt))).toEqual([
      'system: Be brief.',
      'system: No network.',
      `user*: ${note}`,
      'user: go',
    ]);
  });

  it('joins neighbouring items, among which a web search is not a call', () => {
    const transcript = read(
      item({ type: 'reasoning', summary: [{ type: 'summary_text', text: 'hm' }], encrypted_content: 'sig' }),
      item({ type: 'web_search_call', status: 'completed' }),
      row('event_msg', { type: 'agent_message', message: 'Looking' }),
      says('assistant', 'Looking'),
      item({ type: 'custom_tool_call', call_id: 'c1', name: 'patch', input: '*** Begin' }),
      item({ type: 'local_shell_call', call_id: 'c2', action: { command: ['ls'] } }),
      item({ type: 'custom_tool_call_output', call_id: 'c1', output: { content: 'no', success: false } }),
    );
    expect(outline(transcript)).toEqual([
      'assistant: reasoning | opaque | Looking | call c1 | call c2',
      'tool: error c1',
    ]);
    expect(transcript.messages[0]?.content).toMatchObject([
      { text: 'hm', signature: 'sig' },
      { format: 'openai-responses' },
      {},
      { input: '*** Begin', native: { 'openai-responses': { type: 'custom_tool_call' } } },
      { name: 'local_shell', input: { command: ['ls'] } },
    ]);
  });

  it.each([
    ['after', [call('c1'), count(100), output('c1'), call('c2'), count(100), output('c2'), count(200)]],
    ['before', [count(100), call('c1'), output('c1'), count(200), call('c2'), output('c2')]],
  ])('gives each response its usage when counts come %s', (_, rows) => {
    expect(read(prompt, ...rows).usage).toEqual([
      { before: 1, inputTokens: 100 },
      { before: 3, inputTokens: 200 },
    ]);
  });

  it('skips the summary of a compaction', () => {
    const compacted = row('compacted', { message: 'Summary:\nso far' });
    const transcript = read(prompt, says('assistant', 'so far'), count(100), compacted, call('c1'));
    expect(outline(transcript)).toEqual(['user: go', 'assistant: call c1']);
    expect(transcript).toMatchObject({ compactions: [1], usage: [] });
  });

  it('undoes the turns that were rolled back', () => {
    const rollback = row('event_msg', { type: 'thread_rolled_back', num_turns: 1 });
    const transcript = read(prompt, says('user', 'old'), call('c1'), count(100), rollback, says('user', 'new'));
    expect(outline(transcript)).toEqual(['user: go', 'user: new']);
    expect(transcript.usage).toEqual([]);
  });

  it('reads older rollouts, whose items have no envelope', () => {
    const items = [prompt, call('c1'), call('c2'), output('c1')].map(({ payload }) => payload);
    const transcript = read({ id: 'session', instructions: null }, { record_type: 'state' }, ...items);
    expect(transcript).toMatchObject({ format: 'codex', problems: [] });
    expect(outline(transcript)).toEqual(['user: go', 'assistant: call c1 | call c2', 'tool: result c1']);
    expect(fromOpenAIResponses(items)).toEqual(transcript.messages);
  });
});
