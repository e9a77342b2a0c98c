import type { Command } from 'commander';
import type { SearchHit } from '../../model/recall.js';
import { exampleHelp, jsonOption, positiveInteger, storeOption } from '../options.js';
import { printResult } from '../output.js';
import { table } from '../text.js';
import { withStoredSession } from '../with-historian.js';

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
