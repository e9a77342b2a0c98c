import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Historian, Summarizer } from '../index.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` on the engine and closes it. With no `path` the store is temporary. */
export async function withHistorian<T>(
  path: string | undefined,
  work: (historian: Historian) => Promise<T>,
  summarizer?: Summarizer,
): Promise<T> {
  if (path === undefined) return withTemporaryFolder((folder) => withHistorian(folder, work, summarizer));
  const { openHistorian } = await import('../index.js');
  const historian = await openHistorian({ path, summarizer });
  try {
    return await work(historian);
  } finally {
    await historian.close();
  }
}

async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  let folder: string | undefined;
  const remove = (): void => {
    if (folder) rmSync(folder, { recursive: true, force: true });
    process.off('exit', remove);
    for (const signal of SIGNALS) process.off(signal, removeAndDie);
  };
  // Dying of the signal, rather than exiting, is what stops a shell's loop on Ctrl-C.
  const removeAndDie = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  // Listening comes first, so that no signal finds the folder unguarded.
  process.on('exit', remove);
  for (const signal of SIGNALS) process.on(signal, removeAndDie);
  try {
    folder = mkdtempSync(join(tmpdir(), 'historian-'));
    return await work(folder);
  } finally {
    remove();
  }
}
