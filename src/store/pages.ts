import { packRow, type Row, ROW_BYTES, unpackRow } from '../model/row.js';
import { type Databases, type SessionKey, unreadable } from './databases.js';

/** An append rewrites the last page, so a page is small enough to lie within one of LMDB's own. */
const PAGE_ROWS = 64;

const pageOf = (seq: number): number => Math.floor((seq - 1) / PAGE_ROWS);
const placeOf = (seq: number): number => ((seq - 1) % PAGE_ROWS) * ROW_BYTES;
const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function* readRows({ pages }: Databases, key: SessionKey, first: number, last: number): Generator<Row> {
  let seq = first;
  const entries = pages.getRange({ start: [key, pageOf(first)], end: [key, pageOf(last) + 1] });
  for (const {
    key: [, page],
    value,
  } of entries) {
    if (page !== pageOf(seq)) break;
    const view = viewOf(value);
    for (let at = placeOf(seq); at + ROW_BYTES <= value.length && seq <= last; at += ROW_BYTES, seq++)
      yield unpackRow(view, at);
  }
  // An index that ends early would give out seqs again, and so write over messages.
  if (seq <= last) throw unreadable(key, `the index row of message ${seq}`);
}

/** The pages that hold these rows, as they are once the rows are written. */
export function patchedPages(
  { pages }: Databases,
  key: SessionKey,
  rows: readonly { seq: number; row: Row }[],
  lastSeq: number,
): Map<number, Buffer> {
  const patched = new Map<number, Buffer>();
  let view: DataView | undefined;
  for (const { seq, row } of rows) {
    const page = pageOf(seq);
    if (!view || !patched.has(page)) {
      const bytes = Buffer.alloc(Math.min(PAGE_ROWS, lastSeq - page * PAGE_ROWS) * ROW_BYTES);
      pages.getBinary([key, page])?.copy(bytes);
      patched.set(page, bytes);
      view = viewOf(bytes);
    }
    packRow(view, placeOf(seq), row);
  }
  return patched;
}
