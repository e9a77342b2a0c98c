import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { scratchFolder } from './support/engine.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

function projectWithExample() {
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
  const cwd = scratchFolder();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/historian-engine'));
  return { cwd, example };
}

it("runs the README's example in a project of its own", () => {
  const { cwd, example } = projectWithExample();
  writeFileSync(join(cwd, 'example.mjs'), `${example}\nconsole.log(messages[0].content);`);
  expect(execFileSync(process.execPath, ['example.mjs'], { cwd, encoding: 'utf8' })).toBe('Why does the build fail?\n');
});

it("type-checks it, and every entry's declarations, without skipLibCheck", () => {
  const { cwd, example } = projectWithExample();
  const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const entries = Object.keys(exports).filter((entry) => exports[entry].types);
  const imports = entries.map((entry) => `import '${posix.join('historian-engine', entry)}';\n`);
  writeFileSync(join(cwd, 'example.mts'), imports.join('') + example);
  const flags = [
    '--strict',
    '--noEmit',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    join(ROOT, 'node_modules/@types'),
  ];
  const checked = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'example.mts'], { cwd, encoding: 'utf8' });
  expect(checked).toMatchObject({ stdout: '', status: 0 });
});

it('links only to pages that exist, and to every page from the README', () => {
  const pages = readdirSync(join(ROOT, 'docs')).flatMap((file) => (file.endsWith('.md') ? `docs/${file}` : []));
  const linksOf = (page) =>
    Array.from(readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, link]) =>
      join(dirname(page), link),
    );
  expect(['README.md', ...pages].flatMap(linksOf).filter((link) => !existsSync(join(ROOT, link)))).toEqual([]);
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(pages));
});
