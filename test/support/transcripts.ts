import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { TestContext } from 'vitest';

const directory = new URL('../../../shared/transcripts/', import.meta.url);

/** Public transcripts as their tools saved them. They belong to other projects, so they stay outside this one. */
export const realTranscripts = [
  { file: 'pi/refactor-two-compactions.jsonl', format: 'pi', toolCalls: 454 },
  { file: 'claude-code/parallel-and-interrupts.jsonl', format: 'claude-code', toolCalls: 129 },
  { file: 'claude-code/image-and-compaction.jsonl', format: 'claude-code', toolCalls: 127 },
  { file: 'codex/aborts-and-bad-line.jsonl', format: 'codex', toolCalls: 445 },
  { file: 'codex/images.jsonl', format: 'codex', toolCalls: 10 },
  { file: 'opencode/aborts-and-parallel.json', format: 'opencode', toolCalls: 102 },
  { file: 'openai-chat/swe-agent-marshmallow.traj', format: 'openai-chat', toolCalls: 11 },
  { file: 'openai-chat/mini-swe-agent-text-actions.traj.json', format: 'openai-chat', toolCalls: 0 },
  { file: 'anthropic-messages/cline-sdk-session.json', format: 'anthropic-messages', toolCalls: 11 },
  { file: 'anthropic-messages/signed-thinking-request.json', format: 'anthropic-messages', toolCalls: 0 },
  { file: 'anthropic-messages/server-web-search-request.json', format: 'anthropic-messages', toolCalls: 1 },
] as const;

export type RealTranscriptFile = (typeof realTranscripts)[number]['file'];

/** The path of a real transcript. Skips the calling test when the file is absent. */
export function realTranscriptPath(file: RealTranscriptFile, context: Pick<TestContext, 'skip'>): string {
  const path = fileURLToPath(new URL(file, directory));
  context.skip(!existsSync(path), `${file} is not in ../shared/transcripts`);
  return path;
}
