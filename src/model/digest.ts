import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Message } from './message.js';
import type { Digest } from './row.js';

/** Covers who spoke and what was said, whatever the order of keys, and a string as its one text block. A host's id, time and count are left out. */
export function digestOf({ role, synthetic, content }: Message): Digest {
  const said = typeof content === 'string' ? `[{"text":${JSON.stringify(content)},"type":"text"}]` : stringify(content);
  const hex = hash('sha256', `["${role}",${synthetic === true},${said}]`);
  return [Number.parseInt(hex.slice(0, 8), 16), Number.parseInt(hex.slice(8, 16), 16)];
}

/** A short key for any string. JSON keeps lone surrogates apart, which UTF-8 would not. */
export function keyOf(kind: 'session' | 'message' | 'call', name: string): string {
  return hash('sha256', kind + JSON.stringify(name), 'base64url').slice(0, 22);
}
