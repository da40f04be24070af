/** The instructions that take operands from the stack and leave results there, by the specification's names. */
import { Annotation } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { copyMemory, fillMemory } from "../../semantics/runtime/memory.js";
import * as float from "../../semantics/values/float.js";
import * as int from "../../semantics/values/integer.js";
import { applyUpdate, formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { FloatPredicate, UpdateOperator } from "../../syntax/ir.js";
import { type Binary, entryOf, expected, type Unary, unknownInstruction } from "../loader/decoder.js";
import { compareMark, integerMark } from "./accesses.js";

export interface Operation {
  /** The width of each operand, or 0 for any. */
  readonly takes: readonly number[];
  readonly gives: number;
  readonly run: (thread: Thread, operands: readonly Value[]) => readonly Value[];
}

/** Gives the number that an immediate stands for. */
export type Evaluate = (text: string) => bigint;

const pure = (takes: number[], compute: (...operands: Value[]) => Value): Operation => ({
  takes,
  gives: 1,
  run: (_, operands) => [compute(...operands)],
});
const asFlag = (bit: Value): Value => int.zext(bit, 32);
const counted =
  (shift: Binary): Binary =>
  (a, count) =>
    shift(a, int.and(count, constant(count.width, a.width - 1)));

const integerBinary: Readonly<Record<string, Binary>> = {
  add: int.add,
  sub: int.sub,
  mul: int.mul,
  and: int.and,
  or: int.or,
  xor: int.xor,
  shl: counted(int.shl),
  shr_u: counted(int.lshr),
  shr_s: counted(int.ashr),
  rotl: int.rotl,
  rotr: int.rotr,
};
const divisions: Readonly<Record<string, Binary>> = {
  div_u: int.udiv,
  div_s: int.sdiv,
  rem_u: int.urem,
  rem_s: int.srem,
};
const integerTests: Readonly<Record<string, Binary>> = {
  eq: int.eq,
  ne: int.ne,
  lt_u: int.ult,
  le_u: int.ule,
  gt_u: int.ugt,
  ge_u: int.uge,
  lt_s: int.slt,
  le_s: int.sle,
  gt_s: int.sgt,
  ge_s: int.sge,
};
const integerUnary: Readonly<Record<string, Unary>> = {
  clz: int.countLeadingZeros,
  ctz: int.countTrailingZeros,
  popcnt: int.countOnes,
  eqz: (a) => asFlag(int.isZero(a)),
  extend8_s: (a) => int.sext(int.trunc(a, 8), a.width),
  extend16_s: (a) => int.sext(int.trunc(a, 16), a.width),
  extend32_s: (a) => int.sext(int.trunc(a, 32), a.width),
};

function integerOperation(name: string, bits: number): Operation | undefined {
  const [binary, division, test] = [integerBinary, divisions, integerTests].map((table) => entryOf(table, name));
  const unary = entryOf(integerUnary, name);
  if (binary) return pure([bits, bits], binary);
  if (test) return pure([bits, bits], (a, b) => asFlag(test(a, b)));
  if (unary) return pure([bits], unary);
  if (!division) return undefined;
  const run: Operation["run"] = (thread, [a, b]) => {
    if (thread.decide(int.isZero(b))) thread.trap("it divides by zero");
    const overflows = int.and(int.eq(b, constant(bits, -1)), int.eq(a, constant(bits, 1n << BigInt(bits - 1))));
    if (name === "div_s" && thread.decide(overflows)) thread.trap("a division overflows");
    return [division(a, b)];
  };
  return { takes: [bits, bits], gives: 1, run };
}

const floatOperators: Readonly<Record<string, float.FloatOperator>> = {
  add: "fadd",
  sub: "fsub",
  mul: "fmul",
  div: "fdiv",
  min: "fminimum",
  max: "fmaximum",
};
const floatTests: Readonly<Record<string, FloatPredicate>> = {
  eq: "oeq",
  ne: "une",
  lt: "olt",
  le: "ole",
  gt: "ogt",
  ge: "oge",
};

function floatOperation(name: string, bits: number): Operation | undefined {
  const format = formatOfWidth(bits);
  const [operator, test] = [entryOf(floatOperators, name), entryOf(floatTests, name)];
  if (operator) return pure([bits, bits], (a, b) => float.floatBinary(operator, format, a, b));
  if (test) return pure([bits, bits], (a, b) => asFlag(float.floatCompare(test, format, a, b)));
  if (name === "copysign") return pure([bits, bits], (a, b) => int.insert(a, int.signBit(b), bits - 1));
  return name === "neg" || name === "abs"
    ? pure([bits], name === "neg" ? float.floatNegate : float.floatAbsolute)
    : undefined;
}

function conversion(name: string, to: number): Operation | undefined {
  const [, verb, width, sign] = /^([a-z_]+)_[if](32|64)(?:_([su]))?$/.exec(name) ?? [];
  const from = Number(width);
  const signed = sign === "s";
  const converters: Readonly<Record<string, Unary>> = {
    wrap: (a) => int.resize(a, to),
    reinterpret: (a) => int.resize(a, to),
    extend: (a) => (signed ? int.resizeSigned : int.resize)(a, to),
    promote: (a) => float.floatConvert(formatOfWidth(from), formatOfWidth(to), a),
    demote: (a) => float.floatConvert(formatOfWidth(from), formatOfWidth(to), a),
    convert: (a) => float.intToFloat(a, signed, formatOfWidth(to)),
    trunc_sat: (a) => float.floatToInt(a, formatOfWidth(from), to, signed),
  };
  if (verb !== "trunc") return verb && Object.hasOwn(converters, verb) ? pure([from], converters[verb]) : undefined;
  const run: Operation["run"] = (thread, [a]) => {
    const result = converters.trunc_sat(a);
    const isOutside = int.ne(
      float.floatToInt(a, formatOfWidth(from), 128, true),
      (signed ? int.sext : int.zext)(result, 128),
    );
    if (thread.decide(int.or(isOutside, float.isNan(formatOfWidth(from), a))))
      thread.trap("a float does not fit an integer");
    return [result];
  };
  return { takes: [from], gives: 1, run };
}

/** llc writes floats in hexadecimal, and a NaN with its payload. */
function floatBitsOf(text: string, bits: number): bigint {
  const format = formatOfWidth(bits);
  const sign = text.startsWith("-") ? 1n << BigInt(bits - 1) : 0n;
  const rest = text.replace(/^[+-]/, "").toLowerCase();
  const infinity = float.bitsOfNumber(Number.POSITIVE_INFINITY, format);
  if (/^nan:0x[\da-f]{1,13}$/.test(rest)) return sign | infinity | BigInt(rest.slice(4));
  if (/^inf(inity)?$/.test(rest)) return sign | infinity;
  const [, whole, fraction = "", exponent] = /^0x([\da-f]+)(?:\.([\da-f]*))?p([+-]?\d+)$/.exec(rest) ?? [];
  const number = whole
    ? (Number(`0x${whole}${fraction}`) / 16 ** fraction.length) * 2 ** Number(exponent)
    : Number(rest);
  if (Number.isNaN(number) && rest !== "nan") expected("a floating-point number", text);
  return sign | float.bitsOfNumber(number, format);
}

const memoryPattern =
  /^(atomic\.)?(?:(load)(8|16|32)?(?:_([su]))?|(store)(8|16|32)?|rmw(8|16|32)?\.(add|sub|and|or|xor|xchg|cmpxchg)(_u)?)$/;

function memoryOperation(type: string, name: string, immediate: string, evaluate: Evaluate): Operation | undefined {
  const [whole, atomic, load, loaded, sign, store, stored, updated, operator, unsigned] =
    memoryPattern.exec(name) ?? [];
  const bits = Number(type.slice(1));
  const narrow = loaded ?? stored ?? updated;
  const width = narrow ? Number(narrow) : bits;
  const isMalformed =
    (narrow && (width >= bits || type[0] === "f")) ||
    (!store && !narrow !== !(sign ?? unsigned)) ||
    (atomic ? sign === "s" || type[0] === "f" : operator);
  if (!whole || isMalformed) return undefined;
  const size = width / 8;
  const [offsetText, alignment] = immediate.split(":p2align=");
  if (atomic && alignment !== undefined && 2 ** Number(alignment) !== size) {
    throw new InputError(undefined, "an atomic access must state its natural alignment");
  }
  const offset = constant(64, BigInt.asUintN(32, offsetText ? evaluate(offsetText) : 0n));
  const annotations = (atomic ? Annotation.atomic : Annotation.plain) | (type[0] === "i" ? integerMark : 0);

  /** The sum does not wrap, so an offset that stands for a negative number leads out of memory. */
  const addressOf = (thread: Thread, base: Value): Value => {
    const address = int.add(int.zext(base, 64), offset);
    if (atomic && thread.resolve(address) % BigInt(size) !== 0n) thread.trap("an atomic access is misaligned");
    return address;
  };
  if (load) {
    const extend = sign === "s" ? int.sext : int.zext;
    return {
      takes: [32],
      gives: 1,
      run: (thread, [base]) => [extend(thread.read(addressOf(thread, base), size, annotations), bits)],
    };
  }
  const run: Operation["run"] = (thread, [base, ...operands]) => {
    const address = addressOf(thread, base);
    const [first, second] = operands.map((operand) => int.trunc(operand, width));
    if (store) {
      thread.write(address, first, annotations);
      return [];
    }
    const old = thread.read(address, size, annotations | Annotation.update | (second ? compareMark : 0));
    if (!second) thread.writeBack(address, applyUpdate(operator as UpdateOperator, old, first), annotations);
    else if (thread.decide(int.eq(old, first))) thread.writeBack(address, second, annotations);
    return [int.zext(old, bits)];
  };
  return { takes: operator === "cmpxchg" ? [32, bits, bits] : [32, bits], gives: store ? 0 : 1, run };
}

const effect = (takes: number[], perform: (thread: Thread, ...operands: Value[]) => unknown): Operation => ({
  takes,
  gives: 0,
  run(thread, operands) {
    perform(thread, ...operands);
    return [];
  },
});

const choice = (bits: number): Operation =>
  pure([bits, bits, 32], (a, b, condition) => {
    if (a.width !== b.width) throw new InputError(undefined, "the operands of select differ in their type");
    return int.select(int.not(int.isZero(condition)), a, b);
  });

const untyped: Readonly<Record<string, Operation>> = {
  nop: effect([], () => {}),
  // No consistency rule of the model mentions the event of a fence.
  "atomic.fence": effect([], () => {}),
  drop: effect([0], () => {}),
  select: choice(0),
  unreachable: effect([], (thread) => thread.trap("it reaches unreachable")),
  "memory.copy": effect([32, 32, 32], copyMemory),
  "memory.fill": effect([32, 32, 32], fillMemory),
};

export function operationOf(mnemonic: string, immediate: string, evaluate: Evaluate): Operation {
  if (/^memory\.atomic\.(wait|notify)/.test(mnemonic)) throw notModelled(`waiting and waking (${quoted(mnemonic)})`);
  const [, type, name] = /^([if](?:32|64))\.(.+)$/.exec(mnemonic) ?? [];
  if (!type) return entryOf(untyped, mnemonic) ?? unknownInstruction(mnemonic);
  const bits = Number(type.slice(1));
  if (name === "const") {
    const value = constant(bits, type[0] === "f" ? floatBitsOf(immediate, bits) : evaluate(immediate));
    return pure([], () => value);
  }
  const access = memoryOperation(type, name, immediate, evaluate);
  if (access) return access;
  const numeric = name === "select" ? choice(bits) : (type[0] === "f" ? floatOperation : integerOperation)(name, bits);
  const operation = numeric ?? conversion(name, bits) ?? unknownInstruction(mnemonic);
  if (immediate) throw new InputError(undefined, `${quoted(mnemonic)} cannot take the operand ${quoted(immediate)}`);
  return operation;
}
