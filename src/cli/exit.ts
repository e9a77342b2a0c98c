import { CommanderError } from 'commander';
import type { ErrorCode } from '../index.js';
import { log } from './output.js';

export const EXIT = { failed: 1, usage: 2, input: 3, overBudget: 4, unsound: 5, workLeft: 6, inUse: 7 } as const;

export const SIGNALS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

const EXIT_BY_ERROR = new Map<unknown, number>([
  ['invalid-input', EXIT.usage],
  ['unreadable-file', EXIT.input],
  ['empty-transcript', EXIT.input],
  ['unknown-format', EXIT.input],
  ['over-budget', EXIT.overBudget],
  ['store-in-use', EXIT.inUse],
] satisfies [ErrorCode, number][]);

/** Reports an error in one line. It lets the process end by itself, so that piped output is not cut short. */
export function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has printed its own line, or the help or version that was asked for.
    if (error.exitCode !== 0) process.exitCode = EXIT.usage;
    return;
  }
  const { message, code }: NodeJS.ErrnoException = error instanceof Error ? error : new Error(String(error));
  log(`error: ${message}${code === 'session-not-found' ? '; historian sessions lists those of a store' : ''}`);
  process.exitCode = EXIT_BY_ERROR.get(code) ?? EXIT.failed;
}

/** Once a command is over, a signal must end whatever still holds the process, such as a lock that LMDB has lost. */
export function releaseSignals(): void {
  for (const signal of SIGNALS) process.removeAllListeners(signal);
}

/** A reader that has left, such as `head`, is no failure. A result that could not be saved is one. */
export function watchOutput(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(new Error(`cannot write the result: ${error.message}`));
  });
  process.stderr.on('error', () => {});
}
