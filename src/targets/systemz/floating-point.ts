/** z/Architecture's binary floating point. */
import { floatAbsolute, floatCompare, floatNegate, intToFloat } from "../../semantics/values/float.js";
import { concat, extract, isZero, lshr, not, select, signBit, sub, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { copySign, floating, identity, resizeFloat, squareRoot, truncateFloat } from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  type Family,
  family,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
  type Unary,
} from "../loader/decoder.js";
import { type Code, setCode } from "./condition-code.js";
import { general, storage, vector, zero } from "./registers.js";

const widths: Readonly<Record<string, number>> = { e: 32, s: 32, d: 64, f: 32, g: 64 };
const binary: Readonly<Record<string, Binary>> = {
  a: floating("fadd"),
  s: floating("fsub"),
  m: floating("fmul"),
  d: floating("fdiv"),
};
const unary: Readonly<Record<string, Unary>> = {
  t: identity,
  c: floatNegate,
  p: floatAbsolute,
  n: (a) => floatNegate(floatAbsolute(a)),
};

const compared = (a: Value, b: Value): Code =>
  (["oeq", "olt", "ogt", "uno"] as const).map((predicate) => floatCompare(predicate, formatOfWidth(a.width), a, b));
const second = (line: Line, format: string, isRegister: string): Source =>
  (isRegister ? vector : storage)(line, 1, widths[format]).get;

function coded(line: Line, format: string, value: Source): Run {
  const result = vector(line, 0, widths[format]).set;
  return (thread) => {
    const computed = value(thread);
    result(thread, computed);
    setCode(thread, () => compared(computed, constant(computed.width, 0)));
  };
}

/** The index of a conversion's source, which may have a rounding mode before it and flags after it. */
function sourceAfterMode(line: Line, modes: readonly number[]): number {
  if (line.count === 2) return 1;
  if (!modes.includes(line.number(1, 0, 7)))
    throw notModelled(`${line.mnemonic} with the rounding mode ${line.operand(1)}`);
  line.optional(3);
  return 2;
}

const never = constant(1, 0);

/** From the top, the twelve bits are zero, normal, subnormal, infinity, quiet NaN and signalling NaN, each + and -. */
function isInClass(a: Value, classes: number): Value {
  const fraction = a.width === 32 ? 23 : 52;
  const exponent = extract(a, fraction, a.width - 1 - fraction);
  const [isLeast, isMost, isWhole] = [exponent, not(exponent), extract(a, 0, fraction)].map(isZero);
  const kind = (number: number): Value => constant(12, 11 - 2 * number);
  const ofNan = select(extract(a, fraction - 1, 1), kind(4), kind(5));
  const ofPositive = select(
    isLeast,
    select(isWhole, kind(0), kind(2)),
    select(isMost, select(isWhole, kind(3), ofNan), kind(1)),
  );
  return extract(lshr(constant(12, classes), sub(ofPositive, zext(signBit(a), 12))), 0, 1);
}

const toNearest = [0, 4];

/** Rows of `vfmax` and `vfmin` by their last operand: Java's, and IEEE 754's with a quiet NaN ignored. */
const extremes: Readonly<Record<number, string>> = { 1: "imum", 4: "" };

