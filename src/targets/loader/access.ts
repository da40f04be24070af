/** Accesses to memory that every CPU makes in the same way. */

import { Annotation, type Barrier } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { add, concat, eq, extract } from "../../semantics/values/integer.js";
import { constant, dependingOn, type Value, withMasks } from "../../semantics/values/value.js";
import type { Line, Run } from "./decoder.js";
import { requireMatchingReservation } from "./unpredictable.js";

export const plus = (address: Value, bytes: number): Value =>
  bytes === 0 ? address : add(address, constant(address.width, bytes));

/** The same address as a constant, with its dependencies. */
export function resolved(thread: Thread, address: Value): Value {
  if (address.bits !== undefined) return address;
  return withMasks(constant(address.width, thread.resolve(address)), address.dependencies, address.pick);
}

export const isAligned = (address: Value, size: number): boolean => Number((address.bits ?? 0n) & 0xffn) % size === 0;

/** The address of an access that traps unless it is naturally aligned. */
export function aligned(thread: Thread, address: Value, size: number): Value {
  const known = resolved(thread, address);
  return isAligned(known, size) ? known : thread.trap(`a misaligned access of ${size} bytes`);
}

/** The size of the single-copy atomic parts of an access: at most `widest`, and no more than its alignment. */
function partSize(address: Value, size: number, widest: number): number {
  let part = Math.min(size, widest);
  while (!isAligned(address, part)) part /= 2;
  return part;
}

/** Two values that are neighbours in memory, as the one value that a wide access has. */
export const joined = (thread: Thread, first: Value, second: Value): Value =>
  thread.executable.image.bigEndian ? concat(first, second) : concat(second, first);

/** The part of a wide value that lies `offset` bytes into its memory. */
export function partAt(thread: Thread, whole: Value, offset: number, size: number): Value {
  return extract(whole, thread.executable.image.bigEndian ? whole.width - 8 * (offset + size) : 8 * offset, 8 * size);
}

/** A load that tears where it is misaligned or has more than `widest` bytes. */
export function load(
  thread: Thread,
  address: Value,
  size: number,
  widest = 8,
  annotations: number = Annotation.plain,
): Value {
  const part = partSize(address, size, widest);
  let value = thread.read(address, part, annotations);
  for (let offset = part; offset < size; offset += part) {
    value = joined(thread, value, thread.read(plus(address, offset), part, annotations));
  }
  return value;
}

export function store(
  thread: Thread,
  address: Value,
  value: Value,
  widest = 8,
  annotations: number = Annotation.plain,
): void {
  const size = value.width / 8;
  const part = partSize(address, size, widest);
  for (let offset = 0; offset < size; offset += part) {
    thread.write(plus(address, offset), partAt(thread, value, offset, part), annotations);
  }
}

/** One read-modify-write instruction. It gives the old value. */
export function update(
  thread: Thread,
  address: Value,
  size: number,
  readMarks: number,
  writeMarks: number,
  change: (old: Value) => Value,
): Value {
  const old = thread.read(address, size, readMarks | Annotation.update);
  thread.writeBack(address, change(old), writeMarks | Annotation.update);
  return old;
}

/** A compare-and-swap that is only a read if it fails. It gives the old value. */
export function compareAndSwap(
  thread: Thread,
  address: Value,
  wanted: Value,
  value: Value,
  onSuccess: number,
  onFailure: number,
): Value {
  const size = value.width / 8;
  const succeeds = thread.choose(2) === 0;
  const old = succeeds
    ? update(thread, address, size, onSuccess, onSuccess, () => dependingOn(value, wanted))
    : thread.read(address, size, onFailure);
  thread.assume(eq(eq(old, wanted), constant(1, succeeds ? 1 : 0)));
  return old;
}

/** Tells whether it stored. */
export function storeConditional(
  thread: Thread,
  line: Line,
  address: Value,
  value: Value,
  annotations: number,
): boolean {
  const at = aligned(thread, address, value.width / 8);
  requireMatchingReservation(thread, line, at, value.width / 8);
  return thread.storeConditional(at, value, annotations);
}

/**
 * A store-conditional of POWER or ARMv7, which gives one bit: whether it stored. Its write and its status depend on
 * the load-reserve, except in herd7, which has only the load-reserve's address.
 */
export function dependentStoreConditional(
  thread: Thread,
  line: Line,
  address: Value,
  value: Value,
  annotations: number = Annotation.plain,
): Value {
  const reservation = thread.reservation();
  let data = value;
  if (reservation) data = dependingOn(data, reservation.address);
  if (reservation && !line.processor.litmus) data = dependingOn(data, reservation.value);
  const stored = storeConditional(thread, line, address, data, annotations);
  return dependingOn(dependingOn(constant(1, stored ? 1 : 0), data), address);
}

export const fence =
  (barrier: Barrier): Run =>
  (thread) =>
    thread.fence(barrier);

/** The annotations of RCsc accesses. */
export const acquireIf = (condition: unknown): number =>
  condition ? Annotation.acquire | Annotation.sequential : Annotation.plain;
export const releaseIf = (condition: unknown): number =>
  condition ? Annotation.release | Annotation.sequential : Annotation.plain;
