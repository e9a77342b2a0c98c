import { Bench } from 'tinybench';

/** The median time of `work`, in milliseconds. `between` runs before each sample, and is not timed. */
export async function medianMs(work, { samples, between }) {
  const bench = new Bench({
    time: 0,
    iterations: samples,
    warmupTime: 0,
    warmupIterations: Math.ceil(samples / 2),
    throws: true,
  });
  bench.add('work', work, { async: true, beforeEach: between });
  const [task] = await bench.run();
  return task.result.latency.p50;
}
