/** C's binary operators, and their assigning forms. */
import {
  type BinaryOperator,
  type FloatPredicate,
  type IntPredicate,
  intType,
  type Operand,
  type UpdateOperator,
} from "../ir.js";
import { type CType, commonType, irTypeOf, isScalar, isSigned, promoted, unqualified } from "./types.js";
import type { Unit, Value } from "./unit.js";
import {
  addressInteger,
  assign,
  convert,
  fromTruth,
  initialise,
  intValue,
  reinterpret,
  rvalue,
  scalar,
  sizeIn,
  temporary,
} from "./values.js";

/** For signed, unsigned and floating operands. */
const arithmetic: Readonly<Record<string, readonly [BinaryOperator, BinaryOperator, BinaryOperator?]>> = {
  "+": ["add", "add", "fadd"],
  "-": ["sub", "sub", "fsub"],
  "*": ["mul", "mul", "fmul"],
  "/": ["sdiv", "udiv", "fdiv"],
  "%": ["srem", "urem"],
  "&": ["and", "and"],
  "|": ["or", "or"],
  "^": ["xor", "xor"],
  "<<": ["shl", "shl"],
  ">>": ["ashr", "lshr"],
};
const comparisons: Readonly<Record<string, readonly [IntPredicate, IntPredicate, FloatPredicate]>> = {
  "==": ["eq", "eq", "oeq"],
  "!=": ["ne", "ne", "une"],
  "<": ["slt", "ult", "olt"],
  "<=": ["sle", "ule", "ole"],
  ">": ["sgt", "ugt", "ogt"],
  ">=": ["sge", "uge", "oge"],
};

function pointerArithmetic(unit: Unit, operator: string, pointer: Value, pointee: CType, other: Value): Value {
  const difference = addressInteger(unit, true);
  const size = intValue(sizeIn(unit, pointee), difference);
  if (operator === "-" && other.type.kind === "pointer") {
    return binary(
      unit,
      "/",
      binary(unit, "-", convert(unit, pointer, difference), convert(unit, other, difference)),
      size,
    );
  }
  if ((operator !== "+" && operator !== "-") || other.type.kind !== "int")
    throw unit.cursor.error(`${operator} cannot take these operands`);
  const count = convert(unit, other, difference);
  const indices = [(operator === "-" ? binary(unit, "-", intValue(0), count) : count).operand];
  const element = pointee.kind === "void" || pointee.kind === "function" ? intType(8) : irTypeOf(pointee);
  return {
    type: pointer.type,
    operand: unit.builder.compute({ op: "getelementptr", element, base: pointer.operand, indices }),
  };
}

export function binary(unit: Unit, operator: string, first: Value, second: Value): Value {
  const [a, b] = [scalar(unit, first), scalar(unit, second)];
  const comparison = comparisons[operator];
  if (!comparison && a.type.kind === "pointer") return pointerArithmetic(unit, operator, a, a.type.to, b);
  if (operator === "+" && b.type.kind === "pointer") return pointerArithmetic(unit, operator, b, b.type.to, a);
  const type = operator === "<<" || operator === ">>" ? promoted(a.type) : commonType(a.type, b.type);
  const [left, right] = [convert(unit, a, type).operand, convert(unit, b, type).operand];
  const column = isSigned(type) ? 0 : 1;
  const { builder } = unit;
  if (comparison && type.kind === "float")
    return fromTruth(unit, builder.compute({ op: "fcmp", predicate: comparison[2], left, right }));
  if (comparison) return fromTruth(unit, builder.compute({ op: "icmp", predicate: comparison[column], left, right }));
  const opcode = arithmetic[operator][type.kind === "float" ? 2 : column];
  if (!opcode || type.kind === "pointer") throw unit.cursor.error(`${operator} cannot take these operands`);
  return { type, operand: builder.compute({ op: "binary", operator: opcode, left, right }) };
}

export const field = (unit: Unit, aggregate: Operand, index: number): Operand =>
  unit.builder.emit({ op: "extractvalue", aggregate, indices: [index] });

/** An atomic update that no `atomicrmw` does is a loop round a `cmpxchg`. Gives the old value. */
function updateInLoop(unit: Unit, place: Value, updated: (old: Value) => Value): Value {
  const { builder } = unit;
  const type = unqualified(place.type);
  const bits = intType(8 * sizeIn(unit, type));
  const seen = temporary(unit, type);
  initialise(unit, seen, place);
  const [retry, done] = [builder.newBlock("retry"), builder.newBlock("updated")];
  builder.jump(retry, retry);
  const old = rvalue(unit, seen);
  const [expected, value] = [old, updated(old)].map(({ operand }) => reinterpret(unit, operand, bits));
  const pair = builder.emit({
    op: "cmpxchg",
    address: place.operand,
    expected,
    value,
    order: "seq_cst",
    failureOrder: "seq_cst",
  });
  initialise(unit, seen, { type, operand: reinterpret(unit, field(unit, pair, 0), old.operand.type) });
  builder.branch(field(unit, pair, 1), done, retry);
  return old;
}

const directUpdates: Readonly<Record<string, UpdateOperator>> = {
  "+": "add",
  "-": "sub",
  "&": "and",
  "|": "or",
  "^": "xor",
};

/** `place OP= operand`, which on an `_Atomic` object is one seq_cst update. */
export function update(unit: Unit, operator: string, place: Value, given: Value): { old: Value; updated: Value } {
  const operand = scalar(unit, given);
  const { type } = place;
  const updated = (old: Value): Value => convert(unit, binary(unit, operator, old, operand), type);
  if (!type.atomic || unit.litmus || !place.isPlace || !isScalar(type)) {
    const old = scalar(unit, place);
    return { old, updated: assign(unit, place, updated(old)) };
  }
  const direct = directUpdates[operator];
  let old: Value;
  if (direct && type.kind === "int" && !type.isBool && operand.type.kind === "int") {
    const value = convert(unit, operand, type).operand;
    const result = unit.builder.emit({
      op: "atomicrmw",
      operator: direct,
      address: place.operand,
      value,
      order: "seq_cst",
    });
    old = { type: unqualified(type), operand: result };
  } else old = updateInLoop(unit, place, updated);
  return { old, updated: updated(old) };
}
