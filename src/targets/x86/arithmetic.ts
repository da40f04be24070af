/** x86's integer instructions. Those that can take `lock` are atomic with it. */

import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
  addWithCarry,
  and,
  ashr,
  concat,
  countLeadingZeros,
  countOnes,
  countTrailingZeros,
  extract,
  isZero,
  lshr,
  ne,
  neg,
  not,
  or,
  resize,
  resizeSigned,
  reverseBytes,
  rotl,
  rotr,
  sdiv,
  select,
  shl,
  signBit,
  srem,
  sub,
  trunc,
  udiv,
  urem,
  xor,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import {
  andNot,
  extend,
  highHalf,
  lowHalf,
  modular,
  overflowOfSubtraction,
  wideProduct,
} from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  type Family,
  family,
  fixed,
  mapped,
  type Run,
  type Sink,
  type Source,
  tabled,
} from "../loader/decoder.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { clear, flaggedAdd, flaggedLogic, flaggedSubtract, setFlags } from "./flags.js";
import { readMemory, type X86Line } from "./line.js";
import { ax, cx, dx, Flag } from "./registers.js";

type Operation = (thread: Thread, a: Value, b: Value) => Value;

const one = (like: Value): Value => constant(like.width, 1);

const binary: Readonly<Record<string, Operation>> = {
  add: (thread, a, b) => flaggedAdd(thread, a, b),
  adc: (thread, a, b) => flaggedAdd(thread, a, b, thread.get(Flag.carry)),
  sub: flaggedSubtract,
  sbb: (thread, a, b) => {
    const { sum, carry, overflow } = addWithCarry(a, not(b), not(thread.get(Flag.carry)));
    return setFlags(thread, sum, not(carry), overflow);
  },
  and: (thread, a, b) => flaggedLogic(thread, and(a, b)),
  or: (thread, a, b) => flaggedLogic(thread, or(a, b)),
  xor: (thread, a, b) => flaggedLogic(thread, xor(a, b)),
};

const unary: Readonly<Record<string, (thread: Thread, a: Value) => Value>> = {
  inc: (thread, a) => setFlags(thread, add(a, one(a)), undefined, addWithCarry(a, one(a), clear).overflow),
  dec: (thread, a) => setFlags(thread, sub(a, one(a)), undefined, overflowOfSubtraction(a, one(a))),
  neg: (thread, a) => flaggedSubtract(thread, constant(a.width, 0), a),
  not: (_, a) => not(a),
};

interface Shifted {
  readonly result: Value;
  /** The last bit shifted out. */
  readonly carry: Value;
}

/** `fill` supplies the bits that come in. */
const shiftLeft = (a: Value, fill: Value, count: Value): Shifted => ({
  result: fill.bits === 0n ? shl(a, count) : highHalf(shl(concat(a, fill), count)),
  carry: signBit(shl(a, sub(count, one(count)))),
});
const shiftRight = (a: Value, fill: Value, count: Value): Shifted => ({
  result: fill.bits === 0n ? lshr(a, count) : lowHalf(lshr(concat(fill, a), count)),
  carry: trunc(lshr(a, sub(count, one(count))), 1),
});

const shifts: Readonly<Record<string, typeof shiftLeft>> = {
  shl: shiftLeft,
  sal: shiftLeft,
  shld: shiftLeft,
  shr: shiftRight,
  shrd: shiftRight,
  sar: (a, _, count) => ({ result: ashr(a, count), carry: trunc(ashr(a, sub(count, one(count))), 1) }),
  rol: (a, _, count) => ({ result: rotl(a, count), carry: trunc(rotl(a, count), 1) }),
  ror: (a, _, count) => ({ result: rotr(a, count), carry: signBit(rotr(a, count)) }),
};

