import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readTranscript } from '../../src/formats/index.js';
import { blocksOf } from '../../src/model/message.js';
import { realTranscriptPath, realTranscripts } from '../support/transcripts.js';
import { jsonLines } from './outline.js';
import { sessions } from './samples.js';

const text = jsonLines(sessions.pi);

async function fileOf(bytes: Buffer): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'historian-formats-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const path = join(directory, 'codex.txt');
  await writeFile(path, bytes);
  return path;
}

describe('readTranscript', () => {
  it('loses only the last line of a file cut inside a character', async () => {
    const transcript = await readTranscript(await fileOf(Buffer.from(`${text}{"text":"é`).subarray(0, -1)));
    expect(transcript).toMatchObject({ format: 'pi', messages: { length: 3 }, problems: [{ line: 5 }] });
  });

  it.each([
    ['UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16 with no mark', Buffer.from(text.replace('é', 'e'), 'utf16le')],
    ['Latin-1', Buffer.from(text, 'latin1')],
  ])('says that %s is not UTF-8', async (_, bytes) => {
    await expect(readTranscript(await fileOf(bytes))).rejects.toMatchObject({
      code: 'unreadable-file',
      message: expect.stringContaining('save it as UTF-8'),
    });
  });

  it('names a path that is missing or a directory', async () => {
    const path = await fileOf(Buffer.from(text));
    await expect(readTranscript(`${path}.old`)).rejects.toThrow(`${path}.old: there is no such file`);
    await expect(readTranscript(join(path, '..'))).rejects.toThrow('it is a directory');
  });
});

describe('real transcripts', () => {
  it.for(realTranscripts)('reads $file', async ({ file, format, toolCalls }, context) => {
    const transcript = await readTranscript(realTranscriptPath(file, context));
    const blocks = transcript.messages.flatMap(({ content }) => blocksOf(content));
    const calls = blocks.flatMap((block) => (block.type === 'tool_call' ? [block.id] : []));
    expect(transcript.format).toBe(format);
    expect(calls).toHaveLength(toolCalls);
    expect(blocks.filter((block) => block.type === 'tool_result' && !calls.includes(block.callId))).toEqual([]);
    expect(transcript.problems.map(({ line }) => line)).toEqual(file.includes('bad-line') ? [1837] : []);
  });

  it.for([
    ['pi/refactor-two-compactions.jsonl', { messages: { length: 990 }, compactions: { length: 2 } }],
    ['openai-chat/mini-swe-agent-text-actions.traj.json', { messages: { length: 292 }, usage: { length: 145 } }],
    ['claude-code/image-and-compaction.jsonl', { compactions: { length: 1 } }],
    ['codex/aborts-and-bad-line.jsonl', { compactions: { length: 1 } }],
  ] as const)('finds the known figures of %s', async ([file, figures], context) => {
    expect(await readTranscript(realTranscriptPath(file, context))).toMatchObject(figures);
  });
});
