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

/** The median of each of several measurements. They take turns, so that a machine whose speed drifts slows all alike. */
export async function inTurns(measures, rounds) {
  const values = measures.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, measure] of measures.entries()) values[at].push(await measure());
  return values.map((each) => each.sort((a, b) => a - b)[each.length >> 1]);
}

export async function elapsedMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
