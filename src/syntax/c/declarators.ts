/** The types that declarations spell. */
import { notModelled } from "../diagnostic.js";
import { lookUp } from "./declarations.js";
import { readConstant, readExpression } from "./expressions.js";
import { needsClang } from "./headers.js";
import { charType } from "./literals.js";
import { longBits } from "./platform.js";
import type { Token } from "./tokens.js";
import {
  alignOfC,
  type CRecord,
  type CType,
  cBool,
  cInt,
  cVoid,
  type FunctionType,
  integer,
  isComplete,
  layOut,
  type Member,
  pointerTo,
  type Qualifiers,
  qualifiedAs,
} from "./types.js";
import type { Unit } from "./unit.js";
import { intValue, sizeIn } from "./values.js";

const wordsOf = (text: string): Set<string> => new Set(text.split(" "));
const qualifiers = new Map<string, Qualifiers>([
  ["const", { constant: true }],
  ["volatile", { volatile: true }],
  ["__volatile__", { volatile: true }],
  ["_Atomic", { atomic: true }],
  ...["restrict", "__restrict", "__restrict__"].map((word): [string, Qualifiers] => [word, {}]),
]);
const storageWords = wordsOf(
  "typedef static extern _Thread_local __thread auto register inline __inline __inline__ __forceinline _Noreturn",
);
const basicWords = wordsOf("void _Bool char short int long signed unsigned float double __int64 __int128");
const otherWords = wordsOf(
  "struct union enum typeof __typeof__ __typeof _Alignas __attribute__ _Complex _Float16 __bf16 _BitInt",
);
const specifierWords = new Set([...basicWords, ...qualifiers.keys(), ...storageWords, ...otherWords]);
const harmlessAttributes = wordsOf(
  "unused used noinline always_inline noreturn may_alias cold hot nonnull warn_unused_result visibility noipa noclone fallthrough",
);

const largestObject = 1 << 26;
const mostDimensions = 64;

export function startsType(unit: Unit, token: Token): boolean {
  const { kind, text } = token;
  if (kind !== "word") return false;
  return specifierWords.has(text) || lookUp(unit, token)?.kind === "type";
}

function readAlignment(unit: Unit): number {
  const { cursor } = unit;
  const align = cursor.parenthesised(() =>
    startsType(unit, cursor.peek()) ? alignOfC(readTypeName(unit), unit.platform.layout) : Number(readConstant(unit)),
  );
  if (!Number.isInteger(Math.log2(align)) || align > 1 << 16)
    throw cursor.error("an alignment is a power of two, up to 65536");
  return align;
}

/** Gives the alignment that the attributes ask for. */
export function readAttributes(unit: Unit): number {
  const { cursor } = unit;
  let align = 1;
  if (!cursor.sees("__attribute__")) return align;
  const readOne = (): void => {
    const token = cursor.take("word", "an attribute");
    const name = token.text.replace(/^__|__$/g, "");
    if (name === "aligned") align = Math.max(align, cursor.sees("(") ? readAlignment(unit) : 16);
    else if (!harmlessAttributes.has(name))
      throw notModelled(`the attribute ${name}`, cursor.spanOf(token), needsClang);
    else if (cursor.sees("(")) cursor.group();
  };
  const readAll = (): void => {
    do readOne();
    while (cursor.accept(","));
  };
  while (cursor.accept("__attribute__")) cursor.parenthesised(() => cursor.parenthesised(readAll));
  return align;
}

function basicType(unit: Unit, words: readonly string[]): CType {
  const has = (word: string): boolean => words.includes(word);
  if (has("void")) return cVoid;
  if (has("_Bool")) return cBool;
  if (has("double") && has("long")) throw notModelled("long double", unit.cursor.spanOf());
  if (has("float") || has("double")) return { kind: "float", bits: has("float") ? 32 : 64 };
  if (words.length === 1 && has("char")) return charType(unit);
  const longs = words.filter((word) => word === "long").length;
  const narrow = has("char") ? 8 : has("short") ? 16 : 32;
  const bits = has("__int128")
    ? 128
    : longs > 1 || has("__int64")
      ? 64
      : longs === 1
        ? longBits(unit.platform)
        : narrow;
  return integer(bits, !has("unsigned"));
}

