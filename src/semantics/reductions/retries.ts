/**
 * A compare-and-swap loop opens with a load, and a failed iteration only replaces that load's result with a newer one.
 * Such an iteration is dropped.
 *
 * Argument. Take a run with the iteration, remove it, and let each opening read take the source of its repeat. The
 * thread is at the loop's head in the state that the iteration left, since nothing but the changed slots knows of the
 * opening reads. Each has no stronger annotation than its repeat, and no write lies between them, so the shorter run
 * has only orderings that the longer one has.
 */
import { type Event, isRead, isWrite } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import { contains, shiftOf } from "../program/fragments.js";
import type { Change } from "../symbolic/local-state.js";
import { extract, substituted } from "../values/integer.js";
import { bitOf, indicesIn, same } from "../values/value.js";

/** The reads just before the loop's head that the iteration did nothing but repeat, or none. */
export function openingReads(
  events: readonly Event[],
  head: { readonly events: number; readonly decisive: bigint },
  changes: readonly Change[],
  executable: Executable,
): bigint {
  const [first = head.events] = indicesIn(changes.reduce((needs, { before }) => needs | before.needs, 0n));
  const repeats = new Map<number, Event>();
  let reads = 0n;
  let latest = head.events;
  // The opening reads move down to their repeats, so whatever they are ordered before must come after those too.
  for (const event of events.slice(first, head.events)) {
    if (isWrite(event) || (executable.racesCount && event.detail !== undefined)) return 0n;
    const repeat = events.findLast((later) =>
      isRead(event)
        ? isRead(later) &&
          contains(later, event) &&
          (event.annotations & ~later.annotations) === 0 &&
          (event.addressDependencies & ~later.addressDependencies) === 0n
        : later.kind === event.kind &&
          later.barrier?.name === event.barrier?.name &&
          later.annotations === event.annotations,
    );
    if (!repeat || repeat.index < latest || (executable.racesCount && event.annotations === 0)) return 0n;
    latest = repeat.index;
    repeats.set(event.index, repeat);
    if (isRead(event)) reads |= bitOf(event.index);
  }
  if (reads & head.decisive) return 0n;
  const repeatOf = (read: number): Event => repeats.get(read) ?? events[read];
  const moved = (mask: bigint): bigint => indicesIn(mask).reduce((sum, read) => sum | bitOf(repeatOf(read).index), 0n);
  const isRepeat = ({ before, after }: Change): boolean =>
    (moved(before.dependencies) & ~after.dependencies) === 0n &&
    (moved(before.pick) & ~(after.dependencies | after.pick)) === 0n &&
    same(
      after,
      substituted(before, reads, (read) =>
        extract(
          repeatOf(read).value,
          shiftOf(repeatOf(read), events[read], executable.image.bigEndian),
          8 * events[read].size,
        ),
      ),
    );
  return changes.every(isRepeat) ? reads : 0n;
}
