/** Integer operations of any width, from the primitives on one word. */
import { notModelled } from "../../syntax/diagnostic.js";
import { type BinaryOperator, type IntPredicate, intType, type Type } from "../../syntax/ir.js";
import { bitsOf } from "../../syntax/layout.js";
import type { Builder } from "./builder.js";
import type { Extension, Passed, Scalar, Word } from "./steps.js";

export type IntegerOperator = Exclude<BinaryOperator, `f${string}`>;

/** A comparison that is not yet made, so that a branch can make it. */
export interface Comparison {
  readonly predicate: IntPredicate;
  readonly left: Scalar;
  readonly right: Scalar;
}

type Predicates = Readonly<Record<IntPredicate, IntPredicate>>;

function pairsOf(text: string): Predicates {
  const pairs = text.split(" ").map((pair) => pair.split("/"));
  return Object.fromEntries([...pairs, ...pairs.map((pair) => pair.toReversed())]);
}

const opposite = pairsOf("eq/ne ult/uge ule/ugt slt/sge sle/sgt");
export const swapped: Predicates = pairsOf("eq/eq ne/ne ult/ugt ule/uge slt/sgt sle/sge");
export const negated = (test: Comparison): Comparison => ({ ...test, predicate: opposite[test.predicate] });

/** GCC's name for the mode of an integer, as the runtime's routines have it. */
export const modeOf: Readonly<Record<number, string>> = { 32: "si", 64: "di", 128: "ti" };
export const helperBits = (bits: number): number => Math.max(32, 2 ** Math.ceil(Math.log2(bits)));

export function callRoutine(b: Builder, name: string, values: readonly [Type, Scalar][], result?: Type): Scalar {
  const passed = (type: Type): Passed => ({ type, extension: type.kind === "int" ? "sext" : undefined });
  const signature = {
    parameters: values.map(([type]) => passed(type)),
    results: result ? [{ type: result }] : [],
    isLibrary: true,
  };
  const scalars = values.map(([, value]) => value);
  return b.generator.call(b, symbolAddress(b, name), signature, scalars)[0];
}

export const pointerBits = (b: Builder): number => 8 * b.context.hardware.layout.pointerBytes;
export const widthOf = (b: Builder, type: Type): number => bitsOf(type, b.context.hardware.layout);
export const asInteger = (value: Scalar): [Type, Scalar] => [intType(value.bits), value];

export function symbolAddress(b: Builder, name: string): Scalar {
  return { bits: pointerBits(b), words: [{ kind: "symbol", name, offset: 0n }] };
}

const wordsOf = (b: Builder, { bits, words }: Scalar): Scalar[] =>
  words.map((word) => ({ bits: b.containerOf(bits), words: [word] }));
const joined = (bits: number, parts: readonly Scalar[]): Scalar => ({
  bits,
  words: parts.map(({ words }) => words[0]),
});

export function resize(b: Builder, value: Scalar, bits: number, extension: Extension = "zext"): Scalar {
  if (bits === value.bits) return value;
  const number = b.numberIn(value);
  if (number !== undefined) return b.constant(bits, extension === "sext" ? BigInt.asIntN(value.bits, number) : number);
  const from = b.containerOf(value.bits);
  const to = b.containerOf(bits);
  if (bits < value.bits) {
    const [low] = wordsOf(b, value);
    if (from > to && b.context.templates.has("trunc")) return b.compute("trunc", from, { value: low }, bits);
    return { bits, words: value.words.slice(0, b.wordsIn(bits)) };
  }
  const parts = wordsOf(b, b.extended(value, extension));
  if (from < to) parts[0] = b.compute(extension, from, { value: parts[0] }, to);
  if (parts.length < b.wordsIn(bits)) {
    const top = parts[parts.length - 1];
    const filler = extension === "zext" ? b.constant(to, 0) : binary(b, "ashr", top, b.constant(to, to - 1));
    while (parts.length < b.wordsIn(bits)) parts.push(filler);
  }
  return { bits, words: joined(bits, parts).words, extended: extension };
}

/** Adds a constant, which needs no instruction where the linker or the frame gives the value. */
export function displaced(b: Builder, value: Scalar, displacement: bigint): Scalar {
  if (displacement === 0n) return value;
  const { bits, words } = value;
  const [word] = words;
  const number = b.numberIn(value);
  if (number !== undefined) return b.constant(bits, number + displacement);
  const isNear = displacement >= 0n && displacement < 0x4000n && words.length === 1;
  let moved: Word | undefined;
  if (isNear && word.kind === "symbol") moved = { ...word, offset: word.offset + displacement };
  if (isNear && word.kind === "frame" && displacement < b.localSize - word.offset) {
    moved = { ...word, offset: word.offset + Number(displacement) };
  }
  return moved ? { bits, words: [moved] } : binary(b, "add", value, b.constant(bits, displacement));
}

/** How each operator needs its operands extended, and the runtime's name for it. */
const needs: Readonly<Partial<Record<IntegerOperator, { left?: Extension; right?: Extension; helper: string }>>> = {
  mul: { helper: "mul" },
  udiv: { left: "zext", right: "zext", helper: "udiv" },
  urem: { left: "zext", right: "zext", helper: "umod" },
  sdiv: { left: "sext", right: "sext", helper: "div" },
  srem: { left: "sext", right: "sext", helper: "mod" },
  shl: { right: "zext", helper: "ashl" },
  lshr: { left: "zext", right: "zext", helper: "lshr" },
  ashr: { left: "sext", right: "zext", helper: "ashr" },
};

