import assert from 'node:assert/strict';
import { it } from 'node:test';
import { toHistory } from '../../build/src/hosts/opencode/history.js';
import { toHostMessages } from '../../build/src/hosts/opencode/to-host.js';
import { withSeqTags } from '../../build/src/hosts/seq-tags.js';
import { scratchHistorian } from './scratch-historian.js';

const MODEL = { providerID: 'anthropic', modelID: 'claude' };
const USER = { role: 'user', id: 'msg_1', sessionID: 'ses_1', time: { created: 1 }, agent: 'build', model: MODEL };
const ASSISTANT = { role: 'assistant', id: 'msg_2', sessionID: 'ses_1', time: { created: 2 }, ...MODEL };

const text = (words) => ({ type: 'text', text: words });
const thought = (signature) => ({ type: 'reasoning', text: 'Which file?', metadata: { anthropic: { signature } } });
const call = (callID, output) => ({
  type: 'tool',
  tool: 'read',
  callID,
  state: { status: 'completed', input: {}, output },
});

/** A session of one prompt and an answer with these parts. `sent` gives the parts that OpenCode gets back for it. */
async function answered(test, parts) {
  const historian = await scratchHistorian(test);
  const stored = [
    { info: USER, parts: [text('Look.')] },
    { info: ASSISTANT, parts: [{ type: 'step-start' }, ...parts, { type: 'step-finish' }] },
  ];
  const session = await historian.session(USER.sessionID);
  await session.sync(toHistory(stored));
  const sent = async (options) =>
    toHostMessages(withSeqTags(await session.compile(options)), USER, stored)[1].parts.slice(1);
  return { session, sent };
}

await it('keeps blank text between signed reasoning, until a swap omits the reasoning', async (test) => {
  const parts = [thought('one'), text(''), thought('two'), text('\n\n'), thought('three'), text('Done.')];
  const { session, sent } = await answered(test, parts);
  assert.deepEqual(await sent(), parts);
  await session.configure({ model: 'another' });
  assert.deepEqual(await sent(), [text('Done.')]);
});

await it('tags each result of parallel calls apart, so that one can be dropped alone', async (test) => {
  const [otters, seals] = ['Otters. '.repeat(100), 'Seals. '.repeat(100)];
  const { session, sent } = await answered(test, [call('call_1', otters), call('call_2', seals)]);
  const outputs = async (options) => (await sent(options)).map(({ state }) => state.output);
  assert.deepEqual(await outputs(), [`[seq 3] ${otters}`, `[seq 4] ${seals}`]);
  await session.drop([3]);
  const [dropped, kept] = await outputs({ flush: true });
  assert.doesNotMatch(dropped, /Otters/);
  assert.equal(kept, `[seq 4] ${seals}`);
});
