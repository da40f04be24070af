/** LoongArch's scalar floating point, and the LSX instructions with which compilers fill and copy memory. */
import { bitsOfNumber, floatAbsolute, floatCompare, floatNegate, intToFloat } from "../../semantics/values/float.js";
import { and, concat, countOnes, extract, insert, or, select, xor, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import type { FloatPredicate } from "../../syntax/ir.js";
import {
  copySign,
  extend,
  floating,
  fromLanes,
  identity,
  inLanes,
  lanesOf,
  repeated,
  resizeFloat,
  squareRoot,
  truncateFloat,
} from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  entryOf,
  type Family,
  family,
  fixed,
  get,
  move,
  set,
  tabled,
  type Unary,
} from "../loader/decoder.js";
import { flagNumber, result, source, vectorResult, vectorSource } from "./registers.js";

const widths: Readonly<Record<string, number>> = { b: 8, h: 16, s: 32, w: 32, d: 64, l: 64 };
const unary: Readonly<Record<string, Unary>> = {
  mov: identity,
  neg: floatNegate,
  abs: floatAbsolute,
  sqrt: squareRoot,
};
const predicates: Readonly<Record<string, FloatPredicate>> = {
  af: "false",
  un: "uno",
  or: "ord",
  eq: "oeq",
  ne: "one",
  lt: "olt",
  le: "ole",
  ueq: "ueq",
  une: "une",
  ult: "ult",
  ule: "ule",
};

export const floatingPoint: readonly Family[] = [
  family(/^f(add|sub|mul|div|max|min|copysign)\.([sd])$/, (line, name, format) => {
    const operation = name === "copysign" ? copySign : floating(`f${name}` as "fadd");
    return compute(
      vectorResult(line),
      operation,
      vectorSource(line, 1, widths[format]),
      vectorSource(line, 2, widths[format]),
    );
  }),
  family(/^f(mov|neg|abs|sqrt)\.([sd])$/, (line, name, format) =>
    compute(vectorResult(line), unary[name], vectorSource(line, 1, widths[format])),
  ),
  family(/^fcmp\.[cs](\w+)\.([sd])$/, (line, name, format) => {
    const predicate = entryOf(predicates, name);
    if (!predicate) return undefined;
    const test: Binary = (a, b) => floatCompare(predicate, formatOfWidth(a.width), a, b);
    return compute(
      set(flagNumber(line.operand(0))),
      test,
      vectorSource(line, 1, widths[format]),
      vectorSource(line, 2, widths[format]),
    );
  }),
  family(/^fsel$/, (line) =>
    compute(
      vectorResult(line),
      select,
      get(flagNumber(line.operand(3))),
      vectorSource(line, 2, 64),
      vectorSource(line, 1, 64),
    ),
  ),
  family(/^fcvt\.([sd])\.([sd])$/, (line, to, from) =>
    compute(vectorResult(line), (a) => resizeFloat(a, widths[to]), vectorSource(line, 1, widths[from])),
  ),
  family(/^ffint\.([sd])\.([wl])$/, (line, to, from) =>
    compute(
      vectorResult(line),
      (a) => intToFloat(a, true, formatOfWidth(widths[to])),
      vectorSource(line, 1, widths[from]),
    ),
  ),
  family(/^ftintrz\.([wl])\.([sd])$/, (line, to, from) =>
    compute(vectorResult(line), (a) => truncateFloat(a, widths[to], true, 0n), vectorSource(line, 1, widths[from])),
  ),
  family(/^movgr2fr\.([wd])$/, (line, letter) => move(vectorResult(line), source(line, 1, widths[letter]))),
  family(/^movgr2frh\.w$/, (line) =>
    compute(vectorResult(line), concat, source(line, 1, 32), vectorSource(line, 0, 32)),
  ),
  family(/^movfr2gr\.([sd])$/, (line, format) => move(result(line), vectorSource(line, 1, widths[format]))),
  family(/^movfrh2gr\.s$/, (line) => compute(result(line), (a) => extract(a, 32, 32), vectorSource(line, 1, 64))),
  family(/^movcf2gr$/, (line) => compute(result(line), (bit) => zext(bit, 64), get(flagNumber(line.operand(1))))),
  family(/^movgr2cf$/, (line) => move(set(flagNumber(line.operand(0))), source(line, 1, 1))),

  family(/^vrepli\.([bhwd])$/, (line, lane) =>
    move(vectorResult(line), fixed(repeated(constant(widths[lane], line.number(1, -512, 511)), 128))),
  ),
  family(/^vldi$/, (line) => {
    const lane = immediateLane(line.number(1, -4096, 4095) & 0x1fff);
    return lane && move(vectorResult(line), fixed(repeated(lane, 128)));
  }),
  family(/^vreplgr2vr\.([bhwd])$/, (line, lane) =>
    compute(vectorResult(line), (a) => repeated(a, 128), source(line, 1, widths[lane])),
  ),
  family(/^vinsgr2vr\.([bhwd])$/, (line, lane) => {
    const low = widths[lane] * line.number(2, 0, 128 / widths[lane] - 1);
    return compute(
      vectorResult(line),
      (old, a) => insert(old, a, low),
      vectorSource(line, 0, 128),
      source(line, 1, widths[lane]),
    );
  }),
  family(/^vpickve2gr\.([bhwd])(u?)$/, (line, lane, unsigned) => {
    const low = widths[lane] * line.number(2, 0, 128 / widths[lane] - 1);
    return compute(
      result(line),
      (a) => extend(extract(a, low, widths[lane]), 64, !unsigned),
      vectorSource(line, 1, 128),
    );
  }),
  family(/^vpcnt\.([bhwd])$/, (line, lane) =>
    compute(vectorResult(line), inLanes(widths[lane], countOnes), vectorSource(line, 1, 128)),
  ),
  tabled({ "vand.v": and, "vor.v": or, "vxor.v": xor }, (line, operation) =>
    compute(vectorResult(line), operation, vectorSource(line, 1, 128), vectorSource(line, 2, 128)),
  ),
];

/** What `vldi` repeats. With its top bit set, four bits choose how the low eight are expanded. */
function immediateLane(field: number): Value | undefined {
  if (field < 0x1000) return constant(8 << (field >> 10), BigInt.asIntN(10, BigInt(field)));
  const [mode, byte] = [(field >> 8) & 15, field & 0xff];
  if (mode < 6) return constant(mode < 4 ? 32 : 16, BigInt(byte) << BigInt(8 * (mode & 3)));
  if (mode < 8) return constant(32, ((byte + 1) << (8 * (mode - 5))) - 1);
  if (mode === 8) return constant(8, byte);
  if (mode === 9) return fromLanes(lanesOf(constant(8, byte), 1).map((bit) => extend(bit, 8, true)));
  if (mode > 12) return undefined;
  const number = (byte & 0x80 ? -1 : 1) * (1 + (byte & 15) / 16) * 2 ** ((((byte >> 4) & 7) ^ 4) - 3);
  return constant(mode === 10 ? 32 : 64, bitsOfNumber(number, mode === 12 ? "double" : "float"));
}
