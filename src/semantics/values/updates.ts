import type { FloatFormat, UpdateOperator } from "../../syntax/ir.js";
import { type FloatOperator, floatBinary } from "./float.js";
import { add, and, isZero, not, or, select, smax, smin, sub, uge, ugt, umax, umin, xor } from "./integer.js";
import { constant, type Value } from "./value.js";

type Update = (old: Value, operand: Value) => Value;

const integerUpdates: Readonly<Record<Exclude<UpdateOperator, FloatOperator>, Update>> = {
  xchg: (_, operand) => operand,
  add,
  sub,
  and,
  nand: (old, operand) => not(and(old, operand)),
  or,
  xor,
  max: smax,
  min: smin,
  umax,
  umin,
  uinc_wrap: (old, operand) => select(uge(old, operand), constant(old.width, 0), add(old, constant(old.width, 1))),
  udec_wrap: (old, operand) => select(or(isZero(old), ugt(old, operand)), operand, sub(old, constant(old.width, 1))),
  usub_cond: (old, operand) => select(uge(old, operand), sub(old, operand), old),
  usub_sat: (old, operand) => select(uge(old, operand), sub(old, operand), constant(old.width, 0)),
};

export const formatOfWidth = (width: number): FloatFormat =>
  width === 16 ? "half" : width === 32 ? "float" : "double";

/** What a read-modify-write stores, by the IR's name for it. */
export function applyUpdate(operator: UpdateOperator, old: Value, operand: Value, format?: FloatFormat): Value {
  return operator in integerUpdates
    ? integerUpdates[operator as keyof typeof integerUpdates](old, operand)
    : floatBinary(operator as FloatOperator, format ?? formatOfWidth(old.width), old, operand);
}
