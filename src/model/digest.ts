import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { blocksOf, type Message } from './message.js';
import type { Digest } from './row.js';

/** Covers who spoke and what was said, whatever the order of keys. A host's id, time and count are left out. */
export function digestOf({ role, synthetic, content }: Message): Digest {
  const hex = hash('sha256', stringify([role, synthetic === true, blocksOf(content)]));
  return [Number.parseInt(hex.slice(0, 8), 16), Number.parseInt(hex.slice(8, 16), 16)];
}

/** A short key for any string. JSON keeps lone surrogates apart, which UTF-8 would not. */
export function keyOf(kind: 'session' | 'message' | 'call', name: string): string {
  return hash('sha256', kind + JSON.stringify(name), 'base64url').slice(0, 22);
}
