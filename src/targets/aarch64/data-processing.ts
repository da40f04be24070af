/** AArch64's integer instructions. */

import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
  and,
  ashr,
  concat,
  countLeadingZeros,
  countOnes,
  countTrailingZeros,
  extract,
  insert,
  mul,
  neg,
  not,
  reverseBits,
  reverseBytes,
  sdiv,
  select,
  shl,
  signBit,
  smax,
  smin,
  sub,
  trunc,
  udiv,
  umax,
  umin,
  xor,
} from "../../semantics/values/integer.js";
import { constant, picked, type Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import {
  andNot,
  armLogical,
  extend,
  highHalf,
  identity,
  inLanes,
  modular,
  wideProduct,
  xorNot,
  zeroOnZero,
} from "../loader/arithmetic.js";
import {
  Flag,
  type FlaggedResult,
  type Flags,
  flaggedBy,
  flaggedDifference,
  flaggedSum,
  flagRegisters,
  setFlags,
} from "../loader/condition-flags.js";
import {
  type Binary,
  compute,
  expected,
  type Family,
  family,
  fixed,
  type Line,
  mapped,
  type Run,
  type Source,
  tabled,
  type Unary,
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { condition, flexible, secondOperand, shifts, sizeBits } from "./operands.js";
import { general, type Register } from "./registers.js";

const binary: Readonly<Record<string, Binary>> = {
  add,
  sub,
  ...armLogical,
  eon: xorNot,
  mul,
  mneg: (a, b) => neg(mul(a, b)),
  udiv: zeroOnZero(udiv),
  sdiv: zeroOnZero(sdiv),
  umulh: (a, b) => highHalf(wideProduct(a, b, false)),
  smulh: (a, b) => highHalf(wideProduct(a, b, true)),
  smax,
  smin,
  umax,
  umin,
};

const unary: Readonly<Record<string, Unary>> = {
  mov: identity,
  movz: identity,
  mvn: not,
  movn: not,
  neg,
  abs: (a) => select(signBit(a), neg(a), a),
  clz: countLeadingZeros,
  cls: (a) => sub(countLeadingZeros(xor(a, ashr(a, constant(8, 63)))), constant(a.width, 1)),
  ctz: countTrailingZeros,
  cnt: countOnes,
  rbit: reverseBits,
  rev: reverseBytes,
  rev64: reverseBytes,
  rev16: inLanes(16, reverseBytes),
  rev32: inLanes(32, reverseBytes),
};

const logical = (result: Value): FlaggedResult => flaggedBy(result, () => constant(1, 0));

type Flagged = (a: Value, b: Value, thread: Thread) => FlaggedResult;

const flagged: Readonly<Record<string, Flagged>> = {
  adds: (a, b) => flaggedSum(a, b),
  subs: flaggedDifference,
  ands: (a, b) => logical(and(a, b)),
  bics: (a, b) => logical(andNot(a, b)),
  adcs: (a, b, thread) => flaggedSum(a, b, thread.get(Flag.c)),
  sbcs: (a, b, thread) => flaggedSum(a, not(b), thread.get(Flag.c)),
};

function withFlags(operation: Flagged, destination: Register | undefined, a: Source, b: Source, setsFlags = true): Run {
  return (thread) => {
    const { result, flag } = operation(a(thread), b(thread), thread);
    destination?.set(thread, result);
    if (setsFlags) setFlags(thread, flag);
  };
}

export function conditionalSelect(result: Register, test: Source, ifTrue: Source, ifFalse: Source): Run {
  return (thread) => result.set(thread, thread.pick(test(thread), ifTrue(thread), ifFalse(thread)));
}

export function conditionalCompare(line: Line, compare: (thread: Thread) => Flags): Run {
  const otherwise = line.number(2, 0, 15);
  const test = condition(line.operand(3));
  return (thread) => {
    const chooser = test(thread);
    const flags = thread.decide(chooser) ? compare(thread) : [3, 2, 1, 0].map((bit) => constant(1, otherwise >> bit));
    setFlags(
      thread,
      flags.map((flag) => picked(flag, chooser)),
    );
  };
}

const alternatives: Readonly<Record<string, Unary>> = {
  el: identity,
  inc: (a) => add(a, constant(a.width, 1)),
  inv: not,
  neg,
};

/** Moves `count` bits from bit `from` of the source to bit `to` of the result. `kind` says what surrounds them. */
function bitField(kind: string, result: Register, source: Source, from: number, to: number, count: number): Run {
  if (from + count > result.width || to + count > result.width)
    expected("a field within the register", `${count} bits from bit ${from + to}`);
  return (thread) => {
    const field = extract(source(thread), from, count);
    if (kind === "") result.set(thread, insert(result.get(thread), field, to));
    else result.set(thread, shl(extend(field, result.width, kind === "s"), constant(8, to)));
  };
}

/** The result, and the first operand at its width. */
function firstTwo(line: Line): [Register, Source] {
  const result = general(line.operand(0));
  return [result, general(line.operand(1), result.width).get];
}

export const dataProcessing: readonly Family[] = [
  tabled(unary, (line, operation) => {
    const result = general(line.operand(0));
    return compute(result.set, operation, movedImmediate(line, result.width));
  }),
  tabled(binary, (line, operation) => {
    const [result, a] = firstTwo(line);
    return compute(result.set, operation, a, secondOperand(line, 2, result.width));
  }),
  tabled(flagged, (line, operation) => {
    const [result, a] = firstTwo(line);
    return withFlags(operation, result, a, secondOperand(line, 2, result.width));
  }),
  tabled({ cmp: flagged.subs, cmn: flagged.adds, tst: flagged.ands }, (line, operation) => {
    const a = general(line.operand(0));
    return withFlags(operation, undefined, a.get, secondOperand(line, 1, a.width));
  }),
  tabled({ adc: flagged.adcs, sbc: flagged.sbcs }, (line, operation) => {
    const [result, a] = firstTwo(line);
    return withFlags(operation, result, a, general(line.operand(2), result.width).get, false);
  }),
  tabled({ negs: flagged.subs, ngc: flagged.sbcs, ngcs: flagged.sbcs }, (line, operation) => {
    const result = general(line.operand(0));
    return withFlags(
      operation,
      result,
      fixed(constant(result.width, 0)),
      secondOperand(line, 1, result.width),
      line.mnemonic !== "ngc",
    );
  }),
  family(/^(lsl|lsr|asr|ror)v?$/, (line, name) => {
    const [result, a] = firstTwo(line);
    return compute(result.set, modular(shifts[name]), a, flexible(line.operand(2), undefined, result.width));
  }),
  family(/^movk$/, (line) => {
    const result = general(line.operand(0));
    const part = immediate(line.operand(1), 16);
    const written = line.optional(2)?.replace(/^lsl\s*#?/i, "");
    const low =
      written === undefined
        ? groupShift(line.operand(1)) % result.width
        : parseIntegerIn(written, 0, result.width - 16);
    return compute(result.set, (old, value) => insert(old, value, low), result.get, part);
  }),
  family(/^adr(p?)$/, (line, isPage) => {
    const target = immediate(line.operand(1), 64);
    return compute(
      general(line.operand(0), 64).set,
      (value) => (isPage ? and(value, constant(64, -4096)) : value),
      target,
    );
  }),
  family(/^([su])xt([bhw])$/, (line, sign, size) => {
    const result = general(line.operand(0));
    return compute(
      result.set,
      (a) => extend(trunc(a, sizeBits[size]), result.width, sign === "s"),
      general(line.operand(1)).get,
    );
  }),
  family(/^m(add|sub)$/, (line, name) => {
    const [result, a] = firstTwo(line);
    const [b, c] = [2, 3].map((i) => general(line.operand(i), result.width).get);
    return compute(result.set, (x, y, z) => binary[name](z, mul(x, y)), a, b, c);
  }),
  family(/^([su])m(add|sub|ul|neg)l$/, (line, sign, name) => {
    const [a, b] = [1, 2].map((i) => general(line.operand(i), 32).get);
    const c = name === "add" || name === "sub" ? general(line.operand(3), 64).get : fixed(constant(64, 0));
    const combine = name === "add" || name === "ul" ? add : sub;
    return compute(general(line.operand(0), 64).set, (x, y, z) => combine(z, wideProduct(x, y, sign === "s")), a, b, c);
  }),
  family(/^([su]?)bf(x|xil|iz|i|m)$/, (line, kind, form) => {
    const [result, source] = firstTwo(line);
    const low = line.number(2, 0, result.width - 1);
    if (form === "m") {
      const top = line.number(3, 0, result.width - 1);
      return top >= low
        ? bitField(kind, result, source, low, 0, top - low + 1)
        : bitField(kind, result, source, 0, result.width - low, top + 1);
    }
    const count = line.number(3, 1, result.width);
    return form[0] === "x"
      ? bitField(kind, result, source, low, 0, count)
      : bitField(kind, result, source, 0, low, count);
  }),
  family(/^bfc$/, (line) => {
    const result = general(line.operand(0));
    return bitField("", result, fixed(constant(64, 0)), 0, line.number(1, 0, 63), line.number(2, 1, 64));
  }),
  family(/^extr$/, (line) => {
    const [result, high] = firstTwo(line);
    const low = line.number(3, 0, result.width - 1);
    return compute(
      result.set,
      (a, b) => extract(concat(a, b), low, result.width),
      high,
      general(line.operand(2), result.width).get,
    );
  }),
  family(/^cs(el|inc|inv|neg)$/, (line, name) => {
    const [result, a] = firstTwo(line);
    const b = mapped(general(line.operand(2), result.width).get, alternatives[name]);
    return conditionalSelect(result, condition(line.operand(3)), a, b);
  }),
  family(/^c(inc|inv|neg)$/, (line, name) => {
    const [result, a] = firstTwo(line);
    return conditionalSelect(result, condition(line.operand(2)), mapped(a, alternatives[name]), a);
  }),
  family(/^cset(m?)$/, (line, isMask) => {
    const result = general(line.operand(0));
    const [ifTrue, ifFalse] = [isMask ? -1 : 1, 0].map((value) => fixed(constant(result.width, value)));
    return conditionalSelect(result, condition(line.operand(1)), ifTrue, ifFalse);
  }),
  tabled({ ccmp: flagged.subs, ccmn: flagged.adds }, (line, operation) => {
    const a = general(line.operand(0));
    const b = flexible(line.operand(1), undefined, a.width);
    return conditionalCompare(line, (thread) => flagRegisters.map(operation(a.get(thread), b(thread), thread).flag));
  }),
];

/** `:abs_g1:x` names the second 16 bits of `x`, and implies the shift that puts them back. */
const groupShift = (operand: string): number => 16 * Number(/^#?:\w+_g([0-3])/i.exec(operand)?.[1] ?? 0);

function movedImmediate(line: Line, width: number): Source {
  const shift = line.count > 2 ? 0 : groupShift(line.operand(1));
  const source = secondOperand(line, 1, width);
  return shift === 0 ? source : mapped(source, (value) => shl(value, constant(8, shift)));
}
