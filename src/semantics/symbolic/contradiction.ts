import type { Path } from "../program/path.js";
import { not } from "../values/integer.js";
import { indicesIn, same } from "../values/value.js";

/**
 * Whether two paths of a thread need different values from the same reads. Guards that merely differ do not show
 * that: after a guess the paths may be in different code, and testing different things.
 */
export function contradicts(a: Path, b: Path): boolean {
  const at = a.guards.findIndex(({ condition }, i) => i < b.guards.length && !same(condition, b.guards[i].condition));
  if (at < 0) return false;
  const [first, second] = [a.guards[at].condition, b.guards[at].condition];
  return (
    (same(not(first), second) || same(first, not(second))) &&
    indicesIn(first.needs).every(
      (read) => a.events[read].address === b.events[read].address && a.events[read].size === b.events[read].size,
    )
  );
}
