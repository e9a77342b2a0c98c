import { fromOpenCodeMessage } from '../../formats/index.js';
import type { Message } from '../../index.js';
import type { Client, HostMessage, Part, UserInfo } from './host.js';
import { dataOf } from './reply.js';

const COMPACTION_NOTE = "OpenCode's own summary of the conversation up to here:";

/** What OpenCode would send a model of these messages, had it never compacted or pruned them. */
export function toHistory(messages: readonly HostMessage[]): Message[] {
  return messages
    .filter(isSent)
    .map(withSummaryAsNote)
    .flatMap(fromOpenCodeMessage)
    .flatMap(withResultsApart)
    .filter(({ content }) => content.length > 0);
}

/** Of a failed answer, only what the user interrupted is kept. */
function isSent({ info }: HostMessage): boolean {
  if (info.role === 'user') return true;
  return info.error ? info.error.name === 'MessageAbortedError' && !info.summary : true;
}

function withSummaryAsNote(message: HostMessage): unknown {
  const { info, parts } = message;
  if (info.role !== 'assistant' || !info.summary) return message;
  const text = `${COMPACTION_NOTE}\n${textIn(parts)}`;
  return { info: { ...info, role: 'user' }, parts: [{ type: 'text', text, synthetic: true }] };
}

/** A drop hides a whole message, so each result of parallel calls needs a seq of its own. */
function withResultsApart(message: Message): Message[] {
  const { role, content, id } = message;
  if (role !== 'tool' || typeof content === 'string') return [message];
  return content.map((result, at) => ({ ...message, content: [result], id: at === 0 ? id : `${id}:${at}` }));
}

export function textIn(parts: readonly Part[]): string {
  return parts.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n');
}

/** It names the model and the agent of the turn. */
export function lastUserOf(messages: readonly HostMessage[]): UserInfo | undefined {
  return messages.map(({ info }) => info).findLast((info) => info.role === 'user');
}

/** From the first message on. Those that were undone stay in OpenCode's store until the next prompt. */
export async function storedMessages(client: Client, id: string): Promise<HostMessage[]> {
  const [{ revert }, messages] = await Promise.all([
    dataOf(client.session.get({ path: { id } })),
    dataOf(client.session.messages({ path: { id } })),
  ]);
  const undone = messages.findIndex(({ info }) => info.id === revert?.messageID);
  return undone === -1 ? messages : messages.slice(0, undone);
}

/**
 * OpenCode adds reminders, such as that of plan mode, to the newest user message for one request. As history they
 * would be an edit at every prompt.
 */
export async function splitReminders(
  client: Client,
  messages: HostMessage[],
): Promise<{ messages: HostMessage[]; reminders: Part[] }> {
  const at = messages.findLastIndex(({ info }) => info.role === 'user');
  const given = messages[at];
  if (!given?.parts.at(-1)?.synthetic) return { messages, reminders: [] };
  const stored = await dataOf(client.session.message({ path: { id: given.info.sessionID, messageID: given.info.id } }));
  const ids = new Set(stored.parts.map(({ id }) => id));
  return {
    messages: messages.with(at, { ...given, parts: given.parts.filter(({ id }) => ids.has(id)) }),
    reminders: given.parts.filter(({ id }) => !ids.has(id)),
  };
}
