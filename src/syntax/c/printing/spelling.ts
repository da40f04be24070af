/** The C spelling of IR types and values. Integers are unsigned, so that arithmetic wraps as the IR's does. */
import { notModelled } from "../../diagnostic.js";
import { doubleValue, widenToDouble } from "../../float-literal.js";
import type { Computation, Operand, Type } from "../../ir.js";
import { bitsOf, type DataLayout, memberOf, offsetOf, sizeOf } from "../../layout.js";
import { printType } from "../../llvm/print.js";

export const notInC = (what: string): Error => notModelled(`${what} in a program for a C compiler`);

const integerNames = new Map([
  [8, "char"],
  [16, "short"],
  [32, "int"],
  [64, "long long"],
  [128, "__int128"],
]);
const symbols: Readonly<Record<string, string>> = {
  add: "+",
  sub: "-",
  mul: "*",
  div: "/",
  rem: "%",
  and: "&",
  or: "|",
  xor: "^",
  shl: "<<",
  shr: ">>",
  eq: "==",
  ne: "!=",
  lt: "<",
  le: "<=",
  gt: ">",
  ge: ">=",
};
const keywords =
  /^(?:auto|bool|break|case|char|const|continue|default|do|double|else|enum|extern|false|float|for|goto|if|inline|int|linux|long|register|return|short|signed|sizeof|static|struct|switch|true|typedef|union|unix|unsigned|void|volatile|while|asm)$/;

export class Spelling {
  private readonly typedefs = new Map<string, string>();
  private readonly locals = new Map<string, string>();

  constructor(readonly layout: DataLayout) {}

  declarations(): string[] {
    return [...this.typedefs].map(([definition, name]) => `typedef ${definition.replace("@", name)};`);
  }

  private typedef(definition: string, name = `type_${this.typedefs.size}`): string {
    if (!this.typedefs.has(definition)) this.typedefs.set(definition, name);
    return this.typedefs.get(definition) ?? name;
  }

  type(type: Type): string {
    switch (type.kind) {
      case "void":
        return "void";
      case "int": {
        if (type.bits === 1) return "_Bool";
        const name = integerNames.get(type.bits);
        if (!name || (type.bits === 128 && this.layout.pointerBytes < 8)) throw notInC(`the type i${type.bits}`);
        return `unsigned ${name}`;
      }
      case "float":
        if (type.format !== "float" && type.format !== "double") throw notInC(`the type ${type.format}`);
        return type.format;
      case "pointer":
        if (type.space !== 0) throw notInC(`the address space ${type.space}`);
        return "char *";
      case "array":
        return this.typedef(`${this.type(type.element)} @[${type.count}]`);
      case "struct": {
        const fields = type.fields.map((field, index) => `${this.type(field)} f${index};`);
        return this.typedef(`struct ${type.packed ? "__attribute__((packed)) " : ""}{ ${fields.join(" ")} } @`);
      }
    }
  }

  /** The IR may access any memory at any type, which C allows only through `may_alias`. */
  accessType(type: Type, align: number): string {
    if (type.kind === "array") throw notInC("an array as a value");
    const name = type.kind === "struct" ? undefined : `${printType(type)}_align${align}`;
    return this.typedef(`${this.type(type)} @ __attribute__((may_alias, aligned(${align})))`, name);
  }

  local(name: string): string {
    if (!this.locals.has(name)) this.locals.set(name, `v_${this.locals.size}`);
    return this.locals.get(name) ?? name;
  }

  /** A symbol that is no identifier keeps its name through an `asm` label. */
  symbol(name: string): { identifier: string; label: string } {
    if (/^[A-Za-z_]\w*$/.test(name) && !keywords.test(name)) return { identifier: name, label: "" };
    if (!/^[\w.$]+$/.test(name)) throw notInC(`the name ${JSON.stringify(name)}`);
    return { identifier: this.local(`@${name}`), label: ` __asm__("${name}")` };
  }

  reinterpret(text: string, from: Type, to: Type): string {
    if (from.kind === to.kind) return text;
    return `((union { ${this.type(from)} from; ${this.type(to)} to; }){${text}}).to`;
  }

  signed(text: string, type: Type): string {
    const bits = bitsOf(type, this.layout);
    return bits === 1 ? `(-(int)${text})` : `(signed ${integerNames.get(bits)})${text}`;
  }

  private constant(type: Type, bits: bigint): string {
    if (type.kind === "float") {
      const wide = widenToDouble(bits, type.format);
      const value = doubleValue(wide);
      const suffix = type.format === "float" ? "f" : "";
      const fraction = BigInt.asUintN(suffix ? 23 : 52, bits);
      const isQuiet = (wide >> 51n) & 1n;
      let magnitude = `${Math.abs(value).toExponential()}${suffix}`;
      if (!Number.isFinite(value))
        magnitude = fraction
          ? `__builtin_nan${isQuiet ? "" : "s"}${suffix}("0x${fraction.toString(16)}")`
          : `__builtin_inf${suffix}()`;
      return wide >> 63n ? `(-${magnitude})` : magnitude;
    }
    if (type.kind === "pointer") return `(char *)${bits}ul`;
    if (type.kind !== "int") return "{0}";
    if (bits >> 64n) return `((${this.type(type)})${bits >> 64n}ull << 64 | ${BigInt.asUintN(64, bits)}ull)`;
    return type.bits === 128 ? `(${this.type(type)})${bits}ull` : `${bits}${type.bits === 64 ? "ull" : "u"}`;
  }

