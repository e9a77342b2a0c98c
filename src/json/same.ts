/** Whether `given` is plain data that spells the same JSON as `parsed`, which came from `JSON.parse`. */
export function isSameJson(parsed: unknown, given: unknown): boolean {
  if (typeof parsed !== 'object' || parsed === null) return parsed === given;
  if (Array.isArray(parsed)) {
    if (!Array.isArray(given) || given.length !== parsed.length) return false;
    for (let at = 0; at < parsed.length; at++) if (!isSameJson(parsed[at], given[at])) return false;
    return true;
  }
  if (Object.prototype.toString.call(given) !== '[object Object]') return false;
  const [ours, theirs] = [parsed as Record<string, unknown>, given as Record<string, unknown>];
  const keys = Object.keys(ours);
  let matched = 0;
  for (const key in theirs) {
    const value = Object.prototype.hasOwnProperty.call(theirs, key) ? theirs[key] : undefined;
    if (value !== undefined && (key !== keys[matched++] || !isSameJson(ours[key], value))) return false;
  }
  return matched === keys.length;
}
