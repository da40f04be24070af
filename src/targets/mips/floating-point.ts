/** MIPS's scalar floating point. */
import {
  bitsOfNumber,
  floatAbsolute,
  floatCompare,
  floatNegate,
  floatToInt,
  intToFloat,
} from "../../semantics/values/float.js";
import { concat, select, sext, trunc } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, maskOf, type Value } from "../../semantics/values/value.js";
import type { FloatPredicate } from "../../syntax/ir.js";
import { floating, highHalf, identity, resizeFloat, squareRoot, truncateFloat } from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  entryOf,
  type Family,
  family,
  type Line,
  mapped,
  move,
  type Source,
  set,
  type Unary,
} from "../loader/decoder.js";
import { moveCondition } from "./integer.js";
import { firstFlag, flagNumber, float, result, source } from "./registers.js";

const widths: Readonly<Record<string, number>> = { s: 32, w: 32, d: 64, l: 64 };
const unary: Readonly<Record<string, Unary>> = {
  mov: identity,
  neg: floatNegate,
  abs: floatAbsolute,
  sqrt: squareRoot,
};
/** The forms that signal on a NaN give the same answers. */
const predicates: Readonly<Record<string, FloatPredicate>> = {
  f: "false",
  af: "false",
  un: "uno",
  ngle: "uno",
  or: "ord",
  eq: "oeq",
  ueq: "ueq",
  ngl: "ueq",
  ne: "one",
  une: "une",
  olt: "olt",
  lt: "olt",
  ult: "ult",
  nge: "ult",
  ole: "ole",
  le: "ole",
  ule: "ule",
  ngt: "ule",
};

const get = (line: Line, index: number, format: string): Source => float(line, index, widths[format]).get;
const lowBit = (line: Line, index: number): Source => mapped(get(line, index, "s"), (value) => trunc(value, 1));

/** Before release 6, whatever does not fit gives the largest integer. */
function truncated(a: Value, width: number, isRelease6: boolean): Value {
  if (isRelease6) return truncateFloat(a, width, true, 0n);
  const format = formatOfWidth(a.width);
  const fits = floatCompare("oge", format, a, constant(a.width, bitsOfNumber(-(2 ** (width - 1)), format)));
  return select(fits, floatToInt(a, format, width, true), constant(width, maskOf(width - 1)));
}

export const floatingPoint: readonly Family[] = [
  family(/^(add|sub|mul|div|max|min)\.([sd])$/, (line, name, format) =>
    compute(
      float(line, 0, widths[format]).set,
      floating(`f${name}` as "fadd"),
      get(line, 1, format),
      get(line, 2, format),
    ),
  ),
  family(/^(mov|neg|abs|sqrt)\.([sd])$/, (line, name, format) =>
    compute(float(line, 0, widths[format]).set, unary[name], get(line, 1, format)),
  ),
  // Release 2 rounds the product too.
  family(/^(n?)m(add|sub)\.([sd])$/, (line, negates, name, format) =>
    compute(
      float(line, 0, widths[format]).set,
      (c, a, b) => (negates ? floatNegate : identity)(floating(`f${name}` as "fadd")(floating("fmul")(a, b), c)),
      get(line, 1, format),
      get(line, 2, format),
      get(line, 3, format),
    ),
  ),
  family(/^(c|cmp)\.s?(\w+)\.([sd])$/, (line, kind, name, format) => {
    const predicate = entryOf(predicates, name);
    if (!predicate) return undefined;
    const test: Binary = (a, b) => floatCompare(predicate, formatOfWidth(a.width), a, b);
    const [a, b] = [2, 1].map((fromEnd) => get(line, line.count - fromEnd, format));
    if (kind === "c") return compute(set(line.count > 2 ? flagNumber(line.operand(0)) : firstFlag), test, a, b);
    return compute(float(line, 0, widths[format]).set, (x, y) => sext(test(x, y), x.width), a, b);
  }),
  family(/^mov([zntf])\.([sd])$/, (line, kind, format) =>
    compute(
      float(line, 0, widths[format]).set,
      select,
      moveCondition(line, kind),
      get(line, 1, format),
      get(line, 0, format),
    ),
  ),
  family(/^sel\.([sd])$/, (line, format) =>
    compute(float(line, 0, widths[format]).set, select, lowBit(line, 0), get(line, 2, format), get(line, 1, format)),
  ),
  family(/^sel(eq|ne)z\.([sd])$/, (line, sense, format) => {
    const zero = constant(widths[format], 0);
    const operation: Binary = (bit, a) => (sense === "eq" ? select(bit, zero, a) : select(bit, a, zero));
    return compute(float(line, 0, widths[format]).set, operation, lowBit(line, 2), get(line, 1, format));
  }),
  family(/^cvt\.([sd])\.([sdwl])$/, (line, to, from) => {
    const convert: Unary = (a) =>
      "sd".includes(from) ? resizeFloat(a, widths[to]) : intToFloat(a, true, formatOfWidth(widths[to]));
    return compute(float(line, 0, widths[to]).set, convert, get(line, 1, from));
  }),
  family(/^trunc\.([wl])\.([sd])$/, (line, to, from) =>
    compute(
      float(line, 0, widths[to]).set,
      (a) => truncated(a, widths[to], line.processor.features.has("r6")),
      get(line, 1, from),
    ),
  ),
  family(/^(d?)mfc1$/, (line, isDouble) => move(result(line), get(line, 1, isDouble || "s"))),
  family(/^(d?)mtc1$/, (line, isDouble) =>
    move(float(line, 1, isDouble ? 64 : 32).set, source(line, 0, isDouble ? 64 : 32)),
  ),
  family(/^mfhc1$/, (line) => compute(result(line), highHalf, get(line, 1, "d"))),
  family(/^mthc1$/, (line) => compute(float(line, 1, 64).set, concat, source(line, 0, 32), get(line, 1, "s"))),
];
