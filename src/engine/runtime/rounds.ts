import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../model/errors.js';

export interface Chore {
  everyMs: number;
  /** Opens the warning of a failure, which is given once however long that lasts. */
  failure: string;
  round(stopping: AbortSignal): Promise<void>;
}

/** Does a chore at once, and then again and again, keeping no process alive. It resolves once it has stopped. */
export async function inRounds(chore: Chore, stopping: AbortSignal): Promise<void> {
  const rested = (ms: number): Promise<boolean> => sleep(ms, true, { ref: false, signal: stopping }).catch(() => false);
  for (let ms = 0, told: string | undefined; await rested(ms); ms = chore.everyMs) {
    const problem = await chore.round(stopping).then(() => undefined, messageOf);
    if (problem !== undefined && problem !== told && !stopping.aborted)
      process.emitWarning(`${chore.failure}: ${problem}`);
    told = problem;
  }
}
