/** Computes operations on constants, as C's constant expressions need. Anything with a variable in it stays. */
import { doubleBits, doubleValue, narrowFromDouble, widenToDouble } from "../float-literal.js";
import type { BinaryOperator, Computation, Operand, Type } from "../ir.js";
import { intConstant, resultTypeOf, zeroOf } from "../typing.js";

export function floatConstant(type: Type, value: number): Operand {
  const bits =
    type.kind === "float" && type.format === "float"
      ? narrowFromDouble(doubleBits(Math.fround(value)), "float")
      : doubleBits(value);
  return { kind: "constant", type, bits: bits ?? 0n };
}

const integerOf = (operand: Operand, signed: boolean): bigint | undefined =>
  operand.kind !== "constant" || operand.type.kind !== "int"
    ? undefined
    : signed
      ? BigInt.asIntN(operand.type.bits, operand.bits)
      : operand.bits;

const floatOf = (operand: Operand): number | undefined =>
  operand.kind === "constant" && operand.type.kind === "float"
    ? doubleValue(widenToDouble(operand.bits, operand.type.format))
    : undefined;

type Fold<T> = (a: T, b: T) => T | undefined;
const divide: Fold<bigint> = (a, b) => (b === 0n ? undefined : a / b);
const remainder: Fold<bigint> = (a, b) => (b === 0n ? undefined : a % b);
const shiftRight: Fold<bigint> = (a, b) => (b >= 0n && b < 128n ? a >> b : undefined);

const integerFolds: Partial<Record<BinaryOperator, Fold<bigint>>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  udiv: divide,
  sdiv: divide,
  urem: remainder,
  srem: remainder,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => (b < 128n ? a << b : undefined),
  lshr: shiftRight,
  ashr: shiftRight,
};
const floatFolds: Partial<Record<BinaryOperator, Fold<number>>> = {
  fadd: (a, b) => a + b,
  fsub: (a, b) => a - b,
  fmul: (a, b) => a * b,
  fdiv: (a, b) => a / b,
};
const comparisons: Readonly<Record<string, (a: bigint | number, b: bigint | number) => boolean>> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

function constantOf(type: Type, value: bigint | number | undefined): Operand | undefined {
  if (value === undefined) return undefined;
  if (type.kind === "float") return floatConstant(type, Number(value));
  if (type.kind !== "int" || !Number.isFinite(Number(value))) return undefined;
  return intConstant(type.bits, typeof value === "number" ? Math.trunc(value) : value);
}

export const isConstant = (operand: Operand): boolean => operand.kind !== "local";

export function fold(operation: Computation): Operand | undefined {
  const type = resultTypeOf(operation);
  switch (operation.op) {
    case "binary": {
      const { operator, left, right } = operation;
      const signed = operator === "sdiv" || operator === "srem" || operator === "ashr";
      const [a, b, x, y] = [integerOf(left, signed), integerOf(right, signed), floatOf(left), floatOf(right)];
      if (a !== undefined && b !== undefined) return constantOf(type, integerFolds[operator]?.(a, b));
      return x !== undefined && y !== undefined ? constantOf(type, floatFolds[operator]?.(x, y)) : undefined;
    }
    case "icmp":
    case "fcmp": {
      const { predicate, left, right } = operation;
      const [a, b] = [left, right].map((operand) => integerOf(operand, predicate[0] === "s") ?? floatOf(operand));
      return a === undefined || b === undefined
        ? undefined
        : intConstant(1, Number(comparisons[predicate.slice(-2)](a, b)));
    }
    case "fneg": {
      const value = floatOf(operation.value);
      return value === undefined ? undefined : floatConstant(type, -value);
    }
    case "cast": {
      const { operator, value } = operation;
      if (operator === "inttoptr" || operator === "ptrtoint") {
        if (value.kind === "constant" && value.bits === 0n) return zeroOf(type);
        return isConstant(value) ? { kind: "expression", type, operation } : undefined;
      }
      return operator === "bitcast"
        ? undefined
        : constantOf(type, integerOf(value, operator[0] === "s") ?? floatOf(value));
    }
    case "getelementptr": {
      const { base, indices } = operation;
      if (!indices.every((index) => index.kind === "constant")) return undefined;
      if (indices.every((index) => index.bits === 0n)) return base;
      const isShallow = base.kind === "expression" ? depthOf(base) < 8 : isConstant(base);
      return isShallow ? { kind: "expression", type, operation } : undefined;
    }
    default:
      return undefined;
  }
}

const depthOf = (operand: Operand): number =>
  operand.kind === "expression" && operand.operation.op === "getelementptr" ? 1 + depthOf(operand.operation.base) : 0;
