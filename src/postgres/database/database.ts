import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HistorianError, messageOf } from '../../model/errors.js';
import { Batches, type Send } from '../../pacing/batches.js';
import { Connection, isPassing, type PostgresPool, type Query, type Rows } from './connection.js';

/** With fewer lanes batches are larger. With one, a batch that waits for a lock would hold up all. */
const LANES = 2;

const FIRST_RETRY_MS = 20;
const SLOWEST_RETRY_MS = 500;
const RECEIPTS_STAY_MS = 60 * 60_000;

/**
 * One schema of a PostgreSQL database. A call is tried again while the server cannot be reached, and ends within
 * `timeoutMs` either way. Nothing is kept on a connection, so a pooler may give each transaction another.
 */
export class Database {
  /** The schema's name, quoted. It is the only thing in a statement that is no parameter. */
  readonly schema: string;
  readonly timeoutMs: number;
  readonly #pool: PostgresPool;

  constructor(pool: PostgresPool, schema: string, timeoutMs: number) {
    this.#pool = pool;
    this.schema = schema;
    this.timeoutMs = timeoutMs;
  }

  /** The wait for a batch is part of a call's time. */
  batches<Item, Result>(send: Send<Item, Result>): Batches<Item, Result> {
    const error = (): Error => failure('earlier calls kept this one waiting for too long', false);
    return new Batches(send, { lanes: LANES, patience: { ms: this.timeoutMs, error } });
  }

  deadline(): number {
    return performance.now() + this.timeoutMs;
  }

  read(text: string, values: unknown[] = [], deadline = this.deadline()): Promise<Rows> {
    return this.#persist((connection) => connection.query(text, values), deadline);
  }

  /** One statement, which must do no harm if it is run twice. `doubt` is raised once an attempt has had no answer. */
  write(
    text: string,
    values: unknown[],
    { deadline = this.deadline(), doubt = { isRaised: false } } = {},
  ): Promise<Rows> {
    const attempt = (connection: Connection): Promise<Rows> =>
      connection.query(text, values).catch((error: unknown) => {
        doubt.isRaised ||= isPassing(error);
        throw error;
      });
    return this.#persist(attempt, deadline, () => doubt.isRaised);
  }

  /**
   * `work` may run again, and takes effect once. It leaves a receipt, so that the next attempt can tell whether a
   * `COMMIT` that was not answered went through. Work that is safe to repeat needs none.
   */
  transaction<T>(work: (query: Query) => Promise<T>, { isRepeatable = false } = {}): Promise<T> {
    const receipt = randomUUID();
    const limit = `SET LOCAL idle_in_transaction_session_timeout = ${this.timeoutMs}`;
    const leaveReceipt = `INSERT INTO ${this.schema}.receipts (id) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id`;
    let unanswered: { result: T } | undefined;
    const attempt = async ({ query }: Connection): Promise<T> => {
      // The limit frees the locks of a node that freezes.
      await query(`BEGIN ISOLATION LEVEL READ COMMITTED; ${limit}`);
      try {
        if (isRepeatable || (await query(leaveReceipt, [receipt])).length > 0) {
          unanswered = undefined;
          unanswered = { result: await work(query) };
        }
      } catch (error) {
        if (error instanceof HistorianError) await query('ROLLBACK');
        throw error;
      }
      await query('COMMIT');
      return unanswered!.result;
    };
    return this.#persist(attempt, this.deadline(), () => unanswered !== undefined);
  }

  /** No attempt asks for a receipt after its call's time is up. */
  async forgetReceipts(): Promise<void> {
    const text = `DELETE FROM ${this.schema}.receipts WHERE left_at < now() - $1 * interval '1 ms'`;
    await this.write(text, [Math.max(RECEIPTS_STAY_MS, 2 * this.timeoutMs)]);
  }

  async #persist<T>(attempt: (to: Connection) => Promise<T>, deadline: number, mayStand?: () => boolean): Promise<T> {
    for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, SLOWEST_RETRY_MS)) {
      try {
        return await Connection.use(this.#pool, deadline, attempt);
      } catch (cause) {
        if (cause instanceof HistorianError) throw cause;
        if (!isPassing(cause) || performance.now() + wait >= deadline) throw failure(cause, mayStand?.());
        await sleep(wait);
      }
    }
  }
}

/** For what follows a commit, whose failure does not take the change back. */
export function afterCommit<T>(work: Promise<T>): Promise<T> {
  return work.catch((cause: unknown) => {
    const problem = `the change stands in PostgreSQL, but what follows it failed: ${messageOf(cause)}`;
    throw new HistorianError('store-failed', problem, { cause, mayStand: true });
  });
}

/** `mayStand` is undefined for a read. */
export function failure(cause: unknown, mayStand: boolean | undefined): HistorianError {
  const why = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  if (mayStand === undefined)
    return new HistorianError('store-failed', `PostgreSQL could not be read: ${why}`, { cause });
  const outcome = mayStand ? 'the change may stand, so read before you repeat it' : 'nothing was changed';
  return new HistorianError('store-failed', `PostgreSQL could not be written: ${why}; ${outcome}`, { cause, mayStand });
}
