import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { backupStore, checkStore, exportSession, importSession } from '../../src/index.js';
import { startInspector } from '../../src/report/inspector.js';
import { readOriginals, readReport } from '../../src/report/read-session.js';
import { sourceOf } from '../../src/report/source.js';
import { engine, scratchFolder, sessionWith, textIn } from '../support/engine.js';
import { turns } from '../support/messages.js';
import { startUser } from './processes.js';

/** Nothing of this process runs meanwhile, so the act falls between two of its steps. */
const meanwhile = (path, act) => execFileSync(process.execPath, ['test/strain/store-user.js', path, act]);

const SECRET = { role: 'user', content: 'The secret is 1234.', tokens: 9 };

/** A compile that has read the index, and waits for a worker before it reads the messages. */
async function compiling() {
  const { session, path } = await sessionWith([SECRET, ...turns(3)], { auto: false }, { workers: { tokenizeFrom: 0 } });
  const request = session.compile({ ephemeral: [{ role: 'user', content: 'Count me.' }] });
  await nextTurn();
  return { request, path };
}

it('I10: compiles again when another process purges under it', async () => {
  const { request, path } = await compiling();
  meanwhile(path, 'purge');
  expect((await request).messages.length).toBeGreaterThan(5);
  expect(textIn(await request)).not.toContain('1234');
});

it('I10: says that the session is gone when another process deletes it under a compile', async () => {
  const { request, path } = await compiling();
  meanwhile(path, 'delete');
  await expect(request).rejects.toMatchObject({ code: 'session-not-found' });
});

it.each(['purge', 'delete'])('I10: exports the revision that it began with, despite a %s', async (act) => {
  const { path } = await sessionWith([SECRET, ...turns(3)], { auto: false });
  async function* interrupted() {
    let lines = 0;
    for await (const line of exportSession(path, 'test')) {
      if (lines++ === 0) meanwhile(path, act);
      yield line;
    }
  }
  expect(await importSession(scratchFolder(), interrupted())).toMatchObject({ messages: 7 });
});

it('I10: has no reader call the store damaged while another process keeps purging and deleting', async () => {
  const { historian, path } = await engine({ workers: { searchFrom: 0, tokenizeFrom: 0, scanFrom: 0 } });
  const inspector = await startInspector(async () => sourceOf(historian), 0);
  const warnings = [];
  const note = ({ message }) => warnings.push(message);
  process.on('warning', note);
  onTestFinished(() => (process.off('warning', note), inspector.close()));
  const session = () => historian.session('test', { create: false });
  const scratch = scratchFolder();
  // Purges may undo three summaries in a row. That is a true stall, and no damage.
  const isDamage = ({ kind, cause }) => kind !== 'stalled' || !cause.includes('built nothing');
  const isSound = async (at) =>
    expect((await checkStore(at)).sessions.flatMap(({ findings }) => findings.filter(isDamage))).toEqual([]);
  const readers = {
    compile: async () => (await session()).compile({ dryRun: true, ephemeral: [{ role: 'user', content: 'Go.' }] }),
    search: async () => (await session()).search('word'),
    expand: async () => (await session()).expand({ first: 1, last: 30 }),
    list: () => historian.sessions(),
    report: async () => [await readReport(sourceOf(historian), 'test'), await readOriginals(await session(), 0)],
    export: (n) => importSession(scratch, exportSession(path, 'test'), { id: `copy-${n}` }),
    doctor: () => isSound(path),
    backup: (n) => backupStore(path, join(scratchFolder(), `${n}`)),
    async inspector() {
      const response = await fetch(`${inspector.url}report?session=test`);
      if (response.status === 404) throw Object.assign(new Error(await response.text()), { code: 'session-not-found' });
      if (!response.ok) throw new Error(await response.text());
      await response.json();
    },
  };
  const isGone = (error) => /^(?:session|message)-not-found$/.test(error.code) || isGoneCause(error);
  const isGoneCause = ({ code, cause }) => code === 'unreadable-file' && cause?.code === 'session-not-found';

  const churner = startUser(path, ['churn']);
  await churner.said('isChurning');
  const successes = Object.fromEntries(Object.keys(readers).map((name) => [name, 0]));
  const isDone = () => churner.lines.length > 10 && Object.values(successes).every((count) => count >= 4);
  await Promise.all(
    Object.entries(readers).map(async ([name, read]) => {
      for (let n = 0; !isDone(); n++) {
        await read(n).then(
          () => successes[name]++,
          (error) => isGone(error) || Promise.reject(error),
        );
        expect(churner.lines.filter((line) => 'act' in line)).toEqual([]);
        // One that has had its share goes on slowly, to leave the others the time.
        await setTimeout(successes[name] < 4 ? 10 : 300);
      }
    }),
  );
  expect(warnings).toEqual([]);
});
