/** Builders for each format's rows, and one short session in each. */

export const text = (value: string) => ({ type: 'text', text: value });
export const toolUse = (id: string) => ({ type: 'tool_use', id, name: 'read', input: { path: 'a.ts' } });
export const toolResult = (id: string) => ({ type: 'tool_result', tool_use_id: id, content: 'ok' });

export const pi = {
  header: { type: 'session', version: 3, id: 'session', cwd: '/project' },
  entry: (id: string, parentId: string | null, message: object) => ({ type: 'message', id, parentId, message }),
  user: (id: string, parentId: string | null) => pi.entry(id, parentId, { role: 'user', content: id }),
};

export const claude = {
  user: (uuid: string, parentUuid: string | null, content: unknown = uuid, rest = {}) => ({
    type: 'user',
    uuid,
    parentUuid,
    message: { role: 'user', content },
    ...rest,
  }),
  assistant: (uuid: string, parentUuid: string, block: object = text(uuid), id = uuid) => ({
    type: 'assistant',
    uuid,
    parentUuid,
    message: { id, role: 'assistant', content: [block], usage: { input_tokens: 10, cache_read_input_tokens: 90 } },
  }),
};

export const codex = {
  row: (type: string, payload: object) => ({ timestamp: '2026-01-01T00:00:00Z', type, payload }),
  item: (payload: object) => codex.row('response_item', payload),
  says: (role: string, value: string) =>
    codex.item({
      type: 'message',
      role,
      content: [{ type: role === 'assistant' ? 'output_text' : 'input_text', text: value }],
    }),
  call: (id: string) => codex.item({ type: 'function_call', call_id: id, name: 'read', arguments: '{"path":"a.ts"}' }),
  output: (id: string) => codex.item({ type: 'function_call_output', call_id: id, output: 'ok' }),
  count: (last: number) =>
    codex.row('event_msg', {
      type: 'token_count',
      info: { last_token_usage: { input_tokens: last, cached_input_tokens: 90 } },
    }),
};

export const openCode = {
  message: (id: string, role: string, parts: object[], info = {}) => ({ info: { id, role, ...info }, parts }),
  tool: (callID: string, state: object) => ({ type: 'tool', callID, tool: 'read', state: { input: {}, ...state } }),
  tokens: (input: number) => ({ tokens: { input, cache: { read: 80, write: 10 } } }),
};

/** The same story: a prompt, a call that took 100 tokens, and its result. */
export const sessions = {
  pi: [
    pi.header,
    pi.entry('a', null, { role: 'user', content: [text('café')], timestamp: 5 }),
    pi.entry('b', 'a', {
      role: 'assistant',
      content: [{ type: 'toolCall', id: 'c1', name: 'read', arguments: { path: 'a.ts' } }],
      usage: { input: 10, cacheRead: 80, cacheWrite: 10 },
    }),
    pi.entry('c', 'b', { role: 'toolResult', toolCallId: 'c1', toolName: 'read', content: [text('ok')] }),
  ],
  'claude-code': [
    claude.user('a', null, 'café'),
    claude.assistant('b', 'a', toolUse('c1')),
    claude.user('c', 'b', [toolResult('c1')]),
  ],
  codex: [
    codex.row('session_meta', { id: 'session' }),
    codex.says('user', 'café'),
    codex.call('c1'),
    codex.count(100),
    codex.output('c1'),
  ],
  opencode: [
    openCode.message('a', 'user', [text('café')], { summary: { diffs: [] } }),
    openCode.message(
      'b',
      'assistant',
      [openCode.tool('c1', { status: 'completed', output: 'ok' })],
      openCode.tokens(10),
    ),
  ],
  'openai-chat': [
    { role: 'user', content: 'café' },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'c1', type: 'function', function: { name: 'read', arguments: '{"path":"a.ts"}' } }],
      usage: { prompt_tokens: 100 },
    },
    { role: 'tool', tool_call_id: 'c1', content: 'ok' },
  ],
  'anthropic-messages': [
    { role: 'user', content: 'café' },
    { role: 'assistant', content: [toolUse('c1')], usage: { input_tokens: 10, cache_creation_input_tokens: 90 } },
    { role: 'user', content: [toolResult('c1')] },
  ],
};
