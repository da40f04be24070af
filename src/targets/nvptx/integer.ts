/** Integer arithmetic, logic, comparisons and moves. */
import * as int from "../../semantics/values/integer.js";
import { apply, constant, type Operator, type Value } from "../../semantics/values/value.js";
import { extend, highHalf, identity, wideProduct } from "../loader/arithmetic.js";
import { type Binary, compute, entryOf, move, type Run, type Source, type Unary } from "../loader/decoder.js";
import { floatTest } from "./floating-point.js";
import { carryFlag } from "./frames.js";
import type { Decoder, Decoders, PtxLine } from "./operands.js";

const isSigned = (line: PtxLine): boolean => line.type.kind === "s";

const unary =
  (operation: Unary): Decoder =>
  (line) =>
    compute(line.sink(0), operation, line.source(1));

const binary =
  (unsigned: Binary, signed = unsigned): Decoder =>
  (line) =>
    compute(line.sink(0), isSigned(line) ? signed : unsigned, line.source(1), line.source(2));

/** The count has 32 bits, and one past the width shifts everything out. */
const shift =
  (unsigned: Binary, signed = unsigned): Decoder =>
  (line) =>
    compute(line.sink(0), isSigned(line) ? signed : unsigned, line.source(1), line.source(2, 32));

/** `add.cc` sets the carry, and `addc` takes it. For a subtraction it is a borrow. */
const sum =
  (isSubtraction: boolean, takesCarry: boolean): Decoder =>
  (line) => {
    const setsCarry = line.take("cc");
    if (!setsCarry && !takesCarry) return binary(isSubtraction ? int.sub : int.add)(line);
    const [result, a, b] = [line.sink(0), line.source(1), line.source(2)];
    const flip = isSubtraction ? int.not : identity;
    return (thread) => {
      const carried = takesCarry ? int.trunc(thread.get(carryFlag), 1) : constant(1, 0);
      const { sum, carry } = int.addWithCarry(a(thread), flip(b(thread)), flip(carried));
      result(thread, sum);
      if (setsCarry) thread.set(carryFlag, flip(carry));
    };
  };

function product(line: PtxLine, adds: boolean): Run | undefined {
  const part = line.take("lo", "hi", "wide");
  if (!part) return undefined;
  const [bits, signed] = [line.type.bits * (part === "wide" ? 2 : 1), isSigned(line)];
  const multiplied: Binary =
    part === "lo" ? int.mul : (a, b) => (part === "hi" ? highHalf : identity)(wideProduct(a, b, signed));
  const [result, a, b] = [line.sink(0, bits), line.source(1), line.source(2)];
  return adds
    ? compute(result, (x, y, z) => int.add(multiplied(x, y), z), a, b, line.source(3, bits))
    : compute(result, multiplied, a, b);
}

const counting =
  (count: Unary): Decoder =>
  (line) =>
    compute(line.sink(0, 32), (a) => int.resize(count(a), 32), line.source(1));

/** Ones in a field, which ends at the top of the value. Its position and its length count by their low bytes. */
function fieldMask(bits: number, position: Value, length: Value): Value {
  const ones = int.not(int.shl(constant(bits, -1), int.trunc(length, 8)));
  return int.shl(ones, int.trunc(position, 8));
}

function extractField(a: Value, position: Value, length: Value, signed: boolean): Value {
  const [shifted, mask] = [
    (signed ? int.ashr : int.lshr)(a, int.trunc(position, 8)),
    fieldMask(a.width, constant(8, 0), length),
  ];
  const field = int.and(shifted, mask);
  if (!signed) return field;
  const sign = int.xor(mask, int.lshr(mask, constant(8, 1)));
  return int.select(int.isZero(int.and(field, sign)), field, int.or(field, int.not(mask)));
}

/** Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign. */
const permutation: Operator = {
  name: "prmt",
  compute: (bytes, selector) =>
    [0n, 1n, 2n, 3n].reduce((word, i) => {
      const nibble = (selector >> (4n * i)) & 15n;
      const byte = (bytes >> (8n * (nibble & 7n))) & 0xffn;
      return word | ((nibble < 8n ? byte : (byte >> 7n) * 0xffn) << (8n * i));
    }, 0n),
};

function permuted(a: Value, b: Value, selector: Value): Value {
  const [bytes, { bits }] = [int.concat(b, a), selector];
  if (bits === undefined) return apply(permutation, 32, bytes, selector);
  const picks = [12n, 8n, 4n, 0n].map((low) => {
    const byte = int.extract(bytes, 8 * Number((bits >> low) & 7n), 8);
    return (bits >> low) & 8n ? int.sext(int.signBit(byte), 8) : byte;
  });
  return picks.reduce((high, low) => int.concat(high, low));
}

