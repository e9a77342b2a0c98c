import { mkdirSync } from 'node:fs';
import { type Database, open, type RootDatabase } from 'lmdb';
import { HistorianError, messageOf } from '../model/errors.js';

export const FORMAT_VERSION = 1;

/** A store gives each session a number, since LMDB's keys cannot hold every string. */
export type SessionKey = number;

/** Values are JSON text, which keeps lone surrogates and `__proto__` where msgpack does not. Pages are bytes. */
export interface Databases {
  root: RootDatabase;
  meta: Database<string, string>;
  /** By the key of a session's id. */
  sessionKeys: Database<string, string>;
  /** Each entry's LMDB version is the session's revision. */
  headers: Database<string, SessionKey>;
  state: Database<string, [SessionKey, field: string]>;
  pages: Database<Buffer, [SessionKey, page: number]>;
  bodies: Database<string, [SessionKey, seq: number]>;
  names: Database<string, [SessionKey, key: string]>;
  summaries: Database<string, [SessionKey, id: string]>;
  summaryTexts: Database<string, [SessionKey, id: string]>;
  /** Batches of events, by the `n` of their last. */
  journal: Database<string, [SessionKey, n: number]>;
}

export function openDatabases(path: string): Databases {
  let root: RootDatabase;
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    root = open({ path, noSubdir: false, maxDbs: 32, maxReaders: 1024, separateFlushed: true });
  } catch (cause) {
    throw new HistorianError('store-failed', `cannot open a store at ${path}: ${messageOf(cause)}`, { cause });
  }
  const text = { encoding: 'string' } as const;
  const meta = root.openDB<string, string>('meta', text);
  const format = meta.get('format');
  if (format === undefined) meta.putSync('format', String(FORMAT_VERSION));
  if (Number(format) > FORMAT_VERSION) {
    void root.close();
    const found = `the store at ${path} has format ${format}, and this version reads up to ${FORMAT_VERSION}`;
    throw new HistorianError('store-too-new', `${found}; upgrade historian-engine`);
  }
  return {
    root,
    meta,
    sessionKeys: root.openDB('sessionKeys', text),
    headers: root.openDB('headers', { ...text, useVersions: true }),
    state: root.openDB('state', text),
    pages: root.openDB('pages', { encoding: 'binary' }),
    bodies: root.openDB('bodies', text),
    names: root.openDB('names', text),
    summaries: root.openDB('summaries', text),
    summaryTexts: root.openDB('summaryTexts', text),
    journal: root.openDB('journal', { ...text, compression: true }),
  };
}

/** All of one session's entries, in a database whose keys start with the session's. */
export function entriesOf(key: SessionKey): { start: [SessionKey]; end: [SessionKey] } {
  return { start: [key], end: [key + 1] };
}

/** LMDB rejects with a bare notice, and gives the cause through a second promise. */
export async function written<T>(write: Promise<T>): Promise<T> {
  try {
    return await write;
  } catch (error) {
    if (error instanceof HistorianError) throw error;
    const cause = await Promise.resolve((error as { commitError?: Promise<never> }).commitError).then(
      () => error,
      (reason: unknown) => reason,
    );
    throw new HistorianError('store-failed', `the store could not be written: ${messageOf(cause)}`, { cause });
  }
}
