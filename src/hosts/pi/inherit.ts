import { open } from 'node:fs/promises';
import { type HistorianError, openHistorian } from '../../index.js';
import { historyOf } from './branch.js';
import type { PiContext } from './pi-types.js';

/** Gives a new fork its parent's summaries. The first `sync` takes back what the two do not share. */
export async function inherit(path: string, pi: PiContext['sessionManager']): Promise<void> {
  const file = pi.getHeader()?.parentSession;
  // The parent's file may be gone. The fork then writes its own summaries.
  const parentId = file && (await idIn(file).catch(() => undefined));
  if (!parentId) return;
  // Opening the parent would otherwise start its pending work, with a model that it did not choose.
  const historian = await openHistorian({ path, background: false });
  try {
    const parent = await historian.session(parentId, { create: false });
    const [opening] = await parent.messages({ limit: 1 });
    // A session that was handed a task names a parent too, but has a history of its own.
    if (opening && opening.id === historyOf(pi.getBranch())[0]?.id) await parent.fork(pi.getSessionId());
  } catch (error) {
    const { code } = error as HistorianError;
    if (code !== 'session-not-found' && code !== 'session-exists') throw error;
  } finally {
    await historian.close();
  }
}

async function idIn(path: string): Promise<string | undefined> {
  const file = await open(path);
  try {
    for await (const header of file.readLines()) return (JSON.parse(header) as { id?: string }).id;
    return undefined;
  } finally {
    await file.close();
  }
}
