import { clamp } from './arithmetic.js';

/** How the provider's sizes follow from our counts: `overhead + ratio × counted`. */
export interface Calibration {
  ratio: number;
  /** What the provider is sent that we never see. */
  overhead: number;
  /** The last report that was believed. */
  last: Report | null;
  /** Fading sums of the growth between reports, which the ratio is taken from. */
  growth: Report;
  /** The last report, if it was too far off to believe alone. */
  doubted: Report | null;
}

export interface Report {
  counted: number;
  reported: number;
}

/** Growth that counts as seen from the start, so that a few small steps cannot swing the ratio. */
const PRIOR_TOKENS = 2_000;
const FADE = 0.95;
const RATIO = { least: 0.5, most: 2.5 };
/** More overhead would leave no room for a request, and so no later report could correct it. */
const MOST_OVERHEAD = 0.9;
const HIGH_SLACK_TOKENS = 2_000;

export const UNCALIBRATED: Readonly<Calibration> = {
  ratio: 1,
  overhead: 0,
  last: null,
  growth: { counted: PRIOR_TOKENS, reported: PRIOR_TOKENS },
  doubted: null,
};

export function providerTokens({ ratio, overhead }: Calibration, counted: number): number {
  return Math.round(overhead + ratio * counted);
}

/** The most that we may count for a request that must fit `budget`. */
export function countedBudget({ ratio, overhead }: Calibration, budget: number): number {
  return Math.floor((budget - overhead) / ratio);
}

/**
 * Ignores a report far below our own count. After the first, one far from the estimate is believed only if it repeats.
 * One above the window is believed only if that leaves room for a request.
 */
export function calibrate(calibration: Calibration, report: Report, contextLimit: number): Calibration {
  const { counted, reported } = report;
  if (reported === 0 || reported < counted * RATIO.least) return calibration;
  const estimate = providerTokens(calibration, counted);
  const isFar = reported < estimate * RATIO.least || reported > estimate * RATIO.most + HIGH_SLACK_TOKENS;
  if (isFar && calibration.last && !(calibration.doubted && isPlausibleStep(calibration.doubted, report))) {
    return { ...calibration, doubted: report };
  }
  if (reported > contextLimit && reported - calibration.ratio * counted > contextLimit / 2) {
    const believed = overflowed(calibration, report, contextLimit);
    return providerTokens(believed, counted) < reported - 1 ? calibration : believed;
  }
  const growth = grown(calibration, report);
  const learned = clamp(growth.reported / growth.counted, RATIO.least, RATIO.most);
  const ratio = Math.min(learned, reported / counted);
  return { ratio, overhead: reported - ratio * counted, last: report, growth, doubted: null };
}

function grown({ growth, last }: Calibration, report: Report): Report {
  if (!last || report.counted <= last.counted || !isPlausibleStep(last, report)) return growth;
  return {
    counted: growth.counted * FADE + (report.counted - last.counted),
    reported: growth.reported * FADE + (report.reported - last.reported),
  };
}

/** A jump that new messages cannot explain is a change of overhead, and says nothing of the ratio. */
function isPlausibleStep(from: Report, to: Report): boolean {
  const step = to.reported - from.reported;
  return step > 0 && step <= Math.abs(to.counted - from.counted) * RATIO.most + HIGH_SLACK_TOKENS / 4;
}

/** What we missed of a request above the window is overhead up to half of it, then ratio, then overhead again. */
export function overflowed(calibration: Calibration, report: Report, contextLimit: number): Calibration {
  const { counted, reported } = report;
  if (reported <= providerTokens(calibration, counted) || counted === 0) return calibration;
  const ratio = clamp((reported - contextLimit / 2) / counted, calibration.ratio, RATIO.most);
  const overhead = Math.min(reported - ratio * counted, MOST_OVERHEAD * contextLimit);
  return { ...calibration, ratio, overhead, last: report, doubted: null };
}
