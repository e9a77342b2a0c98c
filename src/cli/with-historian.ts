import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Historian, HistorianOptions, Session, Summarizer } from '../index.js';
import { SIGNALS } from './exit.js';
import { placeOf, type StoreFlags } from './record-flags.js';

/** Runs `work` on the engine and closes it. With no `store`, it is a temporary one, and has no record. */
export async function withHistorian<T>(
  { store, record }: Partial<StoreFlags>,
  work: (historian: Historian) => Promise<T>,
  summarizer?: Summarizer,
): Promise<T> {
  if (store === undefined) return withTemporaryFolder((path) => withEngine({ path, summarizer }, work));
  return withEngine({ path: store, record, summarizer }, work);
}

/** Runs `work` on a session that exists, in an engine that summarizes nothing but a wrapup. */
export function withStoredSession<T>(
  flags: StoreFlags,
  id: string,
  work: (session: Session, historian: Historian) => Promise<T>,
  summarizer?: Summarizer,
): Promise<T> {
  return withEngine({ ...placeOf(flags), summarizer, create: false, background: false }, async (historian) =>
    work(await historian.session(id, { create: false }), historian),
  );
}

/** It never resumes: the pending work of other sessions is for their host's summarizer. */
export async function openEngine(options: HistorianOptions): Promise<Historian> {
  const { openHistorian } = await import('../index.js');
  return openHistorian({ ...options, resume: false });
}

export async function withEngine<T>(options: HistorianOptions, work: (historian: Historian) => Promise<T>): Promise<T> {
  const historian = await openEngine(options);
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