function shift(line: X86Line, operation: typeof shiftLeft): Run {
  const isDouble = line.mnemonic.endsWith("d");
  const width = line.width(0);
  const fill = isDouble ? line.register(1, width).get : fixed(constant(width, 0));
  const countIndex = isDouble ? 2 : 1;
  const implied = isDouble ? line.fixedRegister(cx, 8).get : fixed(constant(8, 1));
  const countOf = line.count > countIndex ? line.source(countIndex, 8) : implied;
  const modify = line.modify(0, width);
  const flags = line.mnemonic[0] === "r" ? [Flag.carry, Flag.overflow] : Object.values(Flag);
  return (thread) => {
    const count = and(countOf(thread), constant(8, width === 64 ? 63 : 31));
    // A count of zero leaves the flags as they are.
    const before = count.bits ? [] : flags.map((flag) => thread.get(flag));
    modify(thread, (a) => {
      const { result, carry } = operation(a, fill(thread), count);
      if (line.mnemonic[0] !== "r") setFlags(thread, result);
      thread.set(Flag.carry, carry);
      thread.set(Flag.overflow, xor(signBit(a), signBit(result)));
      return result;
    });
    for (const [i, old] of before.entries()) thread.set(flags[i], select(isZero(count), old, thread.get(flags[i])));
  };
}

/** The accumulator at twice a width: ax, or dx and ax. */
function doubleAccumulator(line: X86Line, width: number): { get: Source; set: Sink } {
  if (width === 8) return line.fixedRegister(ax, 16);
  const [high, low] = [line.fixedRegister(dx, width), line.fixedRegister(ax, width)];
  return {
    get: (thread) => concat(high.get(thread), low.get(thread)),
    set: (thread, value) => {
      low.set(thread, lowHalf(value));
      high.set(thread, highHalf(value));
    },
  };
}

const overflowsHalf = (value: Value, signed: string): Value => ne(value, extend(lowHalf(value), value.width, signed));

function multiply(line: X86Line, signed: string): Run {
  const width = line.width(0);
  const isWide = line.count === 1 || !signed;
  const a = isWide ? line.fixedRegister(ax, width).get : line.source(line.count === 3 ? 1 : 0, width);
  const b = line.source(isWide ? 0 : Math.min(2, line.count - 1), width);
  const result = isWide ? doubleAccumulator(line, width) : line.register(0, width);
  return (thread) => {
    const product = wideProduct(a(thread), b(thread), signed);
    const overflow = overflowsHalf(product, signed);
    setFlags(thread, lowHalf(product), overflow, overflow);
    result.set(thread, isWide ? product : lowHalf(product));
  };
}

function divide(line: X86Line, signed: string): Run {
  const width = line.width(0);
  const source = line.source(0, width);
  const accumulator = doubleAccumulator(line, width);
  return (thread) => {
    const [dividend, divisor] = [accumulator.get(thread), extend(source(thread), 2 * width, signed)];
    const quotient = (signed ? sdiv : udiv)(dividend, divisor);
    if (thread.decide(or(isZero(divisor), overflowsHalf(quotient, signed))))
      thread.trap("a division by zero, or one that overflows");
    accumulator.set(thread, concat(lowHalf((signed ? srem : urem)(dividend, divisor)), lowHalf(quotient)));
  };
}

const bitChanges: Readonly<Record<string, Binary>> = { s: or, r: andNot, c: xor };

/** With a register as its bit number, a bit test of memory reaches past the operand. */
function bitTest(line: X86Line, kind: string): Run {
  const width = line.width(0, 1);
  const place = line.at(0);
  const bitNumber = line.source(1, width);
  const reach = (at: Value, bit: Value): Value =>
    add(at, shl(ashr(resizeSigned(bit, at.width), constant(8, Math.log2(width))), constant(8, Math.log2(width / 8))));
  const address: Source | undefined =
    place.kind !== "memory"
      ? undefined
      : line.at(1).kind === "immediate"
        ? place.address
        : (thread) => reach(place.address(thread), bitNumber(thread));
  const read: Source = address
    ? (thread) => readMemory(thread, address(thread), width / 8)
    : line.register(0, width).get;
  const modify = kind ? (address ? line.modifyAt(address, width) : line.modify(0, width)) : undefined;
  return (thread) => {
    const bit = bitNumber(thread);
    const old = modify ? modify(thread, (a) => bitChanges[kind](a, modular(shl)(one(a), bit))) : read(thread);
    thread.set(Flag.carry, trunc(modular(lshr)(old, bit), 1));
  };
}

const lowMask = (like: Value, count: Value): Value => not(shl(constant(like.width, -1), count));

