import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crash, STATES, verify } from './processes.js';

// npm run soak [ROUNDS]: kills a writing process, in turn at a random moment and in a state of the cycle.

const ROUNDS_A_STORE = 20;
const rounds = Number(process.argv[2] ?? 200);

for (let start = 0; start < rounds; start += ROUNDS_A_STORE) {
  const path = mkdtempSync(join(tmpdir(), 'historian-soak-'));
  const lines = [];
  const end = Math.min(start + ROUNDS_A_STORE, rounds);
  for (let round = start; round < end; round++) {
    lines.push(
      ...(await crash(path, `round-${round}`, round % 2 ? STATES[(round >> 1) % STATES.length] : Math.random() * 900)),
    );
  }
  const { messages, published } = await verify(path, lines);
  console.log(`${end} rounds: ${messages} acknowledged messages and ${published} summaries, all sound`);
  rmSync(path, { recursive: true });
}
