import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

// Bundles the report's page into dist, so that its libraries are no dependencies of the package.

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** A library's own dependencies count too, since its build may have inlined them. */
function noticesOf(name) {
  const read = (file) => readFileSync(join(ROOT, 'node_modules', name, file), 'utf8');
  const { version, dependencies = {} } = JSON.parse(read('package.json'));
  return [`${name} ${version}\n\n${read('LICENSE').trim()}`, ...Object.keys(dependencies).flatMap(noticesOf)];
}

const { outputFiles, metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: ['src/report/page/main.ts', 'src/report/page/page.css'].map((path) => ({ in: path, out: 'page' })),
  outdir: 'dist/src/report',
  bundle: true,
  preserveSymlinks: true,
  minify: true,
  target: 'es2023',
  legalComments: 'none',
  metafile: true,
  write: false,
});

const libraries = Object.keys(metafile.inputs).flatMap(
  (input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? [],
);
// In the script itself, the notices travel with every report.
const banner = `/*!\n${[...new Set(libraries.flatMap(noticesOf))].join('\n\n')}\n*/\n`.replaceAll('\r', '');

for (const { path, text } of outputFiles) writeFileSync(path, path.endsWith('.js') ? banner + text : text);
