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

/** The same seqs as sorted ranges that neither overlap nor touch. Empty ranges vanish. */
export function union(ranges: readonly Range[]): Range[] {
  const joined: Range[] = [];
  for (const { first, last } of ranges.toSorted(bySeq)) {
    if (last < first) continue;
    const previous = joined.at(-1);
    if (previous && first <= previous.last + 1) previous.last = Math.max(previous.last, last);
    else joined.push({ first, last });
  }
  return joined;
}

/** What is left of `ranges` without `holes`, in order. */
export function subtract(ranges: readonly Range[], holes: readonly Range[]): Range[] {
  const cuts = union(holes);
  const left: Range[] = [];
  let at = 0;
  for (const range of union(ranges)) {
    let { first } = range;
    for (let cut = cuts[at]; cut && cut.first <= range.last; cut = cuts[++at]) {
      if (cut.first > first) left.push({ first, last: cut.first - 1 });
      first = Math.max(first, cut.last + 1);
      if (cut.last > range.last) break;
    }
    if (first <= range.last) left.push({ first, last: range.last });
  }
  return left;
}

export function intersect(ranges: readonly Range[], others: readonly Range[]): Range[] {
  return subtract(ranges, subtract(ranges, others));
}