const signedTests = { eq: int.eq, ne: int.ne, lt: int.slt, le: int.sle, gt: int.sgt, ge: int.sge };
const unsignedTests = {
  eq: int.eq,
  ne: int.ne,
  lt: int.ult,
  le: int.ule,
  gt: int.ugt,
  ge: int.uge,
  lo: int.ult,
  ls: int.ule,
  hi: int.ugt,
  hs: int.uge,
};
const connectives = { and: int.and, or: int.or, xor: int.xor };

function comparison(line: PtxLine): Run | undefined {
  const tests: Readonly<Record<string, Binary>> = isSigned(line) ? signedTests : unsignedTests;
  const test = line.type.kind.endsWith("f") ? floatTest(line) : entryOf(tests, line.take(...Object.keys(tests)) ?? "");
  if (!test || line.type.isPair) return undefined;
  const [a, b] = [line.source(1), line.source(2)];
  const connective = line.take("and", "or", "xor");
  const other: Source | undefined = connective && line.source(3, 1);
  const results = line
    .operand(0)
    .split("|")
    .map((name) => line.sinkOf(name.trim(), 1));
  return (thread) => {
    const [holds, third] = [test(a(thread), b(thread)), other?.(thread)];
    for (const [isSecond, result] of results.entries()) {
      const own = isSecond ? int.not(holds) : holds;
      result(thread, connective && third ? connectives[connective](own, third) : own);
    }
  };
}

/** These treat any type as its bits. */
export const untyped: Decoders = {
  mov: (line) => move(line.sink(0), line.source(1)),
  selp: (line) => compute(line.sink(0), int.select, line.source(3, 1), line.source(1), line.source(2)),
  setp: comparison,
};

export const integer: Decoders = {
  add: sum(false, false),
  addc: sum(false, true),
  sub: sum(true, false),
  subc: sum(true, true),
  mul: (line) => product(line, false),
  mad: (line) => product(line, true),
  div: binary(int.udiv, int.sdiv),
  rem: binary(int.urem, int.srem),
  min: binary(int.umin, int.smin),
  max: binary(int.umax, int.smax),
  neg: unary(int.neg),
  abs: unary((a) => int.select(int.signBit(a), int.neg(a), a)),
  and: binary(int.and),
  or: binary(int.or),
  xor: binary(int.xor),
  not: unary(int.not),
  shl: shift(int.shl),
  shr: shift(int.lshr, int.ashr),
  popc: counting(int.countOnes),
  clz: counting(int.countLeadingZeros),
  brev: unary(int.reverseBits),
  cvt(line) {
    const [to, from] = line.types;
    if (!from) return undefined;
    const converted: Unary = (a) =>
      to.bits < from.bits ? int.trunc(a, to.bits) : extend(a, to.bits, from.kind === "s");
    return compute(line.sink(0), converted, line.source(1, from.bits));
  },
  bfe(line) {
    const signed = isSigned(line);
    const operands = [line.source(1), line.source(2, 32), line.source(3, 32)] as const;
    return compute(line.sink(0), (a, position, length) => extractField(a, position, length, signed), ...operands);
  },
  bfi(line) {
    const [field, whole, position, length] = [line.source(1), line.source(2), line.source(3, 32), line.source(4, 32)];
    return move(line.sink(0), (thread) => {
      const mask = fieldMask(line.type.bits, position(thread), length(thread));
      const moved = int.shl(field(thread), int.trunc(position(thread), 8));
      return int.or(int.and(whole(thread), int.not(mask)), int.and(moved, mask));
    });
  },
  shf(line) {
    const [direction, mode] = [line.take("l", "r"), line.take("wrap", "clamp")];
    if (!direction || !mode) return undefined;
    const funnel = (low: Value, high: Value, by: Value): Value => {
      const [both, count] = [
        int.concat(high, low),
        mode === "wrap" ? int.trunc(by, 5) : int.umin(by, constant(32, 32)),
      ];
      return direction === "l" ? highHalf(int.shl(both, count)) : int.trunc(int.lshr(both, count), 32);
    };
    return compute(line.sink(0), funnel, line.source(1), line.source(2), line.source(3));
  },
  prmt: (line) => compute(line.sink(0), permuted, line.source(1), line.source(2), line.source(3)),
};
