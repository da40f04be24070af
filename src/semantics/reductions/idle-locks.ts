/**
 * An iteration that takes a lock of the library, only reads, and gives the lock up again has no effect. So has the way
 * from a spurious wake-up back into the same wait.
 *
 * Argument. Remove the critical section from a run. Whoever took the lock next takes it from the thread before instead,
 * and only orderings are lost. A waiter that was out of its queue meanwhile is now woken by a signal that it missed, and
 * can then do what it did. Only an attempt that fails can tell that a lock was held, so a `trylock` withdraws the
 * shortcut for its lock.
 */
import type { Event } from "../program/event.js";
import type { RunContext } from "../symbolic/context.js";

const timesHeld = (lock: number): string => `the times when the lock at ${lock} is held`;

export function noteTriedLock(lock: number, { assumptions }: RunContext): void {
  if (!assumptions.exact.has(timesHeld(lock))) assumptions.needExactly(timesHeld(lock));
}

/** Whether a write is no effect of an iteration that ends with the locks that it began with. */
export const isIdleLocking = ({ isLocking, address }: Event, { assumptions, reductions }: RunContext): boolean =>
  isLocking && reductions["idle-locks"] && !assumptions.exact.has(timesHeld(address));
