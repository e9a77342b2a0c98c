import { readFileSync, writeFileSync } from 'node:fs';
import { statechart } from '../build/src/report/statechart.js';

// Redraws the diagram of docs/cycle.md from the machine. With --check it only says whether that is needed.

const PAGE = new URL('../docs/cycle.md', import.meta.url);

const { initial, edges } = statechart();
const arrows = edges.map(({ from, to, when }) => `  ${from} --> ${to}: ${when}`);
const diagram = ['```mermaid', 'stateDiagram-v2', `  [*] --> ${initial}`, ...arrows, '```'].join('\n');

const page = readFileSync(PAGE, 'utf8');
if (!process.argv.includes('--check')) {
  writeFileSync(PAGE, page.replace(/```mermaid\n[^`]*```/, diagram));
} else if (!page.includes(diagram)) {
  console.error('docs/cycle.md does not show the machine as it is; run `npm run docs:cycle`');
  process.exitCode = 1;
}
