/** The floating-point arithmetic, comparisons and conversions of SSE and AVX. */

import type { Thread } from "../../semantics/program/thread.js";
import { floatAbsolute, floatCompare, floatToInt, intToFloat } from "../../semantics/values/float.js";
import { select, sext, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import type { FloatPredicate } from "../../syntax/ir.js";
import { floating, fromLanes, lanesOf, laneWise, resizeFloat, squareRoot } from "../loader/arithmetic.js";
import { type Binary, compute, entryOf, expected, type Family, family, type Run } from "../loader/decoder.js";
import { clear } from "./flags.js";
import type { X86Line } from "./line.js";
import { Flag } from "./registers.js";
import { controlAt, floatWidths, low, lowSink, scalar, vector, whole } from "./vector-operands.js";

export function setFlagsByComparison(thread: Thread, a: Value, b: Value): void {
  const test = (predicate: FloatPredicate): Value => floatCompare(predicate, formatOfWidth(a.width), a, b);
  thread.set(Flag.zero, test("ueq"));
  thread.set(Flag.parity, test("uno"));
  thread.set(Flag.carry, test("ult"));
  thread.set(Flag.sign, clear);
  thread.set(Flag.overflow, clear);
}

/** Rounds towards zero. What does not fit gives the most negative number. */
export function truncateToInteger(a: Value, width: number): Value {
  const format = formatOfWidth(a.width);
  const limit = intToFloat(constant(width, 1n << BigInt(width - 1)), false, format);
  return select(
    floatCompare("olt", format, floatAbsolute(a), limit),
    floatToInt(a, format, width, true),
    constant(width, 1n << BigInt(width - 1)),
  );
}

const chooseBy =
  (predicate: FloatPredicate): Binary =>
  (a, b) =>
    select(floatCompare(predicate, formatOfWidth(a.width), a, b), a, b);

const floatOperations: Readonly<Record<string, Binary>> = {
  add: floating("fadd"),
  sub: floating("fsub"),
  mul: floating("fmul"),
  div: floating("fdiv"),
  max: chooseBy("ogt"),
  min: chooseBy("olt"),
  sqrt: (_, b) => squareRoot(b),
};
const predicates: Readonly<Record<string, FloatPredicate>> = {
  eq: "oeq",
  lt: "olt",
  le: "ole",
  unord: "uno",
  neq: "une",
  nlt: "uge",
  nle: "ugt",
  ord: "ord",
};

export function comparisonNamed(name: string): Binary | undefined {
  const predicate = entryOf(predicates, name);
  return predicate && ((a, b) => floatCompare(predicate, formatOfWidth(a.width), a, b));
}

const floatOperation = (line: X86Line, shape: string, width: number, operation: Binary): Run =>
  shape === "s" ? scalar(line, width, operation) : whole(line, laneWise(width, operation));

export const floatingPoint: readonly Family<X86Line>[] = [
  family(/^v?(add|sub|mul|div|max|min|sqrt)([sp])([hsd])$/, (line: X86Line, name, shape, size) =>
    floatOperation(line, shape, floatWidths[size], floatOperations[name]),
  ),
  family(/^v?cmp(\w+)([sp])([sd])$/, (line: X86Line, name, shape, size) => {
    const compare = comparisonNamed(name);
    return compare && floatOperation(line, shape, floatWidths[size], (a, b) => sext(compare(a, b), a.width));
  }),
  family(/^v?u?comis([hsd])$/, (line: X86Line, size) => {
    const [a, b] = [0, 1].map((index) => low(line, index, floatWidths[size]));
    return (thread) => setFlagsByComparison(thread, a(thread), b(thread));
  }),
  family(/^v?cvts([hsd])2s([hsd])$/, (line: X86Line, from, to) =>
    scalar(line, floatWidths[to], (_, b) => resizeFloat(b, floatWidths[to]), floatWidths[from]),
  ),
  family(/^v?cvt([su]|us)i2s([sd])$/, (line: X86Line, sign, to) => {
    const format = formatOfWidth(floatWidths[to]);
    const width = line.suffixWidth ?? line.at(line.count - 1).width ?? 32;
    return scalar(line, floatWidths[to], (_, b) => intToFloat(b, sign === "s", format), width);
  }),
  family(/^v?cvt(t?)(dq|p[sd])2(dq|p[sd])$/, (line: X86Line, truncates, from, to) => {
    const result = vector(line, 0);
    const [fromBits, toBits] = [from, to].map((lanes) => (lanes === "pd" ? 64 : 32));
    if (from === to || (to === "dq") !== (truncates !== "") || result.width > 128) return undefined;
    const convert = (lane: Value): Value => {
      if (from === "dq") return intToFloat(lane, true, formatOfWidth(toBits));
      return to === "dq" ? truncateToInteger(lane, 32) : resizeFloat(lane, toBits);
    };
    return compute(
      result.set,
      (a) => zext(fromLanes(lanesOf(a, fromBits).map(convert)), 128),
      low(line, 1, toBits > fromBits ? 64 : 128),
    );
  }),
  family(/^vcvtph2ps$/, (line: X86Line) => {
    const result = vector(line, 0);
    return compute(
      result.set,
      (a) => fromLanes(lanesOf(a, 16).map((lane) => resizeFloat(lane, 32))),
      low(line, 1, result.width / 2),
    );
  }),
  family(/^vcvtps2ph$/, (line: X86Line) => {
    const source = vector(line, 1);
    if (controlAt(line, 2) % 4 !== 0) expected("rounding to nearest", line.operand(2));
    return compute(
      lowSink(line, source.width / 2),
      (a) => fromLanes(lanesOf(a, 32).map((lane) => resizeFloat(lane, 16))),
      source.get,
    );
  }),
  family(/^v?cvtts([sd])2si$/, (line: X86Line, from) => {
    const result = line.register(0);
    return compute(result.set, (a) => truncateToInteger(a, result.width), low(line, 1, floatWidths[from]));
  }),
];
