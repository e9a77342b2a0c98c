import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import * as tasks from '../../../workers/tasks.js';
import { clamp, sum } from '../../basics/arithmetic.js';
import { HistorianError, messageOf } from '../../model/errors.js';
import type { WorkerOptions } from '../../model/interface.js';
import type { Weight } from '../../model/row.js';
import { scan, type ScanArgument, type ScanName, type ScanResult } from '../../plan/scans.js';
import type { PlanView } from '../../plan/view.js';

const SCAN_FROM_MESSAGES = 100_000;
const TOKENIZE_FROM_CHARACTERS = 100_000;
const IDLE_THREAD_MS = 30_000;

interface Started {
  threads: Piscina;
  /** Aborted with the error that ended these threads. */
  death: AbortSignal;
}

/** Runs small work inline and large work in Piscina, through the same functions. */
export class Pool {
  readonly #options: WorkerOptions;
  readonly #idleThreadMs: number;
  #threads: Promise<Started> | undefined;

  constructor(options: WorkerOptions = {}, idleThreadMs = IDLE_THREAD_MS) {
    this.#idleThreadMs = idleThreadMs;
    this.#options = options;
  }

  /** The index must not change until this resolves, so call it within the session's turn. */
  async scan<Name extends ScanName>(
    name: Name,
    view: PlanView,
    argument: ScanArgument<Name>,
  ): Promise<ScanResult<Name>> {
    const { index, roots } = view;
    const backlog = index.liveCount(index.all) - sum(roots, (root) => index.liveCount(root));
    if (backlog < (this.#options.scanFrom ?? SCAN_FROM_MESSAGES)) return scan(name, view, argument);
    const task: tasks.ScanTask<Name> = { name, view: { ...view, index: index.share() }, argument };
    return this.run('scanShared', task);
  }

  /** Takes messages as JSON. */
  weigh(bodies: string[]): Promise<Weight[]> {
    return this.#tokenize('weighBodies', bodies) as Promise<Weight[]>;
  }

  count(texts: string[]): Promise<number[]> {
    return this.#tokenize('countTexts', texts) as Promise<number[]>;
  }

  async hasThreads(): Promise<boolean> {
    return Boolean((await this.#threads)?.threads.threads.length);
  }

  /** Ends the threads. A later task starts others. */
  async close(): Promise<void> {
    const started = this.#threads;
    this.#threads = undefined;
    await (await started)?.threads.destroy();
  }

  async #tokenize(name: tasks.TokenizeTask['name'], texts: string[]): Promise<unknown[]> {
    if (texts.length === 0) return [];
    if (sum(texts, (text) => text.length) < (this.#options.tokenizeFrom ?? TOKENIZE_FROM_CHARACTERS))
      return tasks.TOKENIZERS[name](texts);
    const running = tasks.batchesOf(texts).map((batch) => this.run<unknown[]>('tokenize', { name, texts: batch }));
    return (await Promise.all(running)).flat();
  }

  async run<T>(name: keyof typeof tasks, task: unknown): Promise<T> {
    let started: Started | undefined;
    try {
      started = await (this.#threads ??= this.#start());
      return (await started.threads.run(task, { name })) as T;
    } catch (error) {
      if (!started) this.#threads = undefined;
      const cause: unknown = started?.death.aborted ? started.death.reason : error;
      throw new HistorianError('worker-failed', `a worker failed: ${messageOf(cause)}`, { cause });
    }
  }

  async #start(): Promise<Started> {
    const pool = new AbortController();
    const { Piscina } = await import('piscina');
    const threads = new Piscina({
      filename: this.#options.path ?? createRequire(import.meta.url).resolve('historian-engine/worker'),
      minThreads: 0,
      maxThreads: this.#options.threads ?? clamp(availableParallelism() - 1, 1, 4),
      idleTimeout: this.#idleThreadMs,
    });
    // Piscina reports a thread that dies idle or cannot start only here, and would leave its queue waiting for ever.
    threads.on('error', (error: unknown) => {
      if (pool.signal.aborted) return;
      this.#threads = undefined;
      pool.abort(error);
      void threads.destroy();
    });
    return { threads, death: pool.signal };
  }
}
