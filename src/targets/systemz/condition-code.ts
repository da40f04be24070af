/** The condition code: how instructions set it, and the masks that test it. */
import type { Thread } from "../../semantics/program/thread.js";
import {
  and,
  carryOf,
  eq,
  isZero,
  not,
  or,
  overflowOf,
  sgt,
  slt,
  sumOf,
  ugt,
  ult,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { fixed, type Source } from "../loader/decoder.js";
import { firstCode } from "./registers.js";

/** For the codes from 0 up, whether it is that one. Those that are left out are not. */
export type Code = readonly Value[];

export const [no, yes] = [constant(1, 0), constant(1, 1)];

/** It is worked out only if something tests it. */
export function setCode(thread: Thread, code: () => Code): void {
  const bitOf = (register: number): Value => code()[register - firstCode] ?? no;
  for (let i = 0; i < 4; i++) thread.set(firstCode + i, bitOf);
}

export const compared = (a: Value, b: Value, isLogical?: unknown): Code => [
  eq(a, b),
  (isLogical ? ult : slt)(a, b),
  (isLogical ? ugt : sgt)(a, b),
];
export const bySign = (a: Value): Code => compared(a, constant(a.width, 0));
export const byZero = (a: Value): Code => [isZero(a), not(isZero(a))];

/** Of `a + b + carry`. A subtraction adds the complement and 1. */
export function ofSum(a: Value, b: Value, carry: Value, isLogical: unknown): Code {
  const sum = sumOf(a, b, carry);
  const isOut = (isLogical ? carryOf : overflowOf)(a, b, carry);
  if (isLogical) return [not(isOut), isOut].flatMap((half) => byZero(sum).map((bit) => and(half, bit)));
  return [...bySign(sum).map((bit) => and(bit, not(isOut))), isOut];
}

const masks: Readonly<Record<string, number>> = {
  o: 1,
  h: 2,
  p: 2,
  nle: 3,
  l: 4,
  m: 4,
  nhe: 5,
  lh: 6,
  ne: 7,
  nz: 7,
  e: 8,
  z: 8,
  nlh: 9,
  he: 10,
  nl: 11,
  nm: 11,
  le: 12,
  nh: 13,
  np: 13,
  no: 14,
};

/** The part of a pattern that matches the end of an extended mnemonic, or nothing. */
export const suffix = `(${Object.keys(masks).join("|")}|)`;
export const maskNamed = (name: string): number | undefined => (name ? masks[name] : undefined);

/** Whether a code is in a mask, whose top bit is code 0. It uses the side of the mask that has fewer unknowns. */
export function isInMask(mask: number, bitOf: (code: number) => Value): Value {
  const [inside, outside] = [mask, ~mask].map((side) =>
    [0, 1, 2, 3]
      .filter((code) => side & (8 >> code))
      .map(bitOf)
      .filter((bit) => bit.bits !== 0n),
  );
  const any = (bits: readonly Value[]): Value => (bits.length === 0 ? no : bits.reduce((a, b) => or(a, b)));
  return inside.length <= outside.length ? any(inside) : not(any(outside));
}

export const testOf = (mask: number): Source =>
  mask === 15 ? fixed(yes) : (thread) => isInMask(mask, (code) => thread.get(firstCode + code));
