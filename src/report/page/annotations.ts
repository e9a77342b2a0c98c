import uPlot from 'uplot';
import { colour } from './plot.js';
import type { Timeline } from './timeline.js';

/** The marks have lanes above the chart's data, so that none hides another. A swap is degraded or not, so those share one. */
const MARKS = {
  stalled: { glyph: '✖', lane: 0 },
  swapped: { glyph: '◆', lane: 1 },
  degraded: { glyph: '◇', lane: 1 },
  fired: { glyph: '▲', lane: 2 },
} as const;
const LANE_PX = 11;

export const MARKS_PX = 3 * LANE_PX;

export function glyphOf(type: keyof typeof MARKS): string {
  return MARKS[type].glyph;
}

export function drawMarks(plot: uPlot, marks: Timeline['marks']): void {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.font = `${10 * uPlot.pxRatio}px system-ui, sans-serif`;
  ctx.textAlign = 'center';
  ctx.textBaseline = 'middle';
  for (const [type, { glyph, lane }] of Object.entries(MARKS)) {
    ctx.fillStyle = colour(type)();
    const places = marks.filter((mark) => mark.type === type).map(({ request }) => plot.valToPos(request, 'x', true));
    for (const x of new Set(places.map(Math.round))) {
      if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) continue;
      ctx.fillText(glyph, x, (lane + 0.6) * LANE_PX * uPlot.pxRatio);
      if (type === 'stalled') ctx.fillRect(x, bbox.top, uPlot.pxRatio, bbox.height);
    }
  }
  ctx.restore();
}

export function drawLevel(plot: uPlot, tokens: number, label: string): void {
  const { ctx, bbox } = plot;
  const { pxRatio } = uPlot;
  const y = Math.round(plot.valToPos(tokens, 'y', true));
  if (y < bbox.top) return;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = colour('text')();
  ctx.lineWidth = pxRatio;
  ctx.setLineDash([5 * pxRatio, 4 * pxRatio]);
  ctx.beginPath();
  ctx.moveTo(bbox.left, y);
  ctx.lineTo(bbox.left + bbox.width, y);
  ctx.stroke();
  ctx.font = `${11 * pxRatio}px system-ui, sans-serif`;
  ctx.textAlign = 'left';
  ctx.textBaseline = 'bottom';
  ctx.fillText(label, bbox.left + 4 * pxRatio, y - 2 * pxRatio);
  ctx.restore();
}
