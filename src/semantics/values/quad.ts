/** IEEE 754's binary128, which no JavaScript number can hold. It has the operations of `atomicrmw`. */
const [precision, signBit] = [112n, 1n << 127n];
const infinity = 0x7fffn << precision;
const defaultNan = infinity | (1n << (precision - 1n));

const magnitudeOf = (bits: bigint): bigint => bits & (signBit - 1n);
const isNan = (bits: bigint): boolean => magnitudeOf(bits) > infinity;

/** The exact value in units of the least subnormal number. An infinity is beyond all numbers, and a NaN is JavaScript's. */
export function quadValue(bits: bigint): bigint | number {
  const magnitude = magnitudeOf(bits);
  if (magnitude >= infinity) return magnitude > infinity ? Number.NaN : bits & signBit ? -Infinity : Infinity;
  const shift = magnitude >> precision > 0n ? (magnitude >> precision) - 1n : 0n;
  const units = (magnitude - (shift << precision)) << shift;
  return bits & signBit ? -units : units;
}

function rounded(units: bigint): bigint {
  if (units < 0n) return signBit | rounded(-units);
  const shift = BigInt(Math.max(0, units.toString(2).length - Number(precision) - 1));
  const kept = units >> shift;
  const twiceRest = 2n * (units - (kept << shift));
  const isUp = twiceRest > 1n << shift || (twiceRest === 1n << shift && kept % 2n === 1n);
  // The leading one, or a carry out of the fraction, adds itself to the exponent.
  const bits = (shift << precision) + kept + BigInt(isUp);
  return bits < infinity ? bits : infinity;
}

function sum(a: bigint, b: bigint): bigint {
  const [x, y] = [quadValue(a), quadValue(b)];
  if (typeof x === "bigint" && typeof y === "bigint") return x + y === 0n ? a & b & signBit : rounded(x + y);
  if (isNan(a) || isNan(b) || (a ^ b) === signBit) return defaultNan;
  return typeof x === "number" ? a : b;
}

function extreme(a: bigint, b: bigint, isGreater: boolean, prefersNumber: boolean): bigint {
  if (isNan(a) || isNan(b)) return (prefersNumber ? [a, b].find((bits) => !isNan(bits)) : undefined) ?? defaultNan;
  const isAbove = quadValue(a) === quadValue(b) ? a < b : quadValue(a) > quadValue(b);
  return isAbove === isGreater ? a : b;
}

export const quadArithmetic: Readonly<Record<string, (a: bigint, b: bigint) => bigint>> = {
  fadd: sum,
  fsub: (a, b) => sum(a, b ^ signBit),
  fmax: (a, b) => extreme(a, b, true, true),
  fmin: (a, b) => extreme(a, b, false, true),
  fmaximum: (a, b) => extreme(a, b, true, false),
  fminimum: (a, b) => extreme(a, b, false, false),
};
