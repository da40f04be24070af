/** The N, Z, C and V flags and the condition codes that AArch64 and ARMv7 share. */

import type { Deferred, Thread } from "../../semantics/program/thread.js";
import { floatCompare } from "../../semantics/values/float.js";
import {
  and,
  carryOf,
  eq,
  isZero,
  not,
  overflowOf,
  signBit,
  sub,
  sumOf,
  uge,
  xor,
} from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { overflowOfSubtraction } from "./arithmetic.js";
import { entryOf, get, type Source } from "./decoder.js";

/** Register numbers. Both architectures keep their other registers below these. */
export const Flag = { n: 70, z: 71, c: 72, v: 73 } as const;
export const flagRegisters: readonly number[] = Object.values(Flag);

/** N, Z, C and V. A flag that is left out keeps its value. */
export type Flags = readonly Value[];

export interface FlaggedResult {
  readonly result: Value;
  readonly flag: Deferred;
}

export function setFlags(thread: Thread, flags: Flags | Deferred): void {
  if (typeof flags === "function") for (let flag: number = Flag.n; flag <= Flag.v; flag++) thread.set(flag, flags);
  else for (let i = 0; i < flags.length; i++) thread.set(Flag.n + i, flags[i]);
}

/** `others` gives C and V. */
export const flaggedBy = (result: Value, others: Deferred): FlaggedResult => ({
  result,
  flag: (flag) => (flag === Flag.n ? signBit(result) : flag === Flag.z ? isZero(result) : others(flag)),
});

export const flaggedSum = (a: Value, b: Value, carryIn: Value = constant(1, 0)): FlaggedResult =>
  flaggedBy(sumOf(a, b, carryIn), (flag) => (flag === Flag.c ? carryOf : overflowOf)(a, b, carryIn));

export function flaggedDifference(a: Value, b: Value): FlaggedResult {
  const result = sub(a, b);
  const flag: Deferred = (name) =>
    name === Flag.n ? signBit(result) : (name === Flag.z ? eq : name === Flag.c ? uge : overflowOfSubtraction)(a, b);
  return { result, flag };
}

export const floatFlags = (a: Value, b: Value): Flags =>
  (["olt", "oeq", "uge", "uno"] as const).map((predicate) => floatCompare(predicate, formatOfWidth(a.width), a, b));

const less: Source = (thread) => xor(thread.get(Flag.n), thread.get(Flag.v));

const conditions: Readonly<Record<string, Source>> = {
  eq: get(Flag.z),
  cs: get(Flag.c),
  hs: get(Flag.c),
  mi: get(Flag.n),
  vs: get(Flag.v),
  hi: (thread) => and(thread.get(Flag.c), not(thread.get(Flag.z))),
  lt: less,
  gt: (thread) => and(not(thread.get(Flag.z)), not(less(thread))),
  al: () => constant(1, 1),
};
const opposites: Readonly<Record<string, string>> = {
  ne: "eq",
  cc: "cs",
  lo: "cs",
  pl: "mi",
  vc: "vs",
  ls: "hi",
  ge: "lt",
  le: "gt",
};

export function conditionNamed(name: string): Source | undefined {
  const opposite = entryOf(opposites, name);
  return opposite ? (thread) => not(conditions[opposite](thread)) : entryOf(conditions, name);
}
