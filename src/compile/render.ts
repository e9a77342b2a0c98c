import type { Source } from '../model/interface.js';
import type { Cover, Layout } from '../model/layout.js';
import type { Message, StoredMessage } from '../model/message.js';
import { contains, type Range } from '../model/range.js';
import type { SessionIndex } from '../model/session-index.js';
import type { SessionView } from '../model/state.js';
import type { Texts } from '../model/texts.js';
import { NOTE_TOKENS } from '../model/weigh.js';
import { maskedRanges, rawRanges } from './measure.js';
import { markerText, standInText, summaryText } from './notes.js';
import { type Entry, repairPairs } from './pairs.js';
import { clipped, masked, withoutReasoning } from './views.js';

export interface Rendered {
  messages: Message[];
  sources: Source[];
  breakpoints: number[];
  /** What repairs added to the layout's measure. */
  repairTokens: number;
}

/** System text, then head, summaries, pins and raw messages in order of seq. */
export function render({ index, state }: SessionView, layout: Layout, texts: Texts): Rendered {
  const entries: Entry[] = [];
  if (/\S/.test(state.system.text)) {
    entries.push({ message: { role: 'system', content: state.system.text }, source: { kind: 'system' } });
  }
  const covers = layout.covers.toReversed();
  const coverUpTo = (seq: number): void => {
    while (covers.length > 0 && covers.at(-1)!.first <= seq) entries.push(coverEntry(covers.pop()!, texts));
  };
  const masks = maskedRanges(layout);
  for (const range of rawRanges(index, layout)) {
    for (const message of texts.messages(range)) {
      coverUpTo(message.seq);
      entries.push(rawEntry(message, index, layout, masks));
    }
  }
  coverUpTo(Infinity);
  const repaired = repairPairs(entries, index);
  const sources = repaired.entries.map(({ source }) => source);
  return {
    messages: repaired.entries.map(({ message }) => message),
    sources,
    breakpoints: breakpointsOf(sources, state.sent?.through ?? 0),
    repairTokens: repaired.notes * NOTE_TOKENS,
  };
}

function coverEntry(cover: Cover, texts: Texts): Entry {
  const { first, last } = cover;
  const said = (content: string): Message => ({ role: 'user', content, synthetic: true });
  if (cover.kind === 'summary') {
    const { kind, id } = cover;
    return { message: said(summaryText(cover, texts.summary(id))), source: { kind, id, first, last } };
  }
  const text = cover.kind === 'marker' ? markerText(cover) : standInText(cover, cover.text);
  return { message: said(text), source: { kind: cover.kind, first, last } };
}

function rawEntry({ seq, ...stored }: StoredMessage, index: SessionIndex, layout: Layout, masks: Range[]): Entry {
  const message = seq <= layout.through ? withoutReasoning(stored) : stored;
  const clip = layout.clips.find((each) => each.seq === seq);
  if (clip)
    return { message: clipped(message, seq, clip.characters), source: { kind: 'message', seq, view: 'clipped' } };
  if (index.output({ first: seq, last: seq }) > 0 && masks.some((range) => contains(range, seq))) {
    return { message: masked(message, seq), source: { kind: 'message', seq, view: 'masked' } };
  }
  return { message, source: { kind: 'message', seq, view: 'raw' } };
}

/** After the system text, the summaries, the request before, and this one. A cache is only looked for near a mark. */
function breakpointsOf(sources: readonly Source[], sentThrough: number): number[] {
  const marks = [
    sources.findIndex(({ kind }) => kind === 'system'),
    sources.findLastIndex((source) => 'first' in source),
    sources.findLastIndex((source) => source.kind === 'message' && source.seq <= sentThrough),
    sources.length - 1,
  ];
  return [...new Set(marks)].filter((mark) => mark >= 0).sort((a, b) => a - b);
}
