/** Marks what binds later work: constraints, corrections, decisions and findings. */
export const CUE =
  /\b(?:must|never|always|only|don'?t|do not|should(?:n'?t| not)?|instead|actually|wrong|because|decided?|chose|cause|(?:issue|problem|bug|fix) (?:is|was)|fixed|implemented|pass(?:es|ed)|fails|remaining)\b|必须|不要|不能|原因|决定|ないで|必ず/i;

const GAP = ' … ';

/** `slice`, less any half of a surrogate pair at its edges. */
function slice(text: string, from: number, to?: number): string {
  return text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
}

/** Both ends of a long text. All text passes through here first, which bounds the work on it. */
export function ends(text: string, length: number): string {
  return text.length <= length ? text : `${slice(text, 0, length * 0.75)}\n…\n${slice(text, -length / 4)}`;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** Follows tokens better than length does: a CJK character costs about as much as three Latin ones. */
export function widthOf(text: string): number {
  let width = text.length;
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) >= 0x2e80) width += 2;
  return width;
}

export function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let end = 0;
  for (let used = 0; used < width; end++) used += widthOf(text.charAt(end));
  const space = text.lastIndexOf(' ', end);
  return `${slice(text, 0, space > end * 0.8 ? space : end).replace(/[ …]{1,3}$/, '')}…`;
}

export function sentencesOf(line: string): string[] {
  return line.split(/(?<=[^\d\s][.!?]|…) |(?<=[。！？]) ?/).filter(Boolean);
}

/** Keeps the opening, then sentences with a cue, then the close, where a request often follows a long paste. */
export function shorten(line: string, width: number): string {
  if (widthOf(line) <= width) return line;
  const opening = clip(line, width * 0.6);
  const rest = sentencesOf(line.slice(opening.length - 1)).slice(1);
  const kept = new Set<string>();
  let room = width * 0.4;
  for (const sentence of [...rest.filter((one) => CUE.test(one)), ...rest.slice(-1)]) {
    if (kept.has(sentence) || widthOf(sentence) > room) continue;
    kept.add(sentence);
    room -= widthOf(sentence) + GAP.length;
  }
  const later = rest.filter((sentence) => kept.delete(sentence));
  const head = clip(line, width * 0.6 + room);
  const beyond = later.filter((sentence) => line.lastIndexOf(sentence) + sentence.length >= head.length);
  const [next] = beyond;
  if (!next) return clip(line, width);
  const lead = clip(line.slice(0, line.lastIndexOf(next)).trimEnd(), width * 0.6 + room);
  return [lead, ...beyond].map((part) => part.replace(/ ?…$/, '')).join(GAP);
}