/** Instructions that write a register from one source, and set the flags by their result. */
const fromOneSource: Readonly<Record<string, (a: Value) => readonly [result: Value, carry: Value]>> = {
  popcnt: (a) => [countOnes(a), clear],
  lzcnt: (a) => [countLeadingZeros(a), isZero(a)],
  tzcnt: (a) => [countTrailingZeros(a), isZero(a)],
  blsr: (a) => [and(a, sub(a, one(a))), isZero(a)],
  blsi: (a) => [and(a, neg(a)), not(isZero(a))],
  blsmsk: (a) => [xor(a, sub(a, one(a))), isZero(a)],
};

const fromTwoSources: Readonly<Record<string, Binary>> = {
  andn: (a, b) => andNot(b, a),
  bzhi: (a, count) => and(a, lowMask(a, trunc(count, 8))),
  bextr: (a, field) => and(lshr(a, trunc(field, 8)), lowMask(a, extract(field, 8, 8))),
  shlx: modular(shl),
  shrx: modular(lshr),
  sarx: modular(ashr),
  rorx: modular(rotr),
};

export const arithmetic: readonly Family<X86Line>[] = [
  tabled(binary, (line: X86Line, operation) => {
    const width = line.width(0, 1);
    if (/^(?:xor|sub|sbb)$/.test(line.mnemonic) && line.operand(0) === line.operand(1)) {
      // The result does not depend on the register, which therefore is not live.
      const [result, zero] = [line.sink(0, width), constant(width, 0)];
      return (thread) => result(thread, operation(thread, zero, zero));
    }
    const [modify, source] = [line.modify(0, width), line.source(1, width)];
    return (thread) => {
      const b = source(thread);
      modify(thread, (a) => operation(thread, a, b));
    };
  }),
  tabled({ cmp: binary.sub, test: binary.and }, (line: X86Line, operation) => {
    const width = line.width(0, 1);
    const [a, b] = [line.source(0, width), line.source(1, width)];
    return (thread) => operation(thread, a(thread), b(thread));
  }),
  tabled(unary, (line: X86Line, operation) => {
    const modify = line.modify(0, line.width(0));
    return (thread) => modify(thread, (a) => operation(thread, a));
  }),
  tabled(shifts, shift),
  family(/^(i?)mul$/, multiply),
  family(/^(i?)div$/, divide),
  family(/^bt([src]?)$/, bitTest),
  family(/^bswap$/, (line: X86Line) => {
    const register = line.register(0);
    unpredictableIf(line, register.width === 16, "its register has 16 bits");
    return compute(register.set, reverseBytes, register.get);
  }),
  family(/^bs([fr])$/, (line: X86Line, direction) => {
    const result = line.register(0);
    const source = line.source(1, result.width);
    line.usedPrefix = line.prefix === "rep";
    return (thread) => {
      const a = source(thread);
      const index =
        direction === "f" ? countTrailingZeros(a) : sub(constant(a.width, a.width - 1), countLeadingZeros(a));
      result.set(thread, select(isZero(a), result.get(thread), index));
      thread.set(Flag.zero, isZero(a));
    };
  }),
  tabled(fromOneSource, (line: X86Line, operation) => {
    const result = line.register(0);
    const source = line.source(1, result.width);
    return (thread) => result.set(thread, setFlags(thread, ...operation(source(thread)), clear));
  }),
  tabled(fromTwoSources, (line: X86Line, operation) => {
    const result = line.register(0, Math.max(32, line.width(0)));
    const set: Sink = line.mnemonic.endsWith("x")
      ? result.set
      : (thread, value) => result.set(thread, flaggedLogic(thread, value));
    return compute(set, operation, line.source(1, result.width), line.source(2, result.width));
  }),
  family(/^mulx$/, (line: X86Line) => {
    const high = line.register(0);
    const [low, a, b] = [line.register(1, high.width), line.fixedRegister(dx, high.width), line.source(2, high.width)];
    return (thread) => {
      const product = wideProduct(a.get(thread), b(thread), false);
      low.set(thread, lowHalf(product));
      high.set(thread, highHalf(product));
    };
  }),
  family(/^lea$/, (line: X86Line) => {
    const result = line.register(0);
    return compute(result.set, (address) => resize(address, result.width), line.memory(1).address);
  }),
  tabled(
    { stc: () => constant(1, 1), clc: () => clear, cmc: mapped((thread) => thread.get(Flag.carry), not) },
    (_, carry: Source) => (thread) => thread.set(Flag.carry, carry(thread)),
  ),
];
