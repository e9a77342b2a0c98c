import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, it } from 'vitest';

const ROOT = new URL('../', import.meta.url);

/** The rooms that every part may import, each with those of them that it may import itself. */
const BASE = {
  basics: [],
  pacing: ['basics'],
  json: ['model', 'pacing'],
  model: ['basics'],
  wording: ['model'],
  agents: ['model'],
  validation: ['json', 'model'],
  providers: ['basics', 'model'],
  tokens: ['basics', 'json', 'model', 'pacing', 'providers'],
  'session-index': ['basics', 'model', 'providers', 'tokens'],
};

/** What each other part may import besides. `index` is the public entry. */
const MAY_IMPORT = {
  plan: [],
  salience: [],
  memory: [],
  budget: [],
  compile: ['memory', 'plan', 'salience'],
  summarize: ['salience', 'plan', 'compile', 'formats'],
  formats: ['compile'],
  store: ['memory'],
  postgres: ['memory', 'store'],
  recall: ['salience', 'summarize', 'store'],
  embedders: ['summarize', 'workers'],
  machines: ['plan'],
  workers: ['plan', 'store', 'recall', 'remote', 'engine'],
  engine: ['budget', 'memory', 'machines', 'workers', 'store', 'summarize', 'compile', 'plan', 'recall'],
  maintenance: ['memory', 'engine', 'store', 'plan'],
  index: ['engine', 'maintenance', 'formats', 'recall', 'summarize'],
  hosts: ['index', 'formats'],
  proxy: ['index', 'formats', 'hosts'],
  remote: ['index'],
  report: ['index', 'machines', 'store', 'salience'],
  mcp: ['index', 'recall', 'hosts', 'proxy'],
  cli: ['embedders', 'postgres', 'mcp', 'proxy', 'formats', 'index', 'engine', 'maintenance', 'summarize', 'report'],
};

/** The packages that one part keeps to itself. */
const OWNERS = { lmdb: ['store'], piscina: ['engine'], comlink: ['remote'], minisearch: ['recall'], pg: ['postgres'] };

const partOf = (file) => /^(?:src\/)?([\w-]+)/.exec(file)[1];

const imports = ['src', 'machines', 'workers']
  .flatMap((folder) => readdirSync(new URL(folder, ROOT), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    Array.from(readFileSync(new URL(file, ROOT), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g), ([, name]) => ({
      file,
      name,
    })),
  );

it('imports one way', () => {
  const strays = imports.filter(({ file, name }) => {
    if (!name.startsWith('.')) return OWNERS[name] && !OWNERS[name].includes(partOf(file));
    const part = partOf(file);
    const allowed = BASE[part] ?? [...Object.keys(BASE), ...MAY_IMPORT[part]];
    return ![part, ...allowed].includes(partOf(posix.join(file, '..', name)));
  });
  expect(imports.length).toBeGreaterThan(500);
  expect(strays).toEqual([]);
});

/** The files that are left once all that only leads into or out of a circle is taken away. */
function inCircles(edges) {
  const importers = new Set(edges.map(({ file }) => file));
  const imported = new Set(edges.map(({ target }) => target));
  const left = edges.filter(({ file, target }) => importers.has(target) && imported.has(file));
  return left.length === edges.length ? [...importers] : inCircles(left);
}

it('has no files that import each other in a circle, if only for a type', () => {
  const edges = imports
    .filter(({ name }) => name.startsWith('.'))
    .map(({ file, name }) => ({
      file: file.replace(/x$/, ''),
      target: posix.join(file, '..', name).replace(/\.js$/, '.ts'),
    }));
  expect(inCircles(edges)).toEqual([]);
  expect(inCircles([...edges, { file: 'src/model/range.ts', target: 'src/model/state.ts' }])).toContain(
    'src/model/range.ts',
  );
});

it('keeps plan, compile, budget and the machines free of I/O', () => {
  const pure = imports.filter(({ file }) => ['plan', 'compile', 'budget', 'machines'].includes(partOf(file)));
  expect(pure.filter(({ name }) => !name.startsWith('.') && name !== 'xstate')).toEqual([]);
});
