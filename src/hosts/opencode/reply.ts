import type { Reply } from './host.js';

/** OpenCode's client resolves with its errors. */
export async function dataOf<T>(reply: Reply<T>): Promise<T> {
  const { data, error } = await reply;
  if (error !== undefined) throw new Error(`OpenCode refused a call: ${JSON.stringify(error)}`);
  return data as T;
}
