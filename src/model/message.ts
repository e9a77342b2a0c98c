export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

interface Carried {
  /** What a format needs to round-trip. The engine reads in it only where reasoning came from, and cache marks. */
  native?: Json;
}

export interface TextBlock extends Carried {
  type: 'text';
  text: string;
}

export interface ToolCallBlock extends Carried {
  type: 'tool_call';
  id: string;
  name: string;
  input: Json;
}

export interface ToolResultBlock extends Carried {
  type: 'tool_result';
  callId: string;
  content: string | Block[];
  isError?: boolean;
}

export interface ReasoningBlock extends Carried {
  type: 'reasoning';
  text: string;
  signature?: string;
}

export interface MediaBlock extends Carried {
  type: 'media';
  mediaType: string;
  /** Base64. */
  data?: string;
  url?: string;
}

/** A block that the engine does not understand, carried through untouched. */
export interface OpaqueBlock extends Carried {
  type: 'opaque';
  format: string;
  value: Json;
}

export type Block = TextBlock | ToolCallBlock | ToolResultBlock | ReasoningBlock | MediaBlock | OpaqueBlock;

export type Role = 'system' | 'user' | 'assistant' | 'tool';

export interface Message extends Carried {
  role: Role;
  content: string | Block[];
  /** The host's id. Appending a live id again adds nothing, or is an error if the content differs. */
  id?: string;
  /** A user turn that no person typed. It is never the live prompt. */
  synthetic?: boolean;
  /** The host's own count, used in place of ours. */
  tokens?: number;
  time?: number;
}

export interface StoredMessage extends Message {
  /** Counts from 1, and is never reused or renumbered. */
  seq: number;
}

/** A tool that the host offers its model. It counts towards every request. */
export interface Tool {
  name: string;
  description?: string;
  inputSchema?: Json;
}

export function blocksOf(content: string | Block[]): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** The text blocks of some content, a line apart. */
export function textOf(content: string | Block[]): string {
  return blocksOf(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');
}
