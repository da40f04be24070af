/** The helpers of libgcc, compiler-rt, the Arm run-time ABI and libm that compilers call for arithmetic. */
import type { FloatFormat, FloatPredicate } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import {
  type FloatOperator,
  floatBinary,
  floatCompare,
  floatConvert,
  floatToInt,
  intToFloat,
} from "../values/float.js";
import {
  ashr,
  countLeadingZeros,
  countOnes,
  countTrailingZeros,
  eq,
  lshr,
  mul,
  resize,
  reverseBytes,
  sdiv,
  select,
  shl,
  slt,
  srem,
  udiv,
  ult,
  urem,
  zext,
} from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import type { Routine, Scalar } from "./routine.js";

/** GCC's names of machine modes, and the Arm ABI's letters. */
const formats: Readonly<Record<string, FloatFormat>> = {
  hf: "half",
  bf: "bfloat",
  sf: "float",
  df: "double",
  tf: "fp128",
  h: "half",
  f: "float",
  d: "double",
};
const integers: Readonly<Record<string, number>> = { si: 32, di: 64, ti: 128, i: 32, l: 64 };

const float = (format: FloatFormat): Scalar => `f${floatBits[format]}` as Scalar;
const int = (bits: number): Scalar => `i${bits}` as Scalar;
const pure = (parameters: Scalar[], result: Scalar, compute: (a: Value, b: Value) => Value): Routine => ({
  parameters,
  result,
  run: (_, [a, b]) => compute(a, b),
});

const binary = (operator: string, format: FloatFormat): Routine =>
  pure([float(format), float(format)], float(format), (a, b) => floatBinary(operator as FloatOperator, format, a, b));
const convert = (from: FloatFormat, to: FloatFormat): Routine =>
  pure([float(from)], float(to), (a) => floatConvert(from, to, a));
const toInt = (from: FloatFormat, bits: number, signed: boolean): Routine =>
  pure([float(from)], int(bits), (a) => floatToInt(a, from, bits, signed));
const fromInt = (bits: number, signed: boolean, to: FloatFormat): Routine =>
  pure([int(bits)], float(to), (a) => intToFloat(a, signed, to));
const test = (predicate: string, format: FloatFormat): Routine =>
  pure([float(format), float(format)], "i32", (a, b) =>
    zext(floatCompare(predicate as FloatPredicate, format, a, b), 32),
  );

/** -1, 0 or 1. Unordered operands give whichever makes the named comparison false. */
const threeWay = (comparison: string, format: FloatFormat): Routine => ({
  parameters: [float(format), float(format)],
  result: "word",
  run: (thread, [a, b]) => {
    const word = (value: number): Value => constant(thread.executable.platform.pointerBits, value);
    const isLess = floatCompare(comparison.startsWith("g") ? "ult" : "olt", format, a, b);
    return select(floatCompare("oeq", format, a, b), word(0), select(isLess, word(-1), word(1)));
  },
});

type Binary = (a: Value, b: Value) => Value;
const products: Readonly<Record<string, Binary>> = { mul, div: sdiv, udiv, mod: srem, umod: urem };
const shifts: Readonly<Record<string, Binary>> = { ashl: shl, ashr, lshr, llsl: shl, lasr: ashr, llsr: lshr };
const counts: Readonly<Record<string, (a: Value) => Value>> = {
  clz: countLeadingZeros,
  ctz: countTrailingZeros,
  popcount: countOnes,
};
const product = (name: string, bits: number): Routine => pure([int(bits), int(bits)], int(bits), products[name]);
const shift = (name: string, bits: number): Routine => pure([int(bits), "i32"], int(bits), shifts[name]);

const helpers: readonly (readonly [RegExp, (...parts: string[]) => Routine])[] = [
  [/^(fmax|fmin|fmaximum|fminimum)(f?)$/, (operator, suffix) => binary(operator, suffix ? "float" : "double")],
  [/^(fmax|fmin)imum_num(f?)$/, (operator, suffix) => binary(operator, suffix ? "float" : "double")],
  [/^(fmax|fmin|fmaximum|fminimum)(?:l|f128)$/, (operator) => binary(operator, "fp128")],
  [/^__(add|sub)tf3$/, (operator) => binary(`f${operator}`, "fp128")],
  [/^__(add|sub|mul|div)([sd]f)3$/, (operator, mode) => binary(`f${operator}`, formats[mode])],
  [/^__aeabi_([fd])(add|sub|mul|div)$/, (mode, operator) => binary(`f${operator}`, formats[mode])],
  [/^__(eq|ne|lt|le|gt|ge)([sdt]f)2$/, (comparison, mode) => threeWay(comparison, formats[mode])],
  [/^__unord([sdt]f)2$/, (mode) => test("uno", formats[mode])],
  [
    /^__aeabi_([fd])cmp(eq|lt|le|gt|ge|un)$/,
    (mode, comparison) => test(comparison === "un" ? "uno" : `o${comparison}`, formats[mode]),
  ],
  [/^__(?:extend|trunc)([hbsd]f)([hbsd]f)2$/, (from, to) => convert(formats[from], formats[to])],
  [/^__(?:aeabi|gnu)_([hfd])2([hfd])(?:_ieee)?$/, (from, to) => convert(formats[from], formats[to])],
  [/^__fix(uns|)([hsd]f)([sdt]i)$/, (unsigned, from, to) => toInt(formats[from], integers[to], !unsigned)],
  [/^__aeabi_([fd])2(u?)([il])z$/, (from, unsigned, to) => toInt(formats[from], integers[to], !unsigned)],
  [/^__float(un|)([sdt]i)([hsd]f)$/, (unsigned, from, to) => fromInt(integers[from], !unsigned, formats[to])],
  [/^__aeabi_(u?)([il])2([fd])$/, (unsigned, from, to) => fromInt(integers[from], !unsigned, formats[to])],
  [/^__(mul|u?div|u?mod)([sdt]i)3$/, (operator, mode) => product(operator, integers[mode])],
  [/^__aeabi_(u?)idiv$/, (unsigned) => product(`${unsigned}div`, 32)],
  [
    /^__(u?)cmp([dt]i)2$/,
    (unsigned, mode) =>
      pure([int(integers[mode]), int(integers[mode])], "i32", (a, b) =>
        select((unsigned ? ult : slt)(a, b), constant(32, 0), select(eq(a, b), constant(32, 1), constant(32, 2))),
      ),
  ],
  [/^__aeabi_lmul$/, () => product("mul", 64)],
  [/^__(ashl|ashr|lshr)([sdt]i)3$/, (operator, mode) => shift(operator, integers[mode])],
  [/^__aeabi_(llsl|lasr|llsr)$/, (operator) => shift(operator, 64)],
  [
    /^__(clz|ctz|popcount)([sdt]i)2$/,
    (operator, mode) => pure([int(integers[mode])], "i32", (a) => resize(counts[operator](a), 32)),
  ],
  [/^__bswap([sd]i)2$/, (mode) => pure([int(integers[mode])], int(integers[mode]), reverseBytes)],
];

export function arithmeticHelper(name: string): Routine | undefined {
  for (const [pattern, routineOf] of helpers) {
    const match = pattern.exec(name);
    if (match) return routineOf(...match.slice(1));
  }
  return undefined;
}
