/** Operations that several CPUs have and the IR has no instruction for. */
import {
  bitsOfNumber,
  floatAbsolute,
  floatBinary,
  floatConvert,
  floatToInt,
  isNan,
  numberOfBits,
} from "../../semantics/values/float.js";
import {
  and,
  concat,
  extract,
  isZero,
  mul,
  not,
  or,
  select,
  sext,
  trunc,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { apply, constant, type Operator, type Value } from "../../semantics/values/value.js";
import type { Binary, Unary } from "./decoder.js";

export const identity: Unary = (a) => a;
export const andNot: Binary = (a, b) => and(a, not(b));
export const orNot: Binary = (a, b) => or(a, not(b));
export const xorNot: Binary = (a, b) => xor(a, not(b));
/** By the mnemonics that AArch64 and ARMv7 share. */
export const armLogical: Readonly<Record<string, Binary>> = { and, orr: or, eor: xor, bic: andNot, orn: orNot };
export const extend = (a: Value, width: number, signed: unknown): Value => (signed ? sext : zext)(a, width);

/** The whole product, at twice the width. */
export const wideProduct = (a: Value, b: Value, aIsSigned: unknown, bIsSigned = aIsSigned): Value =>
  mul(extend(a, 2 * a.width, aIsSigned), extend(b, 2 * a.width, bIsSigned));
export const highHalf: Unary = (a) => extract(a, a.width / 2, a.width / 2);
export const lowHalf: Unary = (a) => trunc(a, a.width / 2);

/** A shift whose count is taken modulo the width. */
export const modular =
  (shift: Binary): Binary =>
  (a, count) =>
    shift(a, and(count, constant(count.width, a.width - 1)));

/** A division that gives zero where the divisor is zero. */
export const zeroOnZero =
  (divide: Binary): Binary =>
  (a, b) =>
    select(isZero(b), constant(a.width, 0), divide(a, b));

export const lanesOf = (a: Value, bits: number): Value[] =>
  Array.from({ length: a.width / bits }, (_, i) => extract(a, i * bits, bits));
/** The first lane is the lowest. */
export const fromLanes = (lanes: readonly Value[]): Value => lanes.reduce((low, high) => concat(high, low));
export const repeated = (lane: Value, width: number): Value => fromLanes(Array(width / lane.width).fill(lane));

export const inLanes =
  (bits: number, operation: Unary): Unary =>
  (a) =>
    fromLanes(lanesOf(a, bits).map(operation));

export function laneWise(bits: number, operation: Binary): Binary {
  return (a, b) => fromLanes(lanesOf(a, bits).map((lane, i) => operation(lane, extract(b, i * bits, bits))));
}

const subtractionOverflow: Operator = {
  name: "sub-overflow",
  compute: (a, b, _, width) => ((a ^ b) & (a ^ BigInt.asUintN(width, a - b))) >> BigInt(width - 1),
};
export const overflowOfSubtraction: Binary = (a, b) => apply(subtractionOverflow, 1, a, b);

/** A floating-point operation in the format that its operands' width implies. */
export const floating =
  (name: Parameters<typeof floatBinary>[0]): Binary =>
  (a, b) =>
    floatBinary(name, formatOfWidth(a.width), a, b);

export const resizeFloat = (a: Value, width: number): Value =>
  a.width === width ? a : floatConvert(formatOfWidth(a.width), formatOfWidth(width), a);
export const timesPowerOfTwo =
  (exponent: number, width: number): Unary =>
  (a) =>
    floating("fmul")(a, constant(width, bitsOfNumber(2 ** exponent, formatOfWidth(width))));
export const isNotANumber: Unary = (a) => isNan(formatOfWidth(a.width), a);
export const copySign: Binary = (a, sign) =>
  or(floatAbsolute(a), and(sign, constant(a.width, 1n << BigInt(a.width - 1))));

/** Rounds towards zero and saturates. CPUs differ in what a NaN gives. */
export const truncateFloat = (a: Value, width: number, signed: boolean, ofNan: bigint): Value =>
  select(isNotANumber(a), constant(width, ofNan), floatToInt(a, formatOfWidth(a.width), width, signed));

const root: Operator = {
  name: "fsqrt",
  compute: (a, _, __, width) => bitsOfNumber(Math.sqrt(numberOfBits(a, formatOfWidth(width))), formatOfWidth(width)),
};
export const squareRoot: Unary = (a) => apply(root, a.width, a);
