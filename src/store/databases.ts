import type { Database, RootDatabase } from 'lmdb';
import type { VectorName, VectorOwner } from '../model/embedder.js';
import { HistorianError, messageOf } from '../model/errors.js';
import { openEnvironment } from './environment.js';
import { markFolder, notAStore, prepareFolder } from './folder.js';
import { type Role, takeRole } from './role.js';
import { withClaim } from './claims.js';
import { guardAgainstVacuum } from './vacuum-draft.js';
import { Writes } from './writes.js';

export const FORMAT_VERSION = 2;

/** A later format that only adds to this one can leave the oldest reader and writer as they are. */
interface Format {
  version: number;
  oldestReader: number;
  oldestWriter: number;
}

const FORMAT: Format = { version: FORMAT_VERSION, oldestReader: 1, oldestWriter: 1 };

export interface Opening {
  /** False refuses a folder that holds no store yet. */
  create?: boolean;
  role?: Role;
}

/** A store gives each session a number, since LMDB's keys cannot hold every string. */
export type SessionKey = number;

/** A hash of a group and a scope. */
export type ScopeKey = string;

/** The host's memories lie apart from the others, and each in the order written. */
export type MemoryPlace = [ScopeKey, isHosts: 0 | 1, revision: number];

/** Values are JSON text, which keeps lone surrogates and `__proto__` where msgpack does not. Pages are bytes. */
export interface Databases {
  root: RootDatabase;
  writes: Writes;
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
  /** The sessions that have changed since their trigger last found nothing to do. */
  pending: Database<string, SessionKey>;
  /** Each group's budget and spend, by the key of its name. */
  accounts: Database<string, string>;
  /** Batches of events, by the `n` of their last. */
  journal: Database<string, [SessionKey, n: number]>;
  /** Each with its names, revision and count of memories, from its first memory on. */
  scopes: Database<string, ScopeKey>;
  scopeSessions: Database<string, [ScopeKey, SessionKey]>;
  /** Of each session that has ever been in a scope. It is empty once the session has left. */
  sessionScopes: Database<ScopeKey, SessionKey>;
  memories: Database<string, MemoryPlace>;
  /** Places, by the keys of ids, texts and memories' keys. */
  memoryNames: Database<string, [ScopeKey, key: string]>;
  memorySources: Database<string, [SessionKey, seq: number, ScopeKey, id: string]>;
  /** Of a session's messages by seq, and of a scope's memories by id. Each owner's head is at 0. */
  vectors: Database<Buffer, [VectorOwner, VectorName]>;
}

const text = { encoding: 'string' } as const;

export function openDatabases(path: string, { create = true, role = 'record' }: Opening = {}): Databases {
  let root: RootDatabase | undefined;
  try {
    prepareFolder(path, create);
    const options = {
      path,
      noSubdir: false,
      maxDbs: 32,
      maxReaders: 1024,
      // Its own batch has a promise that no caller can catch, so a full disk would end the process.
      eventTurnBatching: false,
      txnStartThreshold: 1_000,
      permissionsMode: 0o600,
    };
    const confirmFile = guardAgainstVacuum(path);
    root = openEnvironment(options);
    confirmFile();
    const opened = root;
    const databases = withClaim(path, 'write', () => databasesIn(opened, path, role));
    markFolder(path);
    return databases;
  } catch (cause) {
    void root?.close();
    if (cause instanceof HistorianError) throw cause;
    throw new HistorianError('store-failed', `cannot open a store at ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** It writes only to a new store, so one that is refused stays untouched. */
function checkedMeta(root: RootDatabase, path: string): Databases['meta'] {
  const names = [...root.getKeys({ limit: 64 })];
  if (names.length > 0 && !names.includes('meta')) throw notAStore(path, "it is another program's LMDB database");
  const meta = root.openDB<string, string>('meta', text);
  const stored = meta.get('format');
  if (stored === undefined) {
    meta.putSync('format', JSON.stringify(FORMAT));
    return meta;
  }
  const { version, oldestReader, oldestWriter } = JSON.parse(stored) as Format;
  if (Math.max(oldestReader, oldestWriter) <= FORMAT_VERSION) return meta;
  const found = `the store at ${path} has format ${version}, and this version knows up to ${FORMAT_VERSION}`;
  throw new HistorianError('store-too-new', `${found}; upgrade historian-engine`);
}

function databasesIn(root: RootDatabase, path: string, role: Role): Databases {
  const meta = checkedMeta(root, path);
  if (takeRole(root, meta, path, role)) root.transactionSync(() => shutOutOlderWriters({ meta }));
  return {
    root,
    writes: new Writes(root, path, { awaitsDisk: typeof role === 'string' }),
    meta,
    sessionKeys: root.openDB('sessionKeys', text),
    headers: root.openDB('headers', { ...text, useVersions: true }),
    state: root.openDB('state', text),
    pages: root.openDB('pages', { encoding: 'binary' }),
    bodies: root.openDB('bodies', text),
    names: root.openDB('names', text),
    summaries: root.openDB('summaries', text),
    summaryTexts: root.openDB('summaryTexts', text),
    pending: root.openDB('pending', text),
    accounts: root.openDB('accounts', text),
    journal: root.openDB('journal', { ...text, compression: true }),
    scopes: root.openDB('scopes', text),
    scopeSessions: root.openDB('scopeSessions', text),
    sessionScopes: root.openDB('sessionScopes', text),
    memories: root.openDB('memories', text),
    memoryNames: root.openDB('memoryNames', text),
    memorySources: root.openDB('memorySources', text),
    vectors: root.openDB('vectors', { encoding: 'binary' }),
  };
}

/** Call it among the writes of anything that a writer of format 1 would leave behind when it purges, moves or deletes. */
export function shutOutOlderWriters({ meta }: Pick<Databases, 'meta'>): void {
  const stored = JSON.parse(meta.get('format')!) as Format;
  if (stored.oldestWriter >= 2) return;
  void meta.put('format', JSON.stringify({ ...stored, version: Math.max(stored.version, 2), oldestWriter: 2 }));
}

/** All of one session's entries, in a database whose keys start with the session's. */
export function entriesOf(key: SessionKey): { start: [SessionKey]; end: [SessionKey] } {
  return { start: [key], end: [key + 1] };
}

export function unreadable(key: SessionKey, what: string): HistorianError {
  return new HistorianError('store-damaged', `session number ${key} cannot be read at ${what}; run historian doctor`);
}

export function unreadableScope(): HistorianError {
  return new HistorianError('store-damaged', "a scope's memories cannot be read; run historian doctor");
}
