import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, it } from 'vitest';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

it('shows the machine as it is in docs/cycle.md', () => {
  const check = spawnSync(process.execPath, [fromRoot('scripts/draw-cycle.js'), '--check'], { encoding: 'utf8' });
  expect(check).toMatchObject({ status: 0, stderr: '' });
});

it('reaches no report code from the core', async () => {
  const { metafile } = await build({
    absWorkingDir: fromRoot(''),
    entryPoints: ['dist/src/index.js'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    metafile: true,
    write: false,
  });
  const loaded = Object.keys(metafile.inputs);
  expect(loaded).toContain('dist/src/engine/historian.js');
  expect(loaded.filter((file) => file.startsWith('dist/src/report/'))).toEqual([]);
});