  initialiser(operand: Operand): string {
    switch (operand.kind) {
      case "local":
        return this.local(operand.name);
      case "global":
        return `(char *)&${this.symbol(operand.name).identifier}`;
      case "constant":
        return this.constant(operand.type, operand.bits);
      case "undef":
        return this.constant(operand.type, 0n);
      case "aggregate":
        return `{${operand.elements.map((element) => this.initialiser(element)).join(", ")}}`;
      case "expression":
        return `(${this.type(operand.type)})(${this.computation(operand.operation)})`;
    }
  }

  value(operand: Operand): string {
    if (operand.type.kind === "array") throw notInC("an array as a value");
    const text = this.initialiser(operand);
    return text[0] === "{" ? `(${this.type(operand.type)})${text}` : text;
  }

  /** An operand of arithmetic, which C would otherwise promote to a signed `int`. */
  private number(operand: Operand, isSigned: boolean): string {
    const text = this.value(operand);
    if (isSigned) return this.signed(text, operand.type);
    if (operand.type.kind === "pointer") return `(__UINTPTR_TYPE__)${text}`;
    return operand.type.kind === "int" && operand.type.bits < 32 ? `(unsigned)${text}` : text;
  }

  private floatComparison(predicate: string, left: string, right: string): string {
    const unordered = `__builtin_isunordered(${left}, ${right})`;
    const fixed: Record<string, string> = { true: "1", false: "0", uno: unordered, ord: `!${unordered}` };
    const relation = `${left} ${symbols[predicate.slice(1)]} ${right}`;
    return fixed[predicate] ?? (predicate[0] === "o" ? `!${unordered} && ${relation}` : `${unordered} || ${relation}`);
  }

  private elementPointer({ element, base, indices }: Computation & { op: "getelementptr" }): string {
    let text = this.value(base);
    let type: Type = { kind: "array", count: 0, element };
    for (const index of indices) {
      const position =
        index.kind === "constant" ? Number(BigInt.asIntN(bitsOf(index.type, this.layout), index.bits)) : undefined;
      const member: Type = memberOf(type, position ?? 0) ?? type;
      if (position === undefined)
        text += ` + (__INTPTR_TYPE__)${this.number(index, true)} * ${sizeOf(member, this.layout)}`;
      else if (position !== 0) text += ` + ${offsetOf(type, position, this.layout)}`;
      type = member;
    }
    return text;
  }

  /** The result is right once it is converted to the computation's type. */
  computation(computation: Computation): string {
    const cut = (text: string, type: Type): string => (type.kind === "int" && type.bits === 1 ? `(${text}) & 1` : text);
    switch (computation.op) {
      case "binary": {
        const { operator, left, right } = computation;
        const isSigned = operator === "sdiv" || operator === "srem" || operator === "ashr";
        return cut(
          `${this.number(left, isSigned)} ${symbols[operator.slice(-3)]} ${this.number(right, isSigned)}`,
          left.type,
        );
      }
      case "icmp": {
        const { predicate, left, right } = computation;
        return `${this.number(left, predicate[0] === "s")} ${symbols[predicate.slice(-2)]} ${this.number(right, predicate[0] === "s")}`;
      }
      case "fcmp":
        return this.floatComparison(computation.predicate, this.value(computation.left), this.value(computation.right));
      case "fneg":
        return `-${this.value(computation.value)}`;
      case "freeze":
        return this.value(computation.value);
      case "select":
        return `${this.value(computation.condition)} ? ${this.value(computation.ifTrue)} : ${this.value(computation.ifFalse)}`;
      case "extractvalue":
        return this.value(computation.aggregate) + memberPath(computation.aggregate.type, computation.indices);
      case "insertvalue": {
        const { aggregate, value, indices } = computation;
        const change = `copy_${memberPath(aggregate.type, indices)} = ${this.value(value)}`;
        return `({ ${this.type(aggregate.type)} copy_ = ${this.value(aggregate)}; ${change}; copy_; })`;
      }
      case "getelementptr":
        return this.elementPointer(computation);
      case "cast": {
        const { operator, value, to } = computation;
        if (operator === "bitcast") return this.reinterpret(this.value(value), value.type, to);
        if (operator === "inttoptr") return `(char *)(__UINTPTR_TYPE__)${this.value(value)}`;
        if (operator === "fptosi") return this.signed(this.value(value), to);
        return cut(
          `(${this.type(to.kind === "int" && to.bits === 1 ? { kind: "int", bits: 8 } : to)})${this.number(value, operator[0] === "s")}`,
          to,
        );
      }
    }
  }
}

function memberPath(type: Type, [index, ...rest]: readonly number[]): string {
  if (index === undefined) return "";
  return (type.kind === "array" ? `[${index}]` : `.f${index}`) + memberPath(memberOf(type, index) ?? type, rest);
}
