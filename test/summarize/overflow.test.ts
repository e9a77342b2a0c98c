import { describe, expect, it } from 'vitest';
import { readOverflow } from '../../src/model/overflow.js';

const TOO_LONG = 'prompt is too long: 213429 tokens > 200000 maximum';
const BODY = { type: 'error', error: { type: 'invalid_request_error', message: TOO_LONG } };
const JSON_BODY = JSON.stringify(BODY);

describe('readOverflow', () => {
  it.each([
    ['Anthropic', TOO_LONG, 200_000, 213_429],
    ['Anthropic', 'input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000', 200_000, 188_240],
    [
      'OpenAI',
      "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.",
      8_192,
      8_545,
    ],
    ['OpenAI', { error: { code: 'context_length_exceeded', message: 'No.' } }],
    ['OpenAI Responses', 'Your input exceeds the context window of this model.'],
    [
      'llama.cpp',
      { error: { code: 400, type: 'exceed_context_size_error', n_prompt_tokens: 9_000, n_ctx: 4_096 } },
      4_096,
      9_000,
    ],
    ['llama.cpp', 'request (9000 tokens) exceeds the available context size (4096 tokens)', 4_096, 9_000],
    [
      'vLLM',
      'maximum context length is 4096 tokens. However, you requested 5200 tokens (5000 in the messages, 200 in the completion)',
      4_096,
      5_000,
    ],
    ['vLLM', "This model's maximum context length is 4096 tokens and your request has 2104 input tokens", 4_096, 2_104],
    [
      'OpenRouter',
      'maximum context length is 131072 tokens. However, you requested about 142463 tokens (141463 of text input, 1000 in the output)',
      131_072,
      141_463,
    ],
    [
      'Gemini',
      [
        {
          error: { message: 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).' },
        },
      ],
      1_048_575,
      1_196_265,
    ],
    ['DashScope', 'InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]', 30_720],
    ['Poolside', 'Input length 140000 exceeds the maximum allowed input length of 131,040 tokens.', 131_040, 140_000],
    ['DS4', 'Prompt has 9,100 tokens, but the configured context size is 8,192 tokens', 8_192, 9_100],
    ['Bedrock', 'ValidationException: Input is too long for requested model.'],
    ['Bedrock', 'Too many input tokens. Max input tokens: 8192, request input token count: 9279', 8_192, 9_279],
    ['Mistral', 'Prompt contains 40000 tokens, too large for model with 32768 maximum context length', 32_768, 40_000],
    [
      'LM Studio',
      'Trying to keep the first 10136 tokens when context the overflows. However, the model is loaded with context length of only 7866 tokens',
      7_866,
      10_136,
    ],
    [
      'LM Studio',
      'The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 13055>= n_ctx: 4096).',
      4_096,
      13_055,
    ],
    ['LM Studio', 'Context size has been exceeded'],
    ['xAI', "This model's maximum prompt length is 131,072 but the request contains 429,812 tokens.", 131_072, 429_812],
  ])('reads %s: %j', (_, error, limit?, actual?) => {
    expect(readOverflow(error)).toEqual({ limit, actual });
  });

  it.each([
    ['a body', BODY],
    ['a response', { status: 400, body: JSON_BODY }],
    ['escaped JSON after a status', new Error(`400 ${JSON_BODY.replace('>', '\\u003e')}`)],
    ['a cause', new Error('failed', { cause: new Error(TOO_LONG) })],
    ['responseBody', Object.assign(new Error('Bad Request'), { statusCode: 400, responseBody: JSON_BODY })],
    ['data', Object.assign(new Error('Bad Request'), { data: BODY })],
    ["a router's wrapper", { error: { message: 'Provider returned error', metadata: { raw: JSON_BODY } } }],
  ])('finds it in %s', (_, error) => {
    expect(readOverflow(error)).toEqual({ limit: 200_000, actual: 213_429 });
  });

  it.each([
    [{ status: 429 }],
    [{ status: 429, body: BODY }],
    ['429 status code (no body)'],
    [`429 ${JSON_BODY}`],
    ['Too many tokens per minute. Please reduce the length of the messages.'],
    ['ThrottlingException: Too many tokens, please wait before trying again.'],
    [{ status: 413, body: { error: { code: 'rate_limit_exceeded', message: 'Request too large' } } }],
    [{ status: 400, body: 'max_tokens: 90000 > 64000, which is the maximum allowed number of output tokens' }],
    [Object.assign(new Error('Overloaded'), { requestBodyValues: { message: TOO_LONG } })],
    [undefined],
    [null],
    [400],
  ])('takes %j for something else', (error) => {
    expect(readOverflow(error)).toBeUndefined();
  });

  it('ends on an error that is its own cause', () => {
    const error = new Error(TOO_LONG);
    error.cause = error;
    expect(readOverflow(error)?.limit).toBe(200_000);
  });
});
