import type { HistorianError } from '../model/errors.js';
import { fieldAt, invalid } from './check.js';
import { LIMITS, tooLarge } from './limits.js';

/** What a check has learned of a value. */
export interface JsonShape {
  /** About its size. */
  characters: number;
  /** `copyJson` takes less time than `JSON.stringify` would, and not much more memory, and the copy spells the same. */
  isQuickToCopy: boolean;
}

/** V8 keeps an object with more keys as a hash table, which is slow to copy. */
const QUICK_KEYS = 1_000;
const QUICK_CHARACTERS_AN_OBJECT = 12;

interface Fault {
  kind: 'large' | 'deep' | 'foreign';
  node: unknown;
  /** It is filled in on the way back, which spares a sound value that work. */
  path: PropertyKey[];
}

interface Tally {
  characters: number;
  objects: number;
  isPlain: boolean;
}

/** Refuses what JSON would change or lose. An undefined property counts as absent. */
export function checkJson(value: unknown, field: string): JsonShape {
  const tally = { characters: 0, objects: 0, isPlain: true };
  const fault = faultIn(value, 0, tally);
  if (fault) throw refusalOf(fault, field);
  const { characters, objects, isPlain } = tally;
  return { characters, isQuickToCopy: isPlain && QUICK_CHARACTERS_AN_OBJECT * objects <= characters };
}

function refusalOf({ kind, node, path }: Fault, field: string): HistorianError {
  if (kind === 'large') return tooLarge(field, LIMITS.messageCharacters, 'characters');
  if (kind === 'deep') return invalid(fieldAt(field, path.slice(0, 4)), `nested more than ${LIMITS.jsonDepth} deep`);
  return invalid(fieldAt(field, path), `JSON cannot hold this ${Object.prototype.toString.call(node).slice(8, -1)}`);
}

const under = (key: PropertyKey, fault: Fault): Fault => ({ ...fault, path: [key, ...fault.path] });

/** A call cannot pause while this runs, so it makes no closure and no list of keys. */
function faultIn(node: unknown, depth: number, tally: Tally): Fault | undefined {
  // Counting as it goes also ends a small value whose shared parts would spell out without end.
  tally.characters += typeof node === 'string' ? node.length + 2 : 2;
  if (tally.characters > LIMITS.messageCharacters) return { kind: 'large', node, path: [] };
  if (typeof node === 'string' || typeof node === 'boolean' || node === null || Number.isFinite(node)) return undefined;
  if (depth >= LIMITS.jsonDepth) return { kind: 'deep', node, path: [] };
  const isArray = Array.isArray(node);
  if (!isArray && Object.prototype.toString.call(node) !== '[object Object]')
    return { kind: 'foreign', node, path: [] };
  const object = node as Record<string, unknown>;
  tally.objects++;
  if (object.toJSON !== undefined) tally.isPlain = false;
  if (isArray) {
    for (let at = 0; at < node.length; at++) {
      const fault = faultIn(node[at], depth + 1, tally);
      if (fault) return under(at, fault);
    }
    return undefined;
  }
  let keys = 0;
  for (const key in object) {
    // Within `for in`, V8 makes this form of the test free, and not `Object.hasOwn`.
    const child = Object.prototype.hasOwnProperty.call(object, key) ? object[key] : undefined;
    if (child === undefined) continue;
    if (++keys > QUICK_KEYS) tally.isPlain = false;
    tally.characters += key.length;
    const fault = faultIn(child, depth + 1, tally);
    if (fault) return under(key, fault);
  }
  return undefined;
}
