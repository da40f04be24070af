import type { Ordering } from "./ir.js";

const updateOrderings: readonly Ordering[] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/** What LLVM's verifier admits. `failure` is the second order of a `cmpxchg`. */
export const legalOrderings: Readonly<
  Record<"load" | "store" | "atomicrmw" | "cmpxchg" | "failure" | "fence", readonly Ordering[]>
> = {
  load: ["unordered", "monotonic", "acquire", "seq_cst"],
  store: ["unordered", "monotonic", "release", "seq_cst"],
  atomicrmw: updateOrderings,
  cmpxchg: updateOrderings,
  failure: ["monotonic", "acquire", "seq_cst"],
  fence: ["acquire", "release", "acq_rel", "seq_cst"],
};

/** By the value of C's `memory_order`. The IR has no consume, which compilers make acquire. */
export const orderingsOfC: readonly Ordering[] = ["monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst"];
