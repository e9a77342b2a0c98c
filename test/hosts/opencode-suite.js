import assert from 'node:assert/strict';
import { after, afterEach, before, beforeEach } from 'node:test';
import { OpenCode, SMALL_WINDOW } from './opencode-server.js';
import { reportOf, startModel, textOf, WINDOW, writeReports } from './scripted-model.js';

// A file that imports this gets one OpenCode on a scripted model, whose script is reset before each test.

export const DONE = 'All done.';

export let model;
export let openCode;
export let read;

/** A script that makes these calls, one a step, and then ends the turn. */
export function calls(...tools) {
  return () => (tools.length > 0 ? { tool: tools.shift() } : { text: DONE });
}

export const search = (query) => ({ name: 'history_search', input: { query } });
export const reports = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, at) => reportOf(first + at)).join('\n');
export const lastRequest = () => model.requests.at(-1);
export const lastResult = () => textOf(lastRequest().messages.findLast(({ role }) => role === 'tool'));
export const isToast = ({ type }) => type === 'tui.toast.show';

export async function say(id, text, fields) {
  assert.equal(await openCode.prompt(id, text, fields), DONE);
  return lastRequest();
}

/** A session of short turns, each prompt with this many reports in it. */
export async function sessionOf(turns, each = 2) {
  const id = await openCode.newSession();
  for (let turn = 0; turn < turns; turn++) await say(id, reports(turn * each + 1, (turn + 1) * each));
  return id;
}

/** Six turns, of which the first five are under summaries. */
export async function summarizedSession() {
  const id = await sessionOf(6);
  assert.match(await openCode.command(id, 'historian-wrapup', '2'), /Summaries written: [1-9].*→/s);
  return id;
}

/** Adds prompts without calling the model, so that the history can outgrow any window. */
export async function addPrompts(id, texts) {
  for (const text of texts) {
    await openCode.call('POST', `/session/${id}/message`, { noReply: true, parts: [{ type: 'text', text }] });
  }
}

export function assertExtends(later, earlier) {
  assert.deepEqual(later.messages.slice(0, earlier.messages.length), earlier.messages);
}

before(async () => {
  model = await startModel({ script: calls() });
  openCode = new OpenCode(model.url);
  const fileOf = writeReports(openCode.project);
  read = (step) => ({ name: 'read', input: { filePath: fileOf(step) } });
});

after(async () => {
  await openCode.close();
  await model.close();
});

beforeEach(() => {
  const window = { big: WINDOW, small: SMALL_WINDOW };
  Object.assign(model, { script: calls(), window, requests: [], summaryRequests: [], rejections: [] });
});

afterEach(() => {
  assert.deepEqual(
    model.rejections.map(({ message }) => message),
    [],
  );
});
