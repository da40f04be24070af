import { intType, pointerType, type Type, voidType } from "../ir.js";
import { alignOf, alignUp, type DataLayout, sizeOf } from "../layout.js";
import { isBookkeepingType, type Shape } from "../shape.js";

export interface Field {
  /** Empty for an anonymous struct or union. */
  readonly name: string;
  readonly type: CType;
  readonly offset: number;
}

export interface RecordBody {
  readonly fields: readonly Field[];
  readonly size: number;
  readonly align: number;
  readonly ir: Type;
  readonly shape: Shape;
  /** Of the tree of members, which typedefs can make far larger than its text. */
  readonly depth: number;
  readonly leaves: number;
}

/** A struct or union, which has no body until it is defined. */
export interface CRecord {
  readonly isUnion: boolean;
  readonly name?: string;
  body?: RecordBody;
}

export interface Qualifiers {
  readonly atomic?: boolean;
  readonly volatile?: boolean;
  readonly constant?: boolean;
}

export type CType = Qualifiers &
  (
    | { readonly kind: "void" }
    | { readonly kind: "int"; readonly bits: number; readonly signed: boolean; readonly isBool?: boolean }
    | { readonly kind: "float"; readonly bits: 32 | 64 }
    | { readonly kind: "pointer"; readonly to: CType }
    | { readonly kind: "array"; readonly element: CType; readonly count?: number }
    | { readonly kind: "record"; readonly record: CRecord }
    | {
        readonly kind: "function";
        readonly returns: CType;
        readonly parameters: readonly { readonly name?: string; readonly type: CType }[];
        readonly variadic: boolean;
      }
  );
export type FunctionType = CType & { kind: "function" };

export const integer = (bits: number, signed: boolean): CType => ({ kind: "int", bits, signed });
export const pointerTo = (to: CType): CType => ({ kind: "pointer", to });
export const cVoid: CType = { kind: "void" };
export const cInt = integer(32, true);
export const cByte = integer(8, false);
export const cBool: CType = { kind: "int", bits: 8, signed: false, isBool: true };

export const isSigned = (type: CType): boolean => type.kind === "int" && type.signed;
const isArithmetic = (type: CType): type is CType & { bits: number } => type.kind === "int" || type.kind === "float";
export const isScalar = (type: CType): boolean => isArithmetic(type) || type.kind === "pointer";

export function unqualified(type: CType): CType {
  if (!(type.atomic || type.volatile || type.constant)) return type;
  return type.kind === "int" && !type.isBool ? integer(type.bits, type.signed) : qualifiedAs(type, unqualifying);
}

const unqualifying: Qualifiers = { atomic: false, volatile: false, constant: false };
export const qualifiedAs = (type: CType, qualifiers: Qualifiers): CType => Object.assign({}, type, qualifiers);

export function isComplete(type: CType): boolean {
  if (type.kind === "array") return type.count !== undefined;
  return type.kind === "record" ? type.record.body !== undefined : isScalar(type);
}

export const promoted = (type: CType): CType => (type.kind === "int" && type.bits < 32 ? cInt : unqualified(type));

/** The usual arithmetic conversions (C11 6.3.1.8). */
export function commonType(first: CType, second: CType): CType {
  const [a, b] = [promoted(first), promoted(second)];
  if (!isArithmetic(a) || !isArithmetic(b)) return a.kind === "pointer" ? a : b;
  if (a.kind !== b.kind) return a.kind === "float" ? a : b;
  if (a.bits !== b.bits) return a.bits > b.bits ? a : b;
  return isSigned(a) ? b : a;
}

export function irTypeOf(type: CType): Type {
  switch (type.kind) {
    case "int":
      return intType(type.bits);
    case "float":
      return { kind: "float", format: type.bits === 32 ? "float" : "double" };
    case "pointer":
      return pointerType;
    case "array":
      return { kind: "array", count: type.count ?? 0, element: irTypeOf(type.element) };
    case "record":
      return type.record.body?.ir ?? { kind: "struct", fields: [], packed: false };
    default:
      return voidType;
  }
}

