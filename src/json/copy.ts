/** A copy of plain data that shares only its strings. It takes a fraction of the time of `structuredClone`. */
export function copyJson<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyJson) as Value;
  // Spreading takes twice as long once V8 has seen many shapes here.
  let copy = {} as typeof value;
  for (const key in value) {
    if (!Object.prototype.hasOwnProperty.call(value, key)) continue;
    const inner = copyJson(value[key]);
    // An assignment would take this key for the prototype.
    if (key === '__proto__') copy = { ...copy, [key]: inner };
    else copy[key] = inner;
  }
  return copy;
}
