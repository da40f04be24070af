/** x86's status flags, and the conditions that test them. */
import { addWithCarry, eq, isZero, not, or, signBit, sub, ult, xor } from "../../semantics/integer.js";
import type { Thread } from "../../semantics/thread.js";
import { apply, constant, type Operator, type Value } from "../../semantics/value.js";
import { overflowOfSubtraction } from "../assembly/arithmetic.js";
import { entryOf, get, type Source } from "../assembly/decoder.js";
import { Flag } from "./registers.js";

export const clear = constant(1, 0);

const evenParity: Operator = {
  name: "parity",
  compute: (a) => ((a & 0xffn).toString(2).replaceAll("0", "").length % 2 === 0 ? 1n : 0n),
};

/** A flag that is left out keeps its value. Gives the result. */
export function setFlags(thread: Thread, result: Value, carry?: Value, overflow?: Value, zero = isZero(result)): Value {
  thread.set(Flag.zero, zero);
  thread.set(Flag.sign, signBit(result));
  thread.set(Flag.parity, apply(evenParity, 1, result));
  if (carry) thread.set(Flag.carry, carry);
  if (overflow) thread.set(Flag.overflow, overflow);
  return result;
}

export function flaggedAdd(thread: Thread, a: Value, b: Value, carryIn = clear): Value {
  const { sum, carry, overflow } = addWithCarry(a, b, carryIn);
  return setFlags(thread, sum, carry, overflow);
}

export const flaggedSubtract = (thread: Thread, a: Value, b: Value): Value =>
  setFlags(thread, sub(a, b), ult(a, b), overflowOfSubtraction(a, b), eq(a, b));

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
