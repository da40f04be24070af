/** The values of one function's IR names, and the operations that only compute. */

import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { Computation, GlobalVariable, Operand, Type } from "../../syntax/ir.js";
import { type DataLayout, memberOf, offsetOf, sizeOf, workgroupSpace } from "../../syntax/layout.js";
import {
  binary,
  type Comparison,
  compare,
  displaced,
  type IntegerOperator,
  isSet,
  resize,
  select,
  symbolAddress,
  widthOf,
} from "./arithmetic.js";
import type { Builder } from "./builder.js";
import { convert, floatBinary, floatCompare, floatToInteger, formatOf, integerToFloat, signMask } from "./floating.js";
import { type Scalar, symbolText } from "./steps.js";

/** A value is the list of its scalars: one, unless it is an aggregate. */
export type Datum = readonly (Scalar | Comparison)[];

export interface Leaf {
  readonly type: Type;
  readonly offset: number;
}

const mostLeaves = 1024;

export function leavesOf(type: Type, layout: DataLayout, offset = 0): Leaf[] {
  if (type.kind === "void") return [];
  if (type.kind !== "array" && type.kind !== "struct") return [{ type, offset }];
  if (sizeOf(type, layout) > mostLeaves || (type.kind === "array" && type.count > mostLeaves)) {
    throw notModelled(`an aggregate value of more than ${mostLeaves} bytes`);
  }
  const members = type.kind === "struct" ? type.fields : Array<Type>(type.count).fill(type.element);
  return members.flatMap((member, index) => leavesOf(member, layout, offset + offsetOf(type, index, layout)));
}

const spaceNames: Readonly<Record<number, string>> = { 1: "global", 3: "lds", 4: "global", 5: "private" };
export const spaceOf = (type: Type): string => (type.kind === "pointer" && spaceNames[type.space]) || "flat";

export class Values {
  private readonly locals = new Map<string, Datum>();
  readonly layout: DataLayout;

  constructor(
    readonly builder: Builder,
    private readonly globals: ReadonlyMap<string, GlobalVariable>,
  ) {
    this.layout = builder.context.hardware.layout;
  }

  define(name: string, datum: Datum): void {
    this.locals.set(name, datum);
  }

  datum(operand: Operand): Datum {
    const b = this.builder;
    switch (operand.kind) {
      case "local": {
        const datum = this.locals.get(operand.name);
        if (!datum) throw new InputError(undefined, `%${operand.name} is used where it is not defined`);
        return datum;
      }
      case "global":
        return [this.addressOf(operand.name, operand.type)];
      case "aggregate":
        return operand.elements.flatMap((element) => this.datum(element));
      case "expression":
        return this.compute(operand.operation);
      default: {
        const bits = operand.kind === "constant" ? operand.bits : 0n;
        return leavesOf(operand.type, this.layout).map(({ type }) => b.constant(widthOf(b, type), bits));
      }
    }
  }

  scalars(operand: Operand): Scalar[] {
    return this.datum(operand).map((part) => ("predicate" in part ? compare(this.builder, part) : part));
  }

  scalar(operand: Operand): Scalar {
    const part = this.datum(operand)[0];
    return part && "predicate" in part ? compare(this.builder, part) : part;
  }

  condition(operand: Operand): Comparison {
    const [part] = this.datum(operand);
    return "predicate" in part ? part : isSet(this.builder, part);
  }

  private addressOf(name: string, type: Type): Scalar {
    const b = this.builder;
    const global = this.globals.get(name);
    if (global?.pinnedAt !== undefined) return b.constant(widthOf(b, type), global.pinnedAt);
    if (global?.space === workgroupSpace) throw notModelled(`the workgroup variable @${name}, which has no address,`);
    if (global?.threadLocal) return b.compute("threadLocal", widthOf(b, type), { symbol: symbolText(name) });
    return symbolAddress(b, name);
  }

