import type { Database } from 'lmdb';
import type { Change } from '../model/change.js';
import { keyOf } from '../model/digest.js';
import { writesOf } from './apply.js';
import { type Databases, entriesOf, openDatabases, type Opening, type SessionKey, written } from './databases.js';
import { SessionStore } from './session-store.js';

/** A folder of sessions. Several processes may have it open. */
export class Store {
  readonly #db: Databases;

  constructor(path: string, opening?: Opening) {
    this.#db = openDatabases(path, opening);
  }

  find(id: string): SessionStore | undefined {
    this.#db.root.resetReadTxn();
    const key = this.#db.sessionKeys.get(keyOf('session', id));
    return key === undefined ? undefined : new SessionStore(this.#db, Number(key));
  }

  /** Applies a session's first change. Gives false if there is a session of its id already. */
  async create(change: Change): Promise<boolean> {
    const { root, meta, sessionKeys } = this.#db;
    const name = keyOf('session', change.header.id);
    const isCreated = await written(
      root.childTransaction(() => {
        if (sessionKeys.doesExist(name)) return false;
        const key = Number(meta.get('lastSessionKey') ?? 0) + 1;
        meta.putSync('lastSessionKey', String(key));
        sessionKeys.putSync(name, String(key));
        writesOf(this.#db, key, change)();
        return true;
      }),
    );
    await written(root.flushed);
    return isCreated;
  }

  /** Sessions in the order made, after the one with this key. */
  list(after: SessionKey, limit: number): SessionStore[] {
    this.#db.root.resetReadTxn();
    return Array.from(this.#db.headers.getKeys({ start: after + 1, limit }), (key) => new SessionStore(this.#db, key));
  }

  /** The next session after this key that may have work to do. */
  nextPending(after: SessionKey): SessionStore | undefined {
    const [key] = this.#db.pending.getKeys({ start: after + 1, limit: 1 });
    return key === undefined ? undefined : new SessionStore(this.#db, key);
  }

  /** Gives false if there is no such session. */
  async delete(id: string): Promise<boolean> {
    const { root, sessionKeys, headers, state, pages, bodies, names, summaries, summaryTexts, journal } = this.#db;
    const name = keyOf('session', id);
    const isDeleted = await written(
      root.childTransaction(() => {
        if (!sessionKeys.doesExist(name)) return false;
        const key = Number(sessionKeys.get(name));
        sessionKeys.removeSync(name);
        headers.removeSync(key);
        this.#db.pending.removeSync(key);
        for (const db of [state, pages, bodies, names, summaries, summaryTexts, journal] as Database<unknown>[]) {
          for (const entry of Array.from(db.getKeys(entriesOf(key)))) db.removeSync(entry);
        }
        return true;
      }),
    );
    await written(root.flushed);
    return isDeleted;
  }

  close(): Promise<void> {
    return this.#db.root.close();
  }
}
