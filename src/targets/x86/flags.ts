/** x86's status flags, and the conditions that test them. */

import type { Deferred, Thread } from "../../semantics/program/thread.js";
import {
  carryOf,
  eq,
  isZero,
  not,
  or,
  overflowOf,
  signBit,
  sub,
  sumOf,
  ult,
  xor,
} from "../../semantics/values/integer.js";
import { apply, constant, type Operator, type Value } from "../../semantics/values/value.js";
import { overflowOfSubtraction } from "../loader/arithmetic.js";
import { entryOf, get, type Source } from "../loader/decoder.js";
import { Flag } from "./registers.js";

export const clear = constant(1, 0);

const evenParity: Operator = {
  name: "parity",
  compute: (a) => ((a & 0xffn).toString(2).replaceAll("0", "").length % 2 === 0 ? 1n : 0n),
};

function flagOfResult(flag: number, result: Value): Value {
  return flag === Flag.zero ? isZero(result) : flag === Flag.sign ? signBit(result) : apply(evenParity, 1, result);
}

/** A flag that is left out keeps its value. Gives the result. */
export function setFlags(
  thread: Thread,
  result: Value,
  carry?: Value | Deferred,
  overflow?: Value | Deferred,
  zero?: Value | Deferred,
): Value {
  const ofResult: Deferred = (flag) => flagOfResult(flag, result);
  thread.set(Flag.zero, zero ?? ofResult);
  thread.set(Flag.sign, ofResult);
  thread.set(Flag.parity, ofResult);
  if (carry) thread.set(Flag.carry, carry);
  if (overflow) thread.set(Flag.overflow, overflow);
  return result;
}

export function flaggedAdd(thread: Thread, a: Value, b: Value, carryIn = clear): Value {
  const ofSum: Deferred = (flag) => (flag === Flag.carry ? carryOf : overflowOf)(a, b, carryIn);
  return setFlags(thread, sumOf(a, b, carryIn), ofSum, ofSum);
}

export function flaggedSubtract(thread: Thread, a: Value, b: Value): Value {
  const compared: Deferred = (flag) =>
    (flag === Flag.zero ? eq : flag === Flag.carry ? ult : overflowOfSubtraction)(a, b);
  return setFlags(thread, sub(a, b), compared, compared, compared);
}

export const flaggedLogic = (thread: Thread, result: Value): Value => setFlags(thread, result, clear, clear);

const less: Source = (thread) => xor(thread.get(Flag.sign), thread.get(Flag.overflow));

const conditions: Readonly<Record<string, Source>> = {
  o: get(Flag.overflow),
  b: get(Flag.carry),
  e: get(Flag.zero),
  be: (thread) => or(thread.get(Flag.carry), thread.get(Flag.zero)),
  s: get(Flag.sign),
  p: get(Flag.parity),
  l: less,
  le: (thread) => or(thread.get(Flag.zero), less(thread)),
};
const synonyms: Readonly<Record<string, string>> = {
  c: "b",
  z: "e",
  pe: "p",
  po: "np",
  a: "nbe",
  ae: "nb",
  g: "nle",
  ge: "nl",
};

export function conditionNamed(written: string): Source | undefined {
  const name = entryOf(synonyms, written) ?? written;
  if (name[0] !== "n") return entryOf(conditions, name);
  const opposite = written[1] === "n" ? undefined : conditionNamed(name.slice(1));
  return opposite && ((thread) => not(opposite(thread)));
}