export function binary(b: Builder, operator: IntegerOperator, first: Scalar, second: Scalar): Scalar {
  const { bits } = first;
  const need = needs[operator];
  const left = need?.left ? b.extended(first, need.left) : first;
  const right = need?.right ? b.extended(second, need.right) : second;
  const quotient = operator === "urem" ? "udiv" : operator === "srem" ? "sdiv" : undefined;
  if (left.words.length === 1 && b.context.templates.has(quotient ?? operator)) {
    if (quotient) return binary(b, "sub", left, binary(b, "mul", binary(b, quotient, left, right), right));
    return b.compute(operator, b.containerOf(bits), { left, right }, bits);
  }
  if (!need) return wordByWord(b, operator, left, right);
  const isShift = operator === "shl" || operator === "lshr" || operator === "ashr";
  const count = isShift ? b.numberIn(right) : undefined;
  if (count !== undefined) return shiftByConstant(b, operator, left, Number(count % BigInt(bits)));
  const wide = helperBits(bits);
  if (!modeOf[wide]) throw notModelled(`${operator} of i${bits} in a built-in lowering`);
  const values = [resize(b, left, wide, need.left), resize(b, right, isShift ? 32 : wide, need.right)];
  return resize(b, callRoutine(b, `__${need.helper}${modeOf[wide]}3`, values.map(asInteger), intType(wide)), bits);
}

function wordByWord(b: Builder, operator: IntegerOperator, left: Scalar, right: Scalar): Scalar {
  const rights = wordsOf(b, right);
  let carry: Scalar | undefined;
  const parts = wordsOf(b, left).map((word, index) => {
    const partial = binary(b, operator, word, rights[index]);
    if (operator !== "add" && operator !== "sub") return partial;
    const whole = carry ? binary(b, operator, partial, resize(b, carry, word.bits)) : partial;
    const predicate = operator === "add" ? "ult" : "ugt";
    const out = compare(b, { predicate, left: partial, right: word });
    carry = carry ? binary(b, "or", out, compare(b, { predicate, left: whole, right: partial })) : out;
    return whole;
  });
  return joined(left.bits, parts);
}

function shiftByConstant(b: Builder, operator: IntegerOperator, value: Scalar, count: number): Scalar {
  const size = b.generator.wordBits;
  const words = wordsOf(b, value);
  const shift = (how: IntegerOperator, word: Scalar, by: number): Scalar => binary(b, how, word, b.constant(size, by));
  const above = operator === "ashr" ? shift("ashr", words[words.length - 1], size - 1) : b.constant(size, 0);
  const wordAt = (index: number): Scalar => words[index] ?? (index < 0 ? b.constant(size, 0) : above);
  const parts = words.map((_, index) => {
    const start = index * size + (operator === "shl" ? -count : count);
    const source = Math.floor(start / size);
    const rest = start - source * size;
    if (rest === 0) return wordAt(source);
    return binary(b, "or", shift("lshr", wordAt(source), rest), shift("shl", wordAt(source + 1), size - rest));
  });
  return joined(value.bits, parts);
}

/** An equivalent comparison of two whole words. */
function onOneWord(b: Builder, test: Comparison): Comparison {
  const { predicate } = test;
  const extension = predicate[0] === "s" ? "sext" : "zext";
  const lefts = wordsOf(b, b.extended(test.left, extension));
  const rights = wordsOf(b, b.extended(test.right, extension));
  if (lefts.length === 1) return { predicate, left: lefts[0], right: rights[0] };
  if (predicate === "eq" || predicate === "ne") {
    const differences = lefts.map((word, index) => binary(b, "xor", word, rights[index]));
    const left = differences.reduce((sum, word) => binary(b, "or", sum, word));
    return { predicate, left, right: b.constant(left.bits, 0) };
  }
  const at = (index: number, how: IntPredicate): Scalar =>
    compare(b, { predicate: how, left: lefts[index], right: rights[index] });
  const unsigned = predicate.replace("s", "u") as IntPredicate;
  let holds = at(0, unsigned);
  for (let index = 1; index < lefts.length; index++) {
    holds = select(b, at(index, "eq"), holds, at(index, index === lefts.length - 1 ? predicate : unsigned));
  }
  return onOneWord(b, isSet(b, holds));
}

export const isSet = (b: Builder, left: Scalar): Comparison => ({
  predicate: "ne",
  left,
  right: b.constant(left.bits, 0),
});

export function compare(b: Builder, test: Comparison): Scalar {
  const { predicate, left, right } = onOneWord(b, test);
  return {
    bits: 1,
    words: b.compute("compare", left.bits, { left, right }, 1, ` ${predicate}`).words,
    extended: "zext",
  };
}

export function branch(b: Builder, test: Comparison, target: string): void {
  const { predicate, left, right } = onOneWord(b, test);
  b.perform("branch", left.bits, { left, right, target }, ` ${predicate}`, { label: target });
}

export function select(b: Builder, bit: Scalar, ifTrue: Scalar, ifFalse: Scalar): Scalar {
  const condition = b.extended(bit, "zext");
  const rights = wordsOf(b, ifFalse);
  const parts = wordsOf(b, ifTrue).map((left, i) =>
    b.compute("select", left.bits, { condition, left, right: rights[i] }),
  );
  return joined(ifTrue.bits, parts);
}

export function choose(b: Builder, test: Comparison, ifTrue: Scalar, ifFalse: Scalar): Scalar {
  return select(b, compare(b, test), ifTrue, ifFalse);
}

export const invert = (b: Builder, value: Scalar): Scalar => binary(b, "xor", value, b.constant(value.bits, -1));
