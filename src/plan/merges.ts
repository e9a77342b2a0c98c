import { sum } from '../basics/arithmetic.js';
import { contains, encloses, overlaps, type Range } from '../model/range.js';
import type { SummaryRecord } from '../model/summary.js';
import { summaryTokens, WRAPPER_TOKENS } from './budgets.js';
import { heldFrom } from './heads.js';
import { isQuarantined } from '../model/refusals.js';
import { type Job, jobOver } from './job.js';
import type { PlanView } from './view.js';

/** Neighbouring roots of one level. */
interface Run {
  members: SummaryRecord[];
  /** The root that follows as a neighbour, if one does. */
  next?: SummaryRecord | undefined;
}

/** The merges that the roots call for now. `awaiting` is the history that no summary covers yet. */
export function mergeJobs(view: PlanView, awaiting: readonly Range[]): Job[] {
  const { mergeFanIn } = view.state.options;
  const refused = view.state.refusals.filter(({ level, first }) => level > 1 && !isWritten(view, level, first));
  const jobs = refused.map((refusal) => ({
    ...mergeOf(view.roots.filter((root) => encloses(refusal, root))),
    first: refusal.first,
    last: refusal.last,
    level: refusal.level,
  }));
  const apart = [...refused, ...view.state.refusals.filter(isQuarantined)];
  const runs = runsOf(
    view,
    view.roots.filter((root) => !apart.some((refusal) => overlaps(refusal, root))),
  );
  const groups = runs.flatMap((run) => {
    const full = Math.floor(run.members.length / mergeFanIn);
    const found = Array.from({ length: full }, (_, nth) => run.members.slice(nth * mergeFanIn, (nth + 1) * mergeFanIn));
    const rest = run.members.slice(full * mergeFanIn);
    return rest.length > 1 && isStranded(view, run, awaiting) ? [...found, rest] : found;
  });
  const held = heldFrom(view.index, view.state);
  const noneCanRun = groups.every((group) => group.at(-1)!.last >= held);
  if (noneCanRun && refused.every(isQuarantined) && exceedsHistoryBudget(view)) {
    const taken = new Set(groups.flat());
    groups.push(...cheapestMerge(runs, (root) => !taken.has(root)));
  }
  // A merge waits for its children's rewrites, since it would be outdated from the start.
  return [...jobs, ...groups.filter((group) => !group.some((child) => child.outdated)).map(mergeOf)];
}

function isWritten({ awaitingRewrite, roots }: PlanView, level: number, first: number): boolean {
  return [...awaitingRewrite, ...roots].some((summary) => summary.level >= level && contains(summary, first));
}

function mergeOf(children: readonly SummaryRecord[]): Job {
  const range = { first: children[0]!.first, last: children.at(-1)!.last };
  const level = 1 + Math.max(...children.map((child) => child.level));
  return jobOver(
    range,
    level,
    sum(children, (child) => child.tokens),
    'whole',
  );
}

function runsOf({ index }: PlanView, roots: readonly SummaryRecord[]): Run[] {
  const runs: Run[] = [];
  for (const root of roots) {
    const run = runs.at(-1);
    const previous = run?.members.at(-1);
    const isNeighbour = previous && index.liveCount({ first: previous.last + 1, last: root.first - 1 }) === 0;
    if (run && isNeighbour && previous.level === root.level) {
      run.members.push(root);
    } else {
      if (run && isNeighbour) run.next = root;
      runs.push({ members: [root] });
    }
  }
  return runs;
}

/** Whether no summary of its level can ever follow the run. */
function isStranded({ index, state }: PlanView, { members, next }: Run, awaiting: readonly Range[]): boolean {
  const newest = members.at(-1)!;
  if (next) return next.level > newest.level;
  const after = index.nextLive(newest.last + 1);
  if (after > index.lastSeq) return false;
  const isBlocked = state.refusals.some((refusal) => isQuarantined(refusal) && contains(refusal, after));
  return isBlocked || !awaiting.some((run) => contains(run, after));
}

function exceedsHistoryBudget({ roots, state, pressure }: PlanView): boolean {
  return sum(roots, (root) => root.tokens + WRAPPER_TOKENS) * pressure.ratio > summaryTokens(state.options);
}

/** The oldest group of the lowest level, so that no part of history is merged again and again. */
function cheapestMerge(runs: readonly Run[], isFree: (root: SummaryRecord) => boolean): SummaryRecord[][] {
  const alike = runs.map(({ members }) => members.filter(isFree)).filter((members) => members.length > 1);
  const unlike = runs.flatMap(({ members, next }) => (next ? [[members.at(-1)!, next]] : []));
  const candidates = alike.length > 0 ? alike : unlike.filter((pair) => pair.every(isFree));
  return candidates.toSorted((a, b) => mergeOf(a).level - mergeOf(b).level).slice(0, 1);
}
