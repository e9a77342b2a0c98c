import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { checkStore, vacuumStore } from '../../src/index.js';
import { gate, scratchFolder, sessionWith } from '../support/engine.js';
import { prompt, turns } from '../support/messages.js';
import { startUser } from './processes.js';

it('I4: lets the file grow no faster after a reader was killed', async () => {
  const { session, path } = await sessionWith(turns(2), { auto: false });
  const size = () => statSync(join(path, 'data.mdb')).size;
  async function growth() {
    const before = size();
    for (let n = 0; n < 200; n++) await session.append([prompt('word '.repeat(40))]);
    return size() - before;
  }
  const reader = startUser(path, ['freezeInRead']);
  await reader.said('isFrozen');
  reader.child.kill('SIGKILL');
  await reader.ended;
  const afterKill = await growth();
  const holder = startUser(path, ['freezeInRead']);
  await holder.said('isFrozen');
  // A reader that lives holds its snapshot by right, which shows what a dead one would cost.
  expect(await growth()).toBeGreaterThan(10 * afterKill);
});

it('loses no append while other processes open the store again and again', async () => {
  const { session, path } = await sessionWith([], { auto: false });
  const openers = [0, 1, 2, 3].map(() => startUser(path, ['reopen']));
  const seqs = [];
  while (openers.some(({ child }) => child.exitCode === null)) seqs.push(...(await session.append([prompt()])));
  for (const { ended } of openers) expect(await ended).toEqual({ exit: 0, lines: [{ act: 'reopen' }] });
  expect((await session.messages()).map(({ seq }) => seq)).toEqual(seqs);
  expect(await checkStore(path)).toMatchObject({ sound: true });
});

it.skipIf(process.platform === 'win32')(
  'I5: while a process is suspended in a commit, reads go on, and writers and the doctor say so',
  async () => {
    const { historian, path } = await sessionWith(turns(2), {}, { path: join(scratchFolder(), 'store') });
    await historian.close();
    const sleeper = startUser(path, ['freezeInCommit']);
    await sleeper.said('isFrozen');

    const writer = startUser(path, ['count', 'backup', 'append']);
    const bulkWriter = startUser(path, ['appendMany']);
    const [, report, command] = await Promise.all([
      writer.said('warning'),
      checkStore(path, { repair: true }),
      promisify(execFile)(process.execPath, ['dist/src/cli/main.js', 'doctor', '--store', path]).catch((end) => end),
    ]);
    expect(writer.lines).toEqual([
      { act: 'count', value: 4 },
      { act: 'backup', value: expect.anything() },
      { warning: 'HISTORIAN_STORE_BLOCKED' },
    ]);
    expect(report).toMatchObject({ sound: false, blocked: { kind: 'writes-blocked' }, sessions: [{ findings: [] }] });
    expect(command).toMatchObject({
      code: expect.any(Number),
      stdout: expect.stringContaining('suspended in a commit'),
    });
    await bulkWriter.said('warning');
    await expect(vacuumStore(path)).rejects.toMatchObject({ code: 'store-in-use' });

    sleeper.child.kill('SIGCONT');
    expect((await writer.ended).lines.at(-1)).toEqual({ act: 'append', value: [expect.any(Number)] });
    expect((await bulkWriter.ended).lines.at(-1)).toEqual({ act: 'appendMany', value: 13_000 });
    expect(await checkStore(path)).toMatchObject({ sound: true });
  },
);

it('keeps a process alive through a drain in which nothing else is running', async () => {
  const { historian, path } = await sessionWith(turns(2));
  await historian.close();
  const { ended } = startUser(path, ['drainUnanswered']);
  expect(await ended).toEqual({ exit: 0, lines: [{ act: 'drainUnanswered', value: 'closed' }] });
});

it.skipIf(process.platform === 'win32')(
  "I5: reads a group's spend while a call's charge waits for the lock",
  async () => {
    const { historian, session, summarizer, path } = await sessionWith([], { tailTokens: 200, chunkTokens: 2_000 });
    const held = gate(summarizer);
    await session.append(turns(12));
    await held.reached;
    const sleeper = startUser(path, ['freezeInCommit']);
    await sleeper.said('isFrozen');
    held.open();
    await setTimeout(100);
    expect([await historian.spend(null), await historian.budget(null)]).toMatchObject([{ calls: 0 }, null]);
    sleeper.child.kill('SIGCONT');
    await session.settled();
    expect(await historian.spend(null)).toMatchObject({ calls: 1 });
  },
);
