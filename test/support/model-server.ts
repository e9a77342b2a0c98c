import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { onTestFinished } from 'vitest';

const STOPS = {
  anthropic: { end: 'end_turn', length: 'max_tokens', filter: 'refusal', tool: 'tool_use' },
  openai: { end: 'stop', length: 'length', filter: 'content_filter', tool: 'tool_calls' },
};

const ANSWERS = {
  anthropic: ({ text, reasoning, stop, inputTokens, cached }) => ({
    type: 'message',
    id: 'msg_1',
    content: [
      reasoning && { type: 'thinking', thinking: reasoning, signature: 'signed' },
      text && { type: 'text', text },
      stop === 'tool' && { type: 'tool_use', id: 'toolu_1', name: 'run', input: {} },
    ].filter(Boolean),
    stop_reason: STOPS.anthropic[stop] ?? stop,
    usage: { input_tokens: inputTokens - cached, cache_read_input_tokens: cached, output_tokens: 7 },
  }),
  openai: ({ text, reasoning, stop, inputTokens, cached }) => ({
    id: 'chatcmpl-1',
    choices: [
      {
        message: {
          role: 'assistant',
          content: text,
          reasoning_content: reasoning,
          tool_calls: stop === 'tool' ? [{ id: 'call_1', function: { name: 'run', arguments: '{}' } }] : undefined,
        },
        finish_reason: STOPS.openai[stop] ?? stop,
      },
    ],
    usage: { prompt_tokens: inputTokens, prompt_tokens_details: { cached_tokens: cached }, completion_tokens: 7 },
  }),
};

const textOf = (content) =>
  Array.isArray(content)
    ? content.map((block) => block.text ?? textOf(block.content) + JSON.stringify(block.input ?? '')).join('\n')
    : (content ?? '');

/**
 * A model on loopback that speaks Anthropic Messages and OpenAI Chat, and keeps every request. `script` may be replaced
 * at any time. It gets `{ api, headers, body, text, tokens }`, and gives `'drop'`, `'hang'`, an error as
 * `{ status, headers, message | body }`, or what differs from a good answer: `{ text, reasoning, stop, inputTokens, cached }`.
 */
export async function modelServer(script = () => ({})) {
  const model = { script, requests: [], baseURL: '' };
  const respond = async (incoming, response) => {
    const api = incoming.url.endsWith('/messages') ? 'anthropic' : 'openai';
    const body = await json(incoming);
    const said = body.messages.map(({ content, tool_calls = [] }) =>
      [textOf(content), ...tool_calls.map((call) => call.function.arguments)].join('\n'),
    );
    const text = [textOf(body.system), ...said].join('\n');
    const request = { api, headers: incoming.headers, body, text, tokens: countTokens(text) };
    model.requests.push(request);

    const step = model.script(request) ?? {};
    if (step === 'hang') return;
    if (step === 'drop') return void incoming.socket.destroy();
    const { status = 200, headers, message = 'Failed.' } = step;
    const good = { text: 'The build was fixed.', stop: 'end', inputTokens: request.tokens, cached: 0 };
    const answer =
      status === 200
        ? { model: `${body.model}-0501`, ...ANSWERS[api]({ ...good, ...step }) }
        : { type: 'error', error: { type: 'api_error', message } };
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify(step.body ?? answer));
  };
  const server = createServer((incoming, response) => void respond(incoming, response).catch(() => response.destroy()));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  model.baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  return model;
}
