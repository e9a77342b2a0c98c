import { describe, expect, it } from 'vitest';
import { realTranscriptPath, realTranscripts } from '../support/transcripts.js';
import { run } from './run.js';

/** Each file's size with no compaction, rounded down to a thousand tokens. */
const TOKENS = {
  'pi/refactor-two-compactions.jsonl': 415_000,
  'claude-code/parallel-and-interrupts.jsonl': 78_000,
  'claude-code/image-and-compaction.jsonl': 149_000,
  'codex/aborts-and-bad-line.jsonl': 422_000,
  'codex/images.jsonl': 15_000,
  'opencode/aborts-and-parallel.json': 134_000,
  'openai-chat/swe-agent-marshmallow.traj': 7_000,
  'openai-chat/mini-swe-agent-text-actions.traj.json': 37_000,
  'anthropic-messages/cline-sdk-session.json': 19_000,
  'anthropic-messages/signed-thinking-request.json': 0,
  'anthropic-messages/server-web-search-request.json': 37_000,
};

const replays = realTranscripts.flatMap((transcript) =>
  (TOKENS[transcript.file] < 48_000 ? [48_000, 16_000] : [48_000]).map((limit) => ({ ...transcript, limit })),
);

describe('a real transcript', () => {
  it.for(replays)('$file replays at $limit', async ({ file, format, toolCalls, limit }, context) => {
    const path = realTranscriptPath(file, context);
    const { code, stdout, stderr } = await run('replay', path, '--context-limit', String(limit), '--json');
    expect({ code, stderr }).toMatchObject({ code: 0 });
    const result = JSON.parse(stdout);
    expect(result).toMatchObject({ format, toolCalls, brokenPairs: 0, stalls: 0 });
    expect(result.peakTokens).toBeLessThanOrEqual(limit);
    expect(result.compartments).toBeGreaterThanOrEqual(TOKENS[file] > limit ? 1 : 0);
  });
});
