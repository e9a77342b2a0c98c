import { constants } from 'node:os';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { SIGNALS } from '../exit.js';
import type { Invocation } from './agent.js';

const NOT_FOUND = 127;
const NOT_RUNNABLE = 126;

/** A terminal sends these to the agent itself, and Claude Code takes a second Ctrl-C as an order to quit. */
const FROM_KEYS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];
const HEARD = new Set([...FROM_KEYS, ...SIGNALS]);

export interface Ending {
  code: number;
  signal?: NodeJS.Signals;
  /** Why it never started. */
  problem?: string;
}

/** Runs a program on this process's own terminal, and outlives it whatever signal comes. */
export async function runChild({ program, args, env }: Invocation): Promise<Ending> {
  const hasTerminal = [0, 1, 2].some((descriptor) => isatty(descriptor));
  const pass = (signal: NodeJS.Signals): void => {
    if (!hasTerminal || !FROM_KEYS.includes(signal)) child.kill(signal);
  };
  for (const signal of HEARD) process.on(signal, pass);
  const child = spawn(program, args, { env, stdio: 'inherit' });
  return new Promise((resolve) => {
    child.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code === 'ENOENT') resolve({ code: NOT_FOUND, problem: `there is no command ${program}` });
      else if (child.pid === undefined) resolve({ code: NOT_RUNNABLE, problem: `${program} cannot be run: ${code}` });
    });
    child.on('exit', (code, signal) =>
      resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 1 }),
    );
  });
}
