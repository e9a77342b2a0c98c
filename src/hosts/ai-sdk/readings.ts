import { LRUCache } from 'lru-cache';
import { fromAiSdkMessage } from '../../formats/ai-sdk.js';
import { holdsAiSdkMark } from '../../formats/cache-options.js';
import type { Historian, Message } from '../../index.js';
import { freezeJson } from '../../json/frozen.js';
import { hasLikeness, type Likeness, likenessOf } from './likeness.js';

const REMEMBERED_SESSIONS = 10_000;

/** One message of a prompt, as it was read. */
interface Read {
  likeness: Likeness | undefined;
  isOpening: boolean;
  message: Message | undefined;
  isMarked: boolean;
}

export interface Reading {
  /** Its messages are frozen, so `sync` knows one that it was given before without looking into it. */
  history: Message[];
  /** The prompt's own messages that hold cache marks. */
  marked: unknown[];
  /** Makes this the reading that the session's next one starts from. */
  keep: () => void;
}

/** For each engine, by session. It outlives a middleware, which hosts make per call. */
const lastReads = new WeakMap<Historian, LRUCache<string, WeakRef<Read[]>>>();

/**
 * All that keeps a reading alive is its first message, which the engine holds with the session's last `sync`. So
 * readings are within the engine's bound on those, and go when a session is deleted, purged or evicted.
 */
const heldBy = new WeakMap<Message, Read[]>();

/** `fromAiSdk`, which reads again only what differs from the session's last prompt. */
export function readPrompt(historian: Historian, session: string, prompt: readonly unknown[]): Reading {
  const bySession = lastReads.get(historian) ?? new LRUCache<string, WeakRef<Read[]>>({ max: REMEMBERED_SESSIONS });
  lastReads.set(historian, bySession);
  const last = bySession.get(session)?.deref() ?? [];
  const [history, marked] = [[] as Message[], [] as unknown[]];
  let isOpening = true;
  const reads = prompt.map((given, at) => {
    const known = last[at];
    const isKnown = known?.likeness && known.isOpening === isOpening && hasLikeness(given, known.likeness);
    const read: Read = isKnown ? known : readAfresh(given, isOpening);
    if (read.isMarked) marked.push(given);
    if (read.message) history.push(read.message);
    isOpening &&= !read.message || read.message.role === 'system';
    return read;
  });
  const keep = (): void => {
    if (!history[0]) return;
    heldBy.set(history[0], reads);
    bySession.set(session, new WeakRef(reads));
  };
  return { history, marked, keep };
}

function readAfresh(given: unknown, isOpening: boolean): Read {
  const message = freezeJson(fromAiSdkMessage(given, isOpening));
  return { likeness: likenessOf(given), isOpening, message, isMarked: holdsAiSdkMark(given) };
}
