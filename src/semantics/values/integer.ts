/** Integer operations on symbolic values. Binary operands have one width; a comparison is one bit wide. */
import { apply, constant, dependingOn, maskOf, type Operator, same, selectOperator, type Value } from "./value.js";

type Binary = (a: Value, b: Value) => Value;

const signed = BigInt.asIntN;
const operator = (name: string, compute: Operator["compute"]): Operator => ({ name, compute });

/** A folded result keeps the dependencies of what it was computed from. */
const folded = (result: Value, a: Value, b: Value): Value => dependingOn(dependingOn(result, a), b);
const zeroFrom: Binary = (a, b) => folded(constant(a.width, 0), a, b);
/** Each use of `undef` may differ, and so may two copies of a forgotten counter in a later iteration. */
const cancels = (a: Value, b: Value): boolean => !a.mayBeUndefined && a.counter === undefined && same(a, b);

function binary(name: string, compute: Operator["compute"], fold?: (a: Value, b: Value) => Value | undefined): Binary {
  const definition = operator(name, compute);
  return (a, b) => {
    if (a.width !== b.width) throw new Error(`${name} of ${a.width} and ${b.width} bits`);
    const isConstant = a.bits !== undefined && b.bits !== undefined;
    return (isConstant ? undefined : fold?.(a, b)) ?? apply(definition, a.width, a, b);
  };
}

const dropZero = (a: Value, b: Value): Value | undefined =>
  b.bits === 0n ? dependingOn(a, b) : a.bits === 0n ? dependingOn(b, a) : undefined;

export const add: Binary = binary("add", (a, b) => a + b, dropZero);
export const sub: Binary = binary(
  "sub",
  (a, b) => a - b,
  (a, b) => (b.bits === 0n ? dependingOn(a, b) : cancels(a, b) ? zeroFrom(a, b) : undefined),
);
export const mul: Binary = binary(
  "mul",
  (a, b) => a * b,
  (a, b) => (a.bits === 0n || b.bits === 0n ? zeroFrom(a, b) : b.bits === 1n ? dependingOn(a, b) : undefined),
);
export const and: Binary = binary(
  "and",
  (a, b) => a & b,
  (a, b) => {
    if (a.bits === 0n || b.bits === 0n) return zeroFrom(a, b);
    if (b.bits === maskOf(a.width) || same(a, b)) return dependingOn(a, b);
    if (a.bits !== undefined) return and(b, a);
    const isLowMask = b.bits !== undefined && (b.bits & (b.bits + 1n)) === 0n;
    return isLowMask ? dependingOn(zext(trunc(a, bitLength(b.bits ?? 0n)), a.width), b) : undefined;
  },
);
export const or: Binary = binary(
  "or",
  (a, b) => a | b,
  (a, b) => {
    if (same(a, b) || a.bits === maskOf(a.width)) return dependingOn(a, b);
    return b.bits === maskOf(a.width) ? dependingOn(b, a) : dropZero(a, b);
  },
);
const xorOperator = operator("xor", (a, b) => a ^ b);
export const xor: Binary = (a, b) => {
  if (a.width !== b.width) throw new Error(`xor of ${a.width} and ${b.width} bits`);
  return cancels(a, b) ? zeroFrom(a, b) : (dropZero(a, b) ?? apply(xorOperator, a.width, a, b));
};

/** Division by zero gives all ones, and the remainder is the dividend. A target that differs selects round it. */
export const udiv: Binary = binary("udiv", (a, b) => (b === 0n ? -1n : a / b));
export const urem: Binary = binary("urem", (a, b) => (b === 0n ? a : a % b));
export const sdiv: Binary = binary("sdiv", (a, b, _, w) => (b === 0n ? -1n : signed(w, a) / signed(w, b)));
export const srem: Binary = binary("srem", (a, b, _, w) => (b === 0n ? a : signed(w, a) % signed(w, b)));