function readEnum(unit: Unit): CType {
  const { cursor } = unit;
  const tag = cursor.peek().kind === "word" ? `enum ${cursor.next().text}` : "enum";
  if (!cursor.accept("{")) {
    const known = unit.find(tag);
    return known?.kind === "type" ? known.type : cInt;
  }
  let signed = false;
  for (let value = 0n; !cursor.accept("}"); value++) {
    const name = cursor.take("word", "an enumerator");
    if (cursor.accept("=")) value = readConstant(unit);
    if (BigInt.asIntN(32, value) !== value) throw cursor.error(`${name.text} does not fit in an int`, name);
    signed ||= value < 0n;
    unit.innermost.set(name.text, { kind: "value", value: intValue(value) });
    if (!cursor.sees("}")) cursor.expect(",");
  }
  const type = integer(32, signed);
  unit.innermost.set(tag, { kind: "type", type });
  return type;
}

function readMembers(unit: Unit): Member[] {
  const { cursor } = unit;
  const members: Member[] = [];
  while (!cursor.accept("}")) {
    const specifiers = readSpecifiers(unit);
    do {
      const { name, type } = readDeclarator(unit, specifiers.type);
      if (cursor.sees(":")) throw notModelled("a bit-field", cursor.spanOf(), needsClang);
      if (!isComplete(type) && type.kind !== "array") throw cursor.error("the size of this member is not known");
      const align = Math.max(specifiers.align, readAttributes(unit), alignOfC(type, unit.platform.layout));
      members.push({ name: name?.text ?? "", type, align });
    } while (cursor.accept(","));
    cursor.expect(";");
  }
  return members;
}

function readRecord(unit: Unit, keyword: string): CType {
  const { cursor } = unit;
  const leading = readAttributes(unit);
  const tag = cursor.peek().kind === "word" ? `${keyword} ${cursor.next().text}` : undefined;
  const known = tag && (cursor.sees("{") ? unit.innermost.get(tag) : unit.find(tag));
  const record: CRecord =
    known && known.kind === "type" && known.type.kind === "record"
      ? known.type.record
      : { isUnion: keyword === "union", name: tag?.slice(keyword.length + 1) };
  const type: CType = { kind: "record", record };
  if (tag && !known) unit.innermost.set(tag, { kind: "type", type });
  if (tag && !cursor.sees("{")) return type;
  cursor.expect("{");
  const members = cursor.nested(() => readMembers(unit));
  if (record.body) throw cursor.error(`${tag} is defined twice`);
  record.body = layOut(members, record, Math.max(leading, readAttributes(unit)), unit.platform.layout);
  if (record.body.depth > cursor.limits.nesting || record.body.leaves > 1 << 16)
    throw cursor.error(`this ${keyword} has too many members`);
  return checkSize(unit, type);
}

function checkSize(unit: Unit, type: CType): CType {
  if (sizeIn(unit, type) > largestObject) throw unit.cursor.error(`an object may have at most ${largestObject} bytes`);
  return type;
}

export interface Specifiers {
  readonly type: CType;
  readonly storage: readonly string[];
  readonly align: number;
}

function readNamedType(unit: Unit): CType | undefined {
  const { cursor } = unit;
  const token = cursor.peek();
  if (!startsType(unit, token)) return undefined;
  const { text } = cursor.next();
  if (text === "struct" || text === "union") return readRecord(unit, text);
  if (text === "enum") return readEnum(unit);
  if (text === "_Atomic")
    return qualifiedAs(
      cursor.parenthesised(() => readTypeName(unit)),
      { atomic: true },
    );
  const binding = lookUp(unit, token);
  if (binding?.kind === "type") return binding.type;
  if (!text.includes("typeof")) throw notModelled(`the type ${text}`, cursor.spanOf(token), needsClang);
  return cursor.parenthesised(() =>
    startsType(unit, cursor.peek()) ? readTypeName(unit) : unit.unevaluated(() => readExpression(unit)).type,
  );
}

