/** POWER's registers, which assembly names by bare numbers, and the operands that are made of them. */

import type { Thread } from "../../semantics/program/thread.js";
import { add, concat, eq, extract, sext, sgt, slt, trunc, ugt, ult } from "../../semantics/values/integer.js";
import { constant, garbage, type Value } from "../../semantics/values/value.js";
import { evaluateExpression, parseExpression } from "../../syntax/assembly/expression.js";
import type { RegisterFile } from "../contract/registers.js";
import {
  expected,
  fixed,
  get,
  type Line,
  mapped,
  type Processor,
  type Sink,
  type Source,
  set,
} from "../loader/decoder.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";
import { unpredictableIf } from "../loader/unpredictable.js";

export const [stackPointer, tocPointer] = [1, 2];
export const threadPointerOf = ({ bits }: Pick<Processor, "bits">): number => (bits === 64 ? 13 : 2);
export const [linkRegister, countRegister] = [32, 33];
/** The floating-point registers are the upper halves of the first 32 of these. The vector registers are the rest. */
export const firstVsx = 34;
export const carry = 98;
/** The condition register, a bit at a time. Each field has less, greater, equal and summary overflow. */
export const firstConditionBit = 99;

export const registerBits = (register: number, { bits }: Pick<Processor, "bits">): number =>
  register >= carry ? 1 : register >= firstVsx ? 128 : bits;

function numbered(text: string, pattern: RegExp, count: number, what: string): number {
  const digits = pattern.exec(text)?.[1];
  return digits !== undefined && Number(digits) < count ? Number(digits) : expected(what, text);
}

export function generalNumber(text: string): number {
  return /^sp$/i.test(text) ? stackPointer : numbered(text, /^(?:%?r)?(\d+)$/i, 32, "a register");
}

/**
 * Instructions compute on 64 bits. A register of 32 is read sign-extended, which gives the low half of every result,
 * its sign and its carry as a 32-bit processor has them.
 */
export const reader = ({ processor }: Line, register: number): Source =>
  processor.bits === 64 ? get(register) : mapped(get(register), (value) => sext(value, 64));
export const writer = ({ processor }: Line, register: number): Sink =>
  processor.bits === 64 ? set(register) : (thread, value) => thread.set(register, trunc(value, 32));

export const source = (line: Line, index: number): Source => reader(line, generalNumber(line.operand(index)));
export const result = (line: Line, index = 0): Sink => writer(line, generalNumber(line.operand(index)));

/** As a base, r0 is zero. */
export const baseOrZero = (line: Line, text: string): Source =>
  generalNumber(text) === 0 ? fixed(constant(64, 0)) : reader(line, generalNumber(text));

/** `@ha` and `@l` apply to the whole of an expression, wherever they stand in it. */
export function operandValue(text: string, width = 64): Source {
  const part = /@(ha|l|h|higha?|highera?|highesta?)\b/i.exec(text);
  return immediate(part ? `%${part[1]}(${text.replace(part[0], "")})` : text, width);
}

export const conditionField = (text: string): number =>
  firstConditionBit + 4 * numbered(text, /^(?:%?cr)?(\d)$/i, 8, "a field of the condition register");

/** A number, or an expression such as `4*cr7+eq`. */
export function conditionBit(text: string): number {
  const refuse = (): never => expected("a bit of the condition register", text);
  const symbol = (name: string): bigint => {
    const bit = ["lt", "gt", "eq", "so", "un"].indexOf(name);
    return BigInt(bit >= 0 ? Math.min(bit, 3) : (/^cr([0-7])$/.exec(name)?.[1] ?? refuse()));
  };
  const bit = evaluateExpression(parseExpression(text.toLowerCase().replaceAll("%", "")), {
    symbol,
    relocation: refuse,
  });
  return bit >= 0n && bit < 32n ? firstConditionBit + Number(bit) : refuse();
}

export function setField(thread: Thread, field: number, bits: readonly Value[]): void {
  for (let i = 0; i < 4; i++) thread.set(field + i, bits[i] ?? constant(1, 0));
}

export function compareInto(thread: Thread, field: number, a: Value, b: Value, signed: boolean): void {
  setField(thread, field, [(signed ? slt : ult)(a, b), (signed ? sgt : ugt)(a, b), eq(a, b)]);
}

/** `first` is where a bare number counts from: 32 in the instructions on vector registers. */
export function vsxNumber(text: string, first = 0): number {
  const base = /^%?v\d/i.test(text) ? 32 : /^\d/.test(text) ? first : 0;
  return firstVsx + base + numbered(text, /^(?:%?(?:f|vs?))?(\d+)$/i, 64 - base, "a floating-point or vector register");
}

export const scalarIn = (register: number): Source => mapped(get(register), (value) => extract(value, 64, 64));
export const scalarTo =
  (register: number): Sink =>
  (thread, value) =>
    thread.set(register, concat(value, garbage(64)));

/**
 * `offset(base)`, or with `indexed` a base and an index. With `updates` the address goes back to the base. A prefixed
 * instruction's last operand says that the offset is relative to the instruction, and `@pcrel` is then the address.
 */
export function address(line: Line, indexed: unknown, updates?: unknown): Source {
  const text = line.operand(1);
  const open = text.endsWith(")") ? text.lastIndexOf("(") : -1;
  const isRelative = line.mnemonic[0] === "p" && /@pcrel/i.test(text);
  if (line.mnemonic[0] === "p") line.optional(2);
  // herd7 also writes the offset and the base as two operands.
  const isApart = !indexed && open < 0 && line.processor.litmus;
  if (!indexed && open < 0 && !isApart && !isRelative) expected("an address such as 8(3)", text);
  const baseText = indexed ? text : isApart ? line.operand(2) : open < 0 ? "0" : text.slice(open + 1, -1).trim();
  const offset = indexed
    ? indexRegister(line, line.operand(2))
    : operandValue(open < 0 ? text : text.slice(0, open) || "0");
  const base = baseOrZero(line, baseText);
  const updated = updates ? generalNumber(baseText) : undefined;
  unpredictableIf(line, updated === 0, "it updates r0");
  const isLoaded = updates && /^l[bhwd]/.test(line.mnemonic) && generalNumber(line.operand(0)) === updated;
  unpredictableIf(line, isLoaded, "it updates the register that it loads");
  return (thread) => {
    const sum = trunc(add(base(thread), offset(thread)), line.processor.bits);
    if (updated !== undefined) thread.set(updated, sum);
    return sum;
  };
}

/** `x@tls` stands for the thread pointer. */
export const indexRegister = (line: Line, text: string): Source =>
  reader(line, /@tls(?:@pcrel)?$/i.test(text) ? threadPointerOf(line.processor) : generalNumber(text));

export const registerFile = ({ bits }: Processor): RegisterFile => ({
  names: [...numberedNames("r", 0, 31), "lr", "ctr", ...numberedNames("vs", 0, 63)],
  find(name) {
    if (name === "lr" || name === "ctr") return { number: name === "lr" ? linkRegister : countRegister, bits: 0 };
    const number = numberedNames("r", 0, 31).indexOf(name.replace(/^(?=\d)/, "r"));
    return number < 0 ? scratchOnly(name, "vs", firstVsx, 64) : { number, bits };
  },
});
