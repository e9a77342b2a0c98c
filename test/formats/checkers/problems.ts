/** Collects what a provider would refuse, each with its place in the request. */
export class Problems {
  readonly list: string[] = [];

  require(holds: unknown, place: string, rule: string): void {
    if (!holds) this.list.push(`${place}: ${rule}`);
  }

  onlyKeys(value: object, keys: string[], place: string): void {
    for (const key of Object.keys(value)) this.require(keys.includes(key), place, `unknown key ${key}`);
  }

  text(value: unknown, place: string): void {
    this.require(isFilled(value), place, 'blank text');
    this.require(!/\p{Surrogate}/u.test(String(value)), place, 'half a surrogate pair');
  }
}

export const isFilled = (value: unknown): boolean => typeof value === 'string' && /\S/.test(value);

export const isObject = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const matches = (value: unknown, pattern: RegExp): boolean => typeof value === 'string' && pattern.test(value);

export const TOOL_NAME = /^[\w-]{1,64}$/;
export const IMAGE_URL = /^(?:https?:\/\/|data:image\/(?:png|jpeg|gif|webp);base64,.)/;

export function isObjectText(text: unknown): boolean {
  try {
    return typeof text === 'string' && isObject(JSON.parse(text));
  } catch {
    return false;
  }
}
