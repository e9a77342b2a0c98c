import { describe, expect, it } from 'vitest';
import { fromPiMessage, parseTranscript } from '../../src/formats/index.js';
import { jsonLines, outline } from './outline.js';
import { pi } from './samples.js';

const read = (...rows: unknown[]) => parseTranscript(jsonLines([pi.header, ...rows]));

describe('Pi', () => {
  it('follows the active branch, with the summary of the one it left', () => {
    const summary = { type: 'branch_summary', id: 's', parentId: 'a', summary: 'tried b' };
    const transcript = read(pi.user('a', null), pi.user('b', 'a'), summary, pi.user('c', 's'));
    expect(outline(transcript)).toEqual(['user: a', 'user*: tried b', 'user: c']);
    expect(transcript.messages.map(({ id }) => id)).toEqual(['a', 's', 'c']);
  });

  it('starts again at a new root', () => {
    expect(outline(read(pi.user('a', null), pi.user('b', null)))).toEqual(['user: b']);
  });

  it('bridges a lost parent and a cycle', () => {
    expect(outline(read(pi.user('a', 'c'), pi.user('b', 'lost'), pi.user('c', 'b')))).toHaveLength(3);
  });

  it('keeps the history before a compaction and skips its summary', () => {
    const compaction = { type: 'compaction', id: 'x', parentId: 'a', summary: 'so far' };
    const transcript = read(pi.user('a', null), compaction, pi.user('b', 'x'));
    expect(outline(transcript)).toEqual(['user: a', 'user: b']);
    expect(transcript.compactions).toEqual([1]);
  });

  it('shows a shell command unless it was kept from the model', () => {
    const bash = { role: 'bashExecution', command: 'make', output: 'no rule', exitCode: 2 };
    const transcript = read(pi.entry('a', null, bash), pi.entry('b', 'a', { ...bash, excludeFromContext: true }));
    expect(outline(transcript)).toEqual(['user*: The user ran: make\nno rule\n[exit code 2]']);
    expect(transcript.problems).toEqual([]);
  });

  it('joins the sections of a system message', () => {
    const system = { role: 'system', content: 'Be brief.', sections: { tools: 'Use read.', gone: null } };
    expect(fromPiMessage(system)).toEqual({ role: 'system', content: 'Be brief.\n\nUse read.' });
  });

  it('reads thinking and images, and drops what is undefined in a live message', () => {
    const content = [
      { type: 'thinking', thinking: 'hm', thinkingSignature: 'sig' },
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'toolCall', id: 'a|b', name: 'read', arguments: { limit: undefined } },
    ];
    expect(fromPiMessage({ role: 'assistant', content, model: 'big', usage: { input: 1 } })).toStrictEqual({
      role: 'assistant',
      content: [
        { type: 'reasoning', text: 'hm', signature: 'sig' },
        { type: 'media', mediaType: 'image/png', data: 'AAAA' },
        { type: 'tool_call', id: 'a|b', name: 'read', input: {} },
      ],
      native: { pi: { model: 'big' } },
    });
  });

  it('walks a chain of 150,000 entries', () => {
    const rows = Array.from({ length: 150_000 }, (_, n) => pi.user(`m${n}`, `m${n - 1}`));
    expect(parseTranscript(jsonLines(rows)).messages).toHaveLength(150_000);
  });
});
