/** Freezes plain data at every depth. */
export function freezeJson<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freezeJson);
  return value;
}

/** Whether plain data can never change. A getter can, though its object is frozen. */
export function isFrozenJson(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return (
    Object.isFrozen(value) &&
    Object.keys(value).every((key) => {
      const field = Object.getOwnPropertyDescriptor(value, key)!;
      return 'value' in field && isFrozenJson(field.value);
    })
  );
}
