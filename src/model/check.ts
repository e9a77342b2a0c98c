import type { ZodType } from 'zod';
import { HistorianError } from './errors.js';

/** Far above real use, and far below the stack that `JSON.stringify` needs. A cycle ends here too. */
export const MOST_JSON_DEPTH = 256;

export function invalid(field: string, problem: string): HistorianError {
  return new HistorianError('invalid-input', `${field}: ${problem}`, { field });
}

function fieldAt(root: string, path: readonly PropertyKey[]): string {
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

/** Refuses what JSON would change or lose. An undefined property counts as absent. */
export function checkJson(value: unknown, field: string): void {
  const path: PropertyKey[] = [];
  const visit = (node: unknown): void => {
    if (typeof node === 'string' || typeof node === 'boolean' || node === null || Number.isFinite(node)) return;
    if (path.length >= MOST_JSON_DEPTH)
      throw invalid(fieldAt(field, path.slice(0, 4)), `nested more than ${MOST_JSON_DEPTH} deep`);
    const isArray = Array.isArray(node);
    const type = Object.prototype.toString.call(node);
    if (!isArray && type !== '[object Object]') {
      throw invalid(fieldAt(field, path), `JSON cannot hold this ${type.slice(8, -1)}`);
    }
    for (const key of isArray ? node.keys() : Object.keys(node as object)) {
      const child = (node as Record<PropertyKey, unknown>)[key];
      if (child === undefined && !isArray) continue;
      path.push(key);
      visit(child);
      path.pop();
    }
  };
  visit(value);
}
