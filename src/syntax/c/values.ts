/** Loads, stores and C's conversions. */
import { notModelled } from "../diagnostic.js";
import { type CastOperator, intType, type Operand, pointerType, type Type, voidType } from "../ir.js";
import { intConstant, sameType, zeroOf } from "../typing.js";
import { needsClang } from "./headers.js";
import {
  alignOfC,
  type CType,
  cInt,
  cVoid,
  integer,
  irTypeOf,
  isComplete,
  isScalar,
  isSigned,
  pointerTo,
  sizeOfC,
  unqualified,
} from "./types.js";
import type { Unit, Value } from "./unit.js";

export const noValue: Value = { type: cVoid, operand: zeroOf(voidType) };

export const intValue = (value: bigint | number, type: CType = cInt): Value => ({
  type,
  operand: intConstant(type.kind === "int" ? type.bits : 32, value),
});

export const addressInteger = (unit: Unit, signed: boolean): CType =>
  integer(8 * unit.platform.layout.pointerBytes, signed);
export const sizeIn = (unit: Unit, type: CType): number => sizeOfC(type, unit.platform.layout);
export const globalAddress = (name: string): Operand => ({ kind: "global", type: pointerType, name });

const cast = (unit: Unit, operator: CastOperator, value: Operand, to: Type): Operand =>
  unit.builder.compute({ op: "cast", operator, value, to });

export function temporary(unit: Unit, type: CType, name = "temporary", align = 1): Value {
  const alignment = Math.max(align, alignOfC(type, unit.platform.layout));
  const operand = unit.builder.allocate(name, irTypeOf(type), alignment, { zeroed: unit.litmus !== undefined });
  return { type, operand, isPlace: true };
}

/** The part of an object that lies at a byte offset. */
export function placeAt(unit: Unit, object: Value, offset: number, type: CType): Value {
  const indices = [intValue(offset, addressInteger(unit, true)).operand];
  const record = object.type.kind === "record" ? object.type.record.body?.shape : undefined;
  const operand = unit.builder.compute({
    op: "getelementptr",
    element: intType(8),
    record,
    base: object.operand,
    indices,
  });
  return { type: object.type.volatile ? { ...type, volatile: true } : type, operand, isPlace: true };
}

/** An `_Atomic` object is accessed seq_cst, except in litmus tests. */
function accessOf(unit: Unit, { type, operand }: Value): { address: Operand; order?: "seq_cst"; volatile?: boolean } {
  if (type.atomic && !isScalar(type))
    throw notModelled("an operator on an _Atomic struct", unit.cursor.spanOf(), needsClang);
  if (unit.litmus) return { address: operand };
  return { address: operand, order: type.atomic ? "seq_cst" : undefined, volatile: type.volatile || undefined };
}

/** Reads a place. Arrays and functions decay to pointers, and a struct stays where it is. */
export function rvalue(unit: Unit, value: Value): Value {
  const { type, operand } = value;
  if (!value.isPlace) return value;
  if (type.kind === "array") return { type: pointerTo(type.element), operand };
  if (type.kind === "function") return { type: pointerTo(type), operand };
  if (type.kind === "void") return noValue;
  const { address, order, volatile } = accessOf(unit, value);
  if (type.kind === "record") return value;
  return {
    type: unqualified(type),
    operand: unit.builder.emit({ op: "load", type: irTypeOf(type), address, order, volatile }),
  };
}

export function scalar(unit: Unit, value: Value): Value {
  const result = rvalue(unit, value);
  if (!isScalar(result.type)) throw unit.cursor.error("expected a number or a pointer here");
  return result;
}

export function dereference(unit: Unit, value: Value): Value {
  let { type, operand } = rvalue(unit, value);
  // herd7's values have no type, so any of them can hold an address.
  if (unit.litmus && type.kind === "int") ({ type, operand } = convert(unit, { type, operand }, pointerTo(cInt)));
  if (type.kind !== "pointer") throw unit.cursor.error("expected a pointer here");
  return { type: type.to, operand, isPlace: true };
}

/** Whether a value is not zero, as an `i1`. */
export function truthOf(unit: Unit, value: Value): Operand {
  const { type, operand: left } = scalar(unit, value);
  const right = zeroOf(left.type);
  return unit.builder.compute(
    type.kind === "float"
      ? { op: "fcmp", predicate: "une", left, right }
      : { op: "icmp", predicate: "ne", left, right },
  );
}

