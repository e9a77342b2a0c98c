import type { HostMessage, Part } from './host.js';

/** Low, since nothing counts the tokens or corrects the guess. */
const CHARACTERS_PER_TOKEN = 3;
const FILE_CHARACTERS = 5_000;

const GAP_NOTE = 'Earlier messages of this conversation are left out here, because they do not fit.';

/**
 * The request when the engine has failed: the prompt, and the newest messages that fit. The whole history would not,
 * since OpenCode has not been compacting it. A call and its result are one part, so any cut is valid.
 */
export function newestThatFit(messages: readonly HostMessage[], tokens: number): HostMessage[] {
  const isPrompt = ({ info, parts }: HostMessage): boolean =>
    info.role === 'user' && parts.some(({ synthetic, ignored }) => !synthetic && !ignored);
  const prompt = messages.findLast(isPrompt);
  if (!prompt) return [...messages];
  let room = tokens * CHARACTERS_PER_TOKEN - sizeOf(prompt);
  const cut = messages.findLastIndex((message) => message !== prompt && (room -= sizeOf(message)) < 0);
  if (cut === -1) return [...messages];
  const kept = messages.slice(cut + 1);
  const note: Part = { type: 'text', text: GAP_NOTE, synthetic: true };
  return [{ info: prompt.info, parts: kept.includes(prompt) ? [note] : [...prompt.parts, note] }, ...kept];
}

function sizeOf({ parts }: HostMessage): number {
  return parts.reduce((sum, { type, text = '', state }) => {
    const files = Number(type === 'file') + (Array.isArray(state?.attachments) ? state.attachments.length : 0);
    const call = state ? JSON.stringify([state.input, state.output, state.error]) : '';
    return sum + text.length + call.length + files * FILE_CHARACTERS;
  }, 0);
}
