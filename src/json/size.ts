/** The size of a value and of all within it, or some figure above `most`. It reads no further than it must. */
function weightUpTo(value: unknown, most: number, countsText: boolean): number {
  if (typeof value === 'string' && countsText) return value.length + 2;
  if (typeof value !== 'object' || value === null) return value === undefined ? 0 : 1;
  let total = 1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && total <= most; at++) total += weightUpTo(value[at], most - total, countsText);
  } else {
    for (const key of Object.keys(value)) {
      if (total > most) break;
      total += weightUpTo((value as Record<string, unknown>)[key], most - total, countsText);
    }
  }
  return total;
}

export function hasMoreValuesThan(value: unknown, count: number): boolean {
  return weightUpTo(value, count, false) > count;
}

/** The least length that a value's JSON can have, or some figure above `most`. It spells nothing out. */
export function sizeUpTo(value: unknown, most: number): number {
  return weightUpTo(value, most, true);
}

/** Whether a value's JSON is surely longer than this. */
export function exceeds(value: unknown, characters: number): boolean {
  return sizeUpTo(value, characters) > characters;
}

/** Whether a value's JSON is longer than this. */
export function isLongerThan(value: unknown, characters: number): boolean {
  return exceeds(value, characters) || JSON.stringify(value).length > characters;
}

/** What a value takes beside its text, with its place in what holds it. */
const VALUE_BYTES = 32;

/** About the most that plain data takes in memory. A character may take two bytes. */
export function heapBytesOf(value: unknown): number {
  if (typeof value === 'string') return VALUE_BYTES + 2 * value.length;
  let bytes = VALUE_BYTES;
  if (typeof value === 'object' && value !== null)
    for (const inner of Array.isArray(value) ? value : Object.values(value)) bytes += heapBytesOf(inner);
  return bytes;
}
