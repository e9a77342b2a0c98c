import type { GetOptions } from 'lmdb';
import type { SessionHeader } from '../model/change.js';
import type { HistorianEvent } from '../model/events.js';
import type { Scope } from '../model/memory.js';
import type { Message, StoredMessage } from '../model/message.js';
import type { Range } from '../model/range.js';
import type { Row } from '../model/row.js';
import { completeState, type SessionState } from '../model/state.js';
import type { SummaryRecord } from '../model/summary.js';
import type { RequestTexts } from '../model/texts.js';
import { type Databases, entriesOf, type SessionKey, unreadable } from './databases.js';
import { journaledStall } from './journaled-stall.js';
import { readPackedRows, readRows } from './pages.js';
import { scopeKeyOf, ScopeStore } from './scope-store.js';
import { VectorStore } from './vector-store.js';

export type FrozenHistory = Pick<
  SessionStore,
  'rows' | 'packedRows' | 'eachSummary' | 'messages' | 'bodies' | 'names' | 'summary'
>;

/** One session's part of a store. Reads between two awaits see one snapshot of it. */
export class SessionStore implements RequestTexts {
  readonly key: SessionKey;
  readonly #db: Databases;
  readonly #reading: GetOptions;

  constructor(db: Databases, key: SessionKey, reading: GetOptions = {}) {
    this.#db = db;
    this.key = key;
    this.#reading = reading;
  }

  /** Hands `read` the history as it is now, for as long as it takes. The file grows meanwhile, so it should not idle. */
  async frozen<T>(read: (history: FrozenHistory) => Promise<T>): Promise<T> {
    const transaction = this.#db.root.useReadTransaction();
    try {
      return await read(new SessionStore(this.#db, this.key, { transaction }));
    } finally {
      transaction.done();
    }
  }

  /** Moves reads on to the newest commit of any process. Gives nothing if the session was deleted. */
  latestRevision(): number | undefined {
    this.#db.writes.showLatest();
    return this.revision();
  }

  revision(): number | undefined {
    return this.#db.headers.getEntry(this.key)?.version;
  }

  /** Whether it has changed since its trigger last found nothing to do. */
  isPending(): boolean {
    return this.#db.pending.doesExist(this.key);
  }

  get vectors(): VectorStore {
    return new VectorStore(this.#db, this.key);
  }

  header(): SessionHeader {
    return this.#parse('its header', this.#db.headers.get(this.key));
  }

  state(): SessionState {
    const fields = this.#db.state
      .getRange(entriesOf(this.key))
      .map(({ key, value }) => [key[1], this.#parse(`its ${key[1]}`, value)]);
    return this.#completed(Object.fromEntries(fields) as Partial<SessionState>, { withStall: true });
  }

  /** Reads no others, some of which are large. */
  fields<Field extends keyof SessionState>(names: readonly Field[]): Pick<SessionState, Field> {
    const stored: Partial<SessionState> = {};
    for (const name of names) {
      const json = this.#db.state.get([this.key, name]);
      if (json !== undefined) stored[name] = this.#parse(`its ${name}`, json);
    }
    return this.#completed(stored, { withStall: names.includes('stall' as Field) });
  }

  rows(range: Range): Iterable<Row> {
    return readRows(this.#db, this.key, range, this.#reading);
  }

  packedRows(range: Range): Iterable<DataView> {
    return readPackedRows(this.#db, this.key, range, this.#reading);
  }

  *messages(range: Range, limit = Infinity): Generator<StoredMessage> {
    for (const { seq, json } of this.bodies(range)) {
      if (limit-- <= 0) return;
      yield Object.assign(this.#parse<Message>(`message ${seq}`, json), { seq });
    }
  }

  bodies({ first, last }: Range): Iterable<{ seq: number; json: string }> {
    // Quotes read hundreds of single messages, and a cursor costs several times a lookup.
    if (first === last) {
      const json = this.#db.bodies.get([this.key, first], this.#reading);
      return json === undefined ? [] : [{ seq: first, json }];
    }
    const entries = this.#db.bodies.getRange({ start: [this.key, first], end: [this.key, last + 1], ...this.#reading });
    return entries.map(({ key, value }) => ({ seq: key[1], json: value }));
  }

  names(): Iterable<{ key: string; seq: number }> {
    return this.#db.names
      .getRange({ ...entriesOf(this.key), ...this.#reading })
      .map(({ key, value }) => ({ key: key[1], seq: Number(value) }));
  }

  seqNamed(name: string): number | undefined {
    const seq = this.#db.names.get([this.key, name]);
    return seq === undefined ? undefined : Number(seq);
  }

  summaries(): SummaryRecord[] {
    return [...this.eachSummary()];
  }

  *eachSummary(): Generator<SummaryRecord> {
    for (const { value } of this.#db.summaries.getRange({ ...entriesOf(this.key), ...this.#reading }))
      yield this.#parse<SummaryRecord>('a summary', value);
  }

  summary(id: string): string {
    return this.#parse(`summary ${id}`, this.#db.summaryTexts.get([this.key, id], this.#reading));
  }

  scope(scope: Scope): ScopeStore {
    return new ScopeStore(this.#db, scopeKeyOf(scope));
  }

  lastEventNumber(): number {
    const [newest] = this.#db.journal.getKeys({ start: [this.key + 1], end: [this.key], reverse: true, limit: 1 });
    return newest?.[1] ?? 0;
  }

  events(after: number): HistorianEvent[] {
    const batches = this.#db.journal.getRange({ start: [this.key, after + 1], end: [this.key + 1] });
    return [...batches]
      .flatMap(({ value }) => this.#parse<HistorianEvent[]>('its journal', value))
      .filter(({ n }) => n > after);
  }

  #completed(stored: Partial<SessionState>, { withStall }: { withStall: boolean }): SessionState {
    if (withStall && stored.stall === undefined) stored.stall = journaledStall(this.#db, this.key);
    return completeState(stored);
  }

  /** The parser's own error would quote the stored text. */
  #parse<Value>(what: string, json: string | undefined): Value {
    try {
      return JSON.parse(json!) as Value;
    } catch {
      throw unreadable(this.key, what);
    }
  }
}
