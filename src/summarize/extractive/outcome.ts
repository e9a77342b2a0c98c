import { clip, ends, oneLine } from './quote.js';

export interface Result {
  text: string;
  isError: boolean;
}

export interface Outcome {
  failed: boolean;
  text: string;
}

const EXIT_CODE =
  /^(?:(?:process|command) )?exit(?:ed)?(?: with)? (?:code|status):? (-?\d{1,3})$|^<return_?code>(-?\d{1,3})<|[{,] ?"(?:exit|return)_?code": ?(-?\d{1,3})/im;
const WRAPPING =
  /^(?:command:|chunk id:|wall time:|original token|output:$|observation:$|\((?:open file|current dir)|\S*\$$)/i;
const REFUSAL = /^\W{0,3}(?:\w+ ){0,3}(?:\w*error|failed|aborted|rejected|denied)\b/i;
const DIAGNOSTIC = /(?:error|exception)(?::|\[| TS\d)|\.\w+:\d+(?::\d+)?:? \S|^(?:--- )?(?:fail|fatal|panic)/i;
const PROBLEM = /\b(?:errors?|fail(?:ed)?|cannot|denied|not found|no such)\b/i;
const TALLY = /\b\d+ (?:tests? )?(?:pass|fail|error|issue|files? changed)|^(?:ok |OK\b|PASS|FAIL)/;

/** Says only what a result shows. Output is quoted, and never taken for success. */
export function outcomeOf(result: Result, isCommand: boolean): Outcome {
  const text = ends(result.text, 8000);
  // A file's own text may mention an exit code, so only the edges of a command's output count.
  const code = isCommand ? EXIT_CODE.exec(ends(text, 2000))?.slice(1).join('') : undefined;
  const lines = unwrap(text)
    .split('\n')
    .filter((line) => !EXIT_CODE.test(line))
    // oxlint-disable-next-line no-control-regex -- terminal colours
    .map((line) => oneLine(clip(line, 400).replace(/\u001b\[[\d;]*m|<\/?(?:output|\w*error)>/g, '')))
    .filter((line) => /[\p{L}\d]/u.test(line) && !WRAPPING.test(line));
  const exited = code !== undefined && Number(code) !== 0;
  const failed = result.isError || exited || (!isCommand && REFUSAL.test(lines[0] ?? ''));
  const status = failed && !exited ? 'failed' : code && `exit ${code}`;
  const quote = tellingLine(lines, failed);
  const shown = [status, quote].filter(Boolean).join(': ');
  if (shown || lines.length === 0) return { failed, text: shown || 'no output' };
  const isClean =
    isCommand && text === result.text && !lines.some((line) => DIAGNOSTIC.test(line) || PROBLEM.test(line));
  return { failed, text: isClean ? 'no error seen' : `ends: ${lines.at(-1)}` };
}

function tellingLine(lines: string[], failed: boolean): string | undefined {
  // A user who turns a call down gives the reason last.
  if (failed && lines.at(-2)?.endsWith('user said:')) return `user said: ${lines.at(-1)}`;
  if (failed)
    return lines.find((line) => DIAGNOSTIC.test(line)) ?? lines.find((line) => PROBLEM.test(line)) ?? lines.at(-1);
  if (lines.length <= 2) return lines.join(' ');
  const tallies = lines.slice(-8).filter((line) => TALLY.test(line));
  return tallies.find((line) => PROBLEM.test(line)) ?? tallies.at(-1);
}

/** Some hosts send a result as JSON, with the output in one field. */
function unwrap(text: string): string {
  if (!/^\[?\{"/.test(text)) return text;
  const fields = [...text.matchAll(/"(?:output|stdout|stderr|result)": ?"((?:[^"\\]|\\.)*)/g)];
  return fields.length === 0 ? text : fields.map(([, value = '']) => unescapeJson(value)).join('\n');
}

/** For the inside of a JSON string that may be cut at either end, which `JSON.parse` would refuse. */
export function unescapeJson(text: string): string {
  return text.replace(/\\([nrt"\\/])/g, (_, char: string) => ({ n: '\n', r: '\r', t: '\t' })[char] ?? char);
}
