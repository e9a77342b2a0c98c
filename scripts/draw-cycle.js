import { readFileSync, writeFileSync } from 'node:fs';
import { cycleMachine } from '../build/machines/cycle.js';
import { regionOf } from '../build/src/report/statechart.js';

// Redraws the diagram of docs/cycle.md from the machine. With --check it only says whether that is needed.

const PAGE = new URL('../docs/cycle.md', import.meta.url);

/** Names are unique over the whole machine, as the diagram needs them to be. */
function drawn(node) {
  const within = node.type === 'parallel' ? regionsOf(node) : chartOf(node);
  return [`state ${node.key} {`, ...within.map((line) => `  ${line}`), '}'];
}

const regionsOf = (node) => Object.values(node.states).flatMap(drawn);

function chartOf(node) {
  const { initial, edges } = regionOf(node);
  return [
    `[*] --> ${initial}`,
    ...edges.map(({ from, to, when }) => `${from} --> ${to}: ${when}`),
    ...Object.values(node.states)
      .filter(({ type }) => type !== 'atomic')
      .flatMap(drawn),
  ];
}

const regions = regionsOf(cycleMachine);
const diagram = ['```mermaid', 'stateDiagram-v2', ...regions.map((line) => `  ${line}`), '```'].join('\n');

const page = readFileSync(PAGE, 'utf8');
if (!process.argv.includes('--check')) {
  writeFileSync(PAGE, page.replace(/```mermaid\n[^`]*```/, diagram));
} else if (!page.includes(diagram)) {
  console.error('docs/cycle.md does not show the machine as it is; run `npm run docs:cycle`');
  process.exitCode = 1;
}
