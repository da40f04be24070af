/**
 * A constant that still changes while a thread only waits is taken for a back-off counter. Its value is forgotten, and
 * a branch on it goes both ways, so that the loop's state repeats.
 *
 * Argument. A forgotten value stands for every number, so the paths with guesses include all the true ones. They may
 * include others, so what they show is never reported. If it is not found on a path without a guess too, or if the
 * counter reaches memory, an address or the thread's result, the search restarts and counts exactly. A hang is the one
 * exception: it is certain if the thread waits whatever the guesses.
 *
 * A loop that only counts up to a forgotten value, with no access to shared memory, is a delay. It is taken to end, as
 * C11 6.8.5 lets a compiler assume.
 */
import { type Event, isAccess } from "../program/event.js";
import type { Assumptions } from "../symbolic/assumptions.js";
import { type Change, type LocalState, reservationSlot } from "../symbolic/local-state.js";
import { forgotten } from "../values/value.js";

/** The first iterations stay exact, so that the outcomes of a short wait need no guess. */
const exactIterations = 2;

/** Whether the slot stood for every number before the iteration, and so for whatever it holds now. */
export const isForgotten = ({ before }: Change): boolean => before.counter !== undefined && !before.operator;

/** Whether an iteration's first access is to where an earlier one went. A loop that walks an array needs its index. */
export function staysPut(events: readonly Event[], firstEvent: number): boolean {
  const first = events.find((event) => event.index >= firstEvent && isAccess(event));
  return !first || events.some(({ index, address }) => index < firstEvent && address === first.address);
}

export function forgetCounters(
  head: number,
  changes: readonly Change[],
  iterations: number,
  state: LocalState,
  assumptions: Assumptions,
): void {
  for (const { slot, before, after } of changes) {
    const isCounting =
      iterations >= exactIterations &&
      slot !== reservationSlot &&
      before.bits !== undefined &&
      after.bits !== undefined;
    const counter = after.counter ?? before.counter ?? (isCounting ? `${head}:${slot}` : undefined);
    if (counter !== undefined && !assumptions.exact.has(counter)) state.replace(slot, forgotten(after.width, counter));
  }
}
