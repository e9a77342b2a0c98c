import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/engine.js';

const SCRIPT = fileURLToPath(new URL('heap-host.js', import.meta.url));

async function outputOf(story, flags = []) {
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, SCRIPT, story, scratchFolder()]);
  return JSON.parse(stdout);
}

it('I2: the text of a deleted session leaves the heap', { timeout: 120_000 }, async () => {
  const { whileHeld, afterDeleting } = await outputOf('delete', ['--expose-gc']);
  expect(whileHeld).toBeGreaterThan(2);
  expect(afterDeleting).toBeLessThan(1.5);
});

it('I2: the search thread ends with the last session whose index it holds', async () => {
  expect(await outputOf('search')).toEqual({ whileOneIsLeft: 1, afterDeleting: 0 });
});

it.each(['text', 'Han', 'tiny messages'])(
  'I2: unawaited appends of %s are refused before a small heap is full',
  { timeout: 120_000 },
  async (story) => {
    expect(await outputOf(story, ['--max-old-space-size=128'])).toBe('overloaded');
  },
);
