import { heapSize, threadBase } from "../program/image.js";
import type { Thread } from "../program/thread.js";
import { add } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";

/** How an argument or a result is passed. `word` is a pointer or a `size_t`. */
export type Scalar = "word" | "i8" | "i16" | "i32" | "i64" | "i128" | "f16" | "f32" | "f64" | "f128";

/** A function that is called but not defined, modelled once for the IR and for every target. */
export interface Routine {
  readonly parameters: readonly Scalar[];
  /** How many of them a call in the IR must give, if not all. The others are then zero. */
  readonly required?: number;
  readonly result?: Scalar;
  /** The arguments and the result have exactly their scalars' widths. */
  readonly run: (thread: Thread, values: readonly Value[]) => Value | undefined;
}

export const bitsOfScalar = (scalar: Scalar, pointerBits: number): number =>
  scalar === "word" ? pointerBits : Number(scalar.slice(1));

/** One that gives an `int`, as most do. */
export const routine = (parameters: Routine["parameters"], run: Routine["run"]): Routine => ({
  parameters,
  result: "i32",
  run,
});

export const int = (number: number | bigint): Value => constant(32, number);
export const word = (thread: Thread, number: number | bigint): Value =>
  constant(thread.executable.platform.pointerBits, number);
export const offsetBy = (address: Value, bytes: number): Value => add(address, constant(address.width, bytes));

/** The library's own eight bytes for an address. */
export const annexOf = (thread: Thread, address: Value): Value =>
  word(thread, thread.executable.image.annexOf(Number(thread.resolve(address))));

/** As Linux numbers them on most architectures. */
export const Errno = { notPermitted: 1, again: 11, busy: 16, invalid: 22, deadlock: 35, timedOut: 110 } as const;

export const errnoOf = (thread: Thread): Value => word(thread, threadBase(thread.index) + heapSize);

/** Sets `errno`, and gives -1. */
export function failure(thread: Thread, error: number, width = 32): Value {
  thread.write(errnoOf(thread), int(error));
  return constant(width, -1);
}
