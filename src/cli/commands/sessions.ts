import type { Command } from 'commander';
import type { Historian, SessionPage } from '../../index.js';
import { exampleHelp, jsonOption, storeOption } from '../options.js';
import { printResult } from '../output.js';
import { columns, figure, moment } from '../text.js';
import { withEngine } from '../with-historian.js';

type Listing = Pick<SessionPage, 'sessions'>;

export function addSessions(program: Command): void {
  program
    .command('sessions')
    .description("list a store's sessions")
    .addOption(storeOption('the store to list').makeOptionMandatory())
    .addOption(jsonOption())
    .addHelpText('after', exampleHelp('sessions --store ./history', 'sessions --store ./history --json'))
    .action(runSessions);
}

async function runSessions(flags: { store: string; json?: boolean }): Promise<void> {
  printResult(
    await withEngine({ path: flags.store, create: false, background: false }, listAll),
    flags,
    describeListing,
  );
}

async function listAll(historian: Historian): Promise<Listing> {
  const sessions: Listing['sessions'] = [];
  for (let after: string | null = '0'; after !== null;) {
    const page = await historian.sessions({ after });
    sessions.push(...page.sessions);
    after = page.next;
  }
  return { sessions };
}

function describeListing({ sessions }: Listing): string[] {
  if (sessions.length === 0) return ['The store holds no sessions.'];
  const rows = sessions.map(({ id, group, lastSeq, time }) => [moment(time), figure(lastSeq), group ?? '-', id]);
  return columns([['Changed', 'Last seq', 'Group', 'Session'], ...rows]);
}
