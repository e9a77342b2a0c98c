import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { startModel, WINDOW, writeReports } from './scripted-model.js';

const ROOT = join(import.meta.dirname, '../..');
const PI = join(import.meta.dirname, 'node_modules/.bin/pi');
const WINDOWS = { big: WINDOW, small: 16_000, huge: 400_000 };

/** The first snippet of a language on the page for Pi. */
export function snippet(language) {
  return new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``).exec(readFileSync(join(ROOT, 'docs/pi.md'), 'utf8'))[1];
}

/** A scratch home and project for the real Pi, with a scripted model behind it. The test's end removes them. */
export async function scratchPi(test, settings = {}) {
  const home = mkdtempSync(join(tmpdir(), 'pi-test-'));
  const [agent, project, temp] = ['.pi/agent', 'project', 'tmp'].map((name) => join(home, name));
  for (const folder of [agent, project, temp]) mkdirSync(folder, { recursive: true });
  symlinkSync(ROOT, join(project, 'historian-engine'));
  const model = await startModel({ script: () => ({ text: 'Done.' }), window: { ...WINDOWS } });
  const models = Object.entries(WINDOWS).map(([id, contextWindow]) => ({ id, contextWindow, maxTokens: 4_000 }));
  const local = { baseUrl: model.url, api: 'openai-completions', apiKey: 'unused', models };
  writeFileSync(join(agent, 'models.json'), JSON.stringify({ providers: { local } }));
  const quiet = { cacheWarming: 'off', enableAnalytics: false, defaultProvider: 'local', defaultModel: 'big' };
  writeFileSync(join(agent, 'settings.json'), JSON.stringify({ ...quiet, ...settings }));

  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const env = { HOME: home, TMPDIR: temp, PATH, PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' };
  const options = { cwd: project, env, signal: test.signal };
  const running = [];
  test.after(async () => {
    await Promise.all(running.map((pi) => pi.stop()));
    await model.close();
    rmSync(home, { recursive: true, force: true });
  });

  const run = (...words) => {
    const result = promisify(execFile)(PI, words, options);
    result.child.stdin.end();
    return result;
  };
  const fileOf = writeReports(project);
  return {
    agent,
    temp,
    model,
    run,
    read: (step) => ({ name: 'read', input: { path: fileOf(step) } }),
    install: () => run(...snippet('sh').trim().split(' ').slice(1)),
    start(...words) {
      running.push(overRpc(spawn(PI, ['--mode', 'rpc', ...words], { cwd: project, env })));
      return running.at(-1);
    },
  };
}

function overRpc(child) {
  const events = [];
  const lines = createInterface(child.stdout).on('line', (line) => events.push(JSON.parse(line)));
  let errors = '';
  child.stderr.on('data', (data) => (errors += data));
  const closed = once(child, 'close');

  async function next(from, matches) {
    while (!events.slice(from).some(matches)) {
      const isOpen = await Promise.race([once(lines, 'line'), closed.then(() => false)]);
      assert.ok(isOpen, `Pi has exited: ${errors}`);
    }
    return events.slice(from).find(matches);
  }

  async function send(command) {
    const from = events.length;
    child.stdin.write(`${JSON.stringify(command)}\n`);
    const response = await next(from, ({ type, command: name }) => type === 'response' && name === command.type);
    assert.ok(response.success, response.error);
    return response.data;
  }

  const notices = (from = 0) =>
    events.slice(from).flatMap(({ method, message }) => (method === 'notify' ? [message] : []));
  return {
    send,
    notices,
    /** Resolves with the turn's answer, or with what a command has shown. */
    async say(message) {
      const from = events.length;
      const { disposition } = await send({ type: 'prompt', message });
      if (disposition === 'handled') return notices(from).join('\n');
      await next(from, ({ type }) => type === 'agent_settled');
      assert.deepEqual(
        events.filter(({ type }) => type === 'extension_error'),
        [],
      );
      return (await send({ type: 'get_last_assistant_text' })).text;
    },
    async stop() {
      if (!child.stdin.writableEnded) child.stdin.end();
      await closed;
    },
  };
}
