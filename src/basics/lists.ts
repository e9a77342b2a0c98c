/** `lists.flat()`, which in V8 takes ten times as long. A single list is given back itself. */
export function joined<Item>(lists: readonly Item[][]): Item[] {
  if (lists.length === 1) return lists[0]!;
  const all: Item[] = [];
  for (const list of lists) for (const item of list) all.push(item);
  return all;
}
