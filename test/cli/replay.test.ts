import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { engine, scratchFolder } from '../support/engine.js';
import { chat, fileWith, run, start } from './run.js';

const resultOf = async (...args) => JSON.parse((await run('replay', '--json', ...args)).stdout);

describe('historian replay', () => {
  it('prints one object, and leaves nothing behind', async () => {
    const { code, stdout, stderr, home } = await run('replay', fileWith(chat(3)), '--json');
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(JSON.parse(stdout)).toMatchObject({
      format: 'openai-chat',
      contextLimit: 128_000,
      messages: 8,
      toolCalls: 3,
      requests: 5,
      compartments: 0,
      swaps: 0,
      stalls: 0,
      degraded: 0,
      brokenPairs: 0,
      problems: [],
      session: null,
    });
    expect(readdirSync(home)).toEqual([]);
  });

  it('compacts a session that outgrows its window, and knows what it would have sent', async () => {
    const file = fileWith(chat(60));
    const [compacted, whole] = await Promise.all([resultOf(file, '--context-limit', '8000'), resultOf(file)]);
    expect(compacted.peakTokens).toBeLessThanOrEqual(8_000);
    expect(compacted.compartments).toBeGreaterThan(0);
    expect(compacted.swaps).toBeGreaterThan(0);
    expect(compacted.tokensSent).toBeLessThan(whole.tokensSent / 2);
    expect(compacted.tokensWithoutCompaction).toBe(whole.tokensSent);
  });

  it('warns of a damaged line, and reads the rest', async () => {
    const file = fileWith(`${chat(1)}{"role": "us\n${chat(0)}`);
    const { code, stdout, stderr } = await run('replay', file);
    expect(code).toBe(0);
    expect(stderr).toContain(`warning: ${file}:5: `);
    expect(stdout).toMatch(/^Messages +6, with 1 tool call$/m);
    expect(stdout).toMatch(/^Peak +[\d,]+ of 128,000 tokens/m);
    expect(stdout).toMatch(/^Problems +1, on line 5$/m);
    expect(await resultOf(file)).toMatchObject({ problems: [{ line: 5 }] });
  });

  it('logs events to stderr', async () => {
    const { stdout, stderr } = await run('replay', fileWith(chat(60)), '--context-limit=8000', '--verbose', '--json');
    for (const line of [/^idle → triggering$/m, /^no-op: /m, /^fired: /m, /^swapped: /m]) expect(stderr).toMatch(line);
    expect(stderr.match(/^published: L1/gm)).toHaveLength(JSON.parse(stdout).compartments);
  });

  it('counts a stall', async () => {
    const system = JSON.stringify({ role: 'system', content: 'rule '.repeat(6_000) });
    const { stalls } = await resultOf(fileWith(`${system}\n${chat(2)}`), '--context-limit', '8000');
    expect(stalls).toBeGreaterThan(0);
  });

  it('shows a progress bar on a terminal', async () => {
    const preload = 'Object.assign(process.stderr, { isTTY: true, columns: 80 })';
    const { stdout, stderr } = await start(['replay', fileWith(chat(3)), '--json'], { preload }).ended;
    expect(stderr).toContain('8/8 messages');
    expect(JSON.parse(stdout).messages).toBe(8);
  });

  it('keeps each replay in a session of its own, even when they run at once', async () => {
    const [file, path] = [fileWith(chat(3), 'monday.jsonl'), scratchFolder()];
    const [first, second] = await Promise.all([resultOf(file, '--store', path), resultOf(file, '--store', path)]);
    const [, third] = /^Session +(\S+), in /m.exec((await run('replay', file, '--store', path)).stdout);
    const ids = new Set([first.session, second.session, third]);
    expect(ids.size).toBe(3);
    const { historian } = await engine({ path });
    for (const id of ids) {
      expect(id).toMatch(/^monday-/);
      expect(await (await historian.session(id, { create: false })).messages()).toHaveLength(8);
    }
  });

  it.for(['SIGINT', 'SIGTERM', 'SIGHUP'])('leaves nothing behind on %s', async (signal) => {
    const { child, home, ended } = start(['replay', fileWith(chat(5_000)), '--verbose']);
    await once(child.stderr, 'data');
    expect(readdirSync(home)).toHaveLength(1);
    child.kill(signal);
    expect(await ended).toMatchObject({ signal, stdout: '' });
    expect(readdirSync(home)).toEqual([]);
  });

  it.for([
    ['no file', () => [], 2, "argument 'file'"],
    ...['0', '-5', '1.5', '48k', '', '9'.repeat(20)].map((limit) => [
      `the limit "${limit}"`,
      () => [fileWith(chat(1)), '--context-limit', limit],
      2,
      'whole number',
    ]),
    ['a store with no name', () => [fileWith(chat(1)), '--store', ''], 2, '--store'],
    ['a store that is a file', () => [fileWith(chat(1)), '--store', fileWith('')], 1, 'cannot open a store'],
    ['a missing file', () => ['gone.jsonl', '--store', 'kept'], 3, 'no such file'],
    ['an empty file', () => [fileWith('')], 3, 'empty'],
    ['an unknown file', () => [fileWith('Dear diary')], 3, 'not JSON'],
    ['a window that is too small', () => [fileWith(chat(1)), '--context-limit', '3'], 4, 'raise --context-limit'],
  ])('fails in one line on %s', async ([, args, exitCode, cause]) => {
    const { code, stdout, stderr, home } = await run('replay', '--json', ...args());
    expect({ code, stdout }).toEqual({ code: exitCode, stdout: '' });
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(stderr).toContain(cause);
    expect(readdirSync(home)).toEqual([]);
  });
});