/** A shift by a constant is a rearrangement of bits, which folds with extensions and other shifts. */
function shift(
  name: string,
  compute: (a: bigint, count: bigint, width: number) => bigint,
  rearranged: (a: Value, by: number) => Value,
): Binary {
  const definition = operator(name, (a, b, _, width) => compute(a, b < width ? b : BigInt(width), width));
  return (a, count) => {
    if (count.bits === 0n || a.bits === 0n) return dependingOn(a, count);
    const isFixed = a.bits === undefined && count.bits !== undefined && count.bits < a.width;
    return isFixed ? dependingOn(rearranged(a, Number(count.bits)), count) : apply(definition, a.width, a, count);
  };
}

/** The count is unsigned and may have any width. It is not reduced: a large one shifts everything out. */
export const shl: Binary = shift(
  "shl",
  (a, count) => a << count,
  (a, by) => concat(trunc(a, a.width - by), constant(by, 0)),
);
export const lshr: Binary = shift(
  "lshr",
  (a, count) => a >> count,
  (a, by) => zext(extract(a, by, a.width - by), a.width),
);
export const ashr: Binary = shift(
  "ashr",
  (a, count, width) => signed(width, a) >> count,
  (a, by) => sext(extract(a, by, a.width - by), a.width),
);

const rotation = operator("rotl", (a, b, _, width) => {
  const count = b % BigInt(width);
  return (a << count) | (a >> (BigInt(width) - count));
});
export const rotl: Binary = (a, count) =>
  count.bits === 0n ? dependingOn(a, count) : apply(rotation, a.width, a, count);
export const rotr: Binary = (a, count) => rotl(a, neg(resize(count, a.width)));

export const notOperator: Operator = operator("not", (a) => ~a);
export const not = (a: Value): Value =>
  a.operator === notOperator ? dependingOn(a.operands[0], a) : apply(notOperator, a.width, a);
export const neg = (a: Value): Value => sub(constant(a.width, 0), a);

function comparison(definition: Operator, whenSame: number): Binary {
  return (a, b) => {
    if (a.width !== b.width) throw new Error(`${definition.name} of ${a.width} and ${b.width} bits`);
    return cancels(a, b) ? folded(constant(1, whenSame), a, b) : apply(definition, 1, a, b);
  };
}

export const equalOperator: Operator = operator("eq", (a, b) => (a === b ? 1n : 0n));
const equal = comparison(equalOperator, 1);

/** Sees through extension, subtraction and halves, so that one test made in two ways is one expression. */
export const eq: Binary = (a, b) => {
  if (a.bits !== undefined && b.bits === undefined) return eq(b, a);
  if (a.operator === zeroExtension && (b.bits !== undefined || b.operator === zeroExtension)) {
    const narrow = a.operands[0];
    if (b.bits !== undefined && b.bits > maskOf(narrow.width)) return folded(constant(1, 0), a, b);
    if (b.bits !== undefined || b.operands[0].width === narrow.width)
      return folded(eq(narrow, trunc(b, narrow.width)), a, b);
  }
  if (a.operator === signExtension && b.operator === signExtension && a.operands[0].width === b.operands[0].width) {
    return folded(eq(a.operands[0], b.operands[0]), a, b);
  }
  if (a.width === 1 && b.bits !== undefined) return dependingOn(b.bits ? a : not(a), b);
  const [left, right, other] = a.operands;
  if (
    a.operator === selectOperator &&
    b.bits !== undefined &&
    right.bits !== undefined &&
    other.bits !== undefined &&
    right.bits !== other.bits
  ) {
    return folded(b.bits === right.bits ? left : b.bits === other.bits ? not(left) : constant(1, 0), a, b);
  }
  const name = b.bits === 0n ? a.operator?.name : undefined;
  if (name === "xor" || name === "sub") return folded(eq(left, right), a, b);
  if (name === "or") return folded(and(isZero(left), isZero(right)), a, b);
  if (a.operator === concatenation) {
    const halves = and(eq(left, trunc(b, left.width)), eq(right, extract(b, left.width, right.width)));
    return folded(halves, a, b);
  }
  return b.operator === concatenation ? eq(b, a) : equal(a, b);
};
export const ne: Binary = (a, b) => not(eq(a, b));
export const ult: Binary = comparison(
  operator("ult", (a, b) => (a < b ? 1n : 0n)),
  0,
);
export const slt: Binary = comparison(
  operator("slt", (a, b, _, w) => (signed(w, a) < signed(w, b) ? 1n : 0n)),
  0,
);
export const ugt: Binary = (a, b) => ult(b, a);
export const sgt: Binary = (a, b) => slt(b, a);
export const ule: Binary = (a, b) => not(ult(b, a));
export const sle: Binary = (a, b) => not(slt(b, a));
export const uge: Binary = (a, b) => not(ult(a, b));
export const sge: Binary = (a, b) => not(slt(a, b));
export const isZero = (a: Value): Value => eq(a, constant(a.width, 0));
export const signBit = (a: Value): Value => extract(a, a.width - 1, 1);

