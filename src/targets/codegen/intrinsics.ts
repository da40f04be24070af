import { notModelled } from "../../syntax/diagnostic.js";
import { intType, pointerType, type Type, type UpdateOperator } from "../../syntax/ir.js";
import { asInteger, binary, callRoutine, choose, compare, invert, isSet, pointerBits, resize } from "./arithmetic.js";
import { updated } from "./atomics.js";
import type { Builder } from "./builder.js";
import { floatBinary, formatOf, signMask } from "./floating.js";
import type { Scalar } from "./steps.js";
import type { Datum } from "./values.js";

type Intrinsic = (b: Builder, values: readonly Scalar[], type: Type) => Datum;

const withoutEffect =
  /^llvm\.(dbg|lifetime|invariant\.end|assume|donothing|sideeffect|prefetch|experimental\.noalias|x86\.sse2\.pause|(aarch64|arm)\.hint|riscv\.pause)(\.|$)/;

const first: Intrinsic = (_, [value]) => [value];

const asUpdate =
  (operator: UpdateOperator): Intrinsic =>
  (b, [left, right], type) => [updated(b, operator, type, left, right)];

const memory =
  (name: string): Intrinsic =>
  (b, [to, from, size]) => {
    const second: [Type, Scalar] = name === "memset" ? asInteger(resize(b, from, 32)) : [pointerType, from];
    callRoutine(b, name, [[pointerType, to], second, [pointerType, resize(b, size, pointerBits(b))]], pointerType);
    return [];
  };

/** Calls a routine of the runtime on the value as 64 bits. */
function onDoubleWord(b: Builder, name: string, value: Scalar, resultBits: number): Scalar {
  if (value.bits > 64) throw notModelled(`${name} of i${value.bits} in a built-in lowering`);
  return callRoutine(b, `__${name}di2`, [asInteger(resize(b, value, 64))], intType(resultBits));
}

const zeros =
  (name: "clz" | "ctz"): Intrinsic =>
  (b, [value]) => {
    const added = b.constant(32, name === "clz" ? 64 - value.bits : 0);
    const count = resize(b, binary(b, "sub", onDoubleWord(b, name, value, 32), added), value.bits);
    return [choose(b, isSet(b, value), count, b.constant(value.bits, value.bits))];
  };

const funnel =
  (isLeft: boolean): Intrinsic =>
  (b, [high, low, amount]) => {
    const number = (value: number): Scalar => b.constant(high.bits, value);
    const count = binary(b, "urem", amount, number(high.bits));
    const rest = binary(b, "sub", number(high.bits - 1), count);
    const upper = isLeft ? binary(b, "shl", high, count) : binary(b, "shl", binary(b, "shl", high, number(1)), rest);
    const lower = isLeft ? binary(b, "lshr", binary(b, "lshr", low, number(1)), rest) : binary(b, "lshr", low, count);
    return [binary(b, "or", upper, lower)];
  };

const withOverflow =
  (operator: "add" | "sub" | "mul", extension: "sext" | "zext"): Intrinsic =>
  (b, [left, right]) => {
    const wide = (value: Scalar): Scalar => resize(b, value, 2 * left.bits, extension);
    const exact = binary(b, operator, wide(left), wide(right));
    const result = resize(b, exact, left.bits);
    return [result, compare(b, { predicate: "ne", left: exact, right: wide(result) })];
  };

const multiplyAdd: Intrinsic = (b, [x, y, z], type) => [
  floatBinary(b, "fadd", formatOf(type), floatBinary(b, "fmul", formatOf(type), x, y), z),
];

const intrinsics: Readonly<Record<string, Intrinsic>> = {
  expect: first,
  "expect.with.probability": first,
  "threadlocal.address": first,
  "launder.invariant.group": first,
  smax: asUpdate("max"),
  smin: asUpdate("min"),
  umax: asUpdate("umax"),
  umin: asUpdate("umin"),
  "usub.sat": asUpdate("usub_sat"),
  "uadd.sat": (b, [left, right], type) => [binary(b, "add", left, updated(b, "umin", type, invert(b, left), right))],
  maxnum: asUpdate("fmax"),
  minnum: asUpdate("fmin"),
  maximum: asUpdate("fmaximum"),
  minimum: asUpdate("fminimum"),
  fmuladd: multiplyAdd,
  fabs: (b, [value]) => [binary(b, "and", value, invert(b, signMask(b, value)))],
  abs: (b, [value], type) => [updated(b, "max", type, value, binary(b, "sub", b.constant(value.bits, 0), value))],
  ptrmask: (b, [pointer, mask]) => [binary(b, "and", pointer, resize(b, mask, pointer.bits))],
  memcpy: memory("memcpy"),
  "memcpy.inline": memory("memcpy"),
  memmove: memory("memmove"),
  memset: memory("memset"),
  ctpop: (b, [value]) => [resize(b, onDoubleWord(b, "popcount", value, 32), value.bits)],
  ctlz: zeros("clz"),
  cttz: zeros("ctz"),
  bswap: (b, [value]) => [
    resize(b, binary(b, "lshr", onDoubleWord(b, "bswap", value, 64), b.constant(64, 64 - value.bits)), value.bits),
  ],
  fshl: funnel(true),
  fshr: funnel(false),
  "uadd.with.overflow": withOverflow("add", "zext"),
  "usub.with.overflow": withOverflow("sub", "zext"),
  "umul.with.overflow": withOverflow("mul", "zext"),
  "sadd.with.overflow": withOverflow("add", "sext"),
  "ssub.with.overflow": withOverflow("sub", "sext"),
  "smul.with.overflow": withOverflow("mul", "sext"),
};

/** An intrinsic with no operands, such as `llvm.trap`, may be a primitive under the rest of its name. */
export function lowerIntrinsic(b: Builder, name: string, operands: () => Scalar[], type: Type): Datum {
  if (withoutEffect.test(name)) return [];
  const stem = name.slice("llvm.".length).replace(/(\.(p\d\w*|i\d+|b?f\d+))+$/, "");
  if (Object.hasOwn(intrinsics, stem)) return intrinsics[stem](b, operands(), type);
  if (type.kind !== "void" || !b.context.templates.has(stem)) throw notModelled(`@${name} in a built-in lowering`);
  if (operands().some((operand) => b.numberIn(operand) !== 0n))
    throw notModelled(`@${name} with an operand other than 0`);
  b.perform(stem, 32, {});
  return [];
}