/** As in GNU C, void and functions have size 1. */
export function sizeOfC(type: CType, layout: DataLayout): number {
  if (type.kind === "int") return type.bits / 8;
  if (type.kind === "array") return (type.count ?? 0) * sizeOfC(type.element, layout);
  if (type.kind === "record") return type.record.body?.size ?? 0;
  return isScalar(type) ? sizeOf(irTypeOf(type), layout) : 1;
}

export function alignOfC(type: CType, layout: DataLayout): number {
  if (type.kind === "array") return alignOfC(type.element, layout);
  if (type.kind === "record") return type.record.body?.align ?? 1;
  return type.atomic ? sizeOfC(type, layout) : alignOf(irTypeOf(type), layout);
}

export interface Member {
  readonly name: string;
  readonly type: CType;
  readonly align: number;
}

const innerBody = (type: CType): RecordBody | undefined =>
  type.kind === "array" ? innerBody(type.element) : type.kind === "record" ? type.record.body : undefined;

function shapeOf(type: CType, layout: DataLayout): Shape {
  const size = sizeOfC(type, layout);
  if (type.kind === "array") return { kind: "array", size, element: shapeOf(type.element, layout) };
  return innerBody(type)?.shape ?? { kind: "scalar", size };
}

/** As with clang, the IR type has padding only where its own alignment would not leave it. */
export function layOut(
  members: readonly Member[],
  { isUnion, name }: CRecord,
  least: number,
  layout: DataLayout,
): RecordBody {
  let end = 0;
  const fields = members.map(({ name, type, align }): Field => {
    const offset = isUnion ? 0 : alignUp(end, align);
    end = Math.max(end, offset + sizeOfC(type, layout));
    return { name, type, offset };
  });
  const align = members.reduce((most, member) => Math.max(most, member.align), least);
  const size = alignUp(end, align);

  const weight = ({ type }: Field): number => alignOfC(type, layout) * 2 ** 32 + sizeOfC(type, layout);
  const stored = isUnion ? fields.toSorted((a, b) => weight(b) - weight(a)).slice(0, 1) : fields;
  const types: Type[] = [];
  let reached = 0;
  let naturalAlign = 1;
  const padTo = (offset: number, natural: number): void => {
    if (alignUp(reached, natural) !== offset)
      types.push({ kind: "array", count: offset - reached, element: intType(8) });
  };
  for (const field of stored) {
    const type = irTypeOf(field.type);
    padTo(field.offset, alignOf(type, layout));
    types.push(type);
    naturalAlign = Math.max(naturalAlign, alignOf(type, layout));
    reached = field.offset + sizeOfC(field.type, layout);
  }
  padTo(size, isUnion ? 1 : naturalAlign);
  const bodies = members.map(({ type }) => innerBody(type));
  const depth = 1 + bodies.reduce((most, body) => Math.max(most, body?.depth ?? 0), 0);
  const leaves = bodies.reduce((sum, body) => sum + (body?.leaves ?? 1), 1);
  const shape: Shape = isBookkeepingType(name)
    ? { kind: "bookkeeping", size }
    : {
        kind: "record",
        size,
        name,
        fields: fields.map(({ type, ...field }) => ({ ...field, shape: shapeOf(type, layout) })),
      };
  return { fields, size, align, depth, leaves, shape, ir: { kind: "struct", fields: types, packed: false, shape } };
}

/** Looks inside anonymous members too. */
export function findField(type: CType, name: string): Field | undefined {
  for (const field of (type.kind === "record" && type.record.body?.fields) || []) {
    if (field.name === name) return field;
    const inner = field.name === "" ? findField(field.type, name) : undefined;
    if (inner) return { ...inner, offset: field.offset + inner.offset };
  }
  return undefined;
}
