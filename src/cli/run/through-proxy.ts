import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Historian } from '../../index.js';
import type { FetchOptions } from '../../proxy/options.js';
import { startProxy } from '../../proxy/server/server.js';
import { proxySessions } from '../../proxy/standing.js';
import { SIGNALS } from '../exit.js';
import { log } from '../output.js';
import type { StoreFlags } from '../record-flags.js';
import type { Agent, AgentName, Invocation } from './agent.js';
import { type Ending, runChild } from './child.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { quietLog } from './quiet-log.js';
import { sdkClient } from './sdk-client.js';

const LOOPBACK = '127.0.0.1';

/** The same in every run, since a login's token changes and a conversation may be resumed. */
const CALLER = 'historian run';

/** How long an exit waits for what its last turns teach. */
const LEARN_MS = 15_000;

const AGENTS = new Map(Object.entries({ claude, codex }));

export function agentOf(invocation: Invocation, name?: AgentName): Agent {
  return (AGENTS.get(name ?? parse(invocation.program).name.toLowerCase()) ?? sdkClient)(invocation);
}

export interface Run extends StoreFlags {
  upstream: URL;
  /** The upstream is a bare origin, so a client of OpenAI's has to add `/v1`. */
  lacksVersion: boolean;
  calls: FetchOptions;
  log: string | undefined;
  memoryTools: boolean;
  /** A local model's name. */
  embedder: string | undefined;
}

/** Serves the proxy for as long as the agent runs. `troubles` are to be told once the terminal is free. */
export async function throughProxy(
  historian: Historian,
  agent: Agent,
  { store, record, upstream, lacksVersion, calls, log: logFile, memoryTools, embedder }: Run,
): Promise<{ ending: Ending; troubles: string[] }> {
  const [secret, run] = [randomBytes(16).toString('hex'), randomBytes(8).toString('hex')];
  const { onCall, onEvent, troubles } = quietLog(logFile);
  historian.on(onEvent);
  const { group, scope } = calls;
  const scopeFlags = scope
    ? [
        `--scope=${scope}`,
        ...(typeof group === 'string' ? [`--group=${group}`] : []),
        ...(memoryTools ? [] : ['--no-memory-tools']),
      ]
    : [];
  const proxy = await startProxy(historian, {
    upstream,
    host: LOOPBACK,
    port: 0,
    secret,
    onCall,
    // With no group, a scope is the one that `historian memories --scope` names.
    calls: { ...calls, ...(scope && { group: group ?? null }), caller: CALLER, run, trustHeaders: false },
  });
  let folder: string | undefined;
  const privateFile = (name: string, text: string): string => {
    const path = join((folder ??= mkdtempSync(join(tmpdir(), 'historian-'))), name);
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  };
  try {
    // A command line is there for all to read, and the URL may hold a password.
    const recordFlags = record
      ? [`--record=@${privateFile('record', record.url)}`, ...(record.schema ? [`--schema=${record.schema}`] : [])]
      : [];
    const invocation = agent.wired({
      url: proxy.url,
      versionedUrl: lacksVersion ? `${proxy.url}/v1` : proxy.url,
      mcp: {
        command: process.execPath,
        args: [
          process.argv[1]!,
          'mcp',
          '--store',
          store,
          ...recordFlags,
          '--run',
          run,
          ...scopeFlags,
          ...(embedder ? [`--embedder=${embedder}`] : []),
        ],
      },
      privateFile: (name, value) => privateFile(name, JSON.stringify(value)),
    });
    const ending = await runChild({ ...invocation, env: forAgent(invocation.env) });
    if (calls.learn) await Promise.race([learnFrom(historian, run), delay(LEARN_MS, undefined, { ref: false })]);
    return { ending, troubles: troubles() };
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
    await proxy.close(AbortSignal.abort());
  }
}

/** A provisional session may be a side call's, whose prompt nobody typed. What fails is left for a resumed run. */
async function learnFrom(historian: Historian, run: string): Promise<void> {
  const learning: Promise<void>[] = [];
  for await (const { id, standing } of proxySessions(historian)) {
    if (standing.run === run && !standing.isProvisional)
      learning.push(
        historian
          .session(id, { create: false })
          .then((session) => session.learn())
          .catch(() => {}),
      );
  }
  await Promise.all(learning);
}

/** The agent's shell has no use for the summarizer's key or the record's password, and a company's proxy cannot reach our loopback. */
function forAgent({ HISTORIAN_API_KEY: _key, HISTORIAN_RECORD: _url, ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) return env;
  const listed = env['no_proxy'] || env['NO_PROXY'];
  const direct = listed === '*' ? listed : [listed, LOOPBACK].filter(Boolean).join(',');
  return { ...env, NO_PROXY: direct, no_proxy: direct };
}

/** Dying of the agent's signal, rather than exiting, is what stops a shell's loop on Ctrl-C. */
export function endLike({ code, signal, problem }: Ending): void {
  if (problem) log(`error: ${problem}`);
  process.exitCode = code;
  if (!signal || !SIGNALS.includes(signal)) return;
  process.removeAllListeners(signal).kill(process.pid, signal);
}
