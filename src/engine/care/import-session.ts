import { z } from 'zod';
import { type Edits, firstChange } from '../../model/change.js';
import { check } from '../../model/check.js';
import { HistorianError, messageOf } from '../../model/errors.js';
import { checkId } from '../../model/limits.js';
import { Flag, REMOVED_ROW } from '../../model/row.js';
import { NEW_STATE } from '../../model/state.js';
import { type Counter, loadCounter } from '../../model/tokenizer.js';
import type { OnProgress } from '../../store/copy.js';
import { Store } from '../../store/store.js';
import { Arrival } from '../arrival.js';
import { checkCoverage } from './check-coverage.js';
import { Checksum, EXPORT_FORMAT, EXPORT_VERSION, OPENING, RECORD } from './export-format.js';
import { IndexBuilder } from './index-builder.js';
import { type Chunks, linesOf } from './lines.js';
import { attempt, schemaOfField } from './records.js';

export interface ImportResult {
  id: string;
  messages: number;
  summaries: number;
}

/** Makes a session from an export, under its own id or `id`. It is one commit, made once the whole has been checked. */
export async function importSession(
  path: string,
  source: Chunks,
  options: { id?: string; onProgress?: OnProgress } = {},
): Promise<ImportResult> {
  checkId(check(z.string().optional(), options.id, 'options.id'), 'options.id');
  const { id: exported, edits } = await readExport(source, options.onProgress);
  const id = options.id ?? exported;
  const store = new Store(path);
  try {
    if (!(await store.create(firstChange(id, edits, Date.now())))) throw sessionExists(id);
    return { id, messages: edits.bodies.length, summaries: edits.summaries.length };
  } finally {
    await store.close();
  }
}

export function sessionExists(id: string): HistorianError {
  return new HistorianError('session-exists', `there is a session ${JSON.stringify(id)} already; give another id`);
}

/** Tells an export by its first line. */
export function opensExport(line: string): boolean {
  return attempt(() => (JSON.parse(line) as { format?: unknown }).format) === EXPORT_FORMAT;
}

type WholeSession = Required<Omit<Edits, 'withdrawn'>>;

async function readExport(source: Chunks, onProgress?: OnProgress): Promise<{ id: string; edits: WholeSession }> {
  const count = await loadCounter();
  let reader: ExportReader | undefined;
  let place = '';
  try {
    for await (const { number, text } of linesOf(source)) {
      place = ` at line ${number}`;
      if (reader) reader.read(attempt((): unknown => JSON.parse(text)));
      else reader = new ExportReader(text, count, onProgress);
    }
    if (!reader) throw new HistorianError('unknown-format', 'the export is empty');
    return { id: reader.opening.id, edits: reader.finish() };
  } catch (cause) {
    if (cause instanceof HistorianError && cause.code === 'unknown-format') throw cause;
    const problem = `the export cannot be read${place}: ${messageOf(cause)}; nothing was stored`;
    throw new HistorianError('unreadable-file', problem, { cause });
  }
}

class ExportReader {
  readonly opening: z.infer<typeof OPENING>;
  readonly #checksum = new Checksum();
  readonly #index: IndexBuilder;
  readonly #onProgress: OnProgress | undefined;
  readonly #state: Record<string, unknown> = {};
  readonly #bodies: WholeSession['bodies'] = [];
  readonly #summaries: WholeSession['summaries'] = [];
  #hasEnded = false;

  constructor(line: string, count: Counter, onProgress: OnProgress | undefined) {
    if (!opensExport(line)) throw new HistorianError('unknown-format', 'this is no export of a session');
    const value = JSON.parse(line) as { version: number };
    if (value.version > EXPORT_VERSION) {
      const found = `the export has version ${value.version}, and this version reads up to ${EXPORT_VERSION}`;
      throw new HistorianError('unknown-format', `${found}; upgrade historian-engine`);
    }
    this.opening = check(OPENING, value, 'opening');
    checkId(this.opening.id, 'opening.id');
    this.#checksum.add(value);
    this.#index = new IndexBuilder(count);
    this.#onProgress = onProgress;
  }

  read(value: unknown): void {
    if (this.#hasEnded) throw new Error('it goes on after its end');
    if (value === undefined) throw new Error('the line is cut short, or is no JSON');
    const record = check(RECORD, value, 'record');
    if (record.type === 'end') {
      if (record.sha256 !== this.#checksum.finish()) throw new Error('the checksum differs, so the file was changed');
      this.#hasEnded = true;
      return;
    }
    this.#checksum.add(value);
    if (record.type === 'message') {
      this.#readMessage(record);
    } else if (record.type === 'summary') {
      this.#summaries.push({ record: { ...record.summary, revision: 1 }, text: record.text });
    } else if (Object.hasOwn(NEW_STATE, record.field)) {
      check(schemaOfField(record.field), record.value, record.field);
      this.#state[record.field] = record.value;
    }
  }

  finish(): WholeSession {
    if (!this.#hasEnded) throw new Error('the file is cut short after this line');
    const names = Array.from(this.#index.settleNames(), ([key, seq]) => ({ key, seq }));
    const rows = Array.from({ length: this.opening.lastSeq }, (_, at) => this.#index.rows.get(at + 1) ?? REMOVED_ROW);
    const records = this.#summaries.map(({ record }) => record);
    const [fault] = checkCoverage(records, rows).findings;
    if (fault) throw new Error(`${fault.cause}; repair the store that it came from`);
    return {
      state: { options: NEW_STATE.options, ...this.#state, arcs: this.#index.arcs },
      rows: rows.map((row, at) => ({ seq: at + 1, row })),
      bodies: this.#bodies,
      names,
      summaries: this.#summaries,
    };
  }

  #readMessage({ seq, message, transition, reusedCallId }: Extract<z.infer<typeof RECORD>, { type: 'message' }>): void {
    const { lastSeq } = this.opening;
    if (seq <= (this.#bodies.at(-1)?.seq ?? 0) || seq > lastSeq) throw new Error(`seq ${seq} is out of order`);
    const arrival = new Arrival(message, 'message');
    this.#index.add(seq, arrival, (transition ? Flag.transition : 0) | (reusedCallId ? Flag.reusedCallId : 0));
    this.#bodies.push({ seq, json: arrival.json });
    this.#onProgress?.(seq, lastSeq);
  }
}
