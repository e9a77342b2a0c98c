import { type Block, blocksOf, type Json, type Message } from '../model/message.js';

/** Anthropic's blocks, and the Responses item, by which a history changes the tools on offer. */
const DECLARING = new Set<unknown>(['tool_addition', 'tool_removal', 'additional_tools']);

const under = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? value[key] : undefined;

const declares = (block: Block): boolean => block.type === 'opaque' && DECLARING.has(under(block.value, 'type'));

/** The places of the blocks that add or withdraw tools. The AI SDK says it beside the content, which then counts whole. */
export function declaringBlocks({ content, native }: Message): number[] {
  const changes = ['ai-sdk', 'providerOptions', 'anthropic', 'toolChanges'].reduce(under, native);
  const isWhole = Array.isArray(changes) && changes.length > 0;
  const blocks = blocksOf(content);
  return isWhole || blocks.some(declares)
    ? blocks.flatMap((block, at) => (isWhole || declares(block) ? [at] : []))
    : [];
}
