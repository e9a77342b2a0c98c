import { describe, expect, it } from 'vitest';
import { parseTranscript } from '../../src/formats/index.js';
import { jsonLines, outline } from './outline.js';
import { sessions } from './samples.js';

const reverseKeys = (_: string, value: unknown) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const user = (content: string, rest = {}) => ({ role: 'user', content, ...rest });
const line = (content: string) => JSON.stringify(user(content));

describe.each(Object.entries(sessions))('a %s session', (format, rows) => {
  const text = jsonLines(rows);

  it('is recognized and read', () => {
    const transcript = parseTranscript(text);
    expect(transcript).toMatchObject({ format, problems: [], usage: [{ before: 1, inputTokens: 100 }] });
    expect(outline(transcript)).toEqual(['user: café', 'assistant: call c1', 'tool: result c1']);
  });

  it.each([
    ['a byte-order mark', `\uFEFF${text}`],
    ['CRLF and blank lines', text.replaceAll('\n', '\r\n \r\n')],
    ['CR alone', text.replaceAll('\n', '\r')],
    ['other key order', rows.map((row) => JSON.stringify(row, reverseKeys)).join('\n')],
    ['indented rows', rows.map((row) => JSON.stringify(row, null, 2)).join('\n')],
    ['an array around it', JSON.stringify(rows)],
    ['an object around it', JSON.stringify({ messages: rows }, null, 2)],
  ])('reads the same with %s', (_, variant) => {
    expect(parseTranscript(variant)).toEqual(parseTranscript(text));
  });

  it('survives a damaged first line and a last line cut short', () => {
    expect(parseTranscript(`pe":"x"}\n${text}{"type":"mess`)).toEqual({
      ...parseTranscript(text),
      problems: [
        { line: 1, message: 'skipped: not valid JSON' },
        { line: rows.length + 2, message: 'skipped: the last line was cut short' },
      ],
    });
  });
});

describe('parseTranscript', () => {
  it('recovers two objects on a line, and names it', () => {
    const transcript = parseTranscript(`${line('a')}\n\n${line('"}{')}${line('c')}\n`);
    expect(outline(transcript)).toEqual(['user: a', 'user: "}{', 'user: c']);
    expect(transcript.problems).toEqual([{ line: 3, message: '2 JSON objects on one line; all were read' }]);
  });

  it('reads a document that follows a line of chatter', () => {
    const transcript = parseTranscript(`Exporting\n${JSON.stringify({ messages: sessions.opencode }, null, 2)}`);
    expect(transcript).toMatchObject({ format: 'opencode', problems: [{ line: 1 }] });
  });

  it('reads the NaN and Infinity that Python writes', () => {
    const transcript = parseTranscript(`{"messages":[${line('"NaN"')}],"cost":NaN,"limit":-Infinity}`);
    expect(transcript).toMatchObject({ messages: [{ content: '"NaN"' }], problems: [] });
  });

  it('names the entries of a document that it skips', () => {
    expect(parseTranscript(JSON.stringify([user('a'), 7, { role: 'critic', content: 'no' }])).problems).toEqual([
      { message: 'skipped entry 2: not a JSON object' },
      { message: 'skipped entry 3: unknown role "critic"' },
    ]);
  });

  it('reads the longest of several conversations', () => {
    const transcript = parseTranscript(jsonLines([{ messages: [user('a'), user('b')] }, { messages: [user('c')] }]));
    expect(outline(transcript)).toEqual(['user: a', 'user: b']);
    expect(transcript.problems).toMatchObject([{ line: 2 }]);
  });

  it('keeps only the ids that are unique', () => {
    const { messages } = parseTranscript(jsonLines(['x', 'y', 'x'].map((id) => user('a', { id }))));
    expect(messages.map(({ id }) => id)).toEqual([undefined, 'y', undefined]);
  });

  it('gives values that can be serialized, however deep or large', () => {
    const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
    const { messages } = parseTranscript(`{"role":"user","ts":1e999,"content":[{"type":"x","n":1e999,"v":${deep}}]}`);
    expect(JSON.parse(JSON.stringify(messages))).toStrictEqual(messages);
  });

  it.each([
    [' \n', 'empty-transcript', 'is empty'],
    ['{"messages":[]}', 'empty-transcript', 'list of messages is empty'],
    ['{"type":"session","cwd":"/"}', 'empty-transcript', 'pi transcript holds no messages'],
    ['Dear diary', 'unknown-format', 'not JSON'],
    ['{"name":"a package"}', 'unknown-format', 'Claude Code'],
    [`[\n  ${line('a')},\n  ${line('b')}\n`, 'unreadable-file', 'cut short'],
  ])('refuses %j as %s', (text, code, cause) => {
    expect(() => parseTranscript(text)).toThrow(
      expect.objectContaining({ code, message: expect.stringContaining(cause) }),
    );
  });
});
