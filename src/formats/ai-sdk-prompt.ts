import type { Json } from '../model/message.js';

// These follow version 3 of the language model specification by structure, so the AI SDK need not be installed.

export type AiSdkVersion = 'v2' | 'v3' | 'v4';

interface WithOptions {
  providerOptions?: Record<string, Record<string, Json | undefined>>;
}

type Text = { type: 'text'; text: string };
type File = { type: 'file'; data: string | URL; mediaType: string; filename?: string };
type Reasoning = { type: 'reasoning'; text: string };
type Call = { type: 'tool-call'; toolCallId: string; toolName: string; input: unknown; providerExecuted?: boolean };
type Result = { type: 'tool-result'; toolCallId: string; toolName: string; output: Output };
type Approval = { type: 'tool-approval-response'; approvalId: string; approved: boolean; reason?: string };

type Output =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: Json }
  | { type: 'execution-denied'; reason?: string }
  | { type: 'content'; value: OutputPart[] };

type OutputPart =
  | Text
  | { type: 'image-data' | 'file-data'; data: string; mediaType: string }
  | { type: 'image-url' | 'file-url'; url: string };

export type AiSdkMessage = WithOptions &
  (
    | { role: 'system'; content: string }
    | { role: 'user'; content: (WithOptions & (Text | File))[] }
    | { role: 'assistant'; content: (WithOptions & (Text | File | Reasoning | Call | Result))[] }
    | { role: 'tool'; content: (WithOptions & (Result | Approval))[] }
  );
