/** What RISC-V, LoongArch and MIPS share: a zero register, sign-extended results, and comparisons with no flags. */
import {
  add,
  and,
  eq,
  ne,
  or,
  resizeSigned,
  sge,
  sgt,
  sle,
  slt,
  smax,
  smin,
  trunc,
  uge,
  ugt,
  ule,
  ult,
  umax,
  umin,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { type Binary, expected, fixed, type Line, mapped, type Sink, type Source } from "./decoder.js";

export function reader(register: number, bits: number): Source {
  return register === 0 ? fixed(constant(bits, 0)) : (thread) => thread.get(register);
}

/** A narrower value is sign-extended. */
export function writer(register: number, bits: number): Sink {
  return register === 0 ? () => {} : (thread, value) => thread.set(register, resizeSigned(value, bits));
}

export interface IntegerOperands {
  /** The low `width` bits of a register. */
  readonly source: (line: Line, index: number, width?: number) => Source;
  readonly result: (line: Line, index?: number) => Sink;
}

export const integerOperands = (numberOf: (text: string, line: Line) => number): IntegerOperands => ({
  source(line, index, width = line.processor.bits) {
    const { bits } = line.processor;
    if (width > bits) expected(`an instruction of a ${bits}-bit processor`, line.mnemonic);
    const whole = reader(numberOf(line.operand(index), line), bits);
    return width === bits ? whole : mapped(whole, (value) => trunc(value, width));
  },
  result: (line, index = 0) => writer(numberOf(line.operand(index), line), line.processor.bits),
});

export const asNumber =
  (test: Binary): Binary =>
  (a, b) =>
    zext(test(a, b), a.width);

/** By the end of a branch's mnemonic. */
export const comparisons: Readonly<Record<string, Binary>> = {
  eq,
  ne,
  lt: slt,
  ge: sge,
  gt: sgt,
  le: sle,
  ltu: ult,
  geu: uge,
  gtu: ugt,
  leu: ule,
};

/** What an atomic memory operation stores, from the old value and its operand. */
export const memoryOperations: Readonly<Record<string, Binary>> = {
  swap: (_, value) => value,
  add,
  and,
  or,
  xor,
  max: smax,
  min: smin,
  maxu: umax,
  minu: umin,
};

export const sizes: Readonly<Record<string, number>> = { b: 1, h: 2, w: 4, d: 8, q: 16 };
