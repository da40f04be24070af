/** The numbers in generated programs. Values 0, 1 and 2 hide signedness, carries and tearing, so boundaries are mixed in. */
import { bitsOfNumber } from "../../semantics/values/float.js";
import { applyUpdate } from "../../semantics/values/updates.js";
import { constant, maskOf } from "../../semantics/values/value.js";
import type { UpdateOperator } from "../../syntax/ir.js";
import type { RandomSource } from "./random-source.js";
import { forEachType, isFloat, type ScalarType, widthOf } from "./spec.js";

/** The bits of a small whole number in any type. */
export const small = (type: ScalarType, value: number): bigint =>
  isFloat(type) ? bitsOfNumber(value, type) : BigInt.asUintN(widthOf(type), BigInt(value));

function poolOf(type: ScalarType): bigint[] {
  // No subnormals: whether they are flushed is the machine's choice.
  if (isFloat(type))
    return [1, 2, -1, -1.5, 0.25, 3, 1024, -4096, 0, -0, Number.POSITIVE_INFINITY].map((value) =>
      bitsOfNumber(value, type),
    );
  const width = widthOf(type);
  const [sign, half] = [1n << BigInt(width - 1), 1n << BigInt(width / 2)];
  const patterns = [0x0123_4567_89ab_cdef_1122_3344_5566_7718n, 0xfedc_ba98_7654_3210_8899_aabb_ccdd_eef7n];
  return [
    0n,
    1n,
    5n,
    -1n,
    -2n,
    -7n,
    sign,
    sign - 1n,
    sign + 1n,
    half,
    half - 1n,
    half + 1n,
    half >> 1n,
    -half,
    ...patterns,
  ].map((bits) => bits & maskOf(width));
}

const pools = forEachType(poolOf);

export const boundary = (random: RandomSource, type: ScalarType): bigint => random.oneOf(pools[type]);

export function afterUpdate(operator: UpdateOperator, type: ScalarType, old: bigint, operand: bigint): bigint {
  const width = widthOf(type);
  return (
    applyUpdate(operator, constant(width, old), constant(width, operand), isFloat(type) ? type : undefined).bits ?? 0n
  );
}

/** Updates that change no value, which compilers like to turn into something weaker. */
export function idempotent(random: RandomSource, type: ScalarType): { operator: UpdateOperator; value: bigint } {
  if (isFloat(type))
    return random.percent(50) ? { operator: "fadd", value: small(type, -0) } : { operator: "fsub", value: 0n };
  const all = maskOf(widthOf(type));
  const [operator, value] = random.oneOf<[UpdateOperator, bigint]>([
    ["or", 0n],
    ["or", 0n],
    ["add", 0n],
    ["add", 0n],
    ["sub", 0n],
    ["xor", 0n],
    ["and", all],
    ["umax", 0n],
    ["umin", all],
    ["min", all >> 1n],
  ]);
  return { operator, value };
}

/** A value other than this one, which is often equal to it in its low or its high half. */
export function nearMiss(random: RandomSource, type: ScalarType, value: bigint): bigint {
  const width = widthOf(type);
  return value ^ random.oneOf([1n, 1n << BigInt(width - 1), 1n << BigInt(width / 2), maskOf(width)]);
}