/** Depends on all three operands. */
export function select(condition: Value, ifTrue: Value, ifFalse: Value): Value {
  if (ifTrue.width !== ifFalse.width) throw new Error(`select of ${ifTrue.width} and ${ifFalse.width} bits`);
  if (condition.bits === 0n) return folded(ifFalse, condition, ifTrue);
  if (condition.bits !== undefined || same(ifTrue, ifFalse)) return folded(ifTrue, condition, ifFalse);
  return apply(selectOperator, ifTrue.width, condition, ifTrue, ifFalse);
}

export const smin: Binary = (a, b) => select(slt(a, b), a, b);
export const smax: Binary = (a, b) => select(slt(a, b), b, a);
export const umin: Binary = (a, b) => select(ult(a, b), a, b);
export const umax: Binary = (a, b) => select(ult(a, b), b, a);

const zeroExtension = operator("zext", (a) => a);
const signExtension = operator("sext", (a, _, __, width) => signed(width, a));
const extraction = operator("extract", (a, low) => a >> low);
const concatenation = operator("concat", (low, high, _, width) => (high << BigInt(width)) | low);

function extension(definition: Operator): (a: Value, width: number) => Value {
  return (a, width) => {
    if (width < a.width) throw new Error(`${definition.name} from ${a.width} to ${width} bits`);
    if (width === a.width) return a;
    const isExtended = a.operator === definition || a.operator === zeroExtension;
    return isExtended && a.operator
      ? dependingOn(apply(a.operator, width, a.operands[0]), a)
      : apply(definition, width, a);
  };
}

export const zext: (a: Value, width: number) => Value = extension(zeroExtension);
export const sext: (a: Value, width: number) => Value = extension(signExtension);
export const trunc = (a: Value, width: number): Value => extract(a, 0, width);
/** Truncates or zero-extends. */
export const resize = (a: Value, width: number): Value => (width < a.width ? trunc(a, width) : zext(a, width));
export const resizeSigned = (a: Value, width: number): Value => (width < a.width ? trunc(a, width) : sext(a, width));

const offsets: Value[] = [];
const lowBitOf = (extracted: Value): number => Number(extracted.operands[1].bits);

/** `width` bits, from bit `low` upwards. */
export function extract(a: Value, low: number, width: number): Value {
  if (low < 0 || low + width > a.width) throw new Error(`bits ${low} to ${low + width - 1} of ${a.width}`);
  if (width === a.width) return a;
  const inner = a.operands[0];
  if (a.operator === extraction) return dependingOn(extract(inner, low + lowBitOf(a), width), a);
  if (a.operator === zeroExtension || a.operator === signExtension || a.operator === concatenation) {
    if (low + width <= inner.width) return dependingOn(extract(inner, low, width), a);
    if (a.operator === concatenation) {
      if (low >= inner.width) return dependingOn(extract(a.operands[1], low - inner.width, width), a);
    } else if (low === 0) return dependingOn(apply(a.operator, width, inner), a);
    else if (low >= inner.width && a.operator === zeroExtension) return dependingOn(constant(width, 0), a);
  }
  offsets[low] ??= constant(16, low);
  return apply(extraction, width, a, offsets[low]);
}

