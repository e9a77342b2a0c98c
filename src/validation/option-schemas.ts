import * as z from 'zod';
import { check } from './check.js';
import { checkJson } from './check-json.js';
import type { HistorianOptions } from '../model/interface.js';
import { LIMITS } from './limits.js';
import type { SessionOptions } from '../model/options.js';
import type { Summarizer } from '../model/summarizer.js';

/** Node's timers fire at once beyond this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A thousand years, so that a period's end is still a date. */
const LONGEST_PERIOD_MS = 1_000 * 365 * 86_400_000;

const tokens = z.int().min(0);
const seq = z.int().min(1);
const delay = z.number().min(0).max(LONGEST_TIMER_MS);
const callable = z.custom<(...values: never[]) => unknown>(
  (value) => typeof value === 'function',
  'expected a function',
);

const scopeName = z.string().min(1).max(LIMITS.idCharacters);
/** The group must be named, so that no host reads or writes among those with none by leaving it out. */
const groupOrNone = z.string('expected a string, or null for no group').nullable();
const scope = z.strictObject({ group: groupOrNone, scope: scopeName });

const sessionOptions = z
  .strictObject({
    contextLimit: z.int().min(1),
    executeThreshold: z.number().positive().max(100),
    headTokens: tokens,
    tailTokens: tokens.nullable(),
    chunkTokens: z.int().min(1).nullable(),
    mergeFanIn: z.int().min(2),
    recallTokens: tokens.nullable(),
    historyTokens: tokens.nullable(),
    keepTools: z.record(z.string(), z.enum(['latest', 'all']).nullable()),
    summaryInstructions: z.string().max(LIMITS.instructionCharacters).nullable(),
    resolution: z.enum(['adaptive', 'hierarchical']),
    cacheTtlMs: z.number().min(0).nullable(),
    cacheTtlFromMarks: z.literal(true),
    overflow: z.enum(['recover', 'refuse']),
    maxRequestBytes: z.int().min(1).nullable(),
    auto: z.boolean(),
    model: z.string().nullable(),
    group: z.string().nullable(),
    scope: scopeName.nullable(),
    memoryTokens: tokens.nullable(),
    learn: z.boolean(),
    embed: z.boolean(),
    meta: z.unknown(),
  })
  .partial();

const summarizer = z.object({
  contextLimit: z.int().min(1_000),
  transcript: z.enum(['text', 'native']).optional(),
  summarize: callable,
});

const embedder = z.object({
  id: z.string().min(1).max(LIMITS.idCharacters),
  timeoutMs: delay.positive().optional(),
  queryTimeoutMs: delay.positive().optional(),
  embed: callable,
});

export const RECORD = z.looseObject({ connect: callable }, 'expected what postgresRecord gives');

const historianOptions = z.strictObject({
  path: z.string().min(1),
  record: RECORD.optional(),
  summarizer: z.unknown().optional(),
  embedder: embedder.optional(),
  concurrency: z.int().min(1).optional(),
  defaults: z.unknown().optional(),
  summarizerTimeoutMs: delay.positive().optional(),
  evictAfterMs: delay.optional(),
  retainMs: z.int().min(1).max(LONGEST_PERIOD_MS).optional(),
  background: z.literal([true, false, 'vectors']).optional(),
  create: z.boolean().optional(),
  resume: z.boolean().optional(),
  inspect: z.union([callable, z.object({ next: callable })], 'expected a function or an observer').optional(),
  maxQueuedCharacters: z.int().min(1).optional(),
  workers: z
    .strictObject({
      threads: z.int().min(1),
      scanFrom: tokens,
      tokenizeFrom: tokens,
      searchFrom: tokens,
      path: z.string(),
    })
    .partial()
    .optional(),
});

/** The arguments of the interface's methods. */
export const ARGUMENTS = {
  text: z.string(),
  list: z.custom<unknown[]>(Array.isArray, 'expected a list'),
  listener: callable,
  closing: z.strictObject({ drainMs: delay }).partial(),
  seq,
  seqs: z.array(seq),
  range: z.union(
    [
      seq.transform((only) => ({ first: only, last: only })),
      z
        .object({ first: seq, last: seq })
        .refine(({ first, last }) => first <= last, { path: ['last'], error: 'comes before first' }),
    ],
    'expected a seq, or { first, last }',
  ),
  groupOrNone,
  groupDeletion: z.strictObject({ erase: z.boolean() }).partial(),
  budget: z.strictObject({ tokens, perMs: z.int().min(1).max(LONGEST_PERIOD_MS) }).nullable(),
  scope,
  scopeOnBehalf: scope.extend({ by: z.enum(['host', 'agent']).optional() }),
  removal: z.strictObject({ purge: z.boolean() }).partial(),
  sync: z.strictObject({ onDiverge: z.enum(['undo', 'refuse']) }).partial(),
  fork: z.strictObject({ at: seq }).partial(),
  tools: z.array(z.object({ name: z.string().min(1), description: z.string().optional() })),
  page: z
    .strictObject({
      group: z.string().nullable(),
      scope: scopeName.nullable(),
      stalled: z.boolean(),
      match: z.string(),
      newestFirst: z.boolean(),
      after: z.string().regex(/^(?:\d{1,16}-)?\d{1,15}$/, 'expected the next of a page'),
      limit: z.int().min(1),
    })
    .partial()
    .refine(({ after, newestFirst = false }) => after === undefined || after.includes('-') === newestFirst, {
      path: ['after'],
      error: 'expected the next of a page in the same order',
    }),
  opening: z.looseObject({ create: z.boolean().optional(), move: z.boolean().optional() }),
  messages: z.strictObject({ first: seq, last: tokens, limit: tokens }).partial(),
  compile: z
    .strictObject({
      maxTokens: z.int().min(1),
      flush: z.boolean(),
      ephemeral: z.unknown(),
      waitMs: delay,
      dryRun: z.boolean(),
    })
    .partial(),
  overflow: z
    .strictObject({ limit: z.int().min(1), actual: z.int().min(1), output: z.int().min(1), tooLarge: z.literal(true) })
    .partial()
    .refine((given) => Object.keys(given).length > 0),
  usage: z.object({ inputTokens: z.number().min(0), requestId: z.string().optional() }),
  wrapup: z.strictObject({ keep: tokens }).partial(),
  events: z.strictObject({ after: tokens }).partial(),
  answer: z.object({
    text: z.string(),
    stop: z.enum(['end', 'length', 'refusal']),
    model: z.string().optional(),
    usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }).partial().optional().catch(undefined),
  }),
};

/** Returns a copy, without the options that are undefined. */
export function checkSessionOptions(value: unknown, field: string): Partial<SessionOptions> {
  check(sessionOptions, value, field);
  checkJson(value, field);
  return JSON.parse(JSON.stringify(value)) as Partial<SessionOptions>;
}

export function checkSummarizers(value: unknown): [Summarizer, ...Summarizer[]] {
  check<unknown>(Array.isArray(value) ? z.array(summarizer).min(1) : summarizer, value, 'options.summarizer');
  return [value].flat() as [Summarizer, ...Summarizer[]];
}

export function checkHistorianOptions(value: unknown): asserts value is HistorianOptions {
  const options = check(historianOptions, value, 'options');
  if (options.summarizer !== undefined && typeof options.summarizer !== 'function')
    checkSummarizers(options.summarizer);
}
