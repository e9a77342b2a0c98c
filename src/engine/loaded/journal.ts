import { messageOf } from '../../model/errors.js';
import type { EventBody, EventOf, HistorianEvent } from '../../model/events.js';
import type { SessionStore } from '../../store/session-store.js';
import type { Runtime } from '../runtime/runtime.js';

const FLUSH_AFTER_MS = 500;
const BATCH_EVENTS = 250;

/** Numbers a session's events, tells the listeners at once, and stores them in batches. */
export class Journal {
  /** The revision, while nothing that may bring work has changed since the trigger found none. It goes with the events. */
  restedAt: number | undefined;
  /** The cause and message of this process's last `failed` event, as they are stored. */
  lastFailure: string | undefined;
  readonly #id: string;
  readonly #store: SessionStore;
  readonly #runtime: Runtime;
  #n: number;
  #owesRest = false;
  #unwritten: HistorianEvent[] = [];
  #writing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastNoop: EventOf<'noop'> | null | undefined;

  constructor(id: string, store: SessionStore, runtime: Runtime) {
    this.#id = id;
    this.#store = store;
    this.#runtime = runtime;
    this.#n = store.lastEventNumber();
  }

  get isWritten(): boolean {
    return this.#unwritten.length === 0 && !this.#writing;
  }

  get lastNoop(): EventOf<'noop'> | null {
    if (this.#lastNoop === undefined)
      this.#lastNoop = this.#store.events(0).findLast((event) => event.type === 'noop') ?? null;
    return this.#lastNoop;
  }

  /** It takes `body` over. `stored` replaces fields that may quote a message, since the journal holds no message text. */
  emit(body: EventBody, stored?: { message: string }): void {
    const event = Object.freeze(Object.assign(body, { session: this.#id, n: ++this.#n, time: Date.now() }));
    if (event.type === 'noop') this.#lastNoop = event;
    if (event.type === 'failed') this.lastFailure = `${event.cause}: ${(stored ?? event).message}`;
    this.#unwritten.push(stored ? { ...event, ...stored } : event);
    if (this.#unwritten.length >= BATCH_EVENTS) void this.flush();
    else this.#flushSoon();
    this.#runtime.listeners.tell(event);
  }

  /** Where nodes share the record, it is told even without events, or another node would take the session up. */
  rest(revision: number): void {
    const isNew = this.restedAt === undefined;
    this.restedAt = revision;
    if (!isNew || !this.#runtime.record.upstream) return;
    this.#owesRest = true;
    this.#flushSoon();
  }

  /** Never rejects: a journal that cannot be written must not stop the session. */
  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unwritten.length > 0 || (this.#owesRest && this.restedAt !== undefined)) {
      this.#owesRest = false;
      const writing = this.#write(this.#unwritten.splice(0)).finally(() => {
        if (this.#writing === writing) this.#writing = undefined;
      });
      this.#writing = writing;
    }
    await this.#writing;
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_AFTER_MS).unref();
  }

  async #write(events: HistorianEvent[]): Promise<void> {
    try {
      const last = await this.#runtime.record.addEvents(this.#store.key, events, this.restedAt);
      this.#n = Math.max(this.#n, last);
    } catch (error) {
      process.emitWarning(`${events.length} Historian events were not stored: ${messageOf(error)}`);
    }
  }
}
