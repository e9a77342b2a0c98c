import { sum } from '../basics/arithmetic.js';
import { type Block, blocksOf, type Json, type Message, type ReasoningBlock } from '../model/message.js';

// Readers file a provider's keys under their own format, at various depths, so keys are looked for by name alone.

/** What a provider asks of its reasoning once the history before it has changed. */
export type Bond =
  /** Anthropic signs it over all that precedes it, and refuses it after anything else. */
  | 'prefix'
  /** The Responses API takes it together with the item that it led to. */
  | 'next-item'
  /** DeepSeek, Kimi and Gemini refuse calls that come back without it. */
  | 'calls';

/** They speak Anthropic's protocol too, but sign nothing over a prefix. */
const WANTS_THINKING_BACK = /deepseek|kimi|moonshot/i;

const SEALS = ['signature', 'redactedData', 'reasoningEncryptedContent', 'reasoningOpaque'];
const THOUGHT_SIGNATURES = ['thoughtSignature', 'thought_signature'];

type Fields = Record<string, Json | undefined>;

const fieldsOf = (value: Json | undefined): Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};

/** A list under one of the keys gives its items. It makes no list on the way, since `native` may hold megabytes. */
function valuesUnder(value: Json | undefined, keys: readonly string[], found: Json[] = []): Json[] {
  if (typeof value !== 'object' || value === null) return found;
  if (Array.isArray(value)) {
    for (const item of value) valuesUnder(item, keys, found);
    return found;
  }
  for (const key of Object.keys(value)) {
    const inner = value[key];
    if (!keys.includes(key)) valuesUnder(inner, keys, found);
    else for (const item of [inner ?? []].flat()) found.push(item);
  }
  return found;
}

const longest = (values: readonly (Json | undefined)[]): number =>
  values.reduce<number>((most, value) => Math.max(most, typeof value === 'string' ? value.length : 0), 0);

/** OpenRouter's envelopes, which name the provider that they came from. */
function detailsOf({ native }: Block | Message): Fields[] {
  return valuesUnder(native, ['reasoning_details']).map(fieldsOf);
}

function isAnthropics({ format, signature }: Fields): boolean {
  return typeof format === 'string' && format !== 'unknown' ? format.startsWith('anthropic') : Boolean(signature);
}

/** Gives the bond of each reasoning block of a message. A signature that no reader has labelled is taken to be Anthropic's. */
export function bondsIn(message: Message): (block: ReasoningBlock) => Bond {
  const { api } = fieldsOf(fieldsOf(message.native).pi);
  const hasAnthropicDetails = detailsOf(message).some(isAnthropics);
  const signsNothing = valuesUnder(message.native, ['model', 'modelID', 'provider', 'providerID']).some(
    (name) => typeof name === 'string' && WANTS_THINKING_BACK.test(name),
  );
  return (block) => {
    const { native, signature = '' } = block;
    const formats = Object.keys(fieldsOf(native));
    if (hasAnthropicDetails || detailsOf(block).some(isAnthropics)) return 'prefix';
    if (formats.includes('openai-responses') || valuesUnder(native, ['itemId', 'reasoningEncryptedContent']).length > 0)
      return 'next-item';
    if (typeof api === 'string' && api.includes('responses')) return 'next-item';
    // There Pi keeps, as the signature, the name of a Chat key, OpenRouter's envelopes, or what Gemini signed.
    if (typeof api === 'string' && !/anthropic|bedrock/.test(api))
      return signature.includes('"anthropic-claude') ? 'prefix' : 'calls';
    if (signsNothing || formats.includes('gemini') || valuesUnder(native, THOUGHT_SIGNATURES).length > 0)
      return 'calls';
    return signature !== '' || longest(valuesUnder(native, ['signature', 'redactedData'])) > 0 ? 'prefix' : 'calls';
  };
}

/**
 * The reasoning that outlasts a swap, where a view `shows` only some of the other blocks. It depends on the message
 * alone, so that a message is weighed once, and is the same in every request between two swaps.
 */
export function lastingReasoning(message: Message, shows: (block: Block) => boolean = () => true): Set<Block> {
  const lasting = new Set<Block>();
  const blocks = blocksOf(message.content);
  if (message.role !== 'assistant' || !blocks.some(({ type }) => type === 'reasoning')) return lasting;
  const bondOf = bondsIn(message);
  const hasCalls = blocks.some((block) => block.type === 'tool_call' && shows(block));
  let isFollowed = false;
  for (const block of blocks.toReversed()) {
    if (block.type !== 'reasoning') isFollowed = shows(block);
    else if ({ prefix: false, 'next-item': isFollowed, calls: hasCalls }[bondOf(block)]) lasting.add(block);
  }
  return lasting;
}

/** For each block that has any, the characters of reasoning that go back with it outside its text, mostly encrypted. */
export function sealedReasoning(message: Message): Map<Block, number> {
  const sealed = new Map<Block, number>();
  if (message.role !== 'assistant') return sealed;
  const sizeOf = (holder: Block | Message): number =>
    sum(detailsOf(holder), ({ data, signature, text, summary }) => longest([data, signature, text, summary]));
  const blocks = blocksOf(message.content);
  const first = blocks.find(({ type }) => type === 'reasoning');
  for (const block of blocks) {
    const signed = longest(valuesUnder(block.native, THOUGHT_SIGNATURES));
    const characters =
      block.type === 'reasoning'
        ? Math.max(
            signed,
            longest([block.signature, ...valuesUnder(block.native, SEALS)]),
            sizeOf(block),
            block === first ? sizeOf(message) : 0,
          )
        : signed;
    if (characters > 0) sealed.set(block, characters);
  }
  return sealed;
}
