/** Atomic operations by order, as the IR makes them and as a library routine does on each target. */
import type { Ordering } from "../../syntax/ir.js";
import { Annotation, type Barrier } from "../program/event.js";
import type { Thread } from "../program/thread.js";
import { eq } from "../values/integer.js";
import { constant, dependingOn, type Value } from "../values/value.js";

export interface AtomicAccess {
  readonly address: Value;
  readonly order: Ordering;
  readonly detail?: unknown;
}

function fence(thread: Thread, barrier: Barrier | undefined): void {
  if (barrier) thread.fence(barrier);
}

export function atomicLoad(thread: Thread, { address, order, detail }: AtomicAccess, size: number): Value {
  const { before, after, read } = thread.executable.platform.access("load", order);
  fence(thread, before);
  const value = thread.read(address, size, read, detail);
  fence(thread, after);
  return value;
}

export function atomicStore(thread: Thread, { address, order, detail }: AtomicAccess, value: Value): void {
  const { before, after, write } = thread.executable.platform.access("store", order);
  fence(thread, before);
  thread.write(address, value, write, detail);
  fence(thread, after);
}

/** Gives the old value. */
export function atomicUpdate(thread: Thread, access: AtomicAccess, size: number, update: (old: Value) => Value): Value {
  const { before, after, read = 0, write = 0 } = thread.executable.platform.access("update", access.order);
  fence(thread, before);
  const old = thread.read(access.address, size, read | Annotation.update, access.detail);
  thread.writeBack(access.address, update(old), write | Annotation.update, access.detail);
  fence(thread, after);
  return old;
}

export interface CompareExchange extends AtomicAccess {
  readonly expected: Value;
  readonly desired: Value;
  readonly failureOrder: Ordering;
  readonly weak?: boolean;
}

/** A failure is a load with the failure order. `stored` is a constant that depends on the comparison. */
export function atomicCompareExchange(thread: Thread, operation: CompareExchange): { old: Value; stored: Value } {
  const { expected, desired, address, detail } = operation;
  const size = expected.width / 8;
  // The two ends differ in their order, so the end is chosen before the read.
  const succeeds = thread.choose(2) === 0;
  const old = succeeds
    ? atomicUpdate(thread, operation, size, () => dependingOn(desired, expected))
    : atomicLoad(thread, { address, detail, order: operation.failureOrder }, size);
  const matches = eq(old, expected);
  const isSpurious = !succeeds && operation.weak === true && thread.failsSpuriously();
  thread.assume(eq(matches, constant(1, succeeds || isSpurious ? 1 : 0)));
  return { old, stored: dependingOn(constant(1, succeeds ? 1 : 0), matches) };
}

export function atomicFence(thread: Thread, order: Ordering): void {
  const { before, after, read } = thread.executable.platform.access("fence", order);
  if (before) thread.fence(before, read);
  fence(thread, after);
}

/** An update that is made only if the old value allows it. Otherwise it is a relaxed load. */
export function attempt(
  thread: Thread,
  access: AtomicAccess,
  size: number,
  { allows, update }: Readonly<Record<"allows" | "update", (old: Value) => Value>>,
): { old: Value; succeeded: boolean } {
  const succeeded = thread.choose(2) === 0;
  const old = succeeded
    ? atomicUpdate(thread, access, size, update)
    : atomicLoad(thread, { ...access, order: "monotonic" }, size);
  thread.assume(eq(allows(old), constant(1, succeeded ? 1 : 0)));
  thread.dependOn(old);
  return { old, succeeded };
}
