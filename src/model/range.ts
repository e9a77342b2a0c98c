/** The messages from `first` to `last`, both included. */
export interface Range {
  first: number;
  last: number;
}

export function overlaps(a: Range, b: Range): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function contains(range: Range, seq: number): boolean {
  return range.first <= seq && seq <= range.last;
}

export function encloses(outer: Range, inner: Range): boolean {
  return outer.first <= inner.first && inner.last <= outer.last;
}

export function bySeq(a: Range, b: Range): number {
  return a.first - b.first;
}

// These run in every step, on lists that are mostly in order already, so each is one pass that sorts only if it must.

function sorted(ranges: readonly Range[]): readonly Range[] {
  for (let at = 1; at < ranges.length; at++)
    if (ranges[at]!.first < ranges[at - 1]!.first) return ranges.toSorted(bySeq);
  return ranges;
}

/** The seqs of both lists, as sorted ranges that neither overlap nor touch. Empty ranges vanish. */
export function union(ranges: readonly Range[], more: readonly Range[] = []): Range[] {
  const lone = ranges.length + more.length === 1 ? (ranges[0] ?? more[0]) : undefined;
  if (lone) return lone.last < lone.first ? [] : [{ first: lone.first, last: lone.last }];
  const a = sorted(ranges);
  const b = sorted(more);
  const joined: Range[] = [];
  let previous: Range | undefined;
  for (let inA = 0, inB = 0; inA < a.length || inB < b.length;) {
    const { first, last } =
      inB === b.length || (inA < a.length && a[inA]!.first <= b[inB]!.first) ? a[inA++]! : b[inB++]!;
    if (last < first) continue;
    if (previous && first <= previous.last + 1) previous.last = Math.max(previous.last, last);
    else joined.push((previous = { first, last }));
  }
  return joined;
}

/** What is left of `ranges` without `holes`, in order. */
export function subtract(ranges: readonly Range[], holes: readonly Range[]): Range[] {
  if (holes.length === 0) return union(ranges);
  const cuts = sorted(holes);
  const left: Range[] = [];
  let at = 0;
  for (const range of ranges.length > 1 ? union(ranges) : ranges) {
    let { first } = range;
    for (; at < cuts.length && cuts[at]!.first <= range.last; at++) {
      const cut = cuts[at]!;
      if (cut.last < cut.first) continue;
      if (cut.first > first) left.push({ first, last: cut.first - 1 });
      first = Math.max(first, cut.last + 1);
      if (cut.last > range.last) break;
    }
    if (first <= range.last) left.push({ first, last: range.last });
  }
  return left;
}

export function intersect(ranges: readonly Range[], others: readonly Range[]): Range[] {
  return others.length === 0 ? [] : subtract(ranges, subtract(ranges, others));
}

/** How many of these ranges, which are in order and apart, end before `seq`. */
export function countBefore(ranges: readonly Range[], seq: number): number {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ranges[middle]!.last < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Those of these ranges, which are in order and apart, that reach into `range`. It searches, and reads no others. */
export function meeting<Each extends Range>(ranges: readonly Each[], range: Range): Each[] {
  const from = countBefore(ranges, range.first);
  let end = from;
  while (end < ranges.length && ranges[end]!.first <= range.last) end++;
  return ranges.slice(from, end);
}

/** Whether `meeting` would find any. */
export function meets(ranges: readonly Range[], { first, last }: Range): boolean {
  return (ranges[countBefore(ranges, first)]?.first ?? Infinity) <= last;
}

export function only(seq: number): Range {
  return { first: seq, last: seq };
}

/** These seqs as `union` would give them. */
export function runsOf(seqs: Iterable<number>): Range[] {
  const runs: Range[] = [];
  for (const seq of seqs) {
    const run = runs.at(-1);
    if (run?.last === seq - 1) run.last = seq;
    else runs.push(only(seq));
  }
  return union(runs);
}

/** One range for each message. */
export function rangesAt(messages: readonly { seq: number }[]): Range[] {
  return messages.map(({ seq }) => ({ first: seq, last: seq }));
}
