import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { replay } from '../../src/cli/replay/replay.js';
import {
  fromAnthropicMessages,
  fromOpenAIChat,
  fromOpenAIResponses,
  readTranscript,
  toAnthropicMessages,
  toOpenAIChat,
  toOpenAIResponses,
} from '../../src/formats/index.js';
import { engine } from '../support/engine.js';
import { realTranscriptPath, realTranscripts } from '../support/transcripts.js';
import { mainWires, wireWatcher } from './wires.js';

describe('real transcripts', () => {
  it.for(realTranscripts)(
    '$file gives valid requests in every format',
    { timeout: 180_000 },
    async ({ file }, context) => {
      const { messages } = await readTranscript(realTranscriptPath(file, context));
      const { historian } = await engine();
      const watch = wireWatcher(mainWires);
      const problems = wireWatcher()(messages);
      const onRequest = (request) => problems.push(...watch(request));
      const { counts } = await replay(historian, messages, { session: 'real', contextLimit: 48_000, onRequest });
      expect(counts.requests).toBeGreaterThan(0);
      expect(problems.slice(0, 5)).toEqual([]);
    },
  );
});

describe('real files, out and back', () => {
  const read = (file, context) => readFileSync(realTranscriptPath(file, context), 'utf8');

  it.for(['signed-thinking-request', 'server-web-search-request'])('keeps all of %s', (name, context) => {
    const { system, messages } = JSON.parse(read(`anthropic-messages/${name}.json`, context));
    expect(toAnthropicMessages(fromAnthropicMessages({ system, messages }))).toEqual({ system, messages });
  });

  it("keeps all of Cline's blocks, its own kind as text", (context) => {
    const messages = fromAnthropicMessages(JSON.parse(read('anthropic-messages/cline-sdk-session.json', context)));
    const blocks = (list) => list.flatMap(({ content }) => content).map((block) => ({ ...block, native: undefined }));
    const back = blocks(fromAnthropicMessages(toAnthropicMessages({ messages, breakpoints: [] })));
    const expected = blocks(messages).map((block) =>
      block.type === 'opaque' ? { type: 'text', text: JSON.stringify(block.value) } : block,
    );
    expect(back.slice(0, expected.length)).toEqual(expected);
  });

  it.for([
    ['swe-agent-marshmallow.traj', 'history'],
    ['mini-swe-agent-text-actions.traj.json', 'messages'],
  ])('keeps all of %s but its repeated ids', ([name, key], context) => {
    const saved = JSON.parse(read(`openai-chat/${name}`, context))[key].filter(({ role }) => role !== 'exit');
    const said = ({ role, content, tool_calls: calls }) => ({
      role,
      content,
      calls: calls?.map((call) => call.function),
    });
    expect(toOpenAIChat(fromOpenAIChat(saved)).map(said)).toEqual(saved.map(said));
  });

  it.for(['images', 'aborts-and-bad-line'])('keeps the items of %s', (name, context) => {
    const items = read(`codex/${name}.jsonl`, context)
      .split('\n')
      .flatMap((line) => {
        try {
          const { type, payload } = JSON.parse(line);
          return type === 'response_item' && payload.type !== 'ghost_snapshot' ? [payload] : [];
        } catch {
          return [];
        }
      });
    // One file was published without its encrypted reasoning, and what is left of that cannot be sent.
    const sendable = items.filter((item) => item.type !== 'reasoning' || item.encrypted_content);
    // A developer's message between a call and its output moves behind the output.
    const apart = (list) => [true, false].map((side) => list.filter(({ role }) => (role === 'developer') === side));
    expect(apart(toOpenAIResponses(fromOpenAIResponses(items)).input)).toEqual(apart(sendable));
  });
});
