import { isFilled, isObject, matches, Problems, TOOL_NAME } from './problems.js';

const KEYS = {
  text: ['text', 'citations', 'cache_control'],
  image: ['source', 'cache_control'],
  document: ['source', 'title', 'context', 'citations', 'cache_control'],
  thinking: ['thinking', 'signature'],
  redacted_thinking: ['data'],
  tool_use: ['id', 'name', 'input', 'caller', 'cache_control'],
  tool_result: ['tool_use_id', 'content', 'is_error', 'cache_control'],
};

const ALLOWED = {
  system: /^text$/,
  user: /^(?:text|image|document|search_result|container_upload|tool_result)$/,
  assistant: /^(?:text|(?:redacted_)?thinking|(?:server_|mcp_)?tool_use|\w+_tool_result)$/,
  result: /^(?:text|image|document|search_result|tool_reference)$/,
};

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

/** What the Messages API would refuse in `{ system, messages }`. Roles must alternate, as on Bedrock. */
export function checkAnthropicMessages({ system, messages }): string[] {
  const problems = new Problems();
  const marks = [];
  const ids = new Set();
  const serverCalls = new Set();
  let open = new Set();

  const checkBlock = (block, where, place) => {
    problems.require(ALLOWED[where]?.test(block.type), place, `${block.type} is not allowed in ${where} content`);
    if (KEYS[block.type]) problems.onlyKeys(block, ['type', ...KEYS[block.type]], place);
    if (block.cache_control) marks.push(place);
    if (block.type === 'text') problems.text(block.text, place);
    if (block.type === 'thinking') problems.require(isFilled(block.signature), place, 'unsigned thinking');
    if (block.type === 'redacted_thinking') problems.require(isFilled(block.data), place, 'unsigned thinking');
    if (block.type === 'image' || block.type === 'document') problems.require(hasSource(block), place, 'bad source');
    if (block.type.endsWith('tool_use')) {
      problems.require(matches(block.id, /^[\w-]+$/) && !ids.has(block.id), place, 'bad or repeated id');
      problems.require(matches(block.name, TOOL_NAME), place, 'bad tool name');
      problems.require(isObject(block.input), place, 'input is not an object');
      ids.add(block.id);
      (block.type === 'tool_use' ? open : serverCalls).add(block.id);
    } else if (block.type === 'tool_result') {
      problems.require(open.delete(block.tool_use_id), place, 'result without a call in the turn before');
      problems.require(!block.is_error || block.content?.length > 0, place, 'empty error');
      for (const inner of blocksOf(block.content || [])) checkBlock(inner, 'result', `${place}.content`);
    } else if (block.type.endsWith('_tool_result')) {
      problems.require(serverCalls.delete(block.tool_use_id), place, 'server result without its call');
    }
  };

  for (const block of blocksOf(system)) checkBlock(block, 'system', 'system');
  problems.require(messages[0]?.role === 'user', 'messages', 'must open with a user turn');
  problems.require(messages.at(-1)?.role === 'user', 'messages', 'must end on a user turn');
  for (const [at, message] of messages.entries()) {
    const { role } = message;
    const place = `messages.${at}`;
    const blocks = blocksOf(message.content);
    problems.onlyKeys(message, ['role', 'content'], place);
    problems.require(role === 'user' || role === 'assistant', place, `unknown role ${role}`);
    problems.require(role !== messages[at - 1]?.role, place, 'roles must alternate');
    problems.require(blocks.length > 0, place, 'empty content');
    problems.require(!blocks.at(-1)?.type.endsWith('thinking'), place, 'ends in thinking');
    const results = blocks.filter(({ type }) => type === 'tool_result').length;
    problems.require(
      blocks.findLastIndex(({ type }) => type === 'tool_result') < results,
      place,
      'results must come first',
    );
    for (const [index, block] of blocks.entries()) checkBlock(block, role, `${place}.content.${index}`);
    if (role === 'assistant') continue;
    problems.require(open.size === 0, place, 'unanswered call');
    open = new Set();
  }
  problems.require(serverCalls.size === 0, 'messages', 'unanswered server call');
  problems.require(marks.length <= 4, 'request', 'more than four cache marks');
  return problems.list;
}

function hasSource({ type, source }): boolean {
  if (source?.type === 'url') return matches(source.url, /^https?:\/\//);
  if (source?.type === 'file') return isFilled(source.file_id);
  if (source?.type !== 'base64') return type === 'document' && ['text', 'content'].includes(source?.type);
  const types = type === 'image' ? /^image\/(?:png|jpeg|gif|webp)$/ : /^application\/pdf$/;
  return matches(source.media_type, types) && isFilled(source.data);
}
