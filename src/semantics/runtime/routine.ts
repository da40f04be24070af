import type { Thread } from "../program/thread.js";
import type { Value } from "../values/value.js";

/** How an argument or a result is passed. `word` is a pointer or a `size_t`. */
export type Scalar = "word" | "i8" | "i16" | "i32" | "i64" | "i128" | "f16" | "f32" | "f64" | "f128";

/** A function that is called but not defined, modelled once for the IR and for every target. */
export interface Routine {
  readonly parameters: readonly Scalar[];
  readonly result?: Scalar;
  /** The arguments and the result have exactly their scalars' widths. */
  readonly run: (thread: Thread, values: readonly Value[]) => Value | undefined;
}

export const bitsOfScalar = (scalar: Scalar, pointerBits: number): number =>
  scalar === "word" ? pointerBits : Number(scalar.slice(1));
