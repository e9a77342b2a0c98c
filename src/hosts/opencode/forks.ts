import type { Historian, Message, Session } from '../../index.js';

/** A fork has new ids and no link to its origin, but its messages keep their times. */
export function familyOf(history: readonly Message[]): number | null {
  return history[0]?.time ?? null;
}

/** Starts a session from the one that shares most of its history, so that no summary is paid for twice. */
export async function adoptFork(historian: Historian, id: string, history: readonly Message[]): Promise<void> {
  let best: { origin: Session; shared: number; at: number } | undefined;
  for await (const origin of relativesOf(historian, familyOf(history))) {
    const stored = await origin.messages({ limit: history.length });
    const differs = stored.findIndex(({ time, role }, at) => time !== history[at]?.time || role !== history[at]?.role);
    const shared = differs === -1 ? stored.length : differs;
    if (shared > (best?.shared ?? 0)) best = { origin, shared, at: stored[shared - 1]!.seq };
  }
  await best?.origin.fork(id, { at: best.at });
}

async function* relativesOf(historian: Historian, family: number | null): AsyncGenerator<Session> {
  let after: string | null | undefined;
  while (after !== null) {
    const page = await historian.sessions(after === undefined ? {} : { after });
    for (const { id, meta } of page.sessions) {
      if ((meta as { family?: unknown } | null)?.family === family) yield historian.session(id, { create: false });
    }
    after = page.next;
  }
}
