import type { HistorianEvent } from '../index.js';
import { warn } from './output.js';
import { counted, figure } from './text.js';

/** How a model fared during a command. */
export interface ModelRecord {
  name: string;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** How many calls failed, by cause. */
  failures: Record<string, number>;
}

/** Counts failures by cause, and warns of each different one once. */
export function failureCounter(failures: ModelRecord['failures']): (event: HistorianEvent) => void {
  const warned = new Set<string>();
  return (event) => {
    if (event.type !== 'failed') return;
    const { cause, message } = event;
    failures[cause] = (failures[cause] ?? 0) + 1;
    // The engine's own messages differ only in their figures.
    const kind = cause === 'error' ? message.slice(0, 40) : cause;
    if (!warned.has(kind)) warn(`a summary failed (${cause}): ${message}`);
    warned.add(kind);
  };
}

export function describeModel({ name, calls, inputTokens, outputTokens, failures }: ModelRecord): string {
  const failed = Object.entries(failures).map(([cause, count]) => `${figure(count)} ${cause}`);
  const spent = `${counted(calls, 'call')}, ${figure(inputTokens)} tokens in, ${figure(outputTokens)} out`;
  return `${name}: ${spent}; failures: ${failed.join(', ') || 'none'}`;
}
