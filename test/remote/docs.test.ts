import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

it.each(['remote', 'electron'])('every snippet of docs/%s.md comes from the example that it links to', (name) => {
  const url = new URL(`../../docs/${name}.md`, import.meta.url);
  const page = readFileSync(url, 'utf8');
  const snippets = [...page.matchAll(/\]\((\S+)\):\n\n```[jt]s\n(.*?)```/gs)];
  expect(snippets).toHaveLength(page.match(/```[jt]s\n/g).length);
  for (const [, file, code] of snippets) expect(readFileSync(new URL(file, url), 'utf8')).toContain(code);
});
