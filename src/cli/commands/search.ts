import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { Session } from '../../index.js';
import type { SearchHit } from '../../model/recall.js';
import { exampleHelp, jsonOption, positiveInteger, storeOption } from '../options.js';
import { printResult } from '../output.js';
import { table } from '../text.js';

const STORE_FILE = 'data.mdb';

interface Flags {
  store: string;
  limit?: number;
  json?: boolean;
}

export function addSearch(program: Command): void {
  program
    .command('search')
    .description("search a stored session's messages and summaries")
    .argument('<session>', "the session's id")
    .argument('<query...>', 'words, a question, a path or a name; put -- before one that starts with a dash')
    .addOption(storeOption('the store that holds the session').makeOptionMandatory())
    .option('--limit <hits>', 'the most hits to print (default: 10)', positiveInteger)
    .addOption(jsonOption())
    .addHelpText(
      'after',
      exampleHelp(
        'search chat-1 "why did the build fail?" --store ./history',
        'search chat-1 pool.ts --store . --json',
      ),
    )
    .action(runSearch);
}

async function runSearch(id: string, words: string[], flags: Flags): Promise<void> {
  const query = words.join(' ');
  const hits = await withStoredSession(flags.store, id, (session) => session.search(query, { limit: flags.limit }));
  printResult({ session: id, query, hits }, flags, describeHits);
}

function describeHits({ hits }: { hits: SearchHit[] }): string[] {
  if (hits.length === 0) return ['Nothing matches.'];
  return table(hits.map(({ seq, summary, snippet }) => [summary ?? String(seq), snippet]));
}

/** Runs `work` on a session that exists, in an engine that summarizes nothing. */
export async function withStoredSession<T>(
  path: string,
  id: string,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  if (!existsSync(join(path, STORE_FILE))) throw new Error(`there is no store at ${path}`);
  const { openHistorian } = await import('../../index.js');
  const historian = await openHistorian({ path, background: false });
  try {
    return await work(await historian.session(id, { create: false }));
  } finally {
    await historian.close();
  }
}
