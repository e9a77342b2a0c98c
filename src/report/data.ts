import type { CycleState, HistorianEvent } from '../model/events.js';
import type { QueuedWork, SessionStatus } from '../model/interface.js';
import type { Role } from '../model/message.js';
import type { Range } from '../model/range.js';
import type { Summary } from '../model/summary.js';

// What the page and the code that feeds it agree on.

const PAGE_SEQS = 100;

export interface Edge {
  from: CycleState;
  to: CycleState;
  /** The guards, delays and outcomes that lead along it. */
  when: string;
}

export interface Statechart {
  initial: CycleState;
  states: CycleState[];
  edges: Edge[];
}

/** All that is shown of a session but its messages, which are read a page at a time, and again at a new `revision`. */
export interface Report extends Pick<
  SessionStatus,
  'id' | 'messages' | 'lastSeq' | 'revision' | 'tokens' | 'degraded'
> {
  queuedWork: QueuedWork;
  contextLimit: number;
  executeThreshold: number;
  statechart: Statechart;
  events: HistorianEvent[];
  summaries: Summary[];
}

/** A message as text. */
export interface Original {
  seq: number;
  role: Role;
  text: string;
}

export function pageOf(seq: number): number {
  return Math.floor((seq - 1) / PAGE_SEQS);
}

export function seqsOn(page: number): Range {
  return { first: page * PAGE_SEQS + 1, last: (page + 1) * PAGE_SEQS };
}

/** The ids of the elements in which a file holds its data. */
export const SLOTS = { report: 'report', originals: (page: number): string => `originals-${page}` };
