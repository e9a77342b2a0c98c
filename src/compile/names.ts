import { type Block, blocksOf, type Json } from '../model/message.js';

/** Of a longer text only the start and the end are read, which bounds the work of a swap. */
const READ_CHARACTERS = 200_000;

const WORD = /[A-Za-z_][\w.-]{4,}/g;
const PATH = /(?<![\w./@~-])[\w.@~-]*(?:\/[\w.@-]+)+/g;
const FILE_NAME =
  /^[\w.-]+\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|[ch](?:pp)?|cs|php|sh|md|txt|jsonl?|ya?ml|toml|ini|cfg|lock|html|s?css|vue|svelte|sql|proto|xml|csv|log|env|png|svg|mod)$/;
const COMPOUND = /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_[A-Za-z\d]/;
const GENERATED = /\d{5}|(?:\d[A-Za-z]+){3}/;
const LENGTH = { least: 6, most: 64 };

/** The file names and compound identifiers of a text: the words that a summary loses and an agent cannot guess. */
export function namesIn(text: string): Set<string> {
  const read =
    text.length <= READ_CHARACTERS
      ? text
      : `${text.slice(0, READ_CHARACTERS / 2)}\n${text.slice(-READ_CHARACTERS / 2)}`;
  const names = new Set<string>();
  for (const word of new Set(read.match(WORD))) {
    if (word.length > 4 * LENGTH.most) continue;
    const bare = word.replace(/[.-]+$/, '');
    for (const name of FILE_NAME.test(bare) ? [bare] : bare.split(/[.-]/).filter((part) => COMPOUND.test(part))) {
      if (name.length >= LENGTH.least && name.length <= LENGTH.most && !GENERATED.test(name)) names.add(name);
    }
  }
  return names;
}

/** The paths of files that a text spells out. */
export function pathsIn(text: string): Set<string> {
  const paths = text.slice(0, READ_CHARACTERS).match(PATH) ?? [];
  return new Set(
    paths.filter((path) => path.length <= 3 * LENGTH.most && FILE_NAME.test(path.slice(path.lastIndexOf('/') + 1))),
  );
}

/** What a block says in words. */
export function wordsOf(block: Block): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'tool_call') return stringsOf(block.input);
  return block.type === 'tool_result' ? blocksOf(block.content).map(wordsOf).join('\n') : '';
}

function stringsOf(value: Json): string {
  if (typeof value === 'string') return value;
  return typeof value === 'object' && value !== null ? Object.values(value).map(stringsOf).join('\n') : '';
}
