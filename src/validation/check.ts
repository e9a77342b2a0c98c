import type { ZodType } from 'zod';
import { HistorianError } from '../model/errors.js';

export function invalid(field: string, problem: string): HistorianError {
  return new HistorianError('invalid-input', `${field}: ${problem}`, { field });
}

export function fieldAt(root: string, path: readonly PropertyKey[]): string {
  return path.reduce<string>(
    (field, step) => (typeof step === 'number' ? `${field}[${step}]` : `${field}.${String(step)}`),
    root,
  );
}

/** Returns what the schema makes of the value, or throws an error that names the field. */
export function check<Output>(schema: ZodType<Output>, value: unknown, field: string): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  let issue = result.error.issues[0]!;
  const path = [...issue.path];
  // Of a union's branches, the one that got furthest is the one that the caller meant.
  while (issue.code === 'invalid_union') {
    const deeper = issue.errors.flat().find((branch) => branch.path.length > 0);
    if (!deeper) break;
    issue = deeper;
    path.push(...deeper.path);
  }
  if (issue.code === 'unrecognized_keys')
    throw invalid(fieldAt(field, [...path, issue.keys[0]!]), 'there is no such option');
  throw invalid(fieldAt(field, path), issue.message);
}
