import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/engine.js';

/** Appends what `expression` makes, in a process with a capped heap. A hang ends with the test's own time limit. */
async function outcomeOf(expression, heapMb) {
  const program = `
    import { LIMITS, openHistorian } from 'historian-engine';
    const historian = await openHistorian({ path: process.argv[1] });
    const session = await historian.session('a');
    const user = (content, more) => ({ role: 'user', content, ...more });
    const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 0);
    const outcome = await session.append(${expression}).then(() => 'stored', (error) => error.code);
    console.log(outcome, (await session.status()).messages);
    await historian.close();`;
  const flags = [`--max-old-space-size=${heapMb}`, '--input-type=module', '-e', program, scratchFolder()];
  return (await promisify(execFile)(process.execPath, flags, { timeout: 100_000 })).stdout.trim();
}

it.each([
  ['a message', `[user('x'.repeat(LIMITS.messageCharacters + 1))]`, 'too-large', 128],
  [
    'shared parts that spell out without end',
    `[user('x', { native: nest(200, (inner) => [inner, inner]) })]`,
    'too-large',
    128,
  ],
  ['a batch', `Array(LIMITS.batchMessages + 1).fill(user('x'))`, 'too-large', 128],
  ["a batch's size", `Array(1_000).fill(user('x'.repeat(2 ** 20)))`, 'too-large', 128],
  ['depth', `[user('x', { native: nest(1_000_000, (inner) => [inner]) })]`, 'invalid-input', 128],
  ['an id', `[user('x', { id: 'i'.repeat(LIMITS.idCharacters + 1) })]`, 'too-large', 128],
])('refuses %s past the limit', async (_, expression, code, heapMb) => {
  expect(await outcomeOf(expression, heapMb)).toBe(`${code} 0`);
});

it.each([
  ['words', `'some words here '.repeat(655_360)`],
  ['one character', `'x'.repeat(10 * 2 ** 20)`],
])('takes a message of 10 MB of %s', async (_, text) => {
  expect(await outcomeOf(`[user(${text})]`, 256)).toBe('stored 1');
});