export function concat(high: Value, low: Value): Value {
  const width = high.width + low.width;
  if (high.bits === 0n) return dependingOn(zext(low, width), high);
  if (high.operator === extraction) {
    const whole = high.operands[0];
    const start = lowBitOf(high) - low.width;
    if (start >= 0 && same(low, extract(whole, start, low.width)))
      return folded(extract(whole, start, width), high, low);
  }
  return apply(concatenation, width, low, high);
}

/** `whole` with `part` in place of its bits from `low` upwards. */
export function insert(whole: Value, part: Value, low: number): Value {
  const top = low + part.width;
  const lower = low > 0 ? concat(part, trunc(whole, low)) : part;
  return top < whole.width ? concat(extract(whole, top, whole.width - top), lower) : lower;
}

/** The value with other values in place of some reads. Rearrangements of bits fold again. */
export function substituted(value: Value, reads: bigint, replacement: (read: number) => Value): Value {
  const { operator, width } = value;
  if ((value.needs & reads) === 0n) return value;
  if (!operator) return replacement(value.read);
  const [a, b, c] = value.operands.map((operand) => substituted(operand, reads, replacement));
  if (operator === extraction) return extract(a, lowBitOf(value), width);
  if (operator === concatenation) return concat(b, a);
  if (operator === zeroExtension) return zext(a, width);
  return operator === signExtension ? sext(a, width) : apply(operator, width, a, b, c);
}

function unary(name: string, compute: (a: bigint, width: number) => bigint | number): (a: Value) => Value {
  const definition = operator(name, (a, _, __, width) => BigInt(compute(a, width)));
  return (a) => apply(definition, a.width, a);
}

const digits = (a: bigint, width: number): string => a.toString(2).padStart(width, "0");
const bitLength = (a: bigint): number => (a === 0n ? 0 : a.toString(2).length);

export const countLeadingZeros: (a: Value) => Value = unary("clz", (a, width) => width - bitLength(a));
export const countTrailingZeros: (a: Value) => Value = unary("ctz", (a, width) => (a ? bitLength(a & -a) - 1 : width));
export const countOnes: (a: Value) => Value = unary("popcount", (a) => a.toString(2).replaceAll("0", "").length);
export const reverseBits: (a: Value) => Value = unary("rbit", (a, width) =>
  BigInt(`0b${[...digits(a, width)].reverse().join("")}`),
);
export const reverseBytes: (a: Value) => Value = unary("bswap", (a, width) =>
  BigInt(`0b${(digits(a, width).match(/.{8}/g) ?? []).reverse().join("")}`),
);

export interface Sum {
  readonly sum: Value;
  readonly carry: Value;
  readonly overflow: Value;
}

const carryOut = operator("carry", (a, b, c, width) => (a + b + c) >> BigInt(width));
const signedOverflow = operator("overflow", (a, b, c, width) => {
  const exact = signed(width, a) + signed(width, b) + c;
  return exact === signed(width, exact) ? 0n : 1n;
});

type Ternary = (a: Value, b: Value, carryIn: Value) => Value;

export const sumOf: Ternary = (a, b, carryIn) => add(add(a, b), zext(carryIn, a.width));
export const carryOf: Ternary = (a, b, carryIn) => apply(carryOut, 1, a, b, carryIn);
export const overflowOf: Ternary = (a, b, carryIn) => apply(signedOverflow, 1, a, b, carryIn);

/** `a + b + carryIn`. For a subtraction pass `not(b)` and a carry of 1. */
export function addWithCarry(a: Value, b: Value, carryIn: Value): Sum {
  return { sum: sumOf(a, b, carryIn), carry: carryOf(a, b, carryIn), overflow: overflowOf(a, b, carryIn) };
}
