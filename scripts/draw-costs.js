import { readFileSync, writeFileSync } from 'node:fs';

// Redraws docs/costs.svg from the file that `npm run bench -- --json FILE planning steps` wrote.

const COLOURS = ['#0072b2', '#56b4e9', '#d55e00', '#e69f00', '#009e73', '#cc79a7'];
const BOX = { left: 70, right: 520, top: 20, bottom: 320 };

const { rows } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const points = rows.flatMap((row) => row.points ?? []);

const logScale = (least, most, from, to) => (value) =>
  Math.round(from + ((to - from) * Math.log(value / least)) / Math.log(most / least));
const x = logScale(6_000, 2_000_000, BOX.left, BOX.right);
const y = logScale(0.01, 200, BOX.bottom, BOX.top);
const text = (left, top, anchor, words) => `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;
const grid = (path) => `<path d="${path}" stroke="#ddd"/>`;

const axes = [
  ...[0.01, 0.1, 1, 10, 100].flatMap((ms) => [
    grid(`M${BOX.left} ${y(ms)}H${BOX.right}`),
    text(BOX.left - 8, y(ms) + 4, 'end', `${ms} ms`),
  ]),
  ...[16_000, 160_000, 1_600_000].flatMap((messages) => [
    grid(`M${x(messages)} ${BOX.top}V${BOX.bottom}`),
    text(x(messages), BOX.bottom + 20, 'middle', messages.toLocaleString('en-US')),
  ]),
  text((BOX.left + BOX.right) / 2, BOX.bottom + 42, 'middle', 'messages in the session'),
];

const lines = [...new Set(points.map(({ line }) => line))].flatMap((name, at) => {
  const places = points.filter(({ line }) => line === name).map(({ messages, ms }) => [x(messages), y(ms)]);
  const [colour, legendTop] = [COLOURS[at], BOX.top + 20 + 24 * at];
  return [
    `<polyline points="${places.join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
    ...[...places, [BOX.right + 24, legendTop]].map(
      ([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="4" fill="${colour}"/>`,
    ),
    text(BOX.right + 36, legendTop + 4, 'start', name),
  ];
});

const svg = [
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 375" font-family="sans-serif" font-size="13" fill="#222">',
  '<title>Time against the length of the history, both on logarithmic scales</title>',
  '<rect width="760" height="375" fill="#fff"/>',
  ...axes,
  ...lines,
  '</svg>\n',
];
writeFileSync(new URL('../docs/costs.svg', import.meta.url), svg.join('\n'));
