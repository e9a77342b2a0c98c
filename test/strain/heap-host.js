import { setTimeout } from 'node:timers/promises';
import { openHistorian } from 'historian-engine';
import { historianMiddleware } from 'historian-engine/ai-sdk';

// A host in a process of its own, so that its heap holds nothing else. It prints what it saw as JSON.

const [story, path] = process.argv.slice(2);
const historian = await openHistorian({ path });
const user = (content, tokens) => ({ role: 'user', content, tokens });

/** Of the heap and of the strings that lie beside it. */
async function megabytes() {
  await setTimeout(20);
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

/** Each message opens with a word that the tokenizer has yet to see, and so puts in its cache. */
async function fill(id, count) {
  const session = await historian.session(id, { auto: false, contextLimit: 2_000_000 });
  const history = [];
  for (let at = 0; at < count; at++) {
    const word = `${id}${at}zqxjkvzqxjkvw`.replace(/\d/g, (digit) => 'qzxjkvwfgh'[digit]);
    history.push(user(`${word} ${'the build fails because the cache is stale. '.repeat(2_000)}`));
    await session.append(history.slice(-1));
  }
  await session.sync(history);
  await session.compile();
  const prompt = history.map(({ role, content }) => ({ role, content }));
  const model = {
    specificationVersion: 'v3',
    provider: 'any',
    modelId: 'any',
    doGenerate: async () => ({ usage: {} }),
  };
  await historianMiddleware(historian, { session: id, contextLimit: 2_000_000 }).wrapGenerate({
    params: { prompt },
    model,
  });
}

async function deleting() {
  await fill('warm', 8);
  await historian.deleteSession('warm');
  const before = await megabytes();
  await fill('held', 36);
  const whileHeld = (await megabytes()) - before;
  await historian.deleteSession('held');
  return { whileHeld, afterDeleting: (await megabytes()) - before };
}

const threads = () => process.report.getReport().workers.length;

/** Two sessions are large enough to be searched in a thread. */
async function searching() {
  for (const id of ['one', 'two']) {
    const session = await historian.session(id, { auto: false });
    await session.append([user('The cache is stale.', 40_000)]);
    await session.search('cache');
  }
  await historian.deleteSession('one');
  await (await historian.session('two')).search('cache');
  const whileOneIsLeft = threads();
  await historian.deleteSession('two');
  for (let looks = 0; looks < 300 && threads() > 0; looks++) await setTimeout(100);
  return { whileOneIsLeft, afterDeleting: threads() };
}

const BATCHES = {
  text: () => [user('ab cd '.repeat(100_000), 9)],
  Han: () => [user([{ type: 'text', text: '建物'.repeat(200_000) }], 9)],
  'tiny messages': () => Array.from({ length: 1_000 }, () => user('a', 1)),
};

/** Only microtasks run between the calls, so nothing is stored meanwhile. */
async function flooding(batch) {
  const session = await historian.session('flood');
  let code;
  while (!code) {
    session.append(batch).catch((error) => (code = error.code));
    await Promise.resolve();
  }
  return code;
}

const tell = { delete: deleting, search: searching }[story] ?? (() => flooding(BATCHES[story]()));
console.log(JSON.stringify(await tell()));
process.exit(0);
