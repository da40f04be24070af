/** IEEE 754 operations on the bits of symbolic values. They round to nearest, and a new NaN is the default one. */
import type { FloatFormat, FloatPredicate } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import { and, xor } from "./integer.js";
import { quadArithmetic, quadValue } from "./quad.js";
import { apply, constant, maskOf, type Operator, type Value } from "./value.js";

const fractionBits: Readonly<Record<FloatFormat, number>> = { half: 10, bfloat: 7, float: 23, double: 52, fp128: 112 };
const double = new DataView(new ArrayBuffer(8));

export function numberOfBits(bits: bigint, format: FloatFormat): number {
  if (format === "double") {
    double.setBigUint64(0, bits);
    return double.getFloat64(0);
  }
  const width = floatBits[format];
  const precision = fractionBits[format];
  const top = 2 ** (width - 1 - precision) - 1;
  const word = Number(bits);
  const exponent = (word >>> precision) & top;
  const fraction = (word & (2 ** precision - 1)) / 2 ** precision;
  const sign = word >>> (width - 1) ? -1 : 1;
  if (exponent === top) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * (exponent === 0 ? 2 * fraction : 1 + fraction) * 2 ** (exponent - (top >> 1));
}

export function bitsOfNumber(value: number, format: FloatFormat): bigint {
  const width = floatBits[format];
  const precision = fractionBits[format];
  const infinity = maskOf(width - 1) - maskOf(precision);
  if (Number.isNaN(value)) return infinity | (1n << BigInt(precision - 1));
  double.setFloat64(0, value);
  if (format === "double") return double.getBigUint64(0);
  const sign = BigInt(double.getUint8(0) >> 7) << BigInt(width - 1);
  const bias = 2 ** (width - 2 - precision) - 1;
  const exponent = Math.max(((double.getUint16(0) >> 4) & 0x7ff) - 1023, 1 - bias);
  if (exponent > bias) return sign | infinity;
  const scaled = Math.abs(value) * 2 ** (precision - exponent);
  const nearest = Math.round(scaled);
  const even = nearest - scaled === 0.5 && nearest % 2 === 1 ? nearest - 1 : nearest;
  // The leading one of a normal number, or a carry out of the fraction, adds itself to the exponent.
  return sign | BigInt((exponent + bias - 1) * 2 ** precision + even);
}

/** There is one operator for each name, so that equal expressions are seen to be equal. */
const operators = new Map<string, Operator>();

function named(name: string, takes: FloatFormat | undefined, compute: Operator["compute"]): Operator {
  const operator = operators.get(name) ?? { name, compute, takes };
  operators.set(name, operator);
  return operator;
}

const arithmetic = {
  fadd: (a: number, b: number): number => a + b,
  fsub: (a: number, b: number): number => a - b,
  fmul: (a: number, b: number): number => a * b,
  fdiv: (a: number, b: number): number => a / b,
  // maxNum and minNum prefer a number to a NaN; maximum and minimum do not. All put -0 below +0.
  fmax: (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.max(a, b)),
  fmin: (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.min(a, b)),
  fmaximum: Math.max,
  fminimum: Math.min,
};

export type FloatOperator = keyof typeof arithmetic;

export function floatBinary(name: FloatOperator, format: FloatFormat, left: Value, right: Value): Value {
  const operator = named(`${name}.${format}`, format, (a, b) =>
    format === "fp128"
      ? quadArithmetic[name](a, b)
      : bitsOfNumber(arithmetic[name](numberOfBits(a, format), numberOfBits(b, format)), format),
  );
  return apply(operator, floatBits[format], left, right);
}

/** A predicate's place in this list has a bit for each of equal, greater, less and unordered. */
const predicates: readonly string[] = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(" ");

export function floatCompare(predicate: FloatPredicate, format: FloatFormat, left: Value, right: Value): Value {
  const operator = named(`fcmp.${predicate}.${format}`, format, (leftBits, rightBits) => {
    const a = format === "fp128" ? quadValue(leftBits) : numberOfBits(leftBits, format);
    const b = format === "fp128" ? quadValue(rightBits) : numberOfBits(rightBits, format);
    return predicates.indexOf(predicate) & (a === b ? 1 : a > b ? 2 : a < b ? 4 : 8) ? 1n : 0n;
  });
  return apply(operator, 1, left, right);
}

export const isNan = (format: FloatFormat, a: Value): Value => floatCompare("uno", format, a, a);
/** The sign and the payload, in which one NaN differs from another. */
export const nanBits = (format: FloatFormat): bigint =>
  maskOf(fractionBits[format]) | (1n << BigInt(floatBits[format] - 1));

export const areBitsOfNan = (format: FloatFormat, bits: bigint): boolean =>
  (bits & maskOf(floatBits[format] - 1)) > maskOf(floatBits[format] - 1) - maskOf(fractionBits[format]);

/** Whether these bits, with those of `mask` left open, stand for a NaN with any payload. */
export const isAnyNan = (format: FloatFormat, bits: bigint, mask: bigint): boolean =>
  (mask | (1n << BigInt(floatBits[format] - 1))) === nanBits(format) && areBitsOfNan(format, bits);

export const floatNegate = (a: Value): Value => xor(a, constant(a.width, 1n << BigInt(a.width - 1)));
export const floatAbsolute = (a: Value): Value => and(a, constant(a.width, maskOf(a.width - 1)));

export function floatConvert(from: FloatFormat, to: FloatFormat, a: Value): Value {
  return apply(
    named(`${from}.to.${to}`, from, (bits) => bitsOfNumber(numberOfBits(bits, from), to)),
    floatBits[to],
    a,
  );
}

export function intToFloat(a: Value, signed: boolean, format: FloatFormat): Value {
  const operator = named(`${signed ? "s" : "u"}itofp.${format}`, undefined, (bits, _, __, width) => {
    const exact = signed ? BigInt.asIntN(width, bits) : bits;
    if (format === "double") return bitsOfNumber(Number(exact), format);
    // Rounding to odd on the way through a double avoids rounding twice.
    const magnitude = exact < 0n ? -exact : exact;
    const dropped = Math.max(0, magnitude.toString(2).length - 50);
    const kept = (magnitude >> BigInt(dropped)) | (magnitude & maskOf(dropped) ? 1n : 0n);
    return bitsOfNumber((exact < 0n ? -1 : 1) * Number(kept) * 2 ** dropped, format);
  });
  return apply(operator, floatBits[format], a);
}

/** Rounds towards zero and saturates; a NaN gives zero. */
export function floatToInt(a: Value, format: FloatFormat, width: number, signed: boolean): Value {
  const operator = named(`fpto${signed ? "s" : "u"}i.${format}.${width}`, format, (bits) => {
    const value = Math.trunc(numberOfBits(bits, format));
    const most = maskOf(signed ? width - 1 : width);
    const least = signed ? ~most : 0n;
    return Number.isNaN(value) ? 0n : value >= most ? most : value <= least ? least : BigInt(value);
  });
  return apply(operator, width, a);
}
