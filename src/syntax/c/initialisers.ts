import { notModelled } from "../diagnostic.js";
import type { Operand, Type } from "../ir.js";
import { alignOf, alignUp, sizeOf } from "../layout.js";
import { sameType, zeroOf } from "../typing.js";
import { readAssignment, readConstant } from "./expressions.js";
import { isConstant } from "./fold.js";
import { needsClang } from "./headers.js";
import { readStringBytes } from "./literals.js";
import { type CType, findField, irTypeOf, isScalar } from "./types.js";
import type { Unit, Value } from "./unit.js";
import { convert, fillObject, initialise, intValue, placeAt, rvalue, sizeIn, temporary } from "./values.js";

/** An object's type, with the length of `int a[]` filled in, and its parts by byte offset. The rest is zero. */
export interface Initialiser {
  readonly type: CType;
  readonly parts: ReadonlyMap<number, Value>;
}

const longestInitialisedArray = 1 << 16;

class InitialiserReader {
  readonly parts = new Map<number, Value>();
  /** An expression that was read to see whether it is a whole struct, and that starts a list without braces. */
  private pending: Value | undefined;

  constructor(private readonly unit: Unit) {}

  private memberOf(type: CType, index: number): { type: CType; offset: number } | undefined {
    if (type.kind === "record") return type.record.body?.fields[index];
    if (type.kind !== "array") return index === 0 ? { type, offset: 0 } : undefined;
    const isInside = index >= 0 && index < Math.min(type.count ?? Infinity, longestInitialisedArray);
    return isInside ? { type: type.element, offset: index * sizeIn(this.unit, type.element) } : undefined;
  }

  private seesDesignator(): boolean {
    return !this.pending && (this.unit.cursor.sees(".") || this.unit.cursor.sees("["));
  }

  private readDesignator(type: CType): number {
    const { cursor } = this.unit;
    if (cursor.sees(".")) {
      const { text } = cursor.peek(1);
      const fields = (type.kind === "record" && type.record.body?.fields) || [];
      const index = fields.findIndex((field) => field.name === text || (!field.name && findField(field.type, text)));
      // The designator of an anonymous member's field is left for that member to read.
      if (fields[index]?.name) cursor.index += 2;
      return index;
    }
    cursor.expect("[");
    const index = Number(readConstant(this.unit));
    cursor.expect("]");
    return index;
  }

  /** Gives the number of elements reached. A list without braces ends where its object is full. */
  private readList(type: CType, offset: number, isBraced: boolean): number {
    const { cursor } = this.unit;
    let count = 0;
    for (let index = 0; this.pending || !cursor.sees("}"); index++) {
      const isDesignated = this.seesDesignator();
      if (isDesignated) index = this.readDesignator(type);
      const member = this.memberOf(type, index);
      if (!member) throw cursor.error("the object has no such member to initialise", cursor.peek());
      if (isDesignated && !this.seesDesignator()) cursor.expect("=");
      cursor.nested(() => this.read(member.type, offset + member.offset));
      count = Math.max(count, index + 1);
      const isFull = !this.memberOf(type, index + 1) || (type.kind === "record" && type.record.isUnion);
      if (!isBraced && (isFull || [".", "[", "}"].includes(cursor.peek(1).text))) break;
      if (!cursor.accept(",")) break;
    }
    return count;
  }

  read(type: CType, offset: number): number {
    const { unit } = this;
    const { cursor } = unit;
    if (!this.pending && cursor.accept("{")) {
      const count = this.readList(type, offset, true);
      cursor.expect("}");
      return count;
    }
    if (this.seesDesignator()) return this.readList(type, offset, false);
    if (!this.pending && type.kind === "array" && sizeIn(unit, type.element) === 1 && cursor.peek().kind === "string") {
      const bytes = [...readStringBytes(unit), 0].slice(0, type.count);
      for (const [index, byte] of bytes.entries())
        this.parts.set(offset + index, convert(unit, intValue(byte), type.element));
      return bytes.length;
    }
    if (type.kind === "array") return this.readList(type, offset, false);
    this.pending ??= rvalue(unit, readAssignment(unit));
    const given = this.pending.type;
    if (type.kind === "record" && !(given.kind === "record" && given.record === type.record))
      return this.readList(type, offset, false);
    this.parts.set(offset, convert(unit, this.pending, type));
    this.pending = undefined;
    return 1;
  }
}

export function readInitialiser(unit: Unit, type: CType): Initialiser {
  const reader = new InitialiserReader(unit);
  const count = reader.read(type, 0);
  return { type: type.kind === "array" ? { ...type, count: type.count ?? count } : type, parts: reader.parts };
}

export function storeInitialiser(unit: Unit, place: Value, { parts }: Initialiser): void {
  const filled = [...parts.values()].reduce((bytes, part) => bytes + sizeIn(unit, part.type), 0);
  if (isScalar(place.type) && parts.size === 0) initialise(unit, place, intValue(0));
  else if (filled < sizeIn(unit, place.type)) fillObject(unit, place);
  for (const [offset, part] of parts) initialise(unit, placeAt(unit, place, offset, part.type), part);
}

export function readCompoundLiteral(unit: Unit, type: CType): Value {
  const initialiser = readInitialiser(unit, type);
  const place = temporary(unit, initialiser.type);
  storeInitialiser(unit, place, initialiser);
  return place;
}

/** The initial value of a global. */
export function constantOf(unit: Unit, { type: whole, parts }: Initialiser): Operand {
  const { layout } = unit.platform;
  const left = new Map([...parts].filter(([, { operand }]) => operand.kind !== "constant" || operand.bits !== 0n));
  if ([...left.values()].some((part) => part.isPlace || !isConstant(part.operand))) {
    throw unit.cursor.error("the initial value of a global must be a constant");
  }
  const offsets = [...left.keys()].sort((a, b) => b - a);
  const build = (type: Type, offset: number): Operand => {
    while (offsets.length > 0 && offsets[offsets.length - 1] < offset) offsets.pop();
    if ((offsets.at(-1) ?? Infinity) >= offset + sizeOf(type, layout)) return zeroOf(type);
    if (type.kind === "array" || type.kind === "struct") {
      const members: readonly Type[] = type.kind === "array" ? new Array(type.count).fill(type.element) : type.fields;
      let end = 0;
      const elements = members.map((member) => {
        const start = alignUp(end, alignOf(member, layout));
        end = start + sizeOf(member, layout);
        return build(member, offset + start);
      });
      return { kind: "aggregate", type, elements };
    }
    const operand = left.get(offset)?.operand;
    return operand && sameType(operand.type, type) && left.delete(offset) ? operand : zeroOf(type);
  };
  const initial = build(irTypeOf(whole), 0);
  if (left.size > 0)
    throw notModelled(
      "a global union that starts with a member other than its widest",
      unit.cursor.spanOf(),
      needsClang,
    );
  return initial;
}
