/** What the IR's operations without effects compute. An aggregate is one wide value, its first member lowest. */

import { notModelled } from "../../syntax/diagnostic.js";
import type {
  BinaryOperator,
  Computation,
  FloatFormat,
  IntPredicate,
  Operand,
  Type,
  UpdateOperator,
} from "../../syntax/ir.js";
import { bitsOf, type DataLayout, memberOf, offsetOf, sizeOf, workgroupSpace } from "../../syntax/layout.js";
import {
  type FloatOperator,
  floatBinary,
  floatCompare,
  floatConvert,
  floatNegate,
  floatToInt,
  intToFloat,
  isNan,
  nanBits,
} from "../values/float.js";
import * as int from "../values/integer.js";
import { applyUpdate } from "../values/updates.js";
import { constant, poisonIf, undefinedValue, unspecifiedIn, type Value } from "../values/value.js";

/** Where operands get their values. */
export interface Environment {
  readonly layout: DataLayout;
  readonly local: (name: string) => Value;
  readonly global: (name: string) => number;
  /** Where the running thread's workgroup memory lies in the flat address space. */
  readonly workgroupBase: () => number;
}

export const spaceOf = (type: Type): number => (type.kind === "pointer" ? type.space : 0);
export const formatOf = (type: Type): FloatFormat => (type.kind === "float" ? type.format : "double");

export function operandValue(operand: Operand, environment: Environment): Value {
  if (operand.kind === "local") return environment.local(operand.name);
  if (operand.kind === "expression") return compute(operand.operation, environment);
  const { layout } = environment;
  const width = bitsOf(operand.type, layout);
  if (operand.kind === "global") return constant(width, environment.global(operand.name));
  if (operand.kind === "constant") return constant(width, operand.bits);
  if (operand.kind === "undef")
    return operand.isPoison ? poisonIf(constant(width, 0), constant(1, 1)) : undefinedValue(width);
  return operand.elements.reduce(
    (whole, element, index) =>
      int.insert(whole, operandValue(element, environment), 8 * offsetOf(operand.type, index, layout)),
    constant(width, 0),
  );
}

/** The integer operations carry the IR's own names. */
const operations: Readonly<
  Record<IntPredicate | Exclude<BinaryOperator, FloatOperator>, (a: Value, b: Value) => Value>
> = int;

export function compute(operation: Computation, environment: Environment): Value {
  const { layout } = environment;
  const value = (operand: Operand): Value => operandValue(operand, environment);
  switch (operation.op) {
    case "binary":
      return binary(operation, value(operation.left), value(operation.right));
    case "fneg":
      return floatNegate(value(operation.value));
    case "freeze":
      return value(operation.value);
    case "cast":
      return cast(operation, value(operation.value), environment);
    case "icmp":
      return operations[operation.predicate](value(operation.left), value(operation.right));
    case "fcmp":
      return floatCompare(
        operation.predicate,
        formatOf(operation.left.type),
        value(operation.left),
        value(operation.right),
      );
    case "select":
      return int.select(value(operation.condition), value(operation.ifTrue), value(operation.ifFalse));
    case "extractvalue": {
      const { offset, type } = memberAt(operation.aggregate.type, operation.indices, layout);
      return int.extract(value(operation.aggregate), 8 * offset, bitsOf(type, layout));
    }
    case "insertvalue": {
      const { offset } = memberAt(operation.aggregate.type, operation.indices, layout);
      return int.insert(value(operation.aggregate), value(operation.value), 8 * offset);
    }
    case "getelementptr":
      return elementAddress(operation.element, value(operation.base), operation.indices.map(value), layout);
  }
}

function memberAt(aggregate: Type, indices: readonly number[], layout: DataLayout): { offset: number; type: Type } {
  return indices.reduce(
    ({ offset, type }, index) => ({
      offset: offset + offsetOf(type, index, layout),
      type: memberOf(type, index) ?? type,
    }),
    { offset: 0, type: aggregate },
  );
}

function elementAddress(element: Type, base: Value, indices: readonly Value[], layout: DataLayout): Value {
  let type: Type = { kind: "array", count: 0, element };
  let address = base;
  for (const index of indices) {
    const field = Number(index.bits ?? 0);
    const member: Type = memberOf(type, field) ?? type;
    const offset =
      type.kind === "struct"
        ? constant(base.width, offsetOf(type, field, layout))
        : int.mul(int.resizeSigned(index, base.width), constant(base.width, sizeOf(member, layout)));
    address = int.add(address, offset);
    type = member;
  }
  return address;
}

const openIf = (condition: Value, value: Value, mask: bigint): Value =>
  unspecifiedIn(value, int.select(condition, constant(value.width, mask), constant(value.width, 0)));

/** The sign and the payload of a new NaN are the target's choice. It is a NaN all the same. */
const withAnyNan = (format: FloatFormat, result: Value): Value =>
  openIf(isNan(format, result), result, nanBits(format));

