/** What the shape of an operation implies: its type, its operands and its successors. */
import { intType, type Operand, type Operation, type Type, voidType } from "./ir.js";
import { memberOf } from "./layout.js";

export const booleanType: Type = intType(1);

/** Negative numbers wrap. */
export function intConstant(bits: number, value: bigint | number): Operand {
  return { kind: "constant", type: intType(bits), bits: BigInt.asUintN(bits, BigInt(value)) };
}

export const zeroOf = (type: Type): Operand => ({ kind: "constant", type, bits: 0n });

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case "void":
      return b.kind === "void";
    case "int":
      return b.kind === "int" && a.bits === b.bits;
    case "float":
      return b.kind === "float" && a.format === b.format;
    case "pointer":
      return b.kind === "pointer" && a.space === b.space;
    case "array":
      return b.kind === "array" && a.count === b.count && sameType(a.element, b.element);
    case "struct":
      return b.kind === "struct" && a.packed === b.packed && sameTypes(a.fields, b.fields);
  }
}

export const sameTypes = (a: readonly Type[], b: readonly Type[]): boolean =>
  a.length === b.length && a.every((type, index) => sameType(type, b[index]));

/** Void for an operation with no result. */
export function resultTypeOf(operation: Operation): Type {
  switch (operation.op) {
    case "binary":
      return operation.left.type;
    case "fneg":
    case "freeze":
    case "atomicrmw":
      return operation.value.type;
    case "cast":
      return operation.to;
    case "icmp":
    case "fcmp":
      return booleanType;
    case "select":
      return operation.ifTrue.type;
    case "extractvalue":
      return operation.indices.reduce((type, index) => memberOf(type, index) ?? voidType, operation.aggregate.type);
    case "insertvalue":
      return operation.aggregate.type;
    case "getelementptr":
      return operation.base.type;
    case "cmpxchg":
      return { kind: "struct", fields: [operation.value.type, booleanType], packed: false };
    case "alloca":
      return { kind: "pointer", space: operation.space ?? 0 };
    case "load":
    case "phi":
    case "call":
    case "asm":
      return operation.type;
    default:
      return voidType;
  }
}

/** One for each edge, so a block may come twice. */
export function successorsOf(operation: Operation): string[] {
  switch (operation.op) {
    case "jump":
      return [operation.target];
    case "br":
      return [operation.ifTrue, operation.ifFalse];
    case "switch":
      return [operation.otherwise, ...operation.cases.map(({ target }) => target)];
    default:
      return [];
  }
}
