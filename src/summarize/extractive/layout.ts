import { type Entry, type Kind, KINDS, SECTIONS } from './entry.js';
import { ends } from './quote.js';

export const LABEL = 'Extractive summary: lines quoted from the history, no model.';
export const SHORT_LABEL = 'Extractive:';
export const LATEST = 'Latest:';

export const ROOT = '<root>';
const ROOT_LINE = `${ROOT} is `;
const LINE = /^#(\d+)(?:-(\d+))?(?: ×(\d+))?(?: ([a-z]+))?: (.+)$/;

/** Under `LATEST` no heading gives a line's kind, so the line does. */
export function lineOf({ kind, seq, last, times }: Entry, text: string, heading: string): string {
  return `#${seq}${last ? `-${last}` : ''}${times > 1 ? ` ×${times}` : ''}${heading === LATEST ? ` ${kind}` : ''}: ${text}`;
}

/** Names once the directory that saves the most. Returns the line that says so, and the entries shortened by it. */
export function factorRoot(entries: Entry[]): { legend: string[]; entries: Entry[] } {
  const uses = new Map<string, number>();
  for (const { kind, text } of entries) {
    if (text.includes(ROOT)) return { legend: [], entries };
    if (kind !== 'changed' && kind !== 'read') continue;
    for (const { index } of text.slice(0, 160).matchAll(/[/\\]/g)) {
      uses.set(text.slice(0, index), (uses.get(text.slice(0, index)) ?? 0) + 1);
    }
  }
  const saving = ([directory, times]: [string, number]): number => (directory.length - 12) * (times - 1);
  const [root] = [...uses].reduce((best, next) => (saving(next) > Math.max(60, saving(best)) ? next : best), ['', 1]);
  if (!root) return { legend: [], entries };
  const shortened = ({ text }: Entry): string =>
    text.replaceAll(`${root}/`, `${ROOT}/`).replaceAll(`${root}\\`, `${ROOT}\\`);
  return { legend: [ROOT_LINE + root], entries: entries.map((entry) => ({ ...entry, text: shortened(entry) })) };
}

/** Reads back an extractive summary. Any other text gives undefined. */
export function parse(summary: string): Entry[] | undefined {
  const [label, ...lines] = ends(summary, 64_000).split('\n');
  if (label !== LABEL && label !== SHORT_LABEL) return undefined;
  const root = lines[0]?.startsWith(ROOT_LINE) ? lines[0].slice(ROOT_LINE.length, 200) : ROOT;
  let section: Kind = 'other';
  return lines.flatMap((line) => {
    section = KINDS.find((kind) => SECTIONS[kind].heading === line) ?? section;
    const [, seq, last, times = 1, named, text] = LINE.exec(line) ?? [];
    if (!text) return [];
    const kind = KINDS.find((one) => one === named) ?? section;
    return {
      kind,
      seq: Number(seq),
      last: last ? Number(last) : undefined,
      times: Number(times),
      text: text.split(ROOT).join(root),
    };
  });
}
