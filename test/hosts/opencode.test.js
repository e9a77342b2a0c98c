import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { openHistorian } from '../../dist/src/index.js';
import { INSTALL } from './opencode-server.js';
import {
  addPrompts,
  assertExtends,
  calls,
  DONE,
  isToast,
  lastRequest,
  lastResult,
  model,
  openCode,
  read,
  reports,
  say,
  search,
  sessionOf,
  summarizedSession,
} from './opencode-suite.js';
import { assertStory, DETAIL, PROMPT, reportOf, story, SUMMARY, textOf } from './scripted-model.js';

const SMALL = { providerID: 'mock', modelID: 'small' };
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe('OpenCode with the plugin', () => {
  before(() => openCode.start(INSTALL));

  it('keeps one prompt and 130 steps inside the window, and gets an early detail back', async () => {
    model.script = story(read);
    const id = await openCode.newSession();
    assertStory(model, await openCode.prompt(id, PROMPT));
    assert.deepEqual(openCode.events.filter(isToast), []);
    for (const request of model.summaryRequests) assert.deepEqual(request.tools, []);

    await openCode.command(id, 'historian-wrapup');
    assert.deepEqual(await openCode.call('GET', `/session/${id}/children`), []);
  });

  it('tags results, and hides one that the agent drops at the next flush', async () => {
    model.script = calls(read(1), read(2), { name: 'history_drop', input: { seqs: [3] } });
    const id = await openCode.newSession();
    const { text } = await say(id, 'Read two reports.');
    assert.match(text, /\[seq 3\][^[]*Depot 1 shelf 1 /);

    assert.match(await openCode.command(id, 'historian-flush'), /→/);
    const next = await say(id, 'Go on.');
    assert.doesNotMatch(next.text, /Depot 1 shelf 1 /);
    assert.match(next.text, /Depot 2 shelf 1 /);
  });

  it('keeps the newest plan and quotes the prompt, once both are folded', async () => {
    const plan = (content) => ({
      name: 'todowrite',
      input: { todos: [{ content, status: 'pending', priority: 'high' }] },
    });
    model.script = calls(plan('Count the seals'), plan('Count the otters'), ...[1, 2, 4, 5, 6, 7].map(read));
    const id = await openCode.newSession();
    await say(id, PROMPT);
    await say(id, 'Go on.');
    assert.match(await openCode.command(id, 'historian-wrapup', '2'), /Summaries written: [1-9]/);
    const { text, messages } = await say(id, 'What is left?');
    assert.ok(text.includes(SUMMARY) && text.includes(`#1: ${PROMPT}`));
    const shown = messages.flatMap(({ tool_calls: made = [] }) =>
      made.map((call) => JSON.parse(call.function.arguments)),
    );
    assert.deepEqual(shown, [plan('Count the otters').input]);
    assert.match(lastResult(), /Count the otters/);
  });

  it('declares only the needed arguments as required, and answers a bad call', async () => {
    model.script = calls({ name: 'history_expand', input: { first: 900 } });
    const { body } = await say(await openCode.newSession(), 'Look back.');
    const expand = body.tools.find((tool) => tool.function.name === 'history_expand');
    assert.deepEqual(expand.function.parameters.required, ['first']);
    assert.match(lastResult(), /history_expand takes an object/);
  });

  it('shows the measured size in its status, with no call to the model', async () => {
    const id = await sessionOf(1);
    const status = await openCode.command(id, 'historian-status');
    const tokens = Number(/Context: ([\d,]+) of 30,000/.exec(status)[1].replace(',', ''));
    assert.ok(Math.abs(tokens - lastRequest().tokens) < 50, status);
    assert.equal(model.requests.length, 1);
    assert.doesNotMatch((await say(id, 'Go on.')).text, /Context: /);
  });

  it('leaves a new session empty after a command, so that its first prompt still gives it a title', async () => {
    const { id } = await openCode.call('POST', '/session', {});
    const from = openCode.events.length;
    await openCode.send('POST', `/session/${id}/command`, { command: 'historian-status', arguments: '' });
    await say(id, 'Name this.');
    await sessionOf(1);
    assert.equal((await openCode.call('GET', `/session/${id}`)).title, DONE);
    assert.equal((await openCode.event(isToast, from)).properties.message, 'This session has no history yet.');
  });

  it('forgets what was undone, and the summaries over it', async () => {
    const id = await summarizedSession();
    const messages = await openCode.call('GET', `/session/${id}/message`);
    await openCode.call('POST', `/session/${id}/revert`, { messageID: messages[2].info.id });

    model.script = calls(search(DETAIL));
    const { text } = await say(id, 'Take another way.');
    assert.ok(text.includes(reportOf(1)));
    assert.ok(!text.includes(SUMMARY) && !text.includes('Depot 3 '));
    assert.match(lastResult(), /Nothing matches/);
  });

  it("gives a fork its origin's summaries, and a history of its own", async () => {
    const id = await summarizedSession();
    const paid = model.summaryRequests.length;
    const fork = await openCode.call('POST', `/session/${id}/fork`, {});
    assert.match(await openCode.command(fork.id, 'historian-status'), /compartments: [1-9]/);
    await openCode.command(fork.id, 'historian-flush');
    assert.ok((await say(fork.id, 'The fork is about otters.')).text.includes(SUMMARY));
    assert.equal(model.summaryRequests.length, paid);

    model.script = calls(search('otters'));
    await say(id, 'Go on.');
    assert.match(lastResult(), /Nothing matches/);
  });

  it('gives a subagent the tools, over its own history', async () => {
    const task = { description: 'Look', prompt: 'Count the walruses.', subagent_type: 'explore' };
    model.script = calls({ name: 'task', input: task }, search('walruses penguins'));
    await say(await openCode.newSession(), 'Ask a subagent, and mind the penguins.');
    const found = textOf(model.requests[2].messages.at(-1));
    assert.match(found, /^\[seq 3\].*Count the walruses/s);
    assert.doesNotMatch(found, /mind the penguins/);
  });

  it('fits the first request to a smaller model', async () => {
    const id = await sessionOf(7, 3);
    await addPrompts(id, [reports(22, 26), reports(27, 31), reports(32, 36)]);
    assert.equal((await say(id, 'Go on.', { model: SMALL })).model, 'small');
    assert.match(await openCode.command(id, 'historian-status'), /of 18,000 tokens/);
    assert.equal((await say(id, 'And on.')).model, 'small');
  });

  it('sends the reminder of plan mode, and does not store it', async () => {
    const id = await openCode.newSession();
    assert.match(textOf((await say(id, 'Make a plan.', { agent: 'plan' })).messages.at(-1)), /system-reminder/);
    model.script = calls({ name: 'history_expand', input: { first: 1 } });
    await say(await openCode.newSession(), 'Make a plan.', { agent: 'plan' });
    assert.match(lastResult(), /Make a plan/);
    assert.doesNotMatch(lastResult(), /system-reminder/);
  });

  it('goes on after an overflow, within the limit that the provider named', async () => {
    const id = await sessionOf(5);
    model.window = lastRequest().tokens;
    assert.match(await openCode.prompt(id, 'One more thing.'), /ContextOverflowError/);
    const overflow = await openCode.event(
      ({ type, properties }) => type === 'session.error' && properties.sessionID === id,
    );
    await openCode.event(({ properties }) => properties.part?.text === DONE, openCode.events.indexOf(overflow));
    assert.deepEqual(
      model.rejections.splice(0).map(({ code }) => code),
      ['context_length_exceeded'],
    );
    assert.match(lastRequest().text, /One more thing/);
  });

  it('sends an image as OpenCode would, in a prompt and from a tool', async () => {
    const file = join(openCode.project, 'dot.png');
    writeFileSync(file, PNG, 'base64');
    model.script = calls({ name: 'read', input: { filePath: file } });
    const url = `data:image/png;base64,${PNG}`;
    const parts = [
      { type: 'text', text: 'Compare these.' },
      { type: 'file', mime: 'image/png', url },
    ];
    const { messages } = await say(await openCode.newSession(), '', { parts });
    const images = messages.flatMap(({ content }) => content).flatMap((part) => part?.image_url?.url ?? []);
    assert.deepEqual(images, [url, url]);
  });

  it('goes on after a command that the user interrupted', async () => {
    model.script = calls({ name: 'bash', input: { command: 'echo $((6 * 7))-begun; sleep 600', description: 'Wait' } });
    const id = await openCode.newSession();
    const from = openCode.events.length;
    const turn = openCode.prompt(id, 'Wait.');
    await openCode.event(({ properties }) => properties.part?.state?.metadata?.output?.includes('42-begun'), from);
    await openCode.command(id, 'historian-status');
    assert.match((await openCode.event(isToast, from)).properties.message, /^Context: /);
    await openCode.call('POST', `/session/${id}/abort`);
    await turn;
    await say(id, 'Go on.');
    assert.match(lastResult(), /42-begun/);
  });

  it('deletes its copy of a session that is deleted', async () => {
    const id = await sessionOf(1);
    const historian = await openHistorian({ path: openCode.store, background: false });
    const isStored = async () => (await historian.sessions()).sessions.some((session) => session.id === id);
    assert.ok(await isStored());
    await openCode.call('DELETE', `/session/${id}`);
    // The store's writes are in order, so the deletion is on disk once a later turn is.
    await sessionOf(1);
    assert.ok(!(await isStored()));
    await historian.close();
  });

  it('keeps its history through /compact', async () => {
    const id = await summarizedSession();
    await openCode.call('POST', `/session/${id}/summarize`, { providerID: 'mock', modelID: 'big' });
    model.script = calls(search('vault code'));
    assert.ok((await say(id, 'Go on.')).text.includes(SUMMARY));
    assert.match(lastResult(), new RegExp(`seq="3".*${DETAIL}`, 's'));
  });

  it('extends the last request after it is killed and started again', async () => {
    const id = await summarizedSession();
    const earlier = await say(id, 'Before.');
    assert.ok(earlier.text.includes(SUMMARY));
    const paid = model.summaryRequests.length;

    await openCode.start(INSTALL);
    assertExtends(await say(id, 'After.'), earlier);
    assert.equal(model.summaryRequests.length, paid);
  });
});
