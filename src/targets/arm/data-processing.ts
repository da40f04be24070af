/** ARMv7's integer instructions, in ARM and Thumb-2. */

import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
  and,
  concat,
  countLeadingZeros,
  extract,
  insert,
  isZero,
  mul,
  not,
  reverseBits,
  reverseBytes,
  sdiv,
  sext,
  signBit,
  smax,
  smin,
  sub,
  trunc,
  udiv,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import {
  armLogical,
  extend,
  fromLanes,
  highHalf,
  lanesOf,
  laneWise,
  lowHalf,
  wideProduct,
  zeroOnZero,
} from "../loader/arithmetic.js";
import { Flag, type FlaggedResult, flaggedDifference, flaggedSum, setFlags } from "../loader/condition-flags.js";
import {
  type Binary,
  compute,
  type Family,
  family,
  fixed,
  type Line,
  move,
  type Run,
  type Sink,
  type Source,
  tabled,
  type Unary,
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { findCore, flexible, isShift, registerOrImmediate, result, type Shifted, shifted, source } from "./operands.js";

type Arithmetic = (a: Value, b: Value, thread: Thread) => FlaggedResult;

const arithmetic: Readonly<Record<string, Arithmetic>> = {
  add: (a, b) => flaggedSum(a, b),
  sub: flaggedDifference,
  rsb: (a, b) => flaggedDifference(b, a),
  adc: (a, b, thread) => flaggedSum(a, b, thread.get(Flag.c)),
  sbc: (a, b, thread) => flaggedSum(a, not(b), thread.get(Flag.c)),
  rsc: (a, b, thread) => flaggedSum(b, not(a), thread.get(Flag.c)),
};

const logical: Readonly<Record<string, Binary>> = {
  ...armLogical,
  mul,
  sdiv: zeroOnZero(sdiv),
  udiv: zeroOnZero(udiv),
};

function arithmeticStep(operation: Arithmetic, sink: Sink | undefined, a: Source, b: Source, setsFlags: unknown): Run {
  return (thread) => {
    const { result: value, flag } = operation(a(thread), b(thread), thread);
    if (setsFlags) setFlags(thread, flag);
    sink?.(thread, value);
  };
}

function logicalStep(operation: Binary, sink: Sink | undefined, a: Source, b: Shifted, setsFlags: unknown): Run {
  return (thread) => {
    const value = operation(a(thread), b.value(thread));
    if (setsFlags) setFlags(thread, [signBit(value), isZero(value), ...(b.carry ? [b.carry(thread)] : [])]);
    sink?.(thread, value);
  };
}

const operandAt = (line: Line, index: number): Shifted => flexible(line, line.operand(index), line.optional(index + 1));

/** The first source may be left out where it is the result. */
function sources(line: Line): [Source, Shifted] {
  const first = line.count === 2 || isShift(line.peek(2)) ? 0 : 1;
  return [source(line, first), operandAt(line, first + 1)];
}

const none = fixed(constant(32, 0));
const second: Binary = (_, b) => b;
const half = (a: Value, which: string): Value => sext(which === "t" ? highHalf(a) : lowHalf(a), 32);

const unary: Readonly<Record<string, Unary>> = {
  clz: countLeadingZeros,
  rbit: reverseBits,
  rev: reverseBytes,
  rev16: (a) => fromLanes(lanesOf(a, 16).map(reverseBytes)),
  revsh: (a) => sext(reverseBytes(lowHalf(a)), 32),
};

function longMultiply(line: Line, sign: string, kind: string): Run {
  unpredictableIf(line, findCore(line.peek(0)) === findCore(line.peek(1)), "both halves go to one register");
  const [setLow, setHigh] = [result(line, 0), result(line, 1)];
  const [low, high, a, b] = [0, 1, 2, 3].map((index) => source(line, index));
  return (thread) => {
    let product = wideProduct(a(thread), b(thread), sign === "s");
    if (kind === "lal") product = add(product, concat(high(thread), low(thread)));
    if (kind === "aal") product = add(product, add(zext(high(thread), 64), zext(low(thread), 64)));
    setLow(thread, lowHalf(product));
    setHigh(thread, highHalf(product));
  };
}

function saturating(operation: Binary, signed: boolean): Binary {
  return (a, b) => {
    const exact = operation(extend(a, 64, signed), extend(b, 64, signed));
    const limit = 2 ** (signed ? a.width - 1 : a.width);
    return trunc(smax(smin(exact, constant(64, limit - 1)), constant(64, signed ? -limit : 0)), a.width);
  };
}

function fieldAt(line: Line, index: number): [low: number, width: number] {
  const low = line.number(index, 0, 31);
  return [low, line.number(index + 1, 1, 32 - low)];
}

export const dataProcessing: readonly Family[] = [
  family(/^(mov|mvn)(s?)$/, (line, name, setsFlags) =>
    logicalStep(name === "mov" ? second : (_, b) => not(b), result(line), none, operandAt(line, 1), setsFlags),
  ),
  family(/^movw$/, (line) => compute(result(line), (a) => zext(a, 32), immediate(line.operand(1), 16))),
  family(/^movt$/, (line) =>
    compute(result(line), (old, top) => concat(top, lowHalf(old)), source(line, 0), immediate(line.operand(1), 16)),
  ),
  family(/^adr$/, (line) => move(result(line), immediate(line.operand(1), 32))),
  family(/^(add|sub|rsb|adc|sbc|rsc)(?:(s)|w)?$/, (line, name, setsFlags) => {
    const [a, b] = sources(line);
    return arithmeticStep(arithmetic[name], result(line), a, b.value, setsFlags);
  }),
  family(/^neg(s?)$/, (line, setsFlags) =>
    arithmeticStep(arithmetic.sub, result(line), none, source(line, 1), setsFlags),
  ),
  family(/^(and|orr|eor|bic|orn|mul|[su]div)(s?)$/, (line, name, setsFlags) =>
    logicalStep(logical[name], result(line), ...sources(line), setsFlags),
  ),
  tabled({ cmp: arithmetic.sub, cmn: arithmetic.add }, (line, operation) =>
    arithmeticStep(operation, undefined, source(line, 0), operandAt(line, 1).value, true),
  ),
  tabled({ tst: and, teq: xor }, (line, operation) =>
    logicalStep(operation, undefined, source(line, 0), operandAt(line, 1), true),
  ),
  family(/^([la]s[lr]|ror|rrx)(s?)$/, (line, name, setsFlags) => {
    const first = name === "rrx" || line.count > 2 ? 1 : 0;
    const amount = name === "rrx" ? none : registerOrImmediate(line, line.operand(first + 1));
    return logicalStep(second, result(line), none, shifted(name, source(line, first), amount), setsFlags);
  }),
  tabled(unary, (line, operation) => compute(result(line), operation, source(line, 1))),
  tabled({ mla: add, mls: sub }, (line, combine) =>
    compute(result(line), (a, b, c) => combine(c, mul(a, b)), source(line, 1), source(line, 2), source(line, 3)),
  ),
  family(/^([su])m(ull|lal|aal)$/, longMultiply),
  family(/^smm(ul|la)$/, (line, kind) =>
    compute(
      result(line),
      (a, b, c) => add(highHalf(wideProduct(a, b, true)), c),
      source(line, 1),
      source(line, 2),
      kind === "la" ? source(line, 3) : none,
    ),
  ),
  family(/^sm(ul|la)([bt])([bt])$/, (line, kind, x, y) =>
    compute(
      result(line),
      (a, b, c) => add(mul(half(a, x), half(b, y)), c),
      source(line, 1),
      source(line, 2),
      kind === "la" ? source(line, 3) : none,
    ),
  ),
  family(/^([su])xt(a?)([bh])$/, (line, sign, adds, size) =>
    compute(
      result(line),
      (a, b) => add(a, extend(trunc(b, size === "b" ? 8 : 16), 32, sign === "s")),
      adds ? source(line, 1) : none,
      operandAt(line, adds ? 2 : 1).value,
    ),
  ),
  family(/^uxtb16$/, (line) => compute(result(line), (a) => and(a, constant(32, 0xff00ff)), operandAt(line, 1).value)),
  family(/^([su])bfx$/, (line, sign) => {
    const [low, width] = fieldAt(line, 2);
    return compute(result(line), (a) => extend(extract(a, low, width), 32, sign === "s"), source(line, 1));
  }),
  family(/^bf([ic])$/, (line, kind) => {
    const [low, width] = fieldAt(line, kind === "i" ? 2 : 1);
    return compute(
      result(line),
      (old, a) => insert(old, trunc(a, width), low),
      source(line, 0),
      kind === "i" ? source(line, 1) : none,
    );
  }),
  family(/^pkh(bt|tb)$/, (line, order) =>
    compute(
      result(line),
      (a, b) => (order === "bt" ? concat(highHalf(b), lowHalf(a)) : concat(highHalf(a), lowHalf(b))),
      source(line, 1),
      operandAt(line, 2).value,
    ),
  ),
  family(/^(u?)q(add|sub)(8|16|)$/, (line, unsigned, name, digits) =>
    compute(
      result(line),
      laneWise(Number(digits || 32), saturating(name === "add" ? add : sub, !unsigned)),
      source(line, 1),
      source(line, 2),
    ),
  ),
  family(/^([su])sat$/, (line, sign) => {
    const limit = 2 ** (sign === "s" ? line.number(1, 1, 32) - 1 : line.number(1, 0, 31));
    return compute(
      result(line),
      (a) => smax(smin(a, constant(32, limit - 1)), constant(32, sign === "s" ? -limit : 0)),
      operandAt(line, 2).value,
    );
  }),
];
