/**
 * Lists that mostly hold no item or one. A `push` onto an empty array makes room for seventeen, which for a small
 * program costs more than its search.
 */

export const empty: readonly never[] = [];

/** The list with one more item. The list that is given may be changed, unless it is empty. */
export function plus<Item>(list: readonly Item[], item: Item): readonly Item[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0], item];
  if (list.length === 2) return [list[0], list[1], item];
  (list as Item[]).push(item);
  return list;
}
