import type { Json } from '../model/message.js';

export interface TouchedFile {
  path: string;
  changed: boolean;
}

type Field = [key: string, value: string];

const PATH_KEY = /^(?:(?:target|absolute|relative|notebook)_?)?(?:file|path|file_?(?:path|name))s?$/i;
const CONTENT_KEY = /^(?:(?:old|new)_?(?:str|string|text|source)|contents?|file_?text|edits|diff|patch)$/i;
const SCRIPT_KEY = /^(?:patch|diff|input|command|cmd)/i;
const PATCHED_FILE = /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b\/)([^\t\r\n]{1,1024})/gm;
const SHELL_WRITE =
  /^(?:cat (?:<<-? ?\S{1,20} )?>>? ?([\w./-]{1,1024})(?=\s|$)|sed -i [^]{1,4000}['"] ([\w./-]{1,1024})\s{0,9}$)/;
const CHANGES = /\b(?:write|(?:multi)?edit|create|patch|replace|insert|append|delete|remove|move|rename|save|update)\b/;
const SEARCHES = /\b(?:glob|grep|search|find|list|ls|tree|dir|directory|http|request|api)\b/;
const MAX_DEPTH = 3;

/**
 * The files that a call sets out to read or change, guessed from its names so that any agent's tools will do. Whether
 * it succeeded is for its result to say. Searches are left out, and so are shell commands but for `cat >` and `sed -i`.
 */
export function touchedFiles(toolName: string, input: Json): TouchedFile[] {
  const fields = fieldsOf(input, 'input', 0);
  // One editor tool often views and changes, and says which in an argument.
  const verb = fields.find(([key, value]) => /^(?:command|action|operation)$/.test(key) && /^\w{1,20}$/.test(value));
  const words = `${toolName} ${verb?.[1] ?? ''}`.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const changed =
    !/\b(?:view|read)\b/.test(words) && (CHANGES.test(words) || fields.some(([key]) => CONTENT_KEY.test(key)));
  const namesFiles = changed || !SEARCHES.test(words);
  const files = new Map<string, boolean>();
  for (const [key, value] of fields) {
    if (namesFiles && PATH_KEY.test(key) && /^[^\r\n]{1,1024}$/.test(value)) files.set(value, changed);
    if (!SCRIPT_KEY.test(key)) continue;
    for (const [, path = ''] of value.matchAll(PATCHED_FILE)) files.set(path.trim(), true);
    const written = SHELL_WRITE.exec(value)?.slice(1).join('');
    if (written) files.set(written, true);
  }
  return Array.from(files, ([path, isChanged]) => ({ path, changed: isChanged }));
}

/** Each string of an input, under the nearest key above it. */
function fieldsOf(value: Json, key: string, depth: number, fields: Field[] = []): Field[] {
  if (typeof value === 'string') fields.push([key, value]);
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return fields;
  if (Array.isArray(value)) for (const item of value) fieldsOf(item, key, depth + 1, fields);
  else for (const [name, item] of Object.entries(value)) fieldsOf(item, name, depth + 1, fields);
  return fields;
}
