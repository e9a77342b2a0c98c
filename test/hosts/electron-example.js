import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const EXAMPLE = fileURLToPath(new URL('../../examples/electron/', import.meta.url));

const lock = join(EXAMPLE, 'package-lock.json');
const installedLock = join(EXAMPLE, 'node_modules', '.installed-lock');

if (!existsSync(installedLock) || !readFileSync(installedLock).equals(readFileSync(lock))) {
  // With no scripts, Electron brings its types and does not download its binary.
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: EXAMPLE });
  copyFileSync(lock, installedLock);
}

/** Loads one of the example's tools. */
export const requireTool = createRequire(lock);

/** Outside the repository, so that a bundle cannot lean on its packages. */
export const scratch = mkdtempSync(join(tmpdir(), 'historian-electron-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function buildExample() {
  execFileSync(process.execPath, [join(EXAMPLE, 'build.js'), scratch]);
  return join(scratch, 'app.asar');
}
