import type { Json } from '../../model/message.js';
import { touchedFiles } from '../../model/touched-files.js';
import { ARROW, type Entry, type Kind } from './entry.js';
import { outcomeOf, type Result, unescapeJson } from './outcome.js';
import { clip, ends, oneLine } from './quote.js';

export interface Call {
  seq: number;
  name: string;
  text: string;
}

const PARSE_LENGTH = 131_072;
const COMMAND_KEYS = ['command', 'cmd', 'commands', 'script', 'code'];

/** The entries for one arc. A file counts as touched only once a result has come that is no failure. */
export function actionEntries(call: Call, result?: Result): Entry[] {
  const entry = (kind: Kind, text: string): Entry => ({ kind, seq: call.seq, text, times: 1 });
  const input = inputOf(call.text);
  const files = touchedFiles(call.name, input);
  const command = files.length === 0 ? commandOf(input) : '';
  const outcome = result ? outcomeOf(result, command !== '') : { failed: false, text: 'no result seen' };
  if (files.length > 0 && result && !outcome.failed) {
    return files.map(({ path, changed }) => entry(changed ? 'changed' : 'read', oneLine(path)));
  }
  const subject = files.map(({ path }) => path).join(' ') || stringsOf(input).join(' ');
  const action = oneLine(ends(command || `${call.name} ${subject}`, 600)).replaceAll(ARROW, ' -> ');
  const kind = command ? 'command' : outcome.failed ? 'error' : 'other';
  return [entry(kind, clip(action, 300) + (outcome.text && ARROW + outcome.text))];
}

function inputOf(json: string): Json {
  const text = ends(json, PARSE_LENGTH);
  try {
    return JSON.parse(text) as Json;
  } catch {
    // A piece of an input still shows some of its arguments, or some of a patch.
    const pairs = [...text.matchAll(/"(\w{1,40})": ?"([^"\\]*(?:\\.[^"\\]*)*)("?)/g)];
    const fields = pairs.map(([, key, value = '', closed]) => [key, unescapeJson(value) + (closed ? '' : '…')]);
    return fields.length > 0 ? (Object.fromEntries(fields) as Json) : unescapeJson(text);
  }
}

function commandOf(input: Json): string {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return '';
  const key = COMMAND_KEYS.find((name) => input[name]);
  const command = key ? stringsOf(input[key] ?? null).join(key === 'commands' ? '; ' : ' ') : '';
  return command.trim().replace(/^cd \S{1,300} && /, '');
}

function stringsOf(input: Json): string[] {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [input];
  return values.filter((value) => typeof value === 'string');
}
