import { NO_OPEN_ARCS, type OpenArcs } from './arcs.js';
import { type Calibration, UNCALIBRATED } from './calibration.js';
import type { StallCause } from './events.js';
import { type Drop, FIRST_LAYOUT, type Layout } from './layout.js';
import type { Tool } from './message.js';
import { DEFAULT_OPTIONS, type SessionOptions } from './options.js';
import type { Range } from './range.js';
import type { SummarizerSpend } from './summarizer.js';

export interface Topic {
  /** Its transition message, or 1. */
  start: number;
  /** The end of its head, exclusive. Null while everything so far fits `headTokens`. */
  headEnd: number | null;
  /** Set if the summarizer wrote the transition: the lowest seq that it had in view. */
  shownFrom?: number;
}

/** A job that was refused. Its range is fixed from the first refusal on. */
export interface Refusal extends Range {
  /** The level of the summary that the job would write. */
  level: number;
  count: number;
}

export interface Lease {
  /** One open engine. */
  holder: string;
  pid: number;
  epoch: number;
  /** 0 once released. */
  expires: number;
  /** When it was written, in milliseconds of its machine's monotonic clock. */
  tick?: number;
}

/** It stands until something is published, or the work is gone. */
export interface Stall {
  cause: StallCause;
  since: number;
  /** The last failure, in the journal's words, which hold no message text. */
  detail: string | null;
}

/** The requests that were handed out. */
export interface Sent {
  time: number;
  /** How many. An earlier release kept no count. */
  count?: number;
  /** The newest message that a request held. */
  through: number;
  /** Our count of the latest few, for usage that is reported late. One has `bytes` if it held media that could be masked. */
  requests: { id: string; counted: number; bytes?: number }[];
}

/** All of a session but its messages and summaries. Each field is stored by itself, and replaced whole. */
export interface SessionState {
  options: SessionOptions;
  /** `messages` is how many were joined into it, where they were several. */
  system: { text: string; tokens: number; messages?: number };
  /** The host's ids of the system messages that opened the history. */
  openingIds: string[];
  /** The host's `contextLimit`, while a provider's overflow keeps the one in `options` lower. */
  askedLimit: number | null;
  /** Each takes effect at the next swap. */
  drops: Drop[];
  /** Null until the host calls `setTools`. */
  tools: { list: Tool[]; tokens: number } | null;
  arcs: OpenArcs;
  topics: Topic[];
  pins: Range[];
  holds: number[];
  refusals: Refusal[];
  /** The live prompt whose floor is lifted. */
  floorMark: number | null;
  /** The revision of the last purge. An answer that was asked for before it may hold the purged text. */
  purgedAt: number;
  /** The messages that `learn` has been through. */
  learned: Range[];
  layout: Layout;
  /** Something that a request has shown is different now, so the next one cannot extend it. */
  shownChanged: boolean;
  sent: Sent | null;
  calibration: Calibration;
  spend: SummarizerSpend;
  lastProgress: { time: number; summary: string } | null;
  stall: Stall | null;
  lease: Lease | null;
}

export const NEW_STATE: Readonly<SessionState> = {
  options: DEFAULT_OPTIONS,
  system: { text: '', tokens: 0 },
  openingIds: [],
  askedLimit: null,
  drops: [],
  tools: null,
  arcs: NO_OPEN_ARCS,
  topics: [{ start: 1, headEnd: null }],
  pins: [],
  holds: [],
  refusals: [],
  floorMark: null,
  purgedAt: 0,
  learned: [],
  layout: FIRST_LAYOUT,
  shownChanged: false,
  sent: null,
  calibration: UNCALIBRATED,
  spend: { calls: 0, inputTokens: 0, outputTokens: 0 },
  lastProgress: null,
  stall: null,
  lease: null,
};

export function systemMessagesOf({ system }: SessionState): number {
  return system.messages ?? (system.text === '' ? 0 : 1);
}

/** A state as it was stored, perhaps by an earlier release. What that did not know has its default. */
export function completeState(stored: Partial<SessionState>): SessionState {
  return {
    ...NEW_STATE,
    ...stored,
    options: { ...DEFAULT_OPTIONS, ...stored.options },
    layout: { ...FIRST_LAYOUT, ...stored.layout },
    calibration: { ...UNCALIBRATED, ...stored.calibration },
  };
}
