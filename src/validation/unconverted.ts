import { isLongerThan } from '../json/size.js';
import type { Message } from '../model/message.js';

/** A key in which a provider's own form of message has content, and what to do about it. */
export interface Unconverted {
  key: string;
  remedy: string;
}

const OWN_KEYS = new Set(['role', 'content', 'id', 'synthetic', 'tokens', 'time', 'native', 'seq']);

const converter = (name: string): string => `${name} from historian-engine/formats`;
const INTO_BLOCKS = 'move what the model should read into blocks of content, and anything else into native';

const SHAPES: [keys: string[], remedy: string][] = [
  [
    [
      'tool_calls',
      'function_call',
      'tool_call_id',
      'reasoning_content',
      'reasoning_details',
      'thinking_blocks',
      'refusal',
    ],
    `convert OpenAI Chat messages with ${converter('fromOpenAIChat')}`,
  ],
  [
    ['parts', 'toolInvocations', 'experimental_attachments'],
    `convert the AI SDK's UI messages with its convertToModelMessages, and then with ${converter('fromAiSdk')}`,
  ],
  [['reasoning'], `convert OpenAI Chat messages with ${converter('fromOpenAIChat')}`],
  // Ollama's, and those of Mistral's and Cohere's SDKs.
  [['images', 'thinking', 'toolCalls', 'toolCallId', 'tool_plan', 'toolPlan'], INTO_BLOCKS],
];

/** In characters. Less under a key that no provider has is taken for a host's bookkeeping. */
const BULKY = 4_000;

const isFilled = (value: unknown): boolean =>
  typeof value === 'string'
    ? value !== ''
    : typeof value === 'object' && value !== null && Object.keys(value).length > 0;

/** Finds content that lies beside `content`, where nothing would count, pair or summarize it. */
export function findUnconverted(message: Message): Unconverted | undefined {
  const fields = message as unknown as Record<string, unknown>;
  const others = Object.keys(fields).filter((key) => !OWN_KEYS.has(key) && isFilled(fields[key]));
  if (others.length === 0) return undefined;
  for (const [keys, remedy] of SHAPES) {
    const key = keys.find((each) => others.includes(each));
    if (key) return { key, remedy };
  }
  const key = others.find((each) => isLongerThan(fields[each], BULKY));
  return key === undefined ? undefined : { key, remedy: INTO_BLOCKS };
}
