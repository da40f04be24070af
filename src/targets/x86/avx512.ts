/** The scalar instructions of AVX-512 and AVX10 that compilers use in floating-point updates. */
import { floatConvert } from "../../semantics/values/float.js";
import { and, extract, insert, isZero, select, trunc, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { copySign, floating, fromLanes, isNotANumber, lanesOf } from "../loader/arithmetic.js";
import { compute, expected, type Family, family, get, type Run, set } from "../loader/decoder.js";
import { comparisonNamed } from "./floating-point.js";
import type { X86Line } from "./line.js";
import { firstMask } from "./registers.js";
import { controlAt, floatWidths, low, scalar, vector } from "./vector-operands.js";

function maskNamed(text: string): number | undefined {
  const index = /^%?k([0-7])$/i.exec(text)?.[1];
  return index === undefined ? undefined : firstMask + Number(index);
}

/** A scalar move under a mask keeps the lowest lane of its result, or with `{z}` clears it, where bit 0 of the mask is clear. */
function maskedMove(line: X86Line, size: string): Run | undefined {
  const [, name, mask, zeroes] = /^(\S+?)\s*\{(\S+?)\}\s*(\{z\})?$/i.exec(line.peek(0)) ?? [];
  if (!name || line.count !== 3) return undefined;
  const result = line.parse(name);
  const number = maskNamed(mask);
  if (result.kind !== "vector" || number === undefined) return expected("a register and a mask", line.operand(0));
  const width = floatWidths[size];
  const [rest, moved] = [vector(line, 1).get, low(line, 2, width)];
  return (thread) => {
    const otherwise = zeroes ? constant(width, 0) : trunc(result.get(thread), width);
    result.set(thread, insert(rest(thread), select(trunc(thread.get(number), 1), moved(thread), otherwise), 0));
  };
}

/** Bit 0 of the control picks the greater, bits 2 and 3 the sign, and bit 4 prefers a number to a NaN. */
function minMax(line: X86Line, size: string): Run {
  const control = controlAt(line, 3);
  if (control & 2) expected("a comparison of values, and not of magnitudes", line.operand(3));
  const names = control & 16 ? (["fmin", "fmax"] as const) : (["fminimum", "fmaximum"] as const);
  const width = floatWidths[size];
  return scalar(line, width, (a, b) => {
    const chosen = floating(names[control & 1])(a, b);
    const signs = [select(isNotANumber(a), chosen, a), chosen, constant(width, 0), constant(width, -1)];
    return select(isNotANumber(chosen), chosen, copySign(chosen, signs[(control >> 2) & 3]));
  });
}

/** It takes a subnormal number for zero. */
const toBfloat = (a: Value): Value =>
  select(isZero(extract(a, 23, 8)), and(extract(a, 16, 16), constant(16, 0x8000)), floatConvert("float", "bfloat", a));

export const avx512: readonly Family<X86Line>[] = [
  family(/^vcmp(\w+)s([hsd])$/, (line: X86Line, name, size) => {
    const [mask, compare] = [maskNamed(line.peek(0)), comparisonNamed(name)];
    if (mask === undefined || !compare) return undefined;
    const [a, b] = [1, 2].map((index) => low(line, index, floatWidths[size]));
    return compute(set(mask), (x, y) => zext(compare(x, y), 64), a, b);
  }),
  family(/^kmov([bwdq])$/, (line: X86Line, size) => {
    const width = 8 << "bwdq".indexOf(size);
    const [to, from] = [0, 1].map((index) => maskNamed(line.operand(index)));
    const source = from === undefined ? low(line, 1, width) : get(from);
    if (to !== undefined) return compute(set(to), (a) => zext(trunc(a, width), 64), source);
    const result = line.register(0);
    return compute(result.set, (a) => zext(trunc(a, width), result.width), source);
  }),
  family(/^vmovs([hsd])$/, maskedMove),
  family(/^vminmaxs([hsd])$/, minMax),
  family(/^vcvtneps2bf16$/, (line: X86Line) =>
    compute(vector(line, 0).set, (a) => zext(fromLanes(lanesOf(a, 32).map(toBfloat)), 128), vector(line, 1).get),
  ),
];
