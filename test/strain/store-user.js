import { writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { backupStore, exportSession, importSession, openHistorian, vacuumStore } from 'historian-engine';
import { open } from 'lmdb';

// node store-user.js STORE ACT...: another process on a store. It prints how each act ended, and closes.

const [path, ...asked] = process.argv.slice(2);
const say = (line) => writeSync(1, `${JSON.stringify(line)}\n`);
const freeze = () => process.kill(process.pid, 'SIGSTOP');
process.on('warning', ({ code }) => code && say({ warning: code }));

let historian;
const opened = async (at = path) => (historian ??= await openHistorian({ path: at, background: false }));
const session = async () => (await opened()).session('test', { create: false });

const acts = {
  create: async () => (await opened(`${path}-new`)).session('first'),
  backup: async () => backupStore(path, `${path}-backup`),
  vacuum: async () => vacuumStore(path),
  import: async () => importSession(path, exportSession(path, 'test'), { id: 'imported' }),
  append: async () => (await session()).append([{ role: 'user', content: 'word '.repeat(20_000), tokens: 10 }]),
  async appendMany() {
    const many = Array.from({ length: 13_000 }, (_, at) => ({ id: `m${at}`, role: 'user', content: 'Hi.', tokens: 2 }));
    return (await (await session()).append(many)).length;
  },
  /** Writes that overlap, so that some are queued while a commit is under way. */
  async appendInCrowd() {
    const engine = await opened();
    const outcomes = [];
    for (let n = 0; n < 40; n++) {
      const appended = engine
        .session(`s${n % 8}`)
        .then((each) => each.append([{ role: 'user', content: 'Hi.', tokens: 2 }]));
      outcomes.push(
        appended.then(
          () => 'stored',
          ({ code }) => code,
        ),
      );
      await setTimeout(1);
    }
    return [...new Set(await Promise.all(outcomes))];
  },
  close: async () => (await historian.close(), 'closed'),
  end: () => process.kill(process.pid, 'SIGKILL'),
  async drainUnanswered() {
    historian = await openHistorian({ path, summarizer: () => new Promise(() => {}) });
    await acts.append();
    await historian.close({ drainMs: 300 });
    return 'closed';
  },
  count: async () => (await (await session()).messages()).length,
  fork: async () => (await session()).fork('fork'),
  add: async () => (await opened()).session('added'),
  delete: async () => (await opened()).deleteSession('test'),
  purge: async () => (await session()).remove([1], { purge: true }),
  async churn() {
    const talk = Array.from({ length: 60 }, (_, n) => ({
      role: n % 2 ? 'assistant' : 'user',
      content: `${n} ${'word '.repeat(40)}`,
      tokens: 100,
    }));
    for (let round = 0; ; round++) {
      const made = await (await opened()).session('test', { contextLimit: 4_000, tailTokens: 200, chunkTokens: 500 });
      await made.append(talk);
      say({ isChurning: true });
      for (let seq = 1; seq < 60; seq += 6) {
        await made.remove([seq], { purge: true });
        await setTimeout(10);
      }
      // It rests longer each time, so that the slowest reader gets through in the end.
      await setTimeout(round * 30);
      await acts.delete();
    }
  },
  async reopen() {
    for (let times = 0; times < 1_000; times++) await (await openHistorian({ path, background: false })).close();
  },
  async freezeInRead() {
    for await (const _ of exportSession(path, 'test')) {
      say({ isFrozen: true });
      freeze();
    }
  },
  freezeInCommit() {
    open({ path, noSubdir: false }).transactionSync(() => {
      say({ isFrozen: true });
      freeze();
    });
  },
};

for (const act of asked) {
  try {
    say({ act, value: await acts[act]() });
  } catch ({ code, mayStand, message }) {
    say({ act, code, mayStand, message });
  }
}
await historian?.close();