  compute(operation: Computation): Datum {
    const b = this.builder;
    switch (operation.op) {
      case "binary": {
        const { operator } = operation;
        const left = this.scalar(operation.left);
        const right = this.scalar(operation.right);
        if (operator[0] === "f") return [floatBinary(b, operator, formatOf(operation.left.type), left, right)];
        return [binary(b, operator as IntegerOperator, left, right)];
      }
      case "fneg": {
        const value = this.scalar(operation.value);
        return [binary(b, "xor", value, signMask(b, value))];
      }
      case "freeze":
        return this.datum(operation.value);
      case "cast":
        return [this.cast(operation)];
      case "icmp":
        return [
          { predicate: operation.predicate, left: this.scalar(operation.left), right: this.scalar(operation.right) },
        ];
      case "fcmp": {
        const pair = [this.scalar(operation.left), this.scalar(operation.right)];
        return [floatCompare(b, operation.predicate, formatOf(operation.left.type), pair)];
      }
      case "select": {
        const condition = this.scalar(operation.condition);
        const ifFalse = this.scalars(operation.ifFalse);
        return this.scalars(operation.ifTrue).map((ifTrue, index) => select(b, condition, ifTrue, ifFalse[index]));
      }
      case "extractvalue": {
        const [start, count] = this.rangeOf(operation.aggregate.type, operation.indices);
        return this.datum(operation.aggregate).slice(start, start + count);
      }
      case "insertvalue": {
        const [start, count] = this.rangeOf(operation.aggregate.type, operation.indices);
        return this.datum(operation.aggregate).toSpliced(start, count, ...this.datum(operation.value));
      }
      case "getelementptr":
        return [this.elementAddress(operation)];
    }
  }

  /** Where a member's scalars are among those of its aggregate. */
  private rangeOf(aggregate: Type, indices: readonly number[]): [start: number, count: number] {
    const count = (type: Type | undefined): number => (type ? leavesOf(type, this.layout).length : 0);
    let type = aggregate;
    let start = 0;
    for (const index of indices) {
      for (let before = 0; before < index; before++) start += count(memberOf(type, before));
      type = memberOf(type, index) ?? type;
    }
    return [start, count(type)];
  }

  private cast({ operator, value: operand, to }: Computation & { op: "cast" }): Scalar {
    if (operand.type.kind === "array" || to.kind === "array")
      throw notModelled("a bitcast of a vector in a built-in lowering");
    const b = this.builder;
    const value = this.scalar(operand);
    const bits = widthOf(b, to);
    switch (operator) {
      case "fptrunc":
      case "fpext":
        return convert(b, value, formatOf(operand.type), formatOf(to));
      case "fptoui":
      case "fptosi":
        return floatToInteger(b, value, formatOf(operand.type), bits, operator === "fptosi");
      case "uitofp":
      case "sitofp":
        return integerToFloat(b, value, formatOf(to), operator === "sitofp");
      default:
        if (operator === "addrspacecast") {
          if (bits > value.bits || spaceOf(operand.type) === "lds")
            return b.compute("flatAddress", bits, { value }, bits, ` ${spaceOf(operand.type)}`);
          if (bits === value.bits && spaceOf(to) === "lds") return b.compute("ldsAddress", bits, { value });
        }
        return resize(b, value, bits, operator === "sext" ? "sext" : "zext");
    }
  }

  private elementAddress(operation: Computation & { op: "getelementptr" }): Scalar {
    const b = this.builder;
    let base = this.scalar(operation.base);
    const { bits } = base;
    let type: Type = { kind: "array", count: 0, element: operation.element };
    let displacement = 0n;
    for (const operand of operation.indices) {
      const index = resize(b, this.scalar(operand), bits, "sext");
      const number = b.numberIn(index);
      const member: Type = memberOf(type, Number(number ?? 0)) ?? type;
      const size = sizeOf(member, this.layout);
      if (type.kind === "struct") displacement += BigInt(offsetOf(type, Number(number), this.layout));
      else if (number !== undefined) displacement += number * BigInt(size);
      else base = binary(b, "add", base, size === 1 ? index : binary(b, "mul", index, b.constant(bits, size)));
      type = member;
    }
    displacement = BigInt.asIntN(bits, displacement);
    if (displacement === 0n) return base;
    const wraps = displacement < 0n || !operation.flags?.some((flag) => flag === "inbounds" || flag.startsWith("nu"));
    return { bits, words: displaced(b, base, displacement).words, sum: { base, displacement, wraps } };
  }
}
