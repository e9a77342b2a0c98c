import { withEngine } from './stores.js';
import { transcripts } from './transcripts.js';

const WARM_REPORTS = 10;

const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];

/** How far the estimate of each request is from the usage that its transcript records, with nothing swapped. */
export async function* estimates({ scale }) {
  for await (const { name, messages, usage, compactions } of transcripts()) {
    const reports = usage
      .filter(({ before }) => before < (compactions[0] ?? Infinity))
      .slice(0, scale(usage.length) + WARM_REPORTS);
    if (reports.length <= WARM_REPORTS) continue;
    const errors = await withEngine({}, async (historian) => {
      const session = await historian.session('estimates', { contextLimit: 100_000_000, auto: false });
      const found = [];
      let fed = 0;
      for (const { before, inputTokens } of reports) {
        await session.append(messages.slice(fed, before));
        fed = before;
        found.push((100 * Math.abs((await session.compile()).tokens - inputTokens)) / inputTokens);
        await session.reportUsage({ inputTokens });
      }
      return found.slice(WARM_REPORTS);
    });
    const median = percentile(errors, 0.5);
    const unit = `% at the median, ${percentile(errors, 0.95).toFixed(2)}% at the 95th percentile, of ${errors.length}`;
    yield { name: `estimate, ${name}`, value: median, unit, isMet: median <= 5 };
  }
}
