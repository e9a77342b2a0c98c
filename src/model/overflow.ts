/** The figures that a provider named, in tokens. */
export interface Overflow {
  /** The model's window. */
  limit?: number;
  /** The size of the prompt, or of prompt and answer together where only that is named. */
  actual?: number;
}

/** Clients hang the request on their errors too, and a conversation may well be about overflows. */
const TELLING_FIELDS = ['message', 'code', 'type', 'name', 'detail', 'errorMessage', 'n_ctx', 'n_prompt_tokens'];
const STATUS_FIELDS = ['status', 'statusCode', 'httpStatusCode'];
const NESTING_FIELDS = ['error', 'cause', 'lastError', 'response', 'responseBody', 'body', 'data', 'metadata', 'raw'];
const MOST_DEPTH = 10;
const MOST_CHARACTERS = 4_000;

const RATE_LIMITS = [
  /rate[ _-]?limit|too many requests|throttl|resource_exhausted/i,
  /tokens per (?:min|hour|day)/i,
  /(?:^|status(?: ?code)?\W{0,3}|code\W{0,3}|http |error\W{0,3})429\b(?!,\d)/im,
];

const OVERFLOWS = [
  /(?:prompt|input) (?:is )?too long/i,
  /too many input tokens/i,
  /(?:context[ _](?:length|window|size)[ _]?(?:has been )?exceeded)|exceed_context_size_error/i,
  /maximum (?:context|prompt) length/i,
  /(?:exceed(?:s|ed)?|(?:greater|longer) than) (?:the )?(?:available |model's )?context (?:window|size|length|limit)/i,
  /(?:input|prompt) token count.{0,24}exceeds the (?:maximum|limit)/i,
  /context length (?:of|is) only/i,
  /reduce the length of the messages/i,
  /range of input length|maximum allowed input length|configured context size/i,
  /exceeded model token limit|context window exceeds limit/i,
];

/** In both lists the first match counts, and `#` stands for the figure. */
const LIMITS = figures(
  'n_ctx\\W{1,3}#',
  '> # maximum',
  'context limit: \\d+ \\+ \\d+ > #',
  '(?:context|prompt) (?:length|size) (?:is |of |\\()(?:only )?#',
  'model with # maximum',
  'input length (?:should be \\[\\d+, ?|of )#',
  'tokens allowed \\(?#',
  '(?:max input tokens:|token limit:|the limit of) #',
);

const ACTUALS = figures(
  '(?:n_prompt_tokens|n_keep)\\W{1,3}#',
  '(?:too long|context limit): #',
  '# (?:in the messages|in your prompt|of text input|input tokens)',
  'token count(?: of |: | \\()#',
  '(?:resulted in|requested|requested about|contains|prompt has|keep the first) # tokens',
  'input length # exceeds',
  '(?:input|request|input length) \\(#',
);

/**
 * Recognizes a provider's refusal of a request that exceeds the model's window: in a string, an error of any client,
 * a response's body, or `{ status, body }`. A rate limit is never one, whatever it says of tokens.
 */
export function readOverflow(error: unknown): Overflow | undefined {
  const text = linesOf(error, MOST_DEPTH).join('\n');
  const says = (pattern: RegExp): boolean => pattern.test(text);
  if (RATE_LIMITS.some(says) || !OVERFLOWS.some(says)) return undefined;
  const limit = figureIn(text, LIMITS);
  const actual = figureIn(text, ACTUALS);
  return { ...(limit !== undefined && { limit }), ...(actual !== undefined && { actual }) };
}

function linesOf(value: unknown, depth: number): string[] {
  if (depth === 0) return [];
  if (typeof value === 'string') {
    const body = bodyIn(value);
    return body ? linesOf(body, depth - 1) : [value.slice(0, MOST_CHARACTERS)];
  }
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) return linesOf(value[0], depth - 1);
  return [...STATUS_FIELDS, ...TELLING_FIELDS, ...NESTING_FIELDS].flatMap((field) => {
    const inner = (value as Record<string, unknown>)[field];
    return typeof inner === 'number' ? [`${field}: ${inner}`] : linesOf(inner, depth - 1);
  });
}

/** Clients put words or a status before the JSON, whose escapes would hide a `>`. */
function bodyIn(text: string): object | undefined {
  const start = text.indexOf('{');
  if (start < 0) return undefined;
  try {
    return { message: text.slice(0, start), body: JSON.parse(text.slice(start)) as unknown };
  } catch {
    return undefined;
  }
}

function figures(...patterns: string[]): RegExp[] {
  return patterns.map((pattern) => new RegExp(pattern.replace('#', '\\b(\\d{1,3}(?:,\\d{3})+|\\d+)'), 'i'));
}

function figureIn(text: string, patterns: readonly RegExp[]): number | undefined {
  return patterns
    .map((pattern) => Number(pattern.exec(text)?.[1]?.replaceAll(',', '')))
    .find((figure) => figure > 0 && Number.isSafeInteger(figure));
}
