import uPlot from 'uplot';
import { clamp } from '../../model/arithmetic.js';
import { button, html } from './elements.js';

const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 2 });
const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);
const FONT = '12px system-ui, sans-serif';

export interface PlotOptions {
  label: string;
  height: number;
  series: uPlot.Series[];
  /** The least that the y axis reaches. */
  ceiling?: () => number;
  /** Draws over the series, and in `headroom` pixels above them. */
  annotate?: (plot: uPlot) => void;
  headroom?: number;
  onPoint(index: number): void;
  onPick(index: number): void;
}

export interface Plot {
  element: HTMLElement;
  /** One column for each series, with one value for each request. */
  show(columns: number[][]): void;
}

/** A canvas cannot use the style sheet's colours by name, so they are looked up at each draw. */
export function colour(name: string): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** A chart of tokens by request that follows its element's width and the colour scheme, and takes keys. */
export function requestPlot(options: PlotOptions): Plot {
  const { label, height, series, ceiling, annotate } = options;
  const element = html('div', {
    class: 'plot',
    tabindex: 0,
    role: 'application',
    'aria-label': `${label}. Arrow keys choose a request, and Enter shows it in the journal.`,
  });
  const axis = { stroke: colour('muted'), font: FONT, ticks: { show: false } };
  let index = 0;
  const showAll = (): void => plot.setScale('x', { min: 1, max: plot.data[0].length });
  const zoomOut = button('Show all', () => {
    showAll();
    element.focus();
  });
  zoomOut.hidden = true;
  const plot: uPlot = new uPlot(
    {
      width: 300,
      height,
      padding: [options.headroom ?? 12, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      scales: {
        x: { time: false, range: (_, min, max) => [min, Math.max(max, min + 1)] },
        y: { range: (_, __, max) => [0, 1.12 * Math.max(max, ceiling?.() ?? 1)] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          label: 'request',
          labelFont: FONT,
          labelSize: 18,
          incrs: WHOLE_STEPS,
          grid: { show: false },
        },
        {
          ...axis,
          size: 46,
          grid: { stroke: colour('line'), width: 1 },
          values: (_, ticks) => ticks.map((tick) => COMPACT.format(tick)),
        },
      ],
      series: [{}, ...series],
      hooks: {
        draw: annotate ? [annotate] : [],
        setScale: [
          ({ scales, data }) => (zoomOut.hidden = scales['x']!.min! <= 1 && scales['x']!.max! >= data[0].length),
        ],
        setCursor: [({ cursor }) => typeof cursor.idx === 'number' && options.onPoint((index = cursor.idx))],
      },
    },
    undefined,
    element,
  );

  element.append(zoomOut);
  plot.over.addEventListener('click', () => options.onPick(index));
  element.addEventListener('keydown', (event) => {
    if (event.target !== element) return;
    const last = plot.data[0].length - 1;
    const stride = Math.ceil(last / 20);
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -stride, PageDown: stride, Home: -last, End: last };
    if (event.key === 'Enter') options.onPick(index);
    else if (event.key === 'Escape') showAll();
    else if (event.key in moves) pointAt(clamp(index + moves[event.key as keyof typeof moves], 0, last));
    else return;
    event.preventDefault();
  });
  new ResizeObserver(() => element.clientWidth > 0 && plot.setSize({ width: element.clientWidth, height })).observe(
    element,
  );
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw(false, true));

  function pointAt(target: number): void {
    // Many requests can share a pixel, so the cursor's own idea of the index is not used.
    plot.setCursor({ left: plot.valToPos(target + 1, 'x'), top: 0 }, false);
    options.onPoint((index = target));
  }

  return {
    element,
    show(columns) {
      const requests = columns[0]!.map((_, at) => at + 1);
      plot.setData([requests, ...columns], zoomOut.hidden === true);
      index = requests.length - 1;
    },
  };
}
