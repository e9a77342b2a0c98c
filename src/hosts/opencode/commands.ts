import { USER_COMMANDS, type UserCommand } from '../user-commands.js';
import { lastUserOf, storedMessages } from './history.js';
import type { Client, HostMessage } from './host.js';
import { reasonOf, show } from './notices.js';
import type { Sessions } from './sessions.js';

export const COMMANDS = new Map(USER_COMMANDS.map((command) => [`historian-${command.name}`, command]));

export async function runCommand(
  client: Client,
  sessions: Sessions,
  { sessionID, command, argument }: { sessionID: string; command: UserCommand; argument: string },
): Promise<void> {
  const messages = await storedMessages(client, sessionID);
  let text: string;
  try {
    const followed = await sessions.follow(finished(messages));
    text = followed ? await command.run(followed.session, argument) : 'This session has no history yet.';
  } catch (error) {
    text = `Historian failed: ${reasonOf(error)}`;
  }
  await show(client, sessionID, lastUserOf(messages), text);
}

/** A command may come while an answer is being written. */
function finished(messages: HostMessage[]): HostMessage[] {
  const last = messages.at(-1)?.info;
  return last?.role === 'assistant' && !last.time.completed ? messages.slice(0, -1) : messages;
}
