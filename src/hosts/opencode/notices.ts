import type { Client, Part, Prompt, UserInfo } from './host.js';
import { dataOf } from './reply.js';

/** A prompt that names no agent or model would switch the session to the defaults. */
export function promptAfter(turn: UserInfo | undefined, part: Part): Prompt {
  if (!turn) return { parts: [part] };
  const { variant, ...model } = turn.model;
  return { parts: [part], agent: turn.agent, model, variant, system: turn.system };
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Never rejects, since it is what reports a failure. */
export async function warn(client: Client, message: string): Promise<void> {
  await Promise.allSettled([
    client.tui.showToast({ body: { title: 'Historian', message, variant: 'error' } }),
    client.app.log({ body: { service: 'historian', level: 'error', message } }),
  ]);
}

/**
 * Shows text that no model is sent. It is a toast during a turn, since OpenCode would answer any new message, and before
 * the first, since OpenCode takes a session's title from its first message or not at all.
 */
export async function show(client: Client, id: string, turn: UserInfo | undefined, text: string): Promise<void> {
  const status = (await dataOf(client.session.status()))[id];
  if (!turn || (status && status.type !== 'idle')) {
    await dataOf(client.tui.showToast({ body: { title: 'Historian', message: text, variant: 'info' } }));
  } else {
    const body = { ...promptAfter(turn, { type: 'text', text, ignored: true }), noReply: true };
    await dataOf(client.session.prompt({ path: { id }, body }));
  }
}
