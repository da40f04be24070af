/** Floating-point literals. Both LLVM IR and C spell a narrow one by way of a double. */
import type { FloatFormat } from "./ir.js";
import { floatBits } from "./layout.js";

const fractionBits: Readonly<Record<FloatFormat, number>> = { half: 10, bfloat: 7, float: 23, double: 52, fp128: 112 };

export const doubleBits = (value: number): bigint => new BigUint64Array(Float64Array.of(value).buffer)[0];
export const doubleValue = (bits: bigint): number => new Float64Array(BigUint64Array.of(bits).buffer)[0];

function shapeOf(format: FloatFormat): { fraction: bigint; sign: bigint; infinite: bigint; bias: number } {
  const exponentBits = floatBits[format] - 1 - fractionBits[format];
  return {
    fraction: BigInt(fractionBits[format]),
    sign: BigInt(floatBits[format] - 1),
    infinite: (1n << BigInt(exponentBits)) - 1n,
    bias: 2 ** (exponentBits - 1) - 1,
  };
}

/** The bits of the double that equals a value of the format. A NaN keeps its payload. */
export function widenToDouble(bits: bigint, format: FloatFormat): bigint {
  if (format === "double") return bits;
  const { fraction, sign, infinite, bias } = shapeOf(format);
  const exponent = (bits >> fraction) & infinite;
  const digits = BigInt.asUintN(Number(fraction), bits);
  const magnitude =
    exponent === 0n
      ? doubleBits(Number(digits) * 2 ** (1 - bias - Number(fraction)))
      : ((exponent === infinite ? 0x7ffn : exponent + BigInt(1023 - bias)) << 52n) | (digits << (52n - fraction));
  return ((bits >> sign) << 63n) | magnitude;
}

/** The value of the format that equals a double, if there is one. */
export function narrowFromDouble(bits: bigint, format: FloatFormat): bigint | undefined {
  if (format === "double") return bits;
  const { fraction, sign, infinite, bias } = shapeOf(format);
  const wide = (bits >> 52n) & 0x7ffn;
  const exponent = wide === 0x7ffn ? infinite : wide - BigInt(1023 - bias);
  const digits = BigInt.asUintN(52, bits);
  const magnitude =
    exponent > 0n
      ? (exponent << fraction) | (digits >> (52n - fraction))
      : ((1n << 52n) | digits) >> (53n - fraction - exponent);
  const narrow = ((bits >> 63n) << sign) | BigInt.asUintN(Number(sign), magnitude);
  return widenToDouble(narrow, format) === bits ? narrow : undefined;
}
