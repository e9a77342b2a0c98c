import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { scratchFolder } from './support/engine.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

it("runs the README's example in a project of its own", () => {
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
  const cwd = scratchFolder();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/historian-engine'));
  writeFileSync(join(cwd, 'example.mjs'), `${example}\nconsole.log(messages[0].content);`);
  expect(execFileSync(process.execPath, ['example.mjs'], { cwd, encoding: 'utf8' })).toBe('Why does the build fail?\n');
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
