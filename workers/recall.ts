import { setTimeout } from 'node:timers/promises';
import type { Scope } from '../src/model/memory.js';
import type { Indexes } from '../src/recall/indexes.js';
import type { Answer, Corpus, Question } from '../src/recall/search-index.js';
import type { Store } from '../src/store/store.js';

const INDEX_BYTES = 384 * 2 ** 20;

export interface SearchTask {
  path: string;
  target: { id: string; key: number } | { scope: Scope };
  question: Question;
}

/** A thread serves one engine, and so one store. */
let warm: { store: Store; indexes: Indexes } | undefined;

/** Threads that only plan or count load this file too, so it brings in nothing until it is used. */
async function open(path: string): Promise<NonNullable<typeof warm>> {
  const [stores, recall] = await Promise.all([import('../src/store/store.js'), import('../src/recall/indexes.js')]);
  return { store: new stores.Store(path, { create: false, role: 'either' }), indexes: new recall.Indexes(INDEX_BYTES) };
}

function corpusOf(store: Store, target: SearchTask['target']): Corpus | null {
  if ('scope' in target) {
    const memories = store.scope(target.scope);
    return { key: memories.key, sessions: store.sessionsIn(memories), memories };
  }
  const session = store.find(target.id);
  return session?.key === target.key ? { key: session.key, sessions: [session] } : null;
}

/** Drops a session's index, and tells whether the thread holds any other. */
export function forgetIndex(key: number): boolean {
  warm?.indexes.forget(key);
  return warm?.indexes.isEmpty === false;
}

/** Gives null if the session has been deleted. */
export async function searchStored({ path, target, question }: SearchTask): Promise<Answer | null> {
  const { store, indexes } = (warm ??= await open(path));
  try {
    const corpus = corpusOf(store, target);
    return corpus && indexes.search(corpus, question);
  } finally {
    // A store lets go of its snapshot on a timer, and an idle thread runs none. A snapshot that stays bloats the file.
    await setTimeout(0);
  }
}
