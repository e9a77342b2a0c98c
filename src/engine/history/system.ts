import { sum } from '../../basics/arithmetic.js';
import { textOf } from '../../model/message.js';
import type { SessionState } from '../../model/state.js';
import { type CheckedMessage, weighAll } from './checked-message.js';
import type { Pool } from '../runtime/pool.js';

/** Parts a list into the system messages that open it and the rest. */
export function splitOpening(batch: readonly CheckedMessage[]): [opening: CheckedMessage[], rest: CheckedMessage[]] {
  const end = batch.findIndex(({ role }) => role !== 'system');
  return end === -1 ? [[...batch], []] : [batch.slice(0, end), batch.slice(end)];
}

export function systemText(opening: readonly CheckedMessage[]): string {
  return opening.map(({ message }) => textOf(message.content)).join('\n\n');
}

/** The state in which these messages are the system text. It is empty where they already are. */
export async function withSystem(
  state: SessionState,
  opening: readonly CheckedMessage[],
  pool: Pool,
  messages = opening.length,
): Promise<Partial<SessionState>> {
  const text = systemText(opening);
  if (text === state.system.text) return {};
  if (text !== '') await weighAll(opening, pool);
  const tokens = text === '' ? 0 : sum(opening, ({ weight }) => weight!.tokens);
  return { system: { text, tokens, ...(messages > 1 && { messages }) }, shownChanged: state.sent !== null };
}
