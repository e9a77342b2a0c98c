import { extractiveSummarizer } from 'historian-engine';
import { baselineRequests, BASELINES } from './quality/baselines.js';
import { score, sizeOf } from './quality/score.js';
import { withEngine } from './stores.js';
import { transcripts } from './transcripts.js';

const WINDOW = 64_000;

function ours(messages) {
  const extractive = extractiveSummarizer();
  let read = 0;
  const summarize = (request, options) => {
    read += sizeOf(request.messages);
    return extractive.summarize(request, options);
  };
  return withEngine({ summarizer: { ...extractive, summarize } }, async (historian) => {
    const session = await historian.session('quality', { contextLimit: WINDOW });
    let fed = 0;
    const scored = await score(messages, WINDOW, async (end) => {
      await session.append(messages.slice(fed, end));
      fed = end;
      await session.settled();
      return (await session.compile()).messages;
    });
    return { ...scored, read };
  });
}

function row(name, policy, { cost, carry, asked }, more = '') {
  return {
    name: `${name}, ${policy}`,
    value: cost / 1e6,
    unit: `M cost, carry ${(100 * carry).toFixed(0)}% of ${asked}${more}`,
  };
}

/** Cost and carry on each transcript of more than twice the window, beside three simple policies. */
export async function* quality({ scale }) {
  for await (const { name, messages: all } of transcripts()) {
    if (sizeOf(all) <= 2 * WINDOW) continue;
    const messages = all.slice(0, scale(all.length));
    let masking;
    for (const [policy, shrink] of Object.entries(BASELINES)) {
      masking = await score(messages, WINDOW, baselineRequests(shrink, messages, WINDOW));
      yield row(name, policy, masking);
    }
    const scored = await ours(messages);
    yield {
      ...row(name, 'Historian', scored, `; summarizer is sent ${(scored.read / 1e6).toFixed(2)}M`),
      isMet: scored.cost <= masking.cost && scored.carry >= 0.95,
    };
  }
}
