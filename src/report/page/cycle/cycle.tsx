import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { clamp } from '../../../basics/arithmetic.js';
import type { CycleState, HistorianEvent } from '../../../model/events.js';
import { describeEvent } from '../../../wording/describe-event.js';
import { figure } from '../../../wording/figures.js';
import type { Edge } from '../../data.js';
import { Note, Section, Time } from '../parts/section.js';
import { useShown } from '../session/context.js';
import { Diagram, follows } from './diagram.js';
import { EventText } from './event-text.js';
import { pathTo } from './path.js';

const EVENTS_AROUND = 5;
const STOPS = ['fired', 'noop', 'published', 'swapped', 'failed', 'stalled'] satisfies HistorianEvent['type'][];

/** The journal cannot tell whether its host still runs, so these say what happened, and not what is happening. */
const MEANING: Record<CycleState, string> = {
  idle: 'There was nothing to do until the session changed.',
  triggering: 'The planner was asked whether there is a reason to fire.',
  waiting: 'It fired, and had to wait for a summarizer slot and the lease.',
  validating: 'The snapshot was checked against the session.',
  refreshing: 'The snapshot was stale, and was planned again.',
  refreshingWithLift: 'The snapshot was stale, and was planned again with the floor still lifted.',
  summarizing: 'The summarizer was called.',
  publishing: 'The answer was accepted, to be stored.',
  backingOff: 'The call or the write did not go through, and was to be tried again.',
  stalled: 'It could not go on. It tries again at a change, or after a while.',
};

/** The statechart beside the journal, which is stepped through. Each new `asked` takes the reader to that event. */
export function Cycle({ asked }: { asked: { n: number } | undefined }): VNode {
  const { events, statechart, stall } = useShown().report;
  // By number, since the journal drops its oldest. Until the reader chooses one, it follows the newest.
  const [chosen, setChosen] = useState(Infinity);
  const [stop, setStop] = useState('');
  const slider = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!asked) return;
    setChosen(asked.n);
    slider.current!.focus({ preventScroll: true });
    slider.current!.parentElement!.scrollIntoView();
  }, [asked]);

  const moves = useMemo(() => events.filter((event) => event.type === 'transition'), [events]);
  const found = events.findIndex(({ n }) => n >= chosen);
  const index = found === -1 ? events.length - 1 : found;
  const event = events[index];
  const path = pathTo(events, index);
  const state = path.at(-1)?.to ?? moves[0]?.from ?? statechart.initial;
  const first = clamp(index - EVENTS_AROUND, 0, Math.max(0, events.length - 2 * EVENTS_AROUND - 1));

  const moveTo = (target: HistorianEvent | undefined): unknown => target && setChosen(target.n);
  const isStop = ({ type }: HistorianEvent): boolean => stop === '' || stop === type;
  const moveAlong = (edge: Edge): void => {
    const along = moves.filter((move) => follows(move, edge));
    moveTo(along.find(({ n }) => n > event!.n) ?? along[0]);
  };
  const slideTo = (at: number): void => setChosen(at === events.length - 1 ? Infinity : events[at]!.n);

  return (
    <Section title="Cycle">
      <Note>Each edge shows how often it was taken. Choose one to go to the next time.</Note>
      <div class="cycle">
        <Diagram chart={statechart} moves={moves} path={path} state={state} onPick={moveAlong} />
        <div class="stepper">
          <div class="controls">
            <button type="button" onClick={() => moveTo(events.findLast((each, at) => at < index && isStop(each)))}>
              Previous
            </button>
            <button type="button" onClick={() => moveTo(events.find((each, at) => at > index && isStop(each)))}>
              Next
            </button>
            <select aria-label="Step by" value={stop} onChange={({ currentTarget }) => setStop(currentTarget.value)}>
              <option value="">every event</option>
              {STOPS.map((type) => (
                <option key={type}>{type}</option>
              ))}
            </select>
            <Note>
              {event
                ? [`${figure(event.n)} of ${figure(events.at(-1)!.n)}, `, <Time time={event.time} />]
                : 'The journal is empty.'}
            </Note>
          </div>
          <input
            ref={slider}
            type="range"
            aria-label="Position in the journal"
            aria-valuetext={event && describeEvent(event)}
            min={0}
            max={Math.max(0, events.length - 1)}
            value={index}
            onInput={({ currentTarget }) => slideTo(currentTarget.valueAsNumber)}
          />
          <p class="meaning">
            <b>{state}</b> {MEANING[state]}
            {stall && (!event || event.time >= stall.since) && (
              <span class="fault"> The session is still stalled: {stall.cause}.</span>
            )}
          </p>
          <ol class="journal">
            {events.slice(first, first + 2 * EVENTS_AROUND + 1).map((each) => (
              <li key={each.n} data-type={each.type} aria-current={each === event}>
                <span>{figure(each.n)}</span>
                <EventText event={each} />
              </li>
            ))}
          </ol>
        </div>
      </div>
    </Section>
  );
}
