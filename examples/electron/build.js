import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createPackageWithOptions } from '@electron/asar';
import { build } from 'esbuild';

// node build.js [FOLDER] writes FOLDER/app.asar and FOLDER/app.asar.unpacked.

const here = import.meta.dirname;
const out = resolve(process.argv[2] ?? join(here, 'build'));
const app = join(out, 'app');
const bundle = (options) => build({ absWorkingDir: here, bundle: true, outdir: app, ...options });
const writeJson = (path, value) => writeFileSync(join(app, path), JSON.stringify(value));

for (const stale of [app, `${app}.asar.unpacked`]) rmSync(stale, { recursive: true, force: true });

await bundle({
  entryPoints: { main: 'src/engine.ts', worker: 'src/worker.ts' },
  outdir: join(app, 'engine'),
  platform: 'node',
  format: 'esm',
  splitting: true, // the tokenizer's vocabulary is then read only when it is needed
  external: ['lmdb', 'piscina'], // they find their binaries and thread files beside themselves
});
await bundle({ entryPoints: ['src/main.ts'], platform: 'node', format: 'esm', external: ['electron'] });
// A sandboxed preload script cannot be an ES module.
await bundle({
  entryPoints: ['src/preload.ts'],
  format: 'cjs',
  external: ['electron'],
  outExtension: { '.js': '.cjs' },
});
await bundle({ entryPoints: ['src/renderer.ts', 'src/index.html'], loader: { '.html': 'copy' } });

writeJson('package.json', { name: 'historian-agent', version: '0.1.0', type: 'module', main: 'main.js' });
writeJson('engine/package.json', { type: 'module' });

// The two external packages and all that they need. Binaries for other platforms are listed but not installed.
const { packages } = JSON.parse(readFileSync(join(here, 'package-lock.json'), 'utf8'));
for (const [path, { dev }] of Object.entries(packages))
  if (path && !dev && existsSync(join(here, path)))
    cpSync(join(here, path), join(app, 'engine', path), { recursive: true });

await createPackageWithOptions(app, `${app}.asar`, { unpackDir: 'engine' });
