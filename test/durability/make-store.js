import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { openHistorian } from 'historian-engine';

// node test/durability/make-store.js NAME: writes a store that uses every part of the format, and what it must read as.
// Run it once for each new format. The stores of released formats are never written again.

const name = process.argv[2];
const path = mkdtempSync(join(tmpdir(), 'historian-store-'));
const summarize = async ({ first, last }) => ({
  text: `Summary of ${first}..${last}.`,
  stop: first === 21 ? 'refusal' : 'end',
  model: 'scripted',
});
const historian = await openHistorian({ path, summarizer: { contextLimit: 50_000, summarize } });
const options = {
  auto: false,
  cacheTtlMs: null,
  headTokens: 400,
  chunkTokens: 800,
  tailTokens: 400,
  mergeFanIn: 2,
  group: 'tenant',
  meta: { plan: 'free' },
};
const session = await historian.session('kept \ud800', options);

const round = (n) => [
  { id: `ask-${n}`, role: 'user', content: `Step ${n}: rename parseHeader${n}.`, tokens: 200, time: n },
  {
    role: 'assistant',
    content: [
      { type: 'reasoning', text: 'Read it first.', signature: 'signed' },
      { type: 'tool_call', id: 'call', name: 'read', input: { path: `src/step${n}.ts` } },
    ],
    tokens: 200,
  },
  {
    role: 'tool',
    content: [
      { type: 'tool_result', callId: 'call', content: [{ type: 'media', mediaType: 'image/png', data: 'AAAA' }] },
    ],
    tokens: 200,
  },
  {
    role: 'assistant',
    content: [
      { type: 'text', text: 'Done.' },
      { type: 'opaque', format: 'other', value: [n] },
    ],
    native: { k: 1 },
    tokens: 200,
  },
];
await session.setSystem('Be brief.');
await session.setTools([{ name: 'read' }]);
await session.append([1, 2, 3, 4, 5, 6, 7].flatMap(round));
await session.resetHead('Now the docs.');
await session.append([8, 9, 10].flatMap(round));
await session.pin({ first: 17, last: 20 });
await session.hold(38);
await session.wrapup({ keep: 4 });
await session.remove([8]);
await session.drop([39]);
await session.compile({ flush: true });
await session.reportUsage({ inputTokens: 5_000 });
await session.fork('fork', { at: 10 });
await session.settled();

const expected = {
  messages: await session.messages(),
  summaries: await session.summaries(),
  request: (await session.compile({ dryRun: true })).messages,
  work: await session.queuedWork(),
  status: (({ options: kept, pins, holds, topics, tokens, summarizer }) => ({
    options: kept,
    pins,
    holds,
    topics,
    tokens,
    summarizer,
  }))(await session.status()),
  events: (await session.events()).slice(0, 20),
};
await historian.close();
writeFileSync(new URL(`stores/${name}.mdb.gz`, import.meta.url), gzipSync(readFileSync(join(path, 'data.mdb'))));
writeFileSync(new URL(`stores/${name}.json.gz`, import.meta.url), gzipSync(JSON.stringify(expected)));
rmSync(path, { recursive: true });
