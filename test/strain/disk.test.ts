import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { checkStore } from '../../src/index.js';
import { openDatabases } from '../../src/store/databases.js';
import { scratchFolder, sessionWith } from '../support/engine.js';
import { startUser } from './processes.js';

const succeeds = (command, ...rest) => spawnSync(command, rest).status === 0;

async function closedStore() {
  const messages = Array.from({ length: 40 }, () => ({ role: 'user', content: 'word '.repeat(1_000), tokens: 5 }));
  const { historian, path } = await sessionWith(messages, {}, { path: join(scratchFolder(), 'store') });
  await historian.close();
  return path;
}

describe('I3: on a full disk', () => {
  /** A store on a file system of its own, with so many KiB left. */
  async function storeWithRoom(free, skip) {
    const disk = join(scratchFolder(), 'disk');
    mkdirSync(disk);
    if (!succeeds('mount', '-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk)) skip('it needs the right to mount');
    onTestFinished(() => void succeeds('umount', '--lazy', disk));
    const [path, ballast] = [join(disk, 'store'), join(disk, 'ballast')];
    cpSync(await closedStore(), path, { recursive: true });
    const { bavail, bsize } = statfsSync(disk);
    writeFileSync(ballast, Buffer.alloc(bavail * bsize - free * 1024));
    return { disk, path, makeRoom: () => rmSync(ballast) };
  }

  it.for([0, 4, 72, 160])(
    'with %d KiB left, a backup, a vacuum and a new store fail cleanly',
    async (free, { skip }) => {
      const { disk, path, makeRoom } = await storeWithRoom(free, skip);
      const { exit, lines } = await startUser(path, ['backup', 'vacuum', 'create']).ended;
      expect([exit, ...lines.map(({ code }) => code)]).toEqual([0, 'store-failed', 'store-failed', 'store-failed']);
      expect(readdirSync(path).sort()).toEqual(['.turns', 'HISTORIAN', 'data.mdb', 'lock.mdb']);
      expect(readdirSync(disk)).not.toContain('store-backup');
      makeRoom();
      expect((await startUser(path, ['create']).ended).lines[0]).toMatchObject({ value: { id: 'first' } });
    },
  );

  it('a write says that it changed nothing, reads go on, and close ends', async ({ skip }) => {
    const { path } = await storeWithRoom(0, skip);
    const refusal = { code: 'store-failed', mayStand: false, message: expect.stringContaining('nothing was changed') };
    expect(await startUser(path, ['import', 'fork', 'append', 'count']).ended).toMatchObject({
      exit: 0,
      lines: [refusal, refusal, refusal, { value: 40 }],
    });
    expect(await checkStore(path)).toMatchObject({ sound: true, sessions: [{ messages: 40 }] });
  });
});

describe.skipIf(!succeeds('strace', '-o', '/dev/null', 'true'))('I3: on a disk that fails', () => {
  /** strace counts calls by thread, so LMDB is given only one. */
  const failing = (calls, when = '1+', only = []) => ({
    within: [
      'strace',
      '-f',
      '--seccomp-bpf',
      ...only.flatMap((file) => ['-P', file]),
      '-o',
      '/dev/null',
      `-etrace=${calls}`,
      `-einject=${calls}:error=EIO:when=${when}`,
    ],
    env: { UV_THREADPOOL_SIZE: '1' },
  });
  const doubt = { code: 'store-failed', mayStand: true, message: expect.stringContaining('may stand') };

  it('to flush, each write says whether it may stand, and close ends', async () => {
    const path = await closedStore();
    expect(
      await startUser(path, ['append', 'count', 'fork', 'add', 'delete'], failing('fdatasync')).ended,
    ).toMatchObject({
      exit: 0,
      lines: [doubt, { value: 41 }, { code: 'store-failed', mayStand: false }, doubt, doubt],
    });
    expect(await checkStore(path)).toMatchObject({ sound: true, sessions: [{ id: 'added' }] });
  });

  it('to flush once, the session goes on after the change that stood', async () => {
    const { lines } = await startUser(await closedStore(), ['append', 'append'], failing('fdatasync', '1')).ended;
    expect(lines).toMatchObject([doubt, { value: [42] }]);
  });

  it('to flush, a backup, a vacuum and a new store fail cleanly', async () => {
    const path = await closedStore();
    const { exit, lines } = await startUser(path, ['backup', 'vacuum', 'create'], failing('fdatasync,fsync')).ended;
    expect([exit, ...lines.map(({ code }) => code)]).toEqual([0, 'store-failed', 'store-failed', 'store-failed']);
  });

  // A commit writes some data pages, a meta page, and another after the flush. Each is the first to fail in one of these.
  it.each([1, 2, 3, 4])('to write pages from number %d on, later calls are refused, and close ends', async (first) => {
    const path = await closedStore();
    const within = failing('pwrite64', `${first}+`, [join(path, 'data.mdb')]);
    const { exit, lines } = await startUser(path, ['append', 'append', 'append', 'append', 'delete'], within).ended;
    const outcomes = lines.map(({ code }) => code ?? 'stored').join(' ');
    expect([exit, outcomes]).toEqual([0, expect.stringMatching(/^(stored ){0,2}(store-failed ?){3,5}$/)]);
    expect((await checkStore(path)).sound).toBe(true);
  });

  it.each([1, 2, 3])('to write pages from number %d on, a large append says truly whether it stands', async (first) => {
    const path = await closedStore();
    const within = failing('pwrite64', `${first}+`, [join(path, 'data.mdb')]);
    const [outcome] = (await startUser(path, ['appendMany', 'close', 'end'], within).ended).lines;
    const { sound, sessions } = await checkStore(path);
    const truthful = sessions[0].messages === 40 ? { code: 'store-failed' } : outcome.code ? doubt : { value: 13_000 };
    expect([sound, outcome]).toMatchObject([true, truthful]);
  });

  // Which write meets LMDB's panic is a race, so several moments are tried. The process kills itself, since lmdb-js may hang its exit.
  it.each([3, 4, 5, 6, 7, 11, 12])(
    'to write pages from number %d on under overlapping writes, each call and close ends',
    async (first) => {
      const path = await closedStore();
      const user = startUser(
        path,
        ['appendInCrowd', 'close', 'end'],
        failing('pwrite64', `${first}+`, [join(path, 'data.mdb')]),
      );
      const { lines } = await user.ended;
      const outcomes = lines[0].value.filter((outcome) => outcome !== 'stored');
      expect([outcomes, lines[1].value]).toEqual([['store-failed'], 'closed']);
      expect((await checkStore(path)).sound).toBe(true);
    },
  );
});

it('a write that LMDB never answers after giving up fails, though the host goes on trying others', async () => {
  const { root, writes } = openDatabases(await closedStore());
  onTestFinished(() => root.close());
  const unanswered = writes.batch(() => new Promise(() => {}));
  writes.giveUp(new Error('MDB_PANIC'));
  const refusals = [];
  const trying = setInterval(() => writes.transaction(() => {}).catch((error) => refusals.push(error)), 100);
  onTestFinished(() => clearInterval(trying));
  await expect(unanswered).rejects.toMatchObject({ code: 'store-failed', mayStand: true });
  expect(refusals[0]).toMatchObject({ mayStand: false, message: expect.stringContaining('start the process again') });
  await writes.close();
}, 15_000);
