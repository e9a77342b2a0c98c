#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addBackup } from './commands/backup.js';
import { addBudget } from './commands/budget.js';
import { addCopy } from './commands/copy.js';
import { addDelete } from './commands/delete.js';
import { addDemo } from './commands/demo.js';
import { addDoctor } from './commands/doctor.js';
import { addExpand } from './commands/expand.js';
import { addExport } from './commands/export.js';
import { addImport } from './commands/import.js';
import { addInspect } from './commands/inspect.js';
import { addMemories } from './commands/memories.js';
import { addMcp } from './commands/mcp.js';
import { addProxy } from './commands/proxy.js';
import { addRecompact } from './commands/recompact.js';
import { addReplay } from './commands/replay.js';
import { addReport } from './commands/report.js';
import { addRun } from './commands/run.js';
import { addSearch } from './commands/search.js';
import { addSessions } from './commands/sessions.js';
import { addStatus } from './commands/status.js';
import { addVacuum } from './commands/vacuum.js';
import { addWrapup } from './commands/wrapup.js';
import { fail, releaseSignals, watchOutput } from './exit.js';
import { exampleHelp } from './options.js';
import { log } from './output.js';
import { addRecordOptions } from './record-flags.js';

// Every command is loaded for `--help`, so each imports the engine, and all else that is slow, inside its action.
const COMMANDS = [
  addDemo,
  addReplay,
  addRun,
  addProxy,
  addMcp,
  addReport,
  addInspect,
  addSearch,
  addExpand,
  addSessions,
  addStatus,
  addMemories,
  addBudget,
  addDelete,
  addImport,
  addExport,
  addWrapup,
  addRecompact,
  addDoctor,
  addBackup,
  addCopy,
  addVacuum,
];

const { version, description } = createRequire(import.meta.url)('historian-engine/package.json') as {
  version: string;
  description: string;
};

const program = new Command('historian')
  .description(description)
  .version(version)
  .addHelpText('after', exampleHelp('demo', 'replay session.jsonl', 'help replay'))
  // Commander puts a suggestion on a line of its own.
  .configureOutput({ outputError: (text) => log(text.trim().replaceAll('\n', ' ')) })
  .exitOverride();

for (const add of COMMANDS) add(program);
addRecordOptions(program);

watchOutput();
await program.parseAsync().catch(fail);
releaseSignals();
