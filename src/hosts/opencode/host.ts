// The parts of OpenCode's types that the plugin uses, written out so that this package does not depend on it.

export interface ModelRef {
  providerID: string;
  modelID: string;
}

export interface UserInfo {
  role: 'user';
  id: string;
  sessionID: string;
  time: { created: number };
  agent: string;
  model: ModelRef & { variant?: string };
  system?: string;
}

export interface AssistantInfo extends ModelRef {
  role: 'assistant';
  id: string;
  sessionID: string;
  time: { created: number; completed?: number };
  tokens: { input: number; output: number; cache: { read: number; write: number } };
  finish?: string;
  /** It answers a compaction. */
  summary?: boolean;
  error?: { name: string; data?: { message?: string } };
}

export interface Part {
  type: string;
  id?: string;
  text?: string;
  synthetic?: boolean;
  ignored?: boolean;
  callID?: string;
  state?: { status: string; metadata?: unknown; [field: string]: unknown };
  [field: string]: unknown;
}

/** An assistant's message holds each call and its result as one part. */
export interface HostMessage {
  info: UserInfo | AssistantInfo;
  parts: Part[];
}

export interface HostSession {
  id: string;
  parentID?: string;
  revert?: { messageID: string };
}

export interface Prompt {
  parts: Part[];
  agent?: string;
  model?: ModelRef;
  variant?: string;
  system?: string;
  noReply?: boolean;
}

export interface Provider {
  id: string;
  models: Record<string, { limit: { context: number; input?: number; output: number } }>;
}

export type Reply<T> = Promise<{ data?: T; error?: unknown }>;

type InSession = { path: { id: string } };

export interface Client {
  app: { log(call: { body: { service: string; level: 'error'; message: string } }): Reply<unknown> };
  config: { providers(): Reply<{ providers: Provider[] }> };
  session: {
    abort(call: InSession): Reply<unknown>;
    create(call: { body: { parentID: string; title: string } }): Reply<HostSession>;
    delete(call: InSession): Reply<unknown>;
    get(call: InSession): Reply<HostSession>;
    message(call: { path: { id: string; messageID: string } }): Reply<HostMessage>;
    messages(call: InSession): Reply<HostMessage[]>;
    prompt(call: InSession & { body: Prompt }): Reply<HostMessage>;
    promptAsync(call: InSession & { body: Prompt }): Reply<unknown>;
    status(): Reply<Record<string, { type: string }>>;
  };
  tui: { showToast(call: { body: { title: string; message: string; variant: 'info' | 'error' } }): Reply<unknown> };
}

export interface Config {
  compaction?: { auto?: boolean; prune?: boolean };
  agent?: Record<string, object | undefined>;
  command?: Record<string, object>;
  permission?: Record<string, unknown>;
}

export type HostEvent =
  | { type: 'message.updated'; properties: { info: UserInfo | AssistantInfo } }
  | { type: 'session.idle'; properties: { sessionID: string } }
  | { type: 'session.deleted'; properties: { info: HostSession } };

export interface HostTool {
  description: string;
  args: object;
  execute(input: unknown, context: { sessionID: string }): Promise<{ output: string; attachments: Part[] }>;
}

export interface Hooks {
  tool: Record<string, HostTool>;
  config(config: Config): Promise<void>;
  event(input: { event: HostEvent }): Promise<void>;
  dispose(): Promise<void>;
  'command.execute.before'(input: { command: string; sessionID: string; arguments: string }): Promise<void>;
  'tool.definition'(input: { toolID: string }, output: { jsonSchema?: unknown }): Promise<void>;
  'experimental.chat.messages.transform'(input: unknown, output: { messages: HostMessage[] }): Promise<void>;
  'experimental.chat.system.transform'(input: { sessionID?: string }, output: { system: string[] }): Promise<void>;
  'experimental.session.compacting'(input: { sessionID: string }): Promise<void>;
}