export const floatingPoint: readonly Family[] = [
  family(/^l([ed])(?:(r)|y)?$/, (line, format, isRegister) =>
    move(vector(line, 0, widths[format]).set, second(line, format, isRegister)),
  ),
  family(/^lde$/, (line) => compute(vector(line, 0, 64).set, (a) => concat(a, constant(32, 0)), second(line, "e", ""))),
  family(/^st([ed])y?$/, (line, format) =>
    move(storage(line, 1, widths[format]).set, vector(line, 0, widths[format]).get),
  ),
  family(/^lz([ed])r$/, (line, format) => move(vector(line, 0, widths[format]).set, zero(widths[format]))),
  family(/^ldgr$/, (line) => move(vector(line, 0, 64).set, general(line, 1).get)),
  family(/^lgdr$/, (line) => move(general(line, 0).set, vector(line, 1, 64).get)),
  family(/^([asd]|m(?=d)|me(?=e))([ed])b(r?)$/, (line, name, format, isRegister) => {
    const [first, operand] = [vector(line, 0, widths[format]), second(line, format, isRegister)];
    const value: Source = (thread) => binary[name[0]](first.get(thread), operand(thread));
    return name === "a" || name === "s" ? coded(line, format, value) : move(first.set, value);
  }),
  family(/^(wf)?[ck]([eds])b(r?)$/, (line, isVector, format, isRegister) => {
    const [first, operand] = [vector(line, 0, widths[format]).get, second(line, format, isVector || isRegister)];
    return (thread) => {
      const [a, b] = [first(thread), operand(thread)];
      setCode(thread, () => compared(a, b));
    };
  }),
  family(/^tc([ed])b$/, (line, format) => {
    const [operand, classes] = [vector(line, 0, widths[format]).get, line.number(1, 0, 0xfff)];
    return (thread) => {
      const isIn = isInClass(operand(thread), classes);
      setCode(thread, () => [not(isIn), isIn, never, never]);
    };
  }),
  family(/^l([tcpn])([ed])br$/, (line, name, format) =>
    coded(line, format, mapped(second(line, format, "r"), unary[name])),
  ),
  family(/^l([cpn])dfr$/, (line, name) => compute(vector(line, 0, 64).set, unary[name], second(line, "d", "r"))),
  family(/^cpsdr$/, (line) =>
    compute(vector(line, 0, 64).set, copySign, vector(line, 2, 64).get, vector(line, 1, 64).get),
  ),
  family(/^sq([ed])b(r?)$/, (line, format, isRegister) =>
    compute(vector(line, 0, widths[format]).set, squareRoot, second(line, format, isRegister)),
  ),
  family(/^ldeb(r?)$/, (line, isRegister) =>
    compute(vector(line, 0, 64).set, (a) => resizeFloat(a, 64), second(line, "e", isRegister)),
  ),
  family(/^ledbra?$/, (line) =>
    compute(vector(line, 0, 32).set, (a) => resizeFloat(a, 32), vector(line, sourceAfterMode(line, toNearest), 64).get),
  ),
  family(/^wldeb$/, (line) => compute(vector(line, 0, 64).set, (a) => resizeFloat(a, 64), vector(line, 1, 32).get)),
  family(/^wledb$/, (line) =>
    line.operand(2) && toNearest.includes(line.number(3, 0, 15))
      ? compute(vector(line, 0, 32).set, (a) => resizeFloat(a, 32), vector(line, 1, 64).get)
      : undefined,
  ),
  family(/^c([ed])(l?)([fg])bra?$/, (line, to, isLogical, from) =>
    compute(
      vector(line, 0, widths[to]).set,
      (a) => intToFloat(a, !isLogical, formatOfWidth(widths[to])),
      general(line, sourceAfterMode(line, toNearest), widths[from]).get,
    ),
  ),
  family(/^c(l?)([fg])([ed])bra?$/, (line, isLogical, to, from) => {
    const [result, operand] = [
      general(line, 0, widths[to]).set,
      vector(line, sourceAfterMode(line, [5]), widths[from]).get,
    ];
    return (thread) => {
      const a = operand(thread);
      result(thread, truncateFloat(a, widths[to], !isLogical, isLogical ? 0n : 1n << BigInt(widths[to] - 1)));
      setCode(thread, () => compared(a, constant(a.width, 0)));
    };
  }),
  family(/^wf([asmd])([sd])b$/, (line, name, format) => {
    const [result, a, b] = [0, 1, 2].map((index) => vector(line, index, widths[format]));
    return compute(result.set, binary[name], a.get, b.get);
  }),
  family(/^wf(max|min)([sd])b$/, (line, name, format) => {
    const [result, a, b] = [0, 1, 2].map((index) => vector(line, index, widths[format]));
    const ending = extremes[line.number(3, 0, 15)];
    return ending === undefined
      ? undefined
      : compute(result.set, floating(`f${name}${ending}` as "fmax"), a.get, b.get);
  }),
];
