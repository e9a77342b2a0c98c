/** What can move a terminal's cursor, change its state, or reorder the text around it. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** The escape is JSON's own, so a line of JSON keeps its value. */
export function neutralize(line: string): string {
  return line.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function write(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (stream.writable) stream.write(lines.map((line) => `${neutralize(line)}\n`).join(''));
}

/** A command's one write to stdout. A line break inside a line is escaped, so that no input can forge a line. */
export function printResult<Result>(
  result: Result,
  { json }: { json?: boolean },
  describe: (result: Result) => string[],
): void {
  write(process.stdout, json ? JSON.stringify(result, null, 2).split('\n') : describe(result));
}

/** All that is not the result goes to stderr. */
export function log(line: string): void {
  write(process.stderr, [line]);
}

export function warn(message: string): void {
  log(`warning: ${message}`);
}
