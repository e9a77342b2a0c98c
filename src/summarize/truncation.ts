import { clamp, sum } from '../basics/arithmetic.js';
import { blocksOf } from '../model/message.js';
import type { Overflow } from '../providers/overflow.js';
import type { SummaryRequest } from '../model/summarizer.js';
import { SummaryFailure } from './accept.js';
import type { CountAll } from './parts.js';
import { flatten } from './passages.js';

/** Another tokenizer may count lower than ours, but not this much lower. */
const TRUNCATED_SHARE = 0.6;

/** No window is this small: a lower figure is a placeholder, or belongs to a request that any model can read. */
const LEAST_TELLING_TOKENS = 256;

const LEAST_WINDOW = 1_000;

/** The summarizer did not read all that it was sent. */
export class Truncation extends SummaryFailure {
  readonly sent: number;
  /** The window that the server let on, in our tokens. */
  readonly window: number | undefined;

  constructor(what: string, sent: number, window: number | undefined) {
    super('truncated', `${what}; check the summarizer's contextLimit against the server's`);
    this.sent = sent;
    this.window = window;
  }
}

/** The text alone, so it errs low. A host's `tokens` may be anything, and are not asked. */
export async function sentTokens({ system, messages }: SummaryRequest, countAll: CountAll): Promise<number> {
  const texts = messages.flatMap(({ content }) => blocksOf(content).map(flatten));
  return sum(await countAll([system, ...texts]), (tokens) => tokens);
}

/** Some servers discard the start of a long prompt and answer as if all were well. Only their usage shows it. */
export function silentTruncation(read: number, sent: number): Truncation | undefined {
  if (read < LEAST_TELLING_TOKENS || read > TRUNCATED_SHARE * sent) return undefined;
  return new Truncation(`the summarizer read ${read} of about ${sent} tokens`, sent, read);
}

export function overflowed({ limit, actual }: Overflow, sent: number): Truncation {
  const window = limit === undefined ? undefined : limit * clamp(sent / (actual ?? sent), 0.5, 1);
  const named = limit === undefined ? '' : ` of ${limit}`;
  return new Truncation(`about ${sent} tokens overflowed the summarizer's window${named}`, sent, window);
}

/** The window to try after a request that was fitted to `tried`, or nothing where none smaller is of use. */
export function narrowerWindow(tried: number, { sent, window = Infinity }: Truncation): number | undefined {
  if (tried <= LEAST_WINDOW) return undefined;
  return Math.max(LEAST_WINDOW, Math.floor(window < tried ? window : Math.min(tried, sent) / 2));
}