export const fromTruth = (unit: Unit, truth: Operand, type: CType = cInt): Value => ({
  type,
  operand: cast(unit, "zext", truth, irTypeOf(type)),
});

export function convert(unit: Unit, given: Value, target: CType): Value {
  const type = unqualified(target);
  const value = rvalue(unit, given);
  const isSame = value.type.kind === "int" && type.kind === "int" && value.type.bits === type.bits && !type.isBool;
  if (isSame && value.operand.type === irTypeOf(type)) return { type, operand: value.operand };
  if (type.kind === "void") return noValue;
  if (type.kind === "record" && value.type.kind === "record" && type.record === value.type.record) return value;
  if (!isScalar(type) || !isScalar(value.type))
    throw unit.cursor.error(`cannot convert this ${value.type.kind === "record" ? "struct" : value.type.kind} value`);
  const from = value.type;
  const to = irTypeOf(type);
  const by = (operator: CastOperator, operand = value.operand): Value => ({
    type,
    operand: cast(unit, operator, operand, to),
  });
  if (type.kind === "int" && type.isBool && !(from.kind === "int" && from.isBool))
    return fromTruth(unit, truthOf(unit, value), type);
  if (sameType(value.operand.type, to)) return { type, operand: value.operand };
  if (from.kind === "int" && type.kind === "int")
    return by(type.bits < from.bits ? "trunc" : from.signed ? "sext" : "zext");
  if (from.kind === "float" && type.kind === "float") return by(type.bits < from.bits ? "fptrunc" : "fpext");
  if (from.kind === "float" && type.kind === "int") return by(type.signed ? "fptosi" : "fptoui");
  if (from.kind === "int" && type.kind === "float") return by(from.signed ? "sitofp" : "uitofp");
  if (from.kind === "int") return by("inttoptr", convert(unit, value, addressInteger(unit, isSigned(from))).operand);
  if (type.kind === "int") return by("ptrtoint");
  throw unit.cursor.error("a pointer and a floating-point value cannot be converted to each other");
}

/** The same bits as another scalar type of the same size. */
export function reinterpret(unit: Unit, value: Operand, to: Type): Operand {
  if (sameType(value.type, to)) return value;
  return cast(
    unit,
    value.type.kind === "pointer" ? "ptrtoint" : to.kind === "pointer" ? "inttoptr" : "bitcast",
    value,
    to,
  );
}

/** Calls a routine that the file need not have declared. */
export function callExternal(unit: Unit, name: string, returns: Type, values: readonly Operand[]): Operand {
  const parameters = values.map(({ type }, index) => ({ name: String(index), type }));
  unit.functions.set(name, { name, returns, parameters, blocks: [] });
  return unit.builder.emit({ op: "call", type: returns, callee: globalAddress(name), arguments: values });
}

/** Copies an object from `source`, or without one zeroes it. */
export function fillObject(unit: Unit, place: Value, source?: Operand): void {
  if (!isComplete(place.type)) throw unit.cursor.error("the size of this object is not known");
  const size = intValue(sizeIn(unit, place.type), addressInteger(unit, false)).operand;
  const name = `llvm.${source ? "memcpy.p0" : "memset"}.p0.i${8 * unit.platform.layout.pointerBytes}`;
  const values = [place.operand, source ?? intConstant(8, 0), size, intConstant(1, 0)];
  callExternal(unit, name, voidType, values);
}

export function assign(unit: Unit, place: Value, given: Value): Value {
  if (!place.isPlace || place.type.constant || !(isScalar(place.type) || place.type.kind === "record")) {
    throw unit.cursor.error("the left side of this assignment cannot be changed");
  }
  const { address, order, volatile } = accessOf(unit, place);
  const value = convert(unit, given, place.type);
  if (place.type.kind === "record") fillObject(unit, place, value.operand);
  else unit.builder.emit({ op: "store", value: value.operand, address, order, volatile });
  return value;
}

/** A store that is not atomic, whatever the place's type. */
export const initialise = (unit: Unit, place: Value, value: Value): Value =>
  assign(unit, { type: unqualified(place.type), operand: place.operand, isPlace: place.isPlace }, value);
