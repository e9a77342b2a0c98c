import { clamp } from '../basics/arithmetic.js';
import { type Calibration, type Report, UNCALIBRATED } from '../model/calibration.js';

const FADE = 0.95;
const RATIO = { least: 0.5, most: 2.5 };
/** Tokenizers differ little downwards. Usage that sinks below this share of our count leaves something out. */
const LEAST_LATER_RATIO = 0.8;
/** More overhead would leave no room for a request, and so no later report could correct it. */
const MOST_OVERHEAD = 0.9;
const STEP_SLACK_TOKENS = 500;
/** Usage that sums inner calls is at least twice the request, so a jump must be doubted well before that. */
const JUMP = { share: 0.5, tokens: 1_000 };
/** Usage is flat if it moved by less than these shares of our count's growth, and of itself. */
const FLAT = { ofGrowth: 0.2, ofUsage: 0.15 };
/** The growth that flat usage must have missed before it is called a plateau. */
const PLATEAU_TOKENS = 1_000;

export function providerTokens({ ratio, overhead }: Calibration, counted: number): number {
  return Math.round(overhead + ratio * counted);
}

/** The size that summaries are planned by. However low usage runs, they must be ready before our own count is at the limit. */
export function pressingTokens(calibration: Calibration, counted: number): number {
  return Math.max(providerTokens(calibration, counted), Math.round(LEAST_LATER_RATIO * counted));
}

/** The most that we may count for a request that must fit `budget`. Usage may leave things out, so never more than it. */
export function countedBudget({ ratio, overhead }: Calibration, budget: number): number {
  return Math.floor(Math.min((budget - overhead) / ratio, budget));
}

/**
 * Ignores a report far below our own count, and one that stands still while the request grows. After the first, one far
 * from the estimate is believed only if the next bears it out. One above the window is believed only if that leaves room.
 */
export function calibrate(calibration: Calibration, report: Report, contextLimit: number): Calibration {
  const { counted, reported } = report;
  const { last, doubted } = calibration;
  if (reported === 0 || counted === 0) return calibration;
  const flatSince = [last, doubted].find((earlier) => earlier && isFlat(earlier, report));
  if (flatSince) return stoodStill(calibration, flatSince, report);
  const doubting = { ...calibration, doubted: report };
  if (reported < counted * RATIO.least) return doubting;
  if (last && isFarBelow(calibration, report)) {
    if (!doubted || doubted.reported < doubted.counted * RATIO.least || !isFarBelow(calibration, doubted))
      return doubting;
    return believed({ ...calibration, last: null, growth: UNCALIBRATED.growth }, report);
  }
  if (last && isJump(calibration, last, report) && !(doubted && isSameJump(calibration, doubted, report)))
    return doubting;
  if (reported > contextLimit && reported - calibration.ratio * counted > contextLimit / 2) {
    const raised = { ...overflowed(calibration, report, contextLimit), last: report };
    return providerTokens(raised, counted) < reported - 1 ? calibration : raised;
  }
  return believed(calibration, report);
}

function believed(calibration: Calibration, report: Report): Calibration {
  const { counted, reported } = report;
  const { last, plateau } = calibration;
  const growth = grown(calibration, report);
  const least = last ? Math.min(calibration.ratio, LEAST_LATER_RATIO) : RATIO.least;
  const ratio = Math.max(least, Math.min(learnedRatio(growth), reported / counted));
  return {
    ...calibration,
    ratio,
    overhead: Math.max(0, reported - ratio * counted),
    last: report,
    growth,
    doubted: null,
    plateau: plateau !== null && reported > plateau * (1 + FLAT.ofUsage) ? null : plateau,
    unconfirmed: 0,
  };
}

function learnedRatio(growth: Report): number {
  return clamp(growth.reported / growth.counted, RATIO.least, RATIO.most);
}

function grown({ growth, last }: Calibration, report: Report): Report {
  if (!last) return growth;
  const [counted, reported] = [report.counted - last.counted, report.reported - last.reported];
  // A step that new messages cannot explain is a change of overhead, and says nothing of the ratio.
  if (counted <= 0 || reported <= 0 || reported > counted * RATIO.most + STEP_SLACK_TOKENS) return growth;
  return { counted: growth.counted * FADE + counted, reported: growth.reported * FADE + reported };
}

function isFlat(from: Report, to: Report): boolean {
  const most = Math.min(FLAT.ofGrowth * (to.counted - from.counted), FLAT.ofUsage * from.reported);
  return Math.abs(to.reported - from.reported) < most;
}

/** One flat step may be chance. More show a server that cuts the prompt, and a low ratio that came of the cut. */
function stoodStill(calibration: Calibration, since: Report, report: Report): Calibration {
  const { doubted, plateau, growth } = calibration;
  const wasFlat = doubted !== null && (doubted === since || isFlat(since, doubted));
  if (!wasFlat) return { ...calibration, doubted: report };
  if (report.counted - since.counted < PLATEAU_TOKENS) return calibration;
  const ratio = Math.max(calibration.ratio, Math.min(1, learnedRatio(growth)));
  return { ...calibration, ratio, plateau: plateau ?? report.reported };
}

function isFarBelow(calibration: Calibration, { counted, reported }: Report): boolean {
  return reported < providerTokens(calibration, counted) * RATIO.least;
}

/** Whether a report is higher than the estimate by more than a wrong ratio for the new messages explains. */
function isJump(calibration: Calibration, last: Report, { counted, reported }: Report): boolean {
  const estimate = providerTokens(calibration, counted);
  const unsure = Math.max(0, counted - last.counted) * (RATIO.most - calibration.ratio);
  return reported - estimate > Math.max(JUMP.share * estimate, unsure) + JUMP.tokens;
}

/** New overhead adds the same to two different requests. A sum of calls adds more to the larger. */
function isSameJump({ ratio }: Calibration, from: Report, to: Report): boolean {
  const expected = ratio * (to.counted - from.counted);
  return Math.abs(to.reported - from.reported - expected) < JUMP.share * Math.abs(expected);
}

/**
 * What we missed of a request above the window is overhead up to half of it, then ratio, then overhead again.
 * The next usage counts as a first report, since a refusal's figure may include the answer.
 */
export function overflowed(calibration: Calibration, report: Report, contextLimit: number): Calibration {
  const { counted, reported } = report;
  if (reported <= providerTokens(calibration, counted) || counted === 0) return calibration;
  const ratio = clamp((reported - contextLimit / 2) / counted, calibration.ratio, RATIO.most);
  const overhead = Math.min(reported - ratio * counted, MOST_OVERHEAD * contextLimit);
  return { ...calibration, ratio, overhead, last: null, doubted: null, unconfirmed: 0 };
}

/** Back to our own count. That stands as the last report, so that the one which misled is not believed at once again. */
export function withOwnCount({ window, bytes, plateau }: Calibration, counted: number): Calibration {
  return { ...UNCALIBRATED, window, bytes, plateau, last: { counted, reported: counted } };
}
