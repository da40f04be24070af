import { listWithOr } from "../diagnostic.js";
import {
  floatUpdates,
  integerUpdates,
  isVector,
  type MemoryOperation,
  type Operand,
  type Operation,
  type Ordering,
  orderings,
  type Type,
} from "../ir.js";
import { defaultLayout, sizeOf } from "../layout.js";
import { legalOrderings } from "../orderings.js";
import { unknownName } from "../unknown-name.js";
import { acceptComma } from "./computations.js";
import { type Context, checkKind, type ScalarKind } from "./context.js";
import { readMovedOperand, readOperand, readOperandLike, readTypedOperand } from "./operands.js";
import { printType } from "./print.js";
import { type Token, type Tokens, Unmodelled, unescaped } from "./tokens.js";
import { readAddressSpace } from "./types.js";

const orderedThings: Readonly<Record<keyof typeof legalOrderings, string>> = {
  load: "an atomic load",
  store: "an atomic store",
  atomicrmw: "an atomicrmw",
  cmpxchg: "a cmpxchg",
  failure: "the failure order of a cmpxchg",
  fence: "a fence",
};

function readOrdering(tokens: Tokens, use: keyof typeof legalOrderings): Ordering {
  const legal = legalOrderings[use];
  const order = orderings.find((known) => tokens.sees(known));
  if (!order) throw tokens.expected(`an ordering (${listWithOr(legal)})`);
  if (!legal.includes(order)) {
    throw tokens.error(tokens.current, `${orderedThings[use]} cannot be ${order}`, `use ${listWithOr(legal)}`);
  }
  tokens.next();
  return order;
}

function readScope(tokens: Tokens): string | undefined {
  if (tokens.accept("singlethread")) return "singlethread";
  if (!tokens.accept("syncscope")) return undefined;
  tokens.expect("(");
  const scope = unescaped(tokens.take("string", "the name of a scope, in quotes").text);
  tokens.expect(")");
  return scope || undefined;
}

const isPowerOfTwo = (value: number): boolean => Number.isInteger(Math.log2(value));

export function readAlignment(tokens: Tokens): number {
  tokens.expect("align");
  const at = tokens.current;
  const align = tokens.takeCount("an alignment");
  if (!isPowerOfTwo(align)) throw tokens.error(at, "an alignment must be a power of two");
  return align;
}

const readTrailingAlignment = (tokens: Tokens): number | undefined =>
  acceptComma(tokens) ? readAlignment(tokens) : undefined;

function readAddress(context: Context, opcode: Token): Operand {
  const at = context.tokens.current;
  const address = readTypedOperand(context);
  checkKind(context, at, `the address of ${opcode.text}`, address, ["pointer"]);
  return address;
}

function checkAtomicType(context: Context, at: Token, user: string, type: Type, kinds: readonly ScalarKind[]): void {
  if (isVector(type) && (sizeOf(type, defaultLayout) > 16 || !kinds.includes("float")))
    throw new Unmodelled(`${user} of ${printType(type)}`, context.tokens.spanOf(at));
  checkKind(context, at, user, { type: isVector(type) ? type.element : type }, kinds);
  if (type.kind === "int" && (type.bits < 8 || !isPowerOfTwo(type.bits))) {
    throw context.tokens.error(
      at,
      `the size of an atomic access must be a power of two bytes, and i${type.bits} is not`,
    );
  }
}

const anyScalar: readonly ScalarKind[] = ["int", "float", "pointer"];

function readLoadOrStore(context: Context, opcode: Token): MemoryOperation {
  const { tokens } = context;
  const op = opcode.text === "load" ? "load" : "store";
  const isAtomic = tokens.accept("atomic");
  const volatile = tokens.accept("volatile") || undefined;
  const at = tokens.current;
  const type = context.types.readMoved(!isAtomic);
  const value = op === "store" ? readOperand(context, type) : undefined;
  tokens.expect(",");
  const address = readAddress(context, opcode);
  if (isAtomic) checkAtomicType(context, at, orderedThings[op], type, anyScalar);
  else if (orderings.some((order) => tokens.sees(order))) {
    throw tokens.error(tokens.current, `only an atomic ${op} has an ordering`, `write "${op} atomic"`);
  }
  const scope = isAtomic ? readScope(tokens) : undefined;
  const order = isAtomic ? readOrdering(tokens, op) : undefined;
  const access = { address, scope, order, volatile, align: readTrailingAlignment(tokens) };
  return value ? { op: "store", value, ...access } : { op: "load", type, ...access };
}

const updates = [...integerUpdates, ...floatUpdates];

function readUpdate(context: Context, opcode: Token): MemoryOperation {
  const { tokens } = context;
  const volatile = tokens.accept("volatile") || undefined;
  const name = tokens.take("word", "an operation");
  const operator = updates.find((known) => known === name.text);
  if (/^fm..imumnum$/.test(name.text)) throw new Unmodelled(`atomicrmw ${name.text}`, tokens.spanOf(name));
  if (!operator) throw unknownName("atomicrmw operation", name.text, updates, tokens.spanOf(name));
  const address = readAddress(context, opcode);
  tokens.expect(",");
  const at = tokens.current;
  const value = readMovedOperand(context);
  const kinds = operator === "xchg" ? anyScalar : ([operator[0] === "f" ? "float" : "int"] as const);
  checkAtomicType(context, at, `atomicrmw ${operator}`, value.type, kinds);
  const scope = readScope(tokens);
  const order = readOrdering(tokens, "atomicrmw");
  return { op: "atomicrmw", operator, address, value, scope, order, volatile, align: readTrailingAlignment(tokens) };
}

function readCompareExchange(context: Context, opcode: Token): MemoryOperation {
  const { tokens } = context;
  const weak = tokens.accept("weak") || undefined;
  const volatile = tokens.accept("volatile") || undefined;
  const address = readAddress(context, opcode);
  tokens.expect(",");
  const at = tokens.current;
  const expected = readTypedOperand(context);
  checkAtomicType(context, at, "cmpxchg", expected.type, ["int", "pointer"]);
  tokens.expect(",");
  const value = readOperandLike(context, expected.type);
  const scope = readScope(tokens);
  const order = readOrdering(tokens, "cmpxchg");
  const failureOrder = readOrdering(tokens, "failure");
  const align = readTrailingAlignment(tokens);
  return { op: "cmpxchg", address, expected, value, scope, order, failureOrder, weak, volatile, align };
}

function readAlloca(context: Context, opcode: Token): Operation {
  const { tokens } = context;
  tokens.accept("inalloca");
  const type = context.types.readMoved();
  let count: Operand | undefined;
  let align: number | undefined;
  let space: number | undefined;
  while (acceptComma(tokens)) {
    if (tokens.sees("align")) align = readAlignment(tokens);
    else if (tokens.sees("addrspace")) space = readAddressSpace(tokens);
    else count = readTypedOperand(context);
  }
  if (count) checkKind(context, opcode, "the count of alloca", count, ["int"]);
  return { op: "alloca", type, count, align, space };
}

export const memoryReaders: Readonly<Record<string, (context: Context, opcode: Token) => Operation>> = {
  load: readLoadOrStore,
  store: readLoadOrStore,
  atomicrmw: readUpdate,
  cmpxchg: readCompareExchange,
  alloca: readAlloca,
  fence: ({ tokens }) => ({ op: "fence", scope: readScope(tokens), order: readOrdering(tokens, "fence") }),
};
