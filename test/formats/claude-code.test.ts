import { describe, expect, it } from 'vitest';
import { parseTranscript } from '../../src/formats/index.js';
import { jsonLines, outline } from './outline.js';
import { claude, toolResult, toolUse } from './samples.js';

const { user, assistant } = claude;
const read = (...rows: unknown[]) => parseTranscript(jsonLines(rows));
const opening = [user('a', null), assistant('b', 'a')];

describe('Claude Code', () => {
  it('joins the rows of a response and keeps every result of its parallel calls', () => {
    const transcript = read(
      user('a', null),
      assistant('b', 'a', toolUse('c1'), 'response'),
      user('c', 'b', [toolResult('c1')]),
      assistant('d', 'b', toolUse('c2'), 'response'),
      user('e', 'd', [toolResult('c2')]),
    );
    expect(outline(transcript)).toEqual([
      'user: a',
      'assistant: call c1 | call c2',
      'tool: result c1',
      'tool: result c2',
    ]);
    expect(transcript.usage).toEqual([{ before: 1, inputTokens: 100 }]);
  });

  it('leaves out what a rewind undid', () => {
    const transcript = read(...opening, user('old', 'b'), assistant('wrong', 'old'), user('new', 'b'));
    expect(outline(transcript)).toEqual(['user: a', 'assistant: b', 'user: new']);
  });

  it('keeps the history before a missing parent or a new root', () => {
    expect(outline(read(...opening, user('c', 'lost'), user('d', null)))).toHaveLength(4);
  });

  it('reads a repeated row or block once', () => {
    const again = assistant('c', 'b', { type: 'text', text: 'b' }, 'b');
    expect(outline(read(...opening, ...opening, again))).toEqual(['user: a', 'assistant: b']);
  });

  it('leaves out a sidechain unless the file has nothing else', () => {
    const side = user('side', null, 'search', { isSidechain: true });
    expect(outline(read(...opening, side))).toEqual(['user: a', 'assistant: b']);
    expect(outline(read(side))).toEqual(['user: search']);
  });

  it('marks a compaction once and skips its summary', () => {
    const boundary = {
      type: 'system',
      subtype: 'compact_boundary',
      uuid: 'x',
      parentUuid: null,
      logicalParentUuid: 'b',
    };
    const transcript = read(...opening, boundary, user('s', 'x', 'so far', { isCompactSummary: true }), user('c', 's'));
    expect(outline(transcript)).toEqual(['user: a', 'assistant: b', 'user: c']);
    expect(transcript.compactions).toEqual([2]);
  });

  it.each([
    ['skill text', { isMeta: true }, true],
    ['[Request interrupted by user]', {}, true],
    ['<local-command-stdout>done</local-command-stdout>', {}, true],
    ['<command-name>/exit</command-name><command-args></command-args>', {}, true],
    ['<command-name>/fix</command-name><command-args>the build</command-args>', {}, undefined],
    ['<system-reminder>note</system-reminder> fix it', {}, undefined],
    ['<div>why is this blank?</div>', {}, undefined],
  ])('tells whether a person typed %s', (content, rest, synthetic) => {
    expect(read(user('a', null, content, rest)).messages[0]?.synthetic).toBe(synthetic);
  });

  it('reads a prompt that was queued while the model worked', () => {
    const attachment = { type: 'queued_command', prompt: 'and the docs' };
    expect(outline(read(...opening, { type: 'attachment', uuid: 'q', parentUuid: 'b', attachment }))[2]).toBe(
      'user: and the docs',
    );
  });
});
