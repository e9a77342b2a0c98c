import type { Message } from 'historian-engine';

/** A stand-in that needs no key. Call your provider here, in the main process, where the page cannot read the key. */
export async function reply(messages: Message[]): Promise<string> {
  return `I was sent ${messages.length} message(s).`;
}
