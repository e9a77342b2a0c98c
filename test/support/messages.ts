// Small builders. A size is real: the text has about that many tokens, and the message carries it as the host's count.

const WORDS = ['the', 'build', 'test', 'file', 'line', 'change', 'error', 'value', 'check', 'module', 'run', 'with'];

/** Text of about `tokens` tokens that starts with `label`. */
export function words(tokens, label = '') {
  const filler = Array.from(
    { length: Math.max(0, tokens - Math.ceil(label.length / 2) - 4) },
    (_, at) => WORDS[at % 12],
  );
  return [label, ...filler].join(' ').trim() || 'ok';
}

export const prompt = (label = 'Please fix the build.', tokens = 20) => ({
  role: 'user',
  content: words(tokens, label),
  tokens,
});

export const reply = (label = 'Done.', tokens = 20) => ({ role: 'assistant', content: words(tokens, label), tokens });

export const call = (ids, tokens = 30) => ({
  role: 'assistant',
  content: [ids].flat().map((id) => ({ type: 'tool_call', id, name: 'run', input: { command: `step ${id}` } })),
  tokens,
});

export const result = (id, tokens = 100, label = `output of ${id}`) => ({
  role: 'tool',
  content: [{ type: 'tool_result', callId: id, content: words(tokens - 12, label) }],
  tokens,
});

let calls = 0;

/** A call and its result, `tokens` in all. */
export function exchange({ tokens = 130, id = `call_${++calls}`, label } = {}) {
  return [call(id), result(id, tokens - 30, label)];
}

export const steps = (count, tokens = 130) => Array.from({ length: count }, () => exchange({ tokens })).flat();

/** `count` prompts, each with its reply. Every message has `tokens`, and a label such as `ask-3.` or `answer-3.` */
export const turns = (count, tokens = 100, name = '') =>
  Array.from({ length: count }, (_, at) => [
    prompt(`${name}ask-${at + 1}.`, tokens),
    reply(`${name}answer-${at + 1}.`, tokens),
  ]).flat();
