import { spawn, spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { withClaim, claimFolder } from './claims.js';
import { PATIENCE_SECONDS } from './writes.js';

// What could kill this process, or hold it for ever, is tried in another.

const READ_ALL = `
const root = require(process.argv[1]).open({ path: process.argv[2], noSubdir: false, readOnly: true, maxDbs: 64 });
for (const name of [...root.getKeys()]) for (const _ of root.openDB(name, { encoding: 'binary', keyEncoding: 'binary' }).getRange());`;

/** lmdb-js makes the root database with an empty commit. The store is opened once the input ends. */
const COMMIT_NOTHING = `
const [{ openAsClass }, { readFileSync, writeSync }] = [require(process.argv[1]), require('node:fs')];
writeSync(1, 'ready');
readFileSync(0);
const Root = openAsClass({ path: process.argv[2], noSubdir: false });
writeSync(1, 'asking');
new Root(null, { isRoot: true });`;

const argumentsOf = (script: string, path: string): string[] => [
  '-e',
  script,
  createRequire(import.meta.url).resolve('lmdb'),
  path,
];

const asNode = (): NodeJS.ProcessEnv => ({ ...process.env, ELECTRON_RUN_AS_NODE: '1', BUN_BE_BUN: '1' });

/** LMDB does not write free pages at the end of its file, so a short one may be sound. Only reading it all tells. */
export function isReadable(path: string): boolean {
  const options = { env: asNode(), stdio: 'ignore' } as const;
  return withClaim(path, 'open', () => spawnSync(process.execPath, argumentsOf(READ_ALL, path), options).status === 0);
}

/** Whether a commit waits for longer than it should. Where no process can be started to try one, it is taken not to. */
export function isBlocked(path: string): Promise<boolean> {
  return new Promise<boolean>((resolve, reject) => {
    const child = spawn(process.execPath, argumentsOf(COMMIT_NOTHING, path), {
      env: asNode(),
      stdio: ['pipe', 'pipe', 'ignore'],
      timeout: 6 * PATIENCE_SECONDS * 1_000,
    });
    let patience: NodeJS.Timeout | undefined;
    let endClaim: (() => void) | undefined;
    child.on('error', reject).on('close', () => {
      endClaim?.();
      clearTimeout(patience);
      resolve(child.killed && child.signalCode === 'SIGKILL');
    });
    child.stdout.once('data', () => {
      endClaim = claimFolder(path, 'open');
      child.stdin.on('error', reject).end();
      child.stdout.once('data', () => {
        endClaim!();
        patience = setTimeout(() => child.kill('SIGKILL'), PATIENCE_SECONDS * 1_000);
      });
    });
  }).catch(() => false);
}
