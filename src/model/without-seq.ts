import type { Message, StoredMessage } from './message.js';

/** A message that was read back may be given again. Its old seq is not part of it. */
export function withoutSeq(given: Message | StoredMessage): Message {
  if (!('seq' in given)) return given;
  const { seq: _, ...message } = given;
  return message;
}
