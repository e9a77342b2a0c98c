import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { WINDOW } from './scripted-model.js';

export const SMALL_WINDOW = 20_000;

const ROOT = join(import.meta.dirname, '../..');
const PROGRAM = join(import.meta.dirname, 'node_modules/.bin/opencode');
const OUTPUT_TOKENS = 2_000;
const OFFLINE = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'CLAUDE_CODE', 'EXTERNAL_SKILLS'];

/** The configs on the page: the one line, and the one with options. */
export const [INSTALL, WITH_OPTIONS] = [
  ...readFileSync(join(ROOT, 'docs/opencode.md'), 'utf8').matchAll(/```json\n(.*?)```/gs),
].map(([, snippet]) => JSON.parse(snippet));

/** The real `opencode serve` on loopback, in a scratch home and project that outlast its restarts. */
export class OpenCode {
  #folder = realpathSync(mkdtempSync(join(tmpdir(), 'historian-opencode-')));
  #home = join(this.#folder, 'home');
  #child;
  #url;
  #heard = new EventTarget();
  project = join(this.#folder, 'project');
  store = join(this.#home, '.local/share/opencode/historian');
  events = [];

  constructor(modelUrl) {
    const settings = join(this.#home, '.config/opencode');
    // With these two in place, OpenCode installs nothing.
    mkdirSync(join(settings, 'node_modules'), { recursive: true });
    const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
    writeFileSync(join(settings, 'package-lock.json'), JSON.stringify(lock));
    writeFileSync(join(settings, 'opencode.json'), JSON.stringify(offlineConfig(modelUrl)));
    mkdirSync(join(this.project, 'node_modules'), { recursive: true });
    symlinkSync(ROOT, join(this.project, 'node_modules/historian-engine'));
  }

  /** Starts it, or starts it again, with this as the project's config. */
  async start(config) {
    await this.stop();
    writeFileSync(join(this.project, 'opencode.json'), JSON.stringify(config));
    const env = { HOME: this.#home, PATH: process.env.PATH, npm_config_offline: 'true' };
    for (const name of OFFLINE) env[`OPENCODE_DISABLE_${name}`] = '1';
    this.#child = spawn(PROGRAM, ['serve', '--hostname', '127.0.0.1', '--port', String(await freePort())], {
      cwd: this.project,
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.#url = undefined;
    this.events = [];
    for await (const line of createInterface(this.#child.stdout)) {
      this.#url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (this.#url) break;
    }
    assert.ok(this.#url, 'OpenCode did not start');
    this.#child.stdout.resume();
    this.#listen(await fetch(`${this.#url}/event`));
  }

  async stop() {
    const child = this.#child;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async close() {
    await this.stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  send(method, path, body) {
    const headers = { 'content-type': 'application/json' };
    return fetch(this.#url + path, { method, headers, ...(body && { body: JSON.stringify(body) }) });
  }

  async call(method, path, body) {
    const response = await this.send(method, path, body);
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text === '' ? undefined : JSON.parse(text);
  }

  async newSession() {
    return (await this.call('POST', '/session', { title: 'Test' })).id;
  }

  /** Resolves with the answer's text when the turn is over. */
  async prompt(id, text, fields = {}) {
    return shown(await this.call('POST', `/session/${id}/message`, { parts: [{ type: 'text', text }], ...fields }));
  }

  /** Resolves with what the user is shown. */
  async command(id, command, argument = '') {
    await this.send('POST', `/session/${id}/command`, { command, arguments: argument });
    const [last] = await this.call('GET', `/session/${id}/message?limit=1`);
    return shown(last);
  }

  /** The first event from index `from` on that passes, whether it has come or not. */
  async event(passes, from = 0) {
    for (let at = from; ; at++) {
      if (at === this.events.length) await once(this.#heard, 'event');
      if (passes(this.events[at])) return this.events[at];
    }
  }

  #listen(response) {
    const lines = createInterface(Readable.fromWeb(response.body));
    // The stream breaks when the server is stopped.
    lines.on('error', () => {});
    lines.on('line', (line) => {
      if (!line.startsWith('data: ')) return;
      this.events.push(JSON.parse(line.slice('data: '.length)));
      this.#heard.dispatchEvent(new Event('event'));
    });
  }
}

function shown({ info, parts }) {
  return info.error ? JSON.stringify(info.error) : parts.map(({ text }) => text ?? '').join('');
}

/** Given 0, OpenCode tries its usual port first, where a developer's own clients may look for it. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function offlineConfig(baseURL) {
  const model = (context) => ({
    limit: { context, output: OUTPUT_TOKENS },
    modalities: { input: ['text', 'image'], output: ['text'] },
  });
  return {
    autoupdate: false,
    snapshot: false,
    lsp: false,
    formatter: false,
    share: 'disabled',
    enabled_providers: ['mock'],
    model: 'mock/big',
    provider: {
      mock: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL, apiKey: 'x' },
        models: { big: model(WINDOW), small: model(SMALL_WINDOW) },
      },
    },
  };
}
