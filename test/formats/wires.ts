import { toAiSdk, toAnthropicMessages, toOpenAIChat, toOpenAIResponses } from '../../src/formats/index.js';
import { checkAiSdk } from './checkers/ai-sdk.js';
import { checkAnthropicMessages } from './checkers/anthropic-messages.js';
import { checkOpenAIChat } from './checkers/openai-chat.js';
import { checkOpenAIResponses } from './checkers/openai-responses.js';

const wire = (name, write, check, options?) => ({
  name,
  write: (request) => write(request, options),
  check: (written) => check(written, options),
});

export const mainWires = [
  wire('Anthropic Messages', toAnthropicMessages, checkAnthropicMessages),
  wire('OpenAI Chat', toOpenAIChat, checkOpenAIChat),
  wire('OpenAI Responses', toOpenAIResponses, checkOpenAIResponses),
  wire('AI SDK v3', toAiSdk, checkAiSdk, { specificationVersion: 'v3' }),
];

export const wires = [
  ...mainWires,
  wire('OpenAI Chat, alternating', toOpenAIChat, checkOpenAIChat, { alternate: true }),
  wire('AI SDK v2', toAiSdk, checkAiSdk, { specificationVersion: 'v2' }),
  wire('AI SDK v4', toAiSdk, checkAiSdk, { specificationVersion: 'v4' }),
];

/** Checks one session's requests in every format: each is valid, and extends the last unless it swapped. */
export function wireWatcher(watched = wires): (request) => string[] {
  const last = new Map();
  return (request) =>
    watched.flatMap(({ name, write, check }) => {
      const written = write(request);
      const problems = check(written);
      if (last.has(name) && request.swapped === false && !isPrefix(last.get(name), written)) {
        problems.push('does not extend the last request');
      }
      last.set(name, written);
      return problems.map((problem) => `${name}: ${problem}`);
    });
}

/** A cache matches block by block, so the last message may gain blocks. Marks and the closing note lie outside it. */
function isPrefix(before, after): boolean {
  const [old, next] = [before, after].map(piecesOf);
  if (old.at(-1)?.value?.text === '[Continue.]') old.pop();
  return old.every(({ role, value }, at) => role === next[at]?.role && isSame(value, next[at].value));
}

function piecesOf(written): { role: string; value: any }[] {
  const { system, instructions, messages, input } = written;
  const opening = system ?? instructions;
  const all = [...(opening ? [{ role: 'system', content: opening }] : []), ...(messages ?? input ?? written)];
  return all.flatMap(({ role, content, ...rest }) => {
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
    // An alternating request joins neighbouring texts with a blank line.
    const split = parts.flatMap((part) =>
      part.type === 'text' ? part.text.split('\n\n').map((text) => ({ type: 'text', text })) : [part],
    );
    const { providerOptions: _, ...keys } = rest;
    return [...split, ...(Object.keys(keys).length > 0 ? [keys] : [])].map((value) => ({ role, value }));
  });
}

function isSame(a, b): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  if (a instanceof URL) return a.href === b.href;
  const [keys, others] = [a, b].map((each) => Object.keys(each).filter((key) => !isMark(key, each[key])));
  return keys.length === others.length && keys.every((key, at) => key === others[at] && isSame(a[key], b[key]));
}

const isMark = (key, value): boolean =>
  key === 'cache_control' || (key === 'providerOptions' && value.anthropic?.cacheControl);