export function readSpecifiers(unit: Unit): Specifiers {
  const { cursor } = unit;
  const words: string[] = [];
  const storage: string[] = [];
  let qualified: Qualifiers | undefined;
  let named: CType | undefined;
  let align = 1;
  for (;;) {
    const { text } = cursor.peek();
    if (!specifierWords.has(text) && (named || words.length > 0)) break;
    if (basicWords.has(text)) words.push(cursor.next().text);
    else if (storageWords.has(text)) storage.push(cursor.next().text);
    else if (text === "__attribute__") align = Math.max(align, readAttributes(unit));
    else if (cursor.accept("_Alignas")) align = Math.max(align, readAlignment(unit));
    else if (qualifiers.has(text) && !(text === "_Atomic" && cursor.peek(1).text === "(")) {
      qualified = { ...qualified, ...qualifiers.get(cursor.next().text) };
    } else {
      const found = named || words.length > 0 ? undefined : readNamedType(unit);
      if (!found) break;
      named = found;
    }
  }
  if (!named && words.length === 0) throw cursor.expected("a type");
  const type = named ?? basicType(unit, words);
  return { type: qualified ? qualifiedAs(type, qualified) : type, storage, align };
}

export function readFunctionType(unit: Unit, returns: CType): FunctionType {
  const { cursor } = unit;
  const parameters: { name?: string; type: CType }[] = [];
  let variadic = false;
  if (returns.kind === "array" || returns.kind === "function")
    throw cursor.error(`a function cannot return this ${returns.kind}`);
  cursor.parenthesised(() => {
    if (cursor.sees("void") && cursor.peek(1).text === ")") cursor.next();
    if (cursor.sees(")")) return;
    do {
      variadic = cursor.accept("...");
      if (variadic) return;
      const { name, type } = readDeclarator(unit, readSpecifiers(unit).type);
      readAttributes(unit);
      if (type.kind === "void") throw cursor.error("a parameter cannot be void");
      const decayed =
        type.kind === "array" ? pointerTo(type.element) : type.kind === "function" ? pointerTo(type) : type;
      parameters.push({ name: name?.text, type: decayed });
    } while (cursor.accept(","));
  });
  return { kind: "function", returns, parameters, variadic };
}

function readSuffixes(unit: Unit, base: CType): CType {
  const { cursor } = unit;
  if (cursor.sees("(")) return readFunctionType(unit, base);
  if (!cursor.accept("[")) return base;
  const count = cursor.sees("]") ? undefined : Number(readConstant(unit));
  if (count !== undefined && (count < 0 || count > largestObject))
    throw cursor.error(`an array cannot have ${count} elements`);
  cursor.expect("]");
  const element = cursor.nested(() => readSuffixes(unit, base));
  if (!isComplete(element)) throw cursor.error("the size of this array's elements is not known");
  let dimensions = 1;
  for (let inner = element; inner.kind === "array"; inner = inner.element) dimensions++;
  if (dimensions > mostDimensions) throw cursor.error(`an array has at most ${mostDimensions} dimensions`);
  return checkSize(unit, { kind: "array", element, count });
}

/** The name is absent in an abstract declarator. */
export function readDeclarator(unit: Unit, base: CType): { name?: Token; type: CType } {
  const { cursor } = unit;
  let type = base;
  while (cursor.accept("*")) {
    type = pointerTo(type);
    while (qualifiers.has(cursor.peek().text)) type = { ...type, ...qualifiers.get(cursor.next().text) };
  }
  if (cursor.sees("(") && cursor.peek(1).text !== ")" && !startsType(unit, cursor.peek(1))) {
    const inner = cursor.group();
    const outer = readSuffixes(unit, type);
    return cursor.within(inner, () => readDeclarator(unit, outer));
  }
  const name = cursor.peek().kind === "word" && !cursor.sees("__attribute__") ? cursor.next() : undefined;
  return { name, type: readSuffixes(unit, type) };
}

export function readTypeName(unit: Unit): CType {
  const { name, type } = readDeclarator(unit, readSpecifiers(unit).type);
  if (name) throw unit.cursor.error(`unexpected name ${name.text} in a type`, name);
  return type;
}
