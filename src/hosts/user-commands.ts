import { describeEvent, type Session } from '../index.js';

export interface UserCommand {
  /** A host puts its own prefix before it. */
  name: 'status' | 'wrapup' | 'flush';
  description: string;
  /** Resolves with what to show the user. `argument` is all that was typed after the name. */
  run: (session: Session, argument: string) => Promise<string>;
}

export const USER_COMMANDS: readonly UserCommand[] = [
  { name: 'status', description: 'Show context usage, summaries and queued work', run: status },
  { name: 'wrapup', description: 'Summarize all but the newest 20 messages, or as many as you name', run: wrapup },
  { name: 'flush', description: 'Swap in finished summaries and queued drops now', run: flush },
];

const figure = (value: number): string => value.toLocaleString('en-US');

export async function status(session: Session): Promise<string> {
  const [now, summaries, queued] = await Promise.all([session.status(), session.summaries(), session.queuedWork()]);
  const { calls, inputTokens, outputTokens } = now.summarizer;
  const compartments = summaries.filter(({ level }) => level === 1).length;
  return [
    `Context: ${figure(now.tokens)} of ${figure(now.options.contextLimit)} tokens (${Math.round(now.usage)}%; ${Math.round(now.projected)}% after the next swap)`,
    `Messages: ${figure(now.messages)}; compartments: ${compartments}; merges: ${summaries.length - compartments}; jobs queued: ${queued.total}`,
    `Summarizer calls: ${figure(calls)} (${figure(inputTokens)} tokens in, ${figure(outputTokens)} out)`,
    `State: ${now.stall ? describeEvent({ type: 'stalled', cause: now.stall }) : now.state}`,
  ].join('\n');
}

/** It ends with a flush, since the user who asks for it wants the room now. */
export async function wrapup(session: Session, argument = ''): Promise<string> {
  const keep = argument.trim();
  if (!/^\d{0,9}$/.test(keep)) return 'Wrapup takes the number of messages to keep, such as 20, or nothing.';
  const { complete, published, remaining, stall } = await session.wrapup(keep === '' ? {} : { keep: Number(keep) });
  return [
    `Summaries written: ${published}.${complete ? '' : ` Jobs left: ${remaining.total}.`}`,
    ...(stall ? [describeEvent({ type: 'stalled', cause: stall })] : []),
    await flush(session),
  ].join('\n');
}

export async function flush(session: Session): Promise<string> {
  const before = await session.status();
  const { swapped, tokens } = await session.compile({ flush: true });
  return swapped
    ? `Context: ${figure(before.tokens)} → ${figure(tokens)} tokens.`
    : `Nothing to swap. Context: ${figure(tokens)} tokens.`;
}
