import { COMMANDS } from './commands.js';
import type { Config } from './host.js';
import { SUMMARY_AGENT } from './summarizers.js';

export function configure(config: Config, tools: readonly string[]): void {
  config.compaction = { ...config.compaction, auto: false, prune: false };
  // Subagents such as `explore` deny what is not named. The user's own rules come later, and so win.
  config.permission = { ...Object.fromEntries(tools.map((name) => [name, 'allow'])), ...config.permission };
  config.agent = {
    ...config.agent,
    [SUMMARY_AGENT]: {
      description: 'Writes the summaries of a long session',
      ...config.agent?.[SUMMARY_AGENT],
      mode: 'primary',
      hidden: true,
      permission: { '*': 'deny' },
    },
  };
  config.command ??= {};
  for (const [name, { description }] of COMMANDS) config.command[name] = { description, template: name };
}
