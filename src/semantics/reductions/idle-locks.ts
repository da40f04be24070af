/**
 * An iteration that takes a lock of the library, only reads, and gives the lock up again has no effect. So has the way
 * from a spurious wake-up back into the same wait.
 *
 * Argument. Remove the critical section from a run. Whoever took the lock next takes it from the thread before instead,
 * and only orderings are lost. A waiter that was out of its queue meanwhile is now woken by a signal that it missed, and
 * can then do what it did. Only an attempt that fails can tell that a lock was held, so the first `trylock` withdraws
 * the shortcut.
 */
import type { Event } from "../program/event.js";
import type { RunContext } from "../symbolic/context.js";

const triedLocks = "the times when a lock is held";

export function noteTriedLock({ assumptions }: RunContext): void {
  if (!assumptions.exact.has(triedLocks)) assumptions.needExactly(triedLocks);
}

/** Whether a write is no effect of an iteration that ends with the locks that it began with. */
export const isIdleLocking = ({ isLocking }: Event, { assumptions, reductions }: RunContext): boolean =>
  isLocking && reductions["idle-locks"] && !assumptions.exact.has(triedLocks);
