import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clamp, sum } from '../../../basics/arithmetic.js';
import type { RequestParts } from '../../../model/errors.js';
import { figure } from '../../../wording/figures.js';
import { PRICES } from '../../cost.js';
import { EventText } from '../cycle/event-text.js';
import { Note, Section } from '../parts/section.js';
import { useShown } from '../session/context.js';
import { colour, drawLevel, drawMarks, glyphOf, MARKS_PX } from './annotations.js';
import { type Curve, Plot } from './plot.js';
import { isSwap, MARKED, type Request, timelineOf } from './timeline.js';

/** A wrapup can fire thousands of times between two requests. */
const MARKS_TOLD = 4;

/** From the bottom of the chart up. `colour` is a name in the style sheet. */
const BANDS: { name: string; colour: string; of: (parts: RequestParts) => number }[] = [
  { name: 'system', colour: 'system', of: ({ system, tools, overhead }) => system + tools + overhead },
  { name: 'memories', colour: 'memories', of: ({ memories = 0 }) => memories },
  { name: 'head', colour: 'head', of: ({ head, pins }) => head + pins },
  { name: 'summaries', colour: 'summary', of: ({ summaries }) => summaries },
  { name: 'ledger', colour: 'ledger', of: ({ ledger = 0 }) => ledger },
  { name: 'quotes', colour: 'quotes', of: ({ quotes = 0 }) => quotes },
  { name: 'standing calls', colour: 'standing-call', of: ({ standingCalls = 0 }) => standingCalls },
  { name: 'tail', colour: 'tail', of: ({ tail, ephemeral }) => tail + ephemeral },
];

// Each band is drawn from zero to its top, so the highest goes first and the lower ones cover it.
const SIZES = BANDS.map((band, at): Curve => {
  const stack = BANDS.slice(0, at + 1);
  return {
    style: { fill: colour(band.colour), stroke: colour(band.colour), width: 0 },
    of: ({ event }) => sum(stack, ({ of }) => of(event.parts)),
  };
}).reverse();

const COSTS: Curve[] = [
  { style: { stroke: colour('uncompacted'), width: 2 }, of: ({ cost }) => cost.withoutCompaction },
  { style: { stroke: colour('sent'), width: 2 }, of: ({ cost }) => cost.sent },
];

export function Tokens(): VNode {
  const { report } = useShown();
  const requests = useMemo(() => timelineOf(report), [report]);
  return (
    <Section title="Tokens">
      {requests.length > 0 ? <Charts requests={requests} /> : <Note>The journal holds no request yet.</Note>}
    </Section>
  );
}

function Charts({ requests }: { requests: readonly Request[] }): VNode {
  const { report, goTo } = useShown();
  const { contextLimit, executeThreshold } = report;
  const threshold = (contextLimit * executeThreshold) / 100;
  // By number, since the journal drops its oldest. Until the reader chooses one, it follows the newest.
  const [chosenNumber, setChosenNumber] = useState(Infinity);
  const [hoveredNumber, setHoveredNumber] = useState<number>();
  const numbered = (wanted: number): Request => requests.find(({ number }) => number >= wanted) ?? requests.at(-1)!;
  const chosen = numbered(chosenNumber);
  const pointed = numbered(hoveredNumber ?? chosenNumber);

  const choose = (request: Request | undefined): void => {
    if (!request) return;
    setChosenNumber(request.number);
    setHoveredNumber(undefined);
  };
  const swaps = requests.filter(({ marks }) => marks.some(isSwap));
  const earlierSwap = swaps.findLast(({ number }) => number < pointed.number);
  const laterSwap = swaps.find(({ number }) => number > pointed.number);
  const onKeyDown = (event: KeyboardEvent): void => {
    const last = requests.length - 1;
    const stride = Math.ceil(last / 20);
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -stride, PageDown: stride, Home: -last, End: last };
    const move = moves[event.key as keyof typeof moves] as number | undefined;
    if (event.altKey || event.metaKey) return;
    if (event.key === 'Enter') goTo(pointed.event.n);
    else if (move === undefined) return;
    else if (event.shiftKey) choose(move < 0 ? earlierSwap : laterSwap);
    else choose(requests[clamp(requests.indexOf(pointed) + move, 0, last)]);
    event.preventDefault();
  };
  const onHover = (request: Request | undefined): void => setHoveredNumber(request?.number);
  const shared = { requests, pointed, onHover, onChoose: choose, onKeyDown };
  const { event, cost } = pointed;
  const told = chosen.marks.filter((mark, at) => isSwap(mark) || at >= chosen.marks.length - MARKS_TOLD);

  return (
    <div class="charts">
      <div>
        <h3>Each request</h3>
        <Plot
          label="The size of each request"
          curves={SIZES}
          ceiling={threshold}
          headroom={MARKS_PX}
          annotate={(plot) => {
            drawLevel(plot, threshold, `threshold ${executeThreshold}%`);
            drawLevel(plot, contextLimit, 'context limit');
            drawMarks(plot, requests);
          }}
          {...shared}
        />
        <p class="legend">
          <span aria-live={chosenNumber === Infinity ? 'off' : 'polite'}>
            Request {figure(pointed.number)}: <b>{figure(event.tokens)}</b> ({event.requestId}
            {event.degraded && ', degraded'})
          </span>
          {BANDS.map((band) => keyOf(band.colour, band.name, band.of(event.parts)))}
          {MARKED.map((type) => (
            <span>
              <i style={{ color: `var(--${type})` }} aria-hidden="true">
                {glyphOf(type)}
              </i>
              {type}
            </span>
          ))}
        </p>
        <div class="controls">
          <button type="button" aria-disabled={!earlierSwap} onClick={() => choose(earlierSwap)}>
            Previous swap
          </button>
          <button type="button" aria-disabled={!laterSwap} onClick={() => choose(laterSwap)}>
            Next swap
          </button>
          <button type="button" onClick={() => goTo(chosen.event.n)}>
            Request {figure(chosen.number)} in the journal
          </button>
        </div>
        <ol class="journal marks" aria-label="What led to that request">
          {told.map((mark) => (
            <li key={mark.event.n} data-type={mark.event.type}>
              <EventText event={mark.event} />
            </li>
          ))}
        </ol>
      </div>
      <div>
        <h3>Cost so far</h3>
        <Plot label="The cost so far, beside no compaction" curves={COSTS} {...shared} />
        <p class="legend">
          {keyOf('sent', 'cost', cost.sent)}
          {keyOf('uncompacted', 'with no compaction', cost.withoutCompaction)}
        </p>
        <Note>
          A cached token counts {PRICES.cached}, and any other {PRICES.uncached}.
        </Note>
      </div>
    </div>
  );
}

function keyOf(swatch: string, label: string, tokens: number): VNode {
  return (
    <span>
      <i class="swatch" style={{ color: `var(--${swatch})` }} />
      {label} <b>{figure(tokens)}</b>
    </span>
  );
}
