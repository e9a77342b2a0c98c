import { parseArgs } from 'node:util';
import { appends } from './appends.js';
import { estimates } from './estimates.js';
import { planning } from './planning.js';
import { quality } from './quality.js';

// npm run bench -- [--tiny] [SUITE...]

const SUITES = { planning, appends, quality, estimates };

const { values, positionals } = parseArgs({ options: { tiny: { type: 'boolean' } }, allowPositionals: true });
const sizes = values.tiny ? { scale: (size) => size / 100, samples: 3 } : { scale: (size) => size, samples: 200 };

for (const [name, suite] of Object.entries(SUITES)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  for await (const row of suite(sizes)) {
    const figure = row.value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
    console.log(`${row.name.padEnd(72)} ${figure.padStart(9)} ${row.unit}`);
  }
}
