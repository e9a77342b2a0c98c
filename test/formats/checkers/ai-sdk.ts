import { isFilled, isObject, Problems } from './problems.js';

const PARTS = {
  user: ['text', 'file'],
  assistant: ['text', 'file', 'reasoning', 'tool-call', 'tool-result'],
  tool: ['tool-result'],
};

const VERSIONS = {
  v2: { parts: {}, outputs: [], inner: ['media'] },
  v3: {
    parts: { tool: ['tool-approval-response'] },
    outputs: ['execution-denied'],
    inner: ['file-data', 'file-url', 'file-id', 'image-data', 'image-url', 'image-file-id', 'custom'],
  },
  v4: {
    parts: { tool: ['tool-approval-response'], assistant: ['custom', 'reasoning-file'] },
    outputs: ['execution-denied'],
    inner: ['file', 'custom'],
  },
};

const isBytes = (data) => isFilled(data) || data instanceof Uint8Array;

/** What breaks the language model specification in a prompt, or would make the SDK or a provider throw. */
export function checkAiSdk(prompt, { specificationVersion = 'v3' } = {}): string[] {
  const version = VERSIONS[specificationVersion];
  const problems = new Problems();
  const calls = new Map();
  const open = new Set();
  const marks = [];
  const isMarked = (holder) => holder.providerOptions?.anthropic?.cacheControl;

  const checkPart = (part, place) => {
    if (part.type === 'text') problems.text(part.text, place);
    if (part.type === 'file') problems.require(hasData(part, specificationVersion), place, 'bad source');
    if (isMarked(part)) marks.push(place);
    if (part.type === 'reasoning') problems.require(!isMarked(part), place, 'cache mark on reasoning');
    if (part.type === 'tool-call') {
      problems.require(isFilled(part.toolCallId) && !calls.has(part.toolCallId), place, 'bad or repeated id');
      problems.require(part.providerExecuted || isObject(part.input), place, 'input is not an object');
      calls.set(part.toolCallId, part);
      if (!part.providerExecuted) open.add(part.toolCallId);
    }
    if (part.type !== 'tool-result') return;
    const call = calls.get(part.toolCallId);
    problems.require(call?.providerExecuted || open.delete(part.toolCallId), place, 'result without a call before it');
    problems.require(call?.toolName === part.toolName, place, "not its call's tool name");
    const { type, value } = part.output;
    const types = ['text', 'json', 'error-text', 'error-json', 'content', ...version.outputs];
    problems.require(types.includes(type), place, `unknown output ${type}`);
    problems.require(!type.endsWith('text') || typeof value === 'string', place, 'output is not text');
    for (const inner of type === 'content' ? value : []) {
      problems.require(
        ['text', ...version.inner].includes(inner.type),
        place,
        `${inner.type} is not allowed in output`,
      );
      checkPart(inner, `${place}.output`);
    }
  };

  problems.require(prompt.length > 0, 'prompt', 'empty');
  for (const [at, message] of prompt.entries()) {
    const { role, content } = message;
    const place = `prompt.${at}`;
    problems.onlyKeys(message, ['role', 'content', 'providerOptions'], place);
    if (isMarked(message)) marks.push(place);
    if (role !== 'tool') {
      problems.require(open.size === 0, place, 'unanswered call');
      open.clear();
    }
    if (role === 'system') {
      problems.text(content, place);
      continue;
    }
    const parts = Array.isArray(content) ? content : [];
    const allowed = [...(PARTS[role] ?? []), ...(version.parts[role] ?? [])];
    problems.require(parts.length > 0, place, 'content must be a list of parts');
    for (const [index, part] of parts.entries()) {
      problems.require(allowed.includes(part.type), place, `${part.type} is not allowed in ${role} content`);
      const isLocalResult = part.type === 'tool-result' && !calls.get(part.toolCallId)?.providerExecuted;
      problems.require(role === 'tool' || !isLocalResult, place, "a host's result in an assistant turn");
      checkPart(part, `${place}.content.${index}`);
    }
  }
  problems.require(open.size === 0, 'prompt', 'unanswered call');
  problems.require(marks.length <= 4, 'prompt', 'more than four cache marks');
  return problems.list;
}

function hasData({ data, mediaType }, version): boolean {
  if (!isFilled(mediaType)) return false;
  if (version !== 'v4') return isBytes(data) || data instanceof URL;
  return { data: isBytes(data?.data), url: data?.url instanceof URL, text: true, reference: true }[data?.type] ?? false;
}
