import { expect, it } from 'vitest';
import { sessionWith } from '../support/engine.js';

it('journals each request with its parts, but no dry run', async () => {
  const { session } = await sessionWith([{ role: 'user', content: 'Fix the build.', tokens: 100 }]);
  await session.compile({ dryRun: true });
  const { requestId, tokens } = await session.compile({ ephemeral: [{ role: 'user', content: 'Now.', tokens: 20 }] });
  expect((await session.events()).filter(({ type }) => type === 'compiled')).toMatchObject([
    { requestId, tokens, parts: { tail: 100, ephemeral: 20, summaries: 0 } },
  ]);
});
