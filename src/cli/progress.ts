import { SingleBar } from 'cli-progress';

/** Shows a bar on stderr while `work` runs, if that is a terminal, and erases it afterwards. */
export async function withProgress<T>(
  { total = 0, unit, hidden }: { total?: number; unit: string; hidden?: boolean },
  work: (advanceTo: (done: number, total?: number) => void) => Promise<T>,
): Promise<T> {
  if (hidden || !process.stderr.isTTY || process.env['TERM'] === 'dumb') return work(() => {});
  const bar = new SingleBar({
    stream: process.stderr,
    format: `[{bar}] {value}/{total} ${unit}`,
    clearOnComplete: true,
    // By default it turns the terminal's wrapping off, and a signal would leave it so.
    linewrap: true,
  });
  bar.start(total, 0);
  try {
    return await work((done, known) => {
      if (known !== undefined) bar.setTotal(known);
      bar.update(done);
    });
  } finally {
    bar.stop();
  }
}
