/** ARMv7's core registers, its flexible second operand and its addressing modes. */

import { codeAddress } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
  and,
  ashr,
  concat,
  extract,
  isZero,
  lshr,
  rotr,
  select,
  shl,
  signBit,
  sub,
  trunc,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { splitOperands } from "../../syntax/assembly/statements.js";
import type { RegisterFile } from "../contract/registers.js";
import { Flag } from "../loader/condition-flags.js";
import { addressIn, jumpTo, returnTo } from "../loader/control.js";
import { range } from "../loader/convention.js";
import { type Binary, entryOf, expected, type Line, type Sink, type Source } from "../loader/decoder.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";

export const [sp, lr, pc] = [13, 14, 15];
export const threadPointer = 16;
export const firstDouble = 32;
/** FPSCR's N, Z, C and V. */
export const firstFloatFlag = Flag.v + 1;

export const registerBits = (register: number): number => (register >= Flag.n ? 1 : register >= firstDouble ? 64 : 32);

const names: Readonly<Record<string, number>> = { sb: 9, sl: 10, fp: 11, ip: 12, sp, lr, pc };

export function findCore(text: string): number | undefined {
  const digits = /^r(\d|1[0-5])$/i.exec(text)?.[1];
  return digits === undefined ? entryOf(names, text.toLowerCase()) : Number(digits);
}

export const core = (text: string): number => findCore(text) ?? expected("a register", text);

/** The program counter reads as two instructions ahead. */
export function reader(line: Line, register: number): Source {
  const ahead = line.processor.mode === "thumb" ? 4 : 8;
  return register === pc ? (thread) => constant(32, codeAddress(thread.pc) + ahead) : (thread) => thread.get(register);
}

/** The lowest bit of a code address chooses the instruction set, which here is the one that the code was written in. */
export const codeIn = (thread: Thread, value: Value): number => addressIn(thread, and(value, constant(32, -2)));

/** A write to the program counter is a return if it comes from lr or from the stack. */
export function writer(line: Line, register: number): Sink {
  if (register !== pc) return (thread, value) => thread.set(register, value);
  const isReturn =
    /^(?:pop|ldm)/.test(line.mnemonic) || /^(?:lr$|r14$|\[\s*sp\b)/i.test(line.peek(line.count === 1 ? 0 : 1));
  return (thread, value) =>
    isReturn ? returnTo(thread, codeIn(thread, value), 0) : jumpTo(thread, codeIn(thread, value));
}

export const source = (line: Line, index: number): Source => reader(line, core(line.operand(index)));
export const result = (line: Line, index = 0): Sink => writer(line, core(line.operand(index)));

export function registerOrImmediate(line: Line, text: string): Source {
  const register = findCore(text);
  return register === undefined ? immediate(text, 32) : reader(line, register);
}

export interface Shifted {
  readonly value: Source;
  /** The carry that a logical instruction takes from the shift, if there is one. */
  readonly carry?: Source;
}

const shifts: Readonly<Record<string, Binary>> = { lsl: shl, asl: shl, lsr: lshr, asr: ashr, ror: rotr };
export const isShift = (text: string): boolean => /^(?:(?:[la]s[lr]|ror)[\s#]|rrx$)/i.test(text);

export function shifted(name: string, operand: Source, amount: Source): Shifted {
  if (name === "rrx") {
    return {
      value: (thread) => concat(thread.get(Flag.c), extract(operand(thread), 1, 31)),
      carry: (thread) => trunc(operand(thread), 1),
    };
  }
  const count: Source = (thread) => trunc(amount(thread), 8);
  const carry: Source = (thread) => {
    const n = count(thread);
    const almost = shifts[name](operand(thread), sub(n, constant(8, 1)));
    const last = shifts[name] === shl ? signBit(almost) : trunc(almost, 1);
    return n.bits ? last : select(isZero(n), thread.get(Flag.c), last);
  };
  return { value: (thread) => shifts[name](operand(thread), count(thread)), carry };
}

export function flexible(line: Line, text: string, shift: string | undefined): Shifted {
  const value = registerOrImmediate(line, text);
  if (shift === undefined) return { value };
  if (!isShift(shift)) expected("a shift", shift);
  const name = shift.slice(0, 3).toLowerCase();
  return shifted(name, value, name === "rrx" ? value : registerOrImmediate(line, shift.slice(3).trim()));
}

/** Gives the address of the access, and writes the base register back where the mode says so. */
export function address(line: Line, index: number): Source {
  const text = line.operand(index);
  const match = /^\[(.*)\]\s*(!?)$/s.exec(text);
  if (!match) return immediate(text, 32);
  const [baseText = "", ...inside] = splitOperands(match[1]);
  const base = core(baseText);
  const getBase = reader(line, base);
  const isPostIndexed = inside.length === 0;
  const [offsetText, shift, ...rest] = isPostIndexed ? line.from(index + 1) : inside;
  if (rest.length > 0) expected("an address", text);
  if (offsetText === undefined) return getBase;
  const signed = /^[+-][a-z]/i.test(offsetText);
  const offset = flexible(line, signed ? offsetText.slice(1) : offsetText, shift).value;
  const combine = signed && offsetText[0] === "-" ? sub : add;
  return (thread) => {
    const old = getBase(thread);
    const sum = combine(old, offset(thread));
    if (isPostIndexed || match[2]) thread.set(base, sum);
    return isPostIndexed ? old : sum;
  };
}

/** `{r4-r7, lr}`. `numberOf` reads one name. */
export function registerList(text: string, numberOf: (name: string) => number): number[] {
  const inside = /^\{(.+)\}$/s.exec(text)?.[1] ?? expected("registers in braces", text);
  return splitOperands(inside).flatMap((item) => {
    const [first, last = first] = item.split("-").map((name) => numberOf(name.trim()));
    return last >= first ? range(first, last) : expected("a rising range of registers", item);
  });
}

export const registerFile = (): RegisterFile => ({
  names: [...numberedNames("r", 0, 12), "sp", "lr", ...numberedNames("d", 0, 31)],
  find(name) {
    const number = findCore(name);
    return number === undefined || number === pc ? scratchOnly(name, "d", firstDouble, 32) : { number, bits: 32 };
  },
});
