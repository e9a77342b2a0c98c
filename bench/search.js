import MiniSearch from 'minisearch';
import { conversation } from './search-conversation.js';
import { appendTalk, talk, withEngine } from './stores.js';
import { medianMs } from './timing.js';

const ENGINE = { defaults: { auto: false } };

async function* topTenRates({ scale }) {
  const { messages, questions } = conversation(scale(600));
  const rate = async (name, seqsOf) => {
    let found = 0;
    for (const { question, seq } of questions) if ((await seqsOf(question)).slice(0, 10).includes(seq)) found++;
    const value = (100 * found) / questions.length;
    return { name: `evidence in the top ten, ${questions.length} model-labelled questions, ${name}`, value, unit: '%' };
  };
  yield await withEngine(ENGINE, async (historian) => {
    const session = await historian.session('chat');
    await session.append(messages);
    return rate('Historian', async (question) => (await session.search(question)).map(({ seq }) => seq));
  });
  const plain = new MiniSearch({ fields: ['content'] });
  plain.addAll(messages.map(({ content }, at) => ({ id: at + 1, content })));
  yield await rate('default MiniSearch', (question) => plain.search(question).map(({ id }) => id));
}

/** The first search builds the index. Each later one follows an append. */
async function times(name, session, queries, samples) {
  const start = performance.now();
  await session.search(queries[0]);
  const cold = performance.now() - start;
  let asked = 0;
  const warm = await medianMs(() => session.search(queries[asked++ % queries.length]), {
    samples,
    between: () => session.append(talk(1)),
  });
  return [
    { name: `cold search, ${name}`, value: cold, unit: 'ms' },
    { name: `warm search, ${name}`, value: warm, unit: 'ms' },
  ];
}

/** How long a search takes, and how often it finds the turn that answers a question. */
export async function* search({ scale, samples }) {
  const size = scale(16_000);
  yield* await withEngine(ENGINE, async (historian) => {
    const { messages, questions } = conversation(size);
    const session = await historian.session('chat');
    await session.append(messages);
    const queries = questions.map(({ question }) => question);
    return times(`${size} messages of chat`, session, queries, samples);
  });
  yield* await withEngine(ENGINE, async (historian) => {
    const session = await historian.session('alike');
    await appendTalk(session, size);
    return times(
      `${size} messages that all match every word`,
      session,
      ['look at the build and check things'],
      samples,
    );
  });
  yield* topTenRates({ scale });
}
