import type { Transcript, TranscriptFormat } from '../../index.js';
import { counted, figure, percent, table, tokensOfLimit } from '../text.js';
import type { ReplayCounts } from './replay.js';

const LISTED_LINES = 10;

export interface ReplayResult extends ReplayCounts {
  file: string;
  format: TranscriptFormat;
  problems: Transcript['problems'];
  /** Where the session was kept; null if it was not. */
  store: string | null;
  session: string | null;
  report?: string;
}

export function describeReplay(result: ReplayResult): string[] {
  const { peakTokens, contextLimit, store, session } = result;
  const rows: [string, string][] = [
    ['File', result.file],
    ['Format', result.format],
    ['Messages', `${figure(result.messages)}, with ${counted(result.toolCalls, 'tool call')}`],
    ['Requests', `${figure(result.requests)}, with ${counted(result.swaps, 'swap')}`],
    ['Peak', tokensOfLimit(peakTokens, contextLimit)],
    ['Tokens sent', tokensSent(result)],
    ['Summaries', summaries(result)],
    ['Degraded', counted(result.degraded, 'request')],
    ['Stalls', figure(result.stalls)],
    ['Broken pairs', figure(result.brokenPairs)],
    ['Problems', problems(result)],
  ];
  if (store !== null) rows.push(['Session', `${session}, in ${store}`]);
  if (result.report !== undefined) rows.push(['Report', result.report]);
  return table(rows);
}

function tokensSent({ tokensSent: sent, tokensWithoutCompaction: whole }: ReplayResult): string {
  if (sent >= whole) return figure(sent);
  return `${figure(sent)}, or ${percent(sent, whole)} of about ${figure(whole)} without compaction`;
}

function summaries({ summariesByLevel }: ReplayResult): string {
  const levels = Object.entries(summariesByLevel).map(([level, count]) =>
    level === '1' ? counted(count, 'compartment') : `${figure(count)} of level ${level}`,
  );
  return levels.join(', ') || 'none';
}

function problems({ problems: all }: ReplayResult): string {
  const lines = [...new Set(all.flatMap(({ line }) => line ?? []))];
  if (lines.length === 0) return figure(all.length);
  const more = lines.length > LISTED_LINES ? ` and ${figure(lines.length - LISTED_LINES)} more` : '';
  return `${figure(all.length)}, on ${lines.length === 1 ? 'line' : 'lines'} ${lines.slice(0, LISTED_LINES).join(', ')}${more}`;
}
