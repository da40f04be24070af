/** AArch64's scalar floating point, and the vector instructions that compilers use on ordinary data. */
import {
  bitsOfNumber,
  floatAbsolute,
  floatConvert,
  floatNegate,
  floatToInt,
  intToFloat,
} from "../../semantics/values/float.js";
import {
  add,
  and,
  concat,
  countOnes,
  eq,
  extract,
  lshr,
  neg,
  not,
  or,
  resize,
  sext,
  shl,
  sub,
  trunc,
  ult,
  zext,
} from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseInteger, parseIntegerIn } from "../../syntax/assembly/expression.js";
import {
  andNot,
  armLogical,
  extend,
  floating,
  fromLanes,
  identity,
  inLanes,
  lanesOf,
  laneWise,
  repeated,
  resizeFloat,
  squareRoot,
  timesPowerOfTwo,
} from "../loader/arithmetic.js";
import { floatFlags, setFlags } from "../loader/condition-flags.js";
import {
  type Binary,
  compute,
  expected,
  type Family,
  family,
  fixed,
  type Line,
  type Source,
  tabled,
  type Unary,
} from "../loader/decoder.js";
import { conditionalCompare, conditionalSelect } from "./data-processing.js";
import { condition } from "./operands.js";
import { findRegister, float, type Register, register } from "./registers.js";

const arithmetic: Readonly<Record<string, Binary>> = {
  fadd: floating("fadd"),
  fsub: floating("fsub"),
  fmul: floating("fmul"),
  fdiv: floating("fdiv"),
  fmaxnm: floating("fmax"),
  fminnm: floating("fmin"),
  fmax: floating("fmaximum"),
  fmin: floating("fminimum"),
  fnmul: (a, b) => floatNegate(floating("fmul")(a, b)),
  fabd: (a, b) => floatAbsolute(floating("fsub")(a, b)),
};

function floatOperand(text: string, width: number): Source {
  if (findRegister(text)) return float(text, width).get;
  const value = Number(text.replace("#", ""));
  if (Number.isNaN(value)) expected("a floating-point number", text);
  return fixed(constant(width, bitsOfNumber(value, formatOfWidth(width))));
}

/** The result, unless it is a general register: the same mnemonics are integer instructions too. */
function vectorResult(line: Line): Register | undefined {
  const result = findRegister(line.peek(0));
  return result && result.kind !== "general" ? register(line.operand(0)) : undefined;
}

function vectorImmediate(line: Line, result: Register): Value {
  const [, kind, digits] =
    /^(lsl|msl)\s*#?(\d+)$/i.exec(line.optional(2) ?? "lsl 0") ?? expected("a shift", line.operand(2));
  const shift = BigInt(parseIntegerIn(digits, 0, 24));
  const bits =
    (parseInteger(line.operand(1).replace("#", "")) << shift) |
    (kind.toLowerCase() === "msl" ? (1n << shift) - 1n : 0n);
  return repeated(constant(result.laneBits, bits), result.width);
}

const blend = (mask: Value, ifSet: Value, ifClear: Value): Value => or(and(ifSet, mask), andNot(ifClear, mask));
const blends: Readonly<Record<string, (old: Value, a: Value, b: Value) => Value>> = {
  bsl: blend,
  bit: (old, a, mask) => blend(mask, a, old),
  bif: (old, a, mask) => blend(mask, old, a),
};
const onLanes: Readonly<Record<string, Binary>> = {
  add,
  sub,
  uqsub: (a, b) => and(sub(a, b), sext(not(ult(a, b)), a.width)),
  uqadd: (a, b) => or(add(a, b), sext(ult(add(a, b), a), a.width)),
  cmeq: (a, b) => sext(eq(a, b), a.width),
  ...arithmetic,
};
const onEachLane: Readonly<Record<string, Unary>> = { neg, mvn: not, not, cnt: countOnes };
const onEachFloat: Readonly<Record<string, Unary>> = { fneg: floatNegate, fabs: floatAbsolute, fsqrt: squareRoot };

function floatLanes(result: Register): Register {
  return result.laneBits >= 16 && result.laneBits <= 64
    ? result
    : expected("floating-point lanes", `${result.laneBits} bits`);
}

/** A third operand counts the fraction bits of a fixed-point number. */
function fixedPointScale(line: Line, width: number, direction: number): Unary {
  return line.count > 2 ? timesPowerOfTwo(direction * line.number(2, 1, 64), width) : identity;
}

