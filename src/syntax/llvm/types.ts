import { intType, pointerType, type Type, voidType } from "../ir.js";
import type { DebugTypes } from "./debug-types.js";
import { type Token, type Tokens, Unmodelled } from "./tokens.js";

/** Anything may stand behind a typed pointer, so a type is refused only when a value needs it. */
type Written = Type | { readonly kind: "unmodelled"; readonly what: string };

const simpleTypes = new Map<string, Written>([
  ["void", voidType],
  ["ptr", pointerType],
  ...(["half", "bfloat", "float", "double"] as const).map((format): [string, Written] => [
    format,
    { kind: "float", format },
  ]),
  ...["fp128", "x86_fp80", "ppc_fp128", "x86_mmx", "x86_amx", "token", "metadata", "label", "opaque", "target"].map(
    (name): [string, Written] => [name, { kind: "unmodelled", what: `the type ${name}` }],
  ),
]);

const widestInteger = 1024;
export const longestVector = 64;
/** Named structs can double a type's size at each line, and consumers walk types as trees. */
const mostTypeNodes = 1 << 16;

export function startsType({ kind, text }: Token): boolean {
  if (kind === "word") return simpleTypes.has(text) || /^i\d+$/.test(text);
  return kind === "local" || (kind === "mark" && "[{<".includes(text));
}

export function readAddressSpace(tokens: Tokens): number | undefined {
  if (!tokens.accept("addrspace")) return undefined;
  tokens.expect("(");
  const space = tokens.takeCount("an address space");
  tokens.expect(")");
  return space;
}

export class TypeReader {
  /** Where the body of each named type starts. */
  readonly definitions = new Map<string, Token>();
  private readonly named = new Map<string, Written>();
  private readonly measures = new Map<Type, { nodes: number; depth: number }>();

  constructor(
    private readonly tokens: Tokens,
    readonly debug: DebugTypes,
  ) {}

  /** The type of a value. */
  read(): Type {
    const first = this.tokens.current;
    const type = this.readResult();
    if (type.kind === "void") throw this.tokens.error(first, "a value cannot have the type void");
    return type;
  }

  /**
   * The type of a value that is only moved, which may be a vector or an `fp128`. In memory a vector is an array. With
   * `isAnyLength` it may also have a length that is no power of two, as a plain access that an optimiser has merged may.
   */
  readMoved(isAnyLength = false): Type {
    return this.acceptMoved(isAnyLength) ?? this.read();
  }

  acceptMoved(isAnyLength = false): Type | undefined {
    const { tokens } = this;
    const first = tokens.current;
    let type: Type | undefined;
    if (tokens.accept("fp128")) type = { kind: "float", format: "fp128" };
    else if (tokens.sees("<") && tokens.following().kind === "number") {
      tokens.next();
      const count = tokens.takeCount("the length of the vector");
      tokens.expect("x");
      const element = this.read();
      tokens.expect(">");
      const isBytes = element.kind !== "int" || [8, 16, 32, 64].includes(element.bits);
      const isVector = Number.isInteger(Math.log2(count));
      if (isBytes && count <= longestVector && (isVector || isAnyLength))
        type = { kind: "array", count, element, isVector };
    }
    if (type && !["*", "addrspace", "("].some((mark) => tokens.sees(mark))) return type;
    tokens.current = first;
    return undefined;
  }

  /** A type that may be void. Of a function type, as a call may have, it gives the result. */
  readResult(): Type {
    const first = this.tokens.current;
    const type = this.readWritten();
    if (type.kind === "unmodelled") throw new Unmodelled(type.what, this.tokens.since(first));
    return type;
  }

  readWritten(): Written {
    const { tokens } = this;
    const name = tokens.has("local") ? tokens.next() : undefined;
    if (name && !this.definitions.has(name.text)) throw tokens.error(name, `the type %${name.text} is not defined`);
    let type = name ? undefined : this.readUnnamed();
    for (;;) {
      if (tokens.sees("(")) tokens.skip();
      else if (tokens.sees("*") || tokens.sees("addrspace")) {
        const space = readAddressSpace(tokens) ?? 0;
        if (type !== pointerType) tokens.expect("*");
        type = { kind: "pointer", space };
      } else return type ?? this.resolve(name?.text ?? "");
    }
  }

  private resolve(name: string): Written {
    const known = this.named.get(name);
    const body = this.definitions.get(name);
    if (known || !body) return known ?? voidType;
    this.named.set(name, { kind: "unmodelled", what: `the type %${name}, which contains itself,` });
    const type = this.tokens.visit(body, () => this.tokens.nested(() => this.readWritten()));
    const shape = type.kind === "struct" ? this.debug.ofNamedType(name) : undefined;
    if (shape) Object.assign(type, { shape });
    this.named.set(name, type);
    return type;
  }

  private readUnnamed(): Written {
    const { tokens } = this;
    const first = tokens.current;
    if (!startsType(first)) throw tokens.expected("a type");
    if (first.text === "<" && tokens.following().text !== "{") {
      tokens.skip();
      return { kind: "unmodelled", what: "a vector type" };
    }
    tokens.next();
    if (first.kind === "mark") return tokens.nested(() => this.readAggregate(first));
    const simple = simpleTypes.get(first.text);
    if (simple) return simple;
    const bits = Number(first.text.slice(1));
    if (bits === 0) throw tokens.error(first, "an integer type needs at least one bit");
    return bits > widestInteger ? { kind: "unmodelled", what: `the type ${first.text}` } : intType(bits);
  }

  private readAggregate(open: Token): Written {
    const { tokens } = this;
    const packed = open.text === "<";
    if (packed) tokens.expect("{");
    const count = open.text === "[" ? tokens.takeCount("the length of the array") : undefined;
    if (count !== undefined) tokens.expect("x");
    const members = count === undefined ? tokens.list("}", () => this.readWritten()) : [this.readWritten()];
    if (count !== undefined) tokens.expect("]");
    if (packed) tokens.expect(">");

    const fields: Type[] = [];
    const measure = { nodes: 1, depth: 1 };
    for (const member of members) {
      if (member.kind === "unmodelled") return member;
      if (member.kind === "void") throw tokens.error(open, "an array or a struct cannot hold void");
      fields.push(member);
      measure.nodes += this.measures.get(member)?.nodes ?? 1;
      measure.depth = Math.max(measure.depth, 1 + (this.measures.get(member)?.depth ?? 0));
    }
    if (measure.nodes > mostTypeNodes || measure.depth > tokens.limits.nesting) {
      return { kind: "unmodelled", what: `a type of over ${mostTypeNodes} fields or ${tokens.limits.nesting} levels` };
    }
    const type: Type =
      count === undefined ? { kind: "struct", fields, packed } : { kind: "array", count, element: fields[0] };
    this.measures.set(type, measure);
    return type;
  }
}
