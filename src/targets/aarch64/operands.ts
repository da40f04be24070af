/** AArch64's shifted and extended operands, and its addressing modes. */

import type { Thread } from "../../semantics/program/thread.js";
import { add, ashr, lshr, resize, rotr, shl, trunc } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import { splitOperands } from "../../syntax/assembly/statements.js";
import { extend } from "../loader/arithmetic.js";
import { conditionNamed } from "../loader/condition-flags.js";
import { type Binary, expected, type Line, mapped, type Source } from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { findRegister, general } from "./registers.js";

export const shifts: Readonly<Record<string, Binary>> = { lsl: shl, lsr: lshr, asr: ashr, ror: rotr };
export const sizeBits: Readonly<Record<string, number>> = { b: 8, h: 16, w: 32, x: 64 };

/** A register or an immediate, then perhaps a shift or an extension. */
export function flexible(text: string, modifier: string | undefined, width: number): Source {
  const isRegister = findRegister(text) !== undefined;
  if (modifier === undefined) return isRegister ? general(text, width).get : immediate(text, width);
  const [, shift, sign, size, digits] =
    /^(?:(lsl|lsr|asr|ror)|([su])xt([bhwx]))\s*#?(\w*)$/.exec(modifier.toLowerCase()) ??
    expected("a shift or an extension", modifier);
  const amount = constant(width, parseIntegerIn(digits || "0", 0, width - 1));
  if (shift) return mapped(flexible(text, undefined, width), (value) => shifts[shift](value, amount));
  const source = general(text);
  const bits = Math.min(sizeBits[size], source.width, width);
  return mapped(source.get, (value) => shl(resize(extend(trunc(value, bits), width, sign === "s"), width), amount));
}

export const secondOperand = (line: Line, index: number, width: number): Source =>
  flexible(line.operand(index), line.optional(index + 1), width);

export const condition = (text: string): Source =>
  conditionNamed(text.toLowerCase()) ?? expected("a condition code", text);

/** Gives the address of the access, and writes the base register back where the mode says so. */
export function address(line: Line, index: number): Source {
  const text = line.operand(index);
  const match = /^\[(.*)\]\s*(!?)$/s.exec(text);
  if (!match) return immediate(text, 64);
  const [baseText = "", offsetText, modifier, ...rest] = splitOperands(match[1]);
  if (rest.length > 0) expected("an address", text);
  const base = general(baseText, 64);
  const after = offsetText === undefined ? line.optional(index + 1) : undefined;
  if (after !== undefined) {
    const step = flexible(after, undefined, 64);
    return (thread) => {
      const old = base.get(thread);
      base.set(thread, add(old, step(thread)));
      return old;
    };
  }
  if (offsetText === undefined) return base.get;
  const offset = flexible(offsetText, modifier, 64);
  return (thread: Thread): Value => {
    const sum = add(base.get(thread), offset(thread));
    if (match[2]) base.set(thread, sum);
    return sum;
  };
}

/** The number of the base register of an address in brackets. */
export const baseOf = (line: Line, index: number): number | undefined =>
  findRegister(/^\[\s*(\w+)/.exec(line.peek(index))?.[1] ?? "")?.number;

/** The address of a load or store whose earlier operands are the registers that it transfers. */
export function transferAddress(line: Line, index: number): Source {
  const writesBack = line.count > index + 1 || line.peek(index).endsWith("!");
  const registers = [0, index - 1].map((operand) => findRegister(line.peek(operand)));
  const isBase = registers.some((found) => found?.kind === "general" && found.number === baseOf(line, index));
  unpredictableIf(line, writesBack && isBase, "it writes its address back to a register that it transfers");
  return address(line, index);
}

/** The last operand of an exclusive or an atomic, which has no offset. */
export function baseAddress(line: Line): Source {
  const text = line.operand(line.count - 1);
  const isBare = line.processor.litmus || /^\[\s*\w+\s*(?:,\s*#?0\s*)?\]$/.test(text);
  return isBare ? address(line, line.count - 1) : expected("an address with no offset, such as [x0]", text);
}

/** For an instruction that loads its first two operands. */
export function requireTwoResults(line: Line): void {
  const [first, second] = [0, 1].map((index) => findRegister(line.peek(index))?.number);
  unpredictableIf(line, first === second, "it loads one register twice");
}
