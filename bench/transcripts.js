import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readTranscript } from 'historian-engine';

const FOLDER = process.env.TRANSCRIPTS ?? fileURLToPath(new URL('../../shared/transcripts', import.meta.url));

/** Every transcript under `TRANSCRIPTS`, or under `../shared/transcripts`. */
export async function* transcripts() {
  if (!existsSync(FOLDER)) {
    console.error(`skipped: there are no transcripts at ${FOLDER}; set TRANSCRIPTS to a folder of your own`);
    return;
  }
  for (const name of readdirSync(FOLDER, { recursive: true })
    .filter((file) => /\.(?:jsonl?|traj)$/.test(file))
    .sort((a, b) => a.localeCompare(b))) {
    yield { name, ...(await readTranscript(join(FOLDER, name))) };
  }
}
