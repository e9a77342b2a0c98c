import * as z from 'zod';
import { check, invalid } from './check.js';
import { checkJson, type JsonShape } from './check-json.js';
import { checkId } from './limits.js';
import { blocksOf, type Message } from '../model/message.js';
import { findUnconverted } from './unconverted.js';

/** The index keeps a message's size in 32 bits. */
const MOST_TOKENS = 2 ** 31;

const present = z.custom((value) => value !== undefined, 'expected a JSON value');

const contentOf = (block: z.ZodType): z.ZodType =>
  z.union([z.string(), z.array(block)], 'expected a string or a list of blocks');

const blockOf = (content: z.ZodType): z.ZodType =>
  z.discriminatedUnion(
    'type',
    [
      z.object({ type: z.literal('text'), text: z.string() }),
      z.object({ type: z.literal('tool_call'), id: z.string(), name: z.string().min(1), input: present }),
      z.object({ type: z.literal('tool_result'), callId: z.string(), content, isError: z.boolean().optional() }),
      z.object({ type: z.literal('reasoning'), text: z.string(), signature: z.string().optional() }),
      z.object({
        type: z.literal('media'),
        mediaType: z.string(),
        data: z.string().optional(),
        url: z.string().optional(),
      }),
      z.object({ type: z.literal('opaque'), format: z.string(), value: present }),
    ],
    'expected a block of type text, tool_call, tool_result, reasoning, media or opaque',
  );

const messageOf = (content: z.ZodType): z.ZodType =>
  z.object({
    role: z.enum(['system', 'user', 'assistant', 'tool']),
    content,
    id: z.string().optional(),
    synthetic: z.boolean().optional(),
    tokens: z.number().min(0).max(MOST_TOKENS).optional(),
    time: z.number().optional(),
  });

const anyContent: z.ZodType = contentOf(z.lazy(() => blockOf(anyContent)));
const message = messageOf(anyContent);

/** Zod compiles no recursive schema. This one ends after a result's own blocks, and is many times quicker. */
let shallowMessage: z.ZodType | undefined;

function isShallowMessage(value: unknown): boolean {
  shallowMessage ??= z.compile(messageOf(contentOf(blockOf(contentOf(blockOf(z.string()))))));
  return z.validate(shallowMessage, value);
}

/** A Chat turn that only calls tools has no content. Say so, since an empty string in its place would hide the calls. */
function refuseContentless(value: unknown, field: string): void {
  if (
    typeof value !== 'object' ||
    value === null ||
    !('role' in value) ||
    ((value as Message).content ?? null) !== null
  )
    return;
  const found = findUnconverted(value as Message);
  if (found) throw invalid(`${field}.content`, `expected a string or a list of blocks; ${found.remedy}`);
}

export function checkMessage(value: unknown, field: string): JsonShape {
  const shape = checkJson(value, field);
  refuseContentless(value, field);
  if (!isShallowMessage(value)) check(message, value, field);
  const { role, content: given, id } = value as Message;
  checkId(id, `${field}.id`);
  const blocks = blocksOf(given);
  const at = blocks.findIndex(({ type }) =>
    type === 'tool_call' ? role !== 'assistant' : type === 'tool_result' && role === 'system',
  );
  if (at >= 0) throw invalid(`${field}.content[${at}]`, `a ${role} message cannot hold a ${blocks[at]!.type}`);
  return shape;
}