/** So is the sign of the larger or smaller of two zeros. */
export function floatResult(operator: FloatOperator, format: FloatFormat, a: Value, b: Value): Value {
  const result = withAnyNan(format, floatBinary(operator, format, a, b));
  if (operator !== "fmax" && operator !== "fmin") return result;
  const isZero = (operand: Value): Value => floatCompare("oeq", format, operand, constant(a.width, 0));
  return openIf(int.and(int.and(isZero(a), isZero(b)), int.ne(a, b)), result, 1n << BigInt(a.width - 1));
}

/** The lanes of a vector are held first lowest, which is how a little-endian machine reads them as one number. */
export function requireLaneOrder(type: Type, { bigEndian }: DataLayout): void {
  if (bigEndian && type.kind === "array") throw notModelled("a vector as one number on a big-endian machine");
}

export function updated(operator: UpdateOperator, type: Type, old: Value, operand: Value): Value {
  if (type.kind === "array") {
    const bits = old.width / type.count;
    return Array.from({ length: type.count }, (_, i) =>
      updated(operator, type.element, int.extract(old, i * bits, bits), int.extract(operand, i * bits, bits)),
    ).reduce((low, high) => int.concat(high, low));
  }
  return operator.startsWith("f")
    ? floatResult(operator as FloatOperator, formatOf(type), old, operand)
    : applyUpdate(operator, old, operand);
}

/** Whether an operation gives another result at twice the width. */
export function overflows(
  operation: (a: Value, b: Value) => Value,
  extend: typeof int.zext,
  a: Value,
  b: Value,
): Value {
  const wide = 2 * a.width;
  return int.ne(operation(extend(a, wide), extend(b, wide)), extend(operation(a, b), wide));
}

export const isDivision = (operator: BinaryOperator): boolean =>
  operator === "udiv" || operator === "sdiv" || operator === "urem" || operator === "srem";

/** One bit: whether the divisor is zero or the quotient overflows. */
export const failsToDivide = (operator: BinaryOperator, a: Value, b: Value): Value =>
  operator[0] === "s" ? int.or(int.isZero(b), overflows(int.sdiv, int.sext, a, b)) : int.isZero(b);

/** The result of such a division matches any value, and a target may trap on it. */
export const failedDivision = "a division by zero, or one that overflows, is undefined";

function binary({ operator, flags, left }: Computation & { op: "binary" }, a: Value, b: Value): Value {
  if (operator === "fadd" || operator === "fsub" || operator === "fmul" || operator === "fdiv") {
    return floatResult(operator, formatOf(left.type), a, b);
  }
  const operation = operations[operator];
  let result = operation(a, b);
  if (isDivision(operator)) result = poisonIf(result, failsToDivide(operator, a, b));
  if (operator.includes("sh")) result = poisonIf(result, int.uge(b, constant(b.width, b.width)));
  for (const flag of flags ?? []) {
    if (flag === "nsw") result = poisonIf(result, overflows(operation, int.sext, a, b));
    else if (flag === "nuw") result = poisonIf(result, overflows(operation, int.zext, a, b));
    else if (flag === "disjoint") result = poisonIf(result, int.not(int.isZero(int.and(a, b))));
    else if (flag === "exact")
      result = poisonIf(result, int.ne(a, (operator.endsWith("div") ? int.mul : int.shl)(result, b)));
  }
  return result;
}

function cast(
  { operator, value: { type: from }, to, flags }: Computation & { op: "cast" },
  a: Value,
  environment: Environment,
): Value {
  const width = bitsOf(to, environment.layout);
  switch (operator) {
    case "sext":
      return int.sext(a, width);
    case "fptrunc":
    case "fpext":
      return withAnyNan(formatOf(to), floatConvert(formatOf(from), formatOf(to), a));
    case "uitofp":
    case "sitofp":
      return intToFloat(a, operator === "sitofp", formatOf(to));
    case "fptoui":
    case "fptosi": {
      const wide = floatToInt(a, formatOf(from), width + 2, true);
      const result = int.trunc(wide, width);
      const isOutOfRange = int.ne(wide, (operator === "fptosi" ? int.sext : int.zext)(result, width + 2));
      return poisonIf(result, int.or(isOutOfRange, isNan(formatOf(from), a)));
    }
    case "addrspacecast": {
      const change = (spaceOf(from) === workgroupSpace ? 1 : 0) - (spaceOf(to) === workgroupSpace ? 1 : 0);
      return int.add(int.resize(a, width), constant(width, change * environment.workgroupBase()));
    }
    default: {
      requireLaneOrder(from, environment.layout);
      requireLaneOrder(to, environment.layout);
      let result = int.resize(a, width);
      for (const flag of flags ?? []) {
        if (flag === "nneg") result = poisonIf(result, int.signBit(a));
        else if (operator === "trunc")
          result = poisonIf(result, int.ne(a, (flag === "nsw" ? int.sext : int.zext)(result, a.width)));
      }
      return result;
    }
  }
}
