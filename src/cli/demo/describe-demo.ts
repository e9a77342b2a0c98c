import { describeEvent, type HistorianEvent, type Source } from '../../index.js';
import { figure, indent, percent, table } from '../text.js';
import type { Demonstration } from './demonstrate.js';

export function describeDemo(demo: Demonstration): string[] {
  return [
    `A generated coding session of ${figure(demo.messages)} messages ran through a ${figure(demo.contextLimit)}-token window.`,
    `The largest of its ${figure(demo.requests)} requests had ${figure(demo.peakTokens)} tokens (${percent(demo.peakTokens, demo.contextLimit)}).`,
    "Lines that start with > are the engine's own events. A seq is a message's number.",
    ...section('1. An oversized exchange is admitted whole', admittedWhole(demo)),
    ...section('2. A stale snapshot is refreshed with its lift', refreshedWithLift(demo)),
    ...section(`3. The last request, ${figure(demo.lastRequest.tokens)} tokens`, lastRequest(demo)),
    ...section(`4. The summary ${demo.summary.id}`, demo.summary.text.split('\n')),
    '',
    'Try it on a session of your own: historian replay FILE',
  ];
}

function section(title: string, body: string[]): string[] {
  return ['', title, '', ...indent(body)];
}

/** Folded before its numbers, so that a narrow terminal does not fold it inside one. */
function quoted(event: HistorianEvent): string[] {
  return describeEvent(event)
    .split(/(?<=;) | (?=\()/)
    .map((part, at) => `${at === 0 ? '>' : ' '} ${part}`);
}

function admittedWhole({ admittedWhole: { fired, published } }: Demonstration): string[] {
  return [
    `A test log made messages ${fired.first}..${fired.last} weigh ${figure(published.sourceTokens)} tokens, but a chunk is cut at ${figure(fired.chunkTokens)}.`,
    'No cut may part a tool call from its result, so the chunk took the whole exchange.',
    '',
    ...quoted(fired),
    ...quoted(published),
  ];
}

function refreshedWithLift({ refreshedWithLift: { fired, transitions, published } }: Demonstration): string[] {
  return [
    `The newest prompt and all after it were protected, until one long turn filled ${Math.floor(fired.usage)}% of the`,
    'window and that floor was lifted. The demo appended a message just after the fire, which',
    'made the snapshot of the plan stale. Its refresh kept the lift, so the work went on.',
    '',
    ...quoted(fired),
    ...transitions.flatMap(quoted),
    ...quoted(published),
  ];
}

function lastRequest({ lastRequest: { sources, livePrompt } }: Demonstration): string[] {
  const spans: { what: string; seqs: number[] }[] = [];
  for (const [at, source] of sources.entries()) {
    const what = at === livePrompt ? 'the newest prompt, word for word' : nameOf(source);
    const seqs = 'first' in source ? [source.first, source.last] : 'seq' in source ? [source.seq] : [];
    const previous = spans.at(-1);
    if (previous?.what === what) previous.seqs.push(...seqs);
    else spans.push({ what, seqs });
  }
  return table([['seq', 'sent as'], ...spans.map(({ what, seqs }) => [rangeOf(seqs), what] as const)]);
}

function nameOf(source: Source): string {
  if (source.kind === 'summary') return `summary ${source.id}`;
  if (source.kind === 'system') return 'system text';
  if (source.kind === 'message' && source.view === 'masked') return 'a marker for old tool output';
  return source.kind === 'message' ? `${source.view} messages` : source.kind;
}

function rangeOf(seqs: number[]): string {
  return [...new Set([seqs[0], seqs.at(-1)])].join('..');
}
