import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { sum } from '../../../basics/arithmetic.js';
import { meets, only, type Range } from '../../../model/range.js';
import { pageOf } from '../../data.js';
import { More } from '../parts/more.js';
import { Note, Problem } from '../parts/section.js';
import { type Passage, useShown } from '../session/context.js';
import { spellRange } from '../session/links.js';
import { MessageRow, SummaryRow, useMessages } from './rows.js';

/** Up to this many messages are shown open. */
const FEW = 20;
const AT_ONCE = 100;
const AROUND = 5;

interface Props {
  passage: Passage;
  status: VNode | undefined;
  onClose: () => void;
}

/** A passage over the page. Closing it leaves the reader where they were. */
export function Reader({ passage, status, onClose }: Props): VNode {
  const { reads, summaries, report } = useShown();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const [ranges, setRanges] = useState(passage.ranges);
  const [limit, setLimit] = useState(AT_ONCE);

  const whole = { first: ranges[0]!.first, last: ranges.at(-1)!.last };
  const shown = firstSeqs(ranges, limit);
  const wanted = [...new Set(shown.flatMap(pagesOf))];
  const { pages, problem } = useMessages(reads, wanted);
  const messages = wanted.flatMap((page) => pages.get(page) ?? []).filter(({ seq }) => meets(shown, only(seq)));
  const summary = passage.summary === undefined ? undefined : summaries.get(passage.summary);
  const title = passage.summary ?? (ranges.length > 1 ? 'The quoted messages' : spellRange(whole));
  const wider = { first: Math.max(1, whole.first - AROUND), last: Math.min(report.lastSeq, whole.last + AROUND) };
  const mayWiden = !summary && ranges.length === 1 && (wider.first < whole.first || wider.last > whole.last);
  const isFew = sizeOf(passage.ranges) <= FEW;

  const closeFromOutside = ({ target }: Event): unknown => target === dialog.current && dialog.current?.close();
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose} onClick={closeFromOutside}>
      <header>
        <h2>{title}</h2>
        {status}
        <button type="button" onClick={() => dialog.current!.close()}>
          Close
        </button>
      </header>
      <div class="passage">
        {summary && <SummaryRow summary={summary} startsOpen />}
        {passage.summary !== undefined && !summary && <Note>This summary was withdrawn.</Note>}
        {messages.map((message) => (
          <MessageRow
            key={message.seq}
            message={message}
            startsOpen={isFew && meets(passage.ranges, only(message.seq))}
          />
        ))}
        {messages.length === 0 && pages.size > 0 && <Note>There are no such messages now.</Note>}
        <Problem problem={problem} />
        {sizeOf(ranges) > limit ? (
          <More onMore={() => setLimit(limit + AT_ONCE)} />
        ) : (
          mayWiden && <More onMore={() => setRanges([wider])}>Show the messages around</More>
        )}
      </div>
    </dialog>
  );
}

function sizeOf(ranges: readonly Range[]): number {
  return sum(ranges, ({ first, last }) => last - first + 1);
}

function firstSeqs(ranges: readonly Range[], count: number): Range[] {
  return ranges.flatMap(({ first, last }) => {
    const taken = Math.min(count, last - first + 1);
    count -= taken;
    return taken > 0 ? { first, last: first + taken - 1 } : [];
  });
}

function pagesOf({ first, last }: Range): number[] {
  return Array.from({ length: pageOf(last) - pageOf(first) + 1 }, (_, at) => pageOf(first) + at);
}