export const floatingPoint: readonly Family[] = [
  family(/^(?:mov|ins|([su])mov|(f)mov)$/, (line, sign, isFloat) => {
    const [result, source] = [findRegister(line.peek(0)), findRegister(line.peek(1))];
    if (!result || (result.kind === "general" && (source?.kind ?? "general") === "general")) return undefined;
    if (!source) {
      if (!isFloat) expected("a register", line.peek(1));
      return compute(
        result.set,
        (lane) => repeated(lane, result.width),
        floatOperand(line.operand(1), floatLanes(result).laneBits),
      );
    }
    line.operand(1);
    return compute(
      result.set,
      (a) => (a.width < result.width ? extend(a, result.width, sign === "s") : trunc(a, result.width)),
      source.get,
    );
  }),
  family(/^m(ov|vn)i$/, (line, kind) => {
    const result = register(line.operand(0));
    return compute(result.set, kind === "vn" ? not : identity, fixed(vectorImmediate(line, result)));
  }),
  family(/^dup$/, (line) => {
    const result = register(line.operand(0));
    return compute(
      result.set,
      (a) => repeated(resize(a, result.laneBits), result.width),
      register(line.operand(1)).get,
    );
  }),
  tabled(armLogical, (line, operation) => {
    const result = vectorResult(line);
    if (result && !findRegister(line.peek(1)))
      return compute(result.set, operation, result.get, fixed(vectorImmediate(line, result)));
    return (
      result &&
      compute(
        result.set,
        operation,
        register(line.operand(1), result.width).get,
        register(line.operand(2), result.width).get,
      )
    );
  }),
  tabled(blends, (line, operation) => {
    const result = register(line.operand(0));
    return compute(
      result.set,
      operation,
      result.get,
      register(line.operand(1), result.width).get,
      register(line.operand(2), result.width).get,
    );
  }),
  tabled(onLanes, (line, operation) => {
    const result = vectorResult(line);
    if (!result) return undefined;
    if (line.mnemonic[0] === "f") floatLanes(result);
    const b = /^#?0$/.test(line.operand(2))
      ? fixed(constant(result.width, 0))
      : register(line.operand(2), result.width).get;
    return compute(result.set, laneWise(result.laneBits, operation), register(line.operand(1), result.width).get, b);
  }),
  tabled({ ...onEachLane, ...onEachFloat }, (line, operation) => {
    const result = vectorResult(line);
    if (result && line.mnemonic[0] === "f") floatLanes(result);
    return (
      result && compute(result.set, inLanes(result.laneBits, operation), register(line.operand(1), result.width).get)
    );
  }),
  tabled({ shl, ushr: lshr }, (line, shift) => {
    const result = register(line.operand(0));
    const count = constant(8, line.number(2, 0, result.laneBits));
    return compute(
      result.set,
      inLanes(result.laneBits, (a) => shift(a, count)),
      register(line.operand(1), result.width).get,
    );
  }),
  family(/^(?:addv|uaddlv)$/, (line) => {
    const [result, source] = [register(line.operand(0)), register(line.operand(1))];
    return compute(
      result.set,
      (a) =>
        lanesOf(a, source.laneBits)
          .map((lane) => resize(lane, result.width))
          .reduce(add),
      source.get,
    );
  }),
  family(/^ext$/, (line) => {
    const result = register(line.operand(0));
    const [low, high] = [1, 2].map((i) => register(line.operand(i), result.width).get);
    const first = 8 * line.number(3, 0, result.width / 8 - 1);
    return compute(result.set, (a, b) => extract(concat(b, a), first, result.width), low, high);
  }),
  family(/^fcmpe?$/, (line) => {
    const a = float(line.operand(0));
    const b = floatOperand(line.operand(1), a.width);
    return (thread) => setFlags(thread, floatFlags(a.get(thread), b(thread)));
  }),
  family(/^fccmpe?$/, (line) => {
    const a = float(line.operand(0));
    const b = float(line.operand(1), a.width);
    return conditionalCompare(line, (thread) => floatFlags(a.get(thread), b.get(thread)));
  }),
  family(/^fcsel$/, (line) => {
    const result = float(line.operand(0));
    return conditionalSelect(
      result,
      condition(line.operand(3)),
      float(line.operand(1), result.width).get,
      float(line.operand(2), result.width).get,
    );
  }),
  family(/^fcvt$/, (line) => {
    const result = float(line.operand(0));
    return compute(result.set, (a) => resizeFloat(a, result.width), float(line.operand(1)).get);
  }),
  family(/^bfcvt$/, (line) =>
    compute(float(line.operand(0), 16).set, (a) => floatConvert("float", "bfloat", a), float(line.operand(1), 32).get),
  ),
  family(/^shll$/, (line) => {
    const [result, source] = [register(line.operand(0), 128), register(line.operand(1), 64)];
    const count = constant(8, line.number(2, source.laneBits, source.laneBits));
    return compute(
      result.set,
      (a) => fromLanes(lanesOf(a, source.laneBits).map((lane) => shl(zext(lane, 2 * lane.width), count))),
      source.get,
    );
  }),
  family(/^([su])cvtf$/, (line, sign) => {
    const result = float(line.operand(0));
    const scale = fixedPointScale(line, result.width, -1);
    return compute(
      result.set,
      (a) => scale(intToFloat(a, sign === "s", formatOfWidth(result.width))),
      register(line.operand(1)).get,
    );
  }),
  family(/^fcvtz([su])$/, (line, sign) => {
    const [result, source] = [register(line.operand(0)), float(line.operand(1))];
    const scale = fixedPointScale(line, source.width, 1);
    return compute(
      result.set,
      (a) => floatToInt(scale(a), formatOfWidth(a.width), result.width, sign === "s"),
      source.get,
    );
  }),
  family(/^rev(16|32|64)$/, (line, bits) => {
    const result = vectorResult(line);
    if (result?.kind !== "vector" || result.laneBits >= Number(bits)) return undefined;
    const reversed: Unary = (a) =>
      fromLanes(lanesOf(a, Number(bits)).flatMap((part) => lanesOf(part, result.laneBits).reverse()));
    return compute(result.set, reversed, register(line.operand(1), result.width).get);
  }),
];
