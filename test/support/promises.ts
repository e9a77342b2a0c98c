import { expect } from 'vitest';

// The engine's promises, checked from the outside with no code of its own.

export const blocks = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

/** Every call is answered once, before anything else is said; ids are unique and portable; nothing is blank. */
export function expectValid(messages) {
  const problems = [];
  const ids = new Set();
  let open = new Set();
  for (const [at, message] of messages.entries()) {
    const all = blocks(message);
    if (all.length === 0) problems.push(`${at} is empty`);
    if (open.size > 0 && (message.role === 'assistant' || all[0]?.type !== 'tool_result')) {
      problems.push(`${at} comes before the results of ${[...open].join()}`);
      open = new Set();
    }
    for (const block of all) {
      if (block.type === 'text' && block.text.trim() === '') problems.push(`${at} has blank text`);
      if (block.type === 'tool_result' && !open.delete(block.callId)) problems.push(`${at} answers no call`);
      if (block.type !== 'tool_call') continue;
      if (ids.has(block.id) || !/^[\w-]{1,40}$/.test(block.id)) problems.push(`${at} has the id ${block.id}`);
      ids.add(block.id);
      open.add(block.id);
    }
  }
  if (open.size > 0) problems.push(`${[...open].join()} unanswered`);
  if (messages.find(({ role }) => role !== 'system')?.role === 'assistant') problems.push('opens with the assistant');
  expect(problems).toEqual([]);
}

const livePromptOf = (live) =>
  live.findLast((m) => m.role === 'user' && !m.synthetic && blocks(m).some(({ type }) => type !== 'tool_result'));

/** Each live message is raw or under exactly one cover. Only a pin or a prompt may be both. */
export function expectNothingLost({ sources }, live, mayBeBoth = () => false) {
  const raw = new Set(sources.flatMap((source) => (source.kind === 'message' ? [source.seq] : [])));
  const covers = sources.filter((source) => 'first' in source);
  const problems = [];
  for (const message of live) {
    const { seq } = message;
    const under = covers.filter(({ first, last }) => first <= seq && seq <= last).length;
    const says = blocks(message).some(({ type, text }) => type !== 'reasoning' && (type !== 'text' || text.trim()));
    if (under > 1) problems.push(`${seq} is under ${under} covers`);
    if (under === 0 && says && !raw.has(seq)) problems.push(`${seq} is missing`);
    if (under > 0 && raw.has(seq) && message.role !== 'user' && !mayBeBoth(seq)) problems.push(`${seq} is there twice`);
  }
  const prompt = livePromptOf(live);
  if (prompt && blocks(prompt).some(({ text }) => text?.trim()) && !raw.has(prompt.seq))
    problems.push('no live prompt');
  for (const seq of raw) if (!live.some((message) => message.seq === seq)) problems.push(`${seq} is not live`);
  expect(problems).toEqual([]);
}

export function expectExtends(request, before) {
  expect(JSON.stringify(request.messages.slice(0, before.messages.length))).toBe(JSON.stringify(before.messages));
}

export const compartments = async (session) => (await session.summaries()).filter(({ level }) => level === 1);

/** The compartments cover 1..last, each message once. */
export function expectTiled(summaries, last = summaries.at(-1).last) {
  expect(summaries.map(({ first }) => first)).toEqual([1, ...summaries.slice(0, -1).map((each) => each.last + 1)]);
  expect(summaries.at(-1).last).toBe(last);
}
