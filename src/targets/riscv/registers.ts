/** RISC-V's integer and floating-point registers, and the operands that are made of them. */

import { add, insert, trunc } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import { expected, type Line, type Processor, type Sink, type Source } from "../loader/decoder.js";
import { integerOperands, reader } from "../loader/load-store.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";

export const [ra, sp, tp, t0, a0, a1] = [1, 2, 4, 5, 10, 11];
export const firstFloat = 32;

export const registerBits = (register: number, { bits }: Processor): number => (register < firstFloat ? bits : 64);

const integerNames =
  "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6".split(" ");
const floatNames =
  "t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t8 t9 t10 t11".split(" ");

function numberIn(names: readonly string[], abiName: string, digits: string): number | undefined {
  if (/^(?:[12]?\d|3[01])$/.test(digits)) return Number(digits);
  return names.includes(abiName) ? names.indexOf(abiName) : undefined;
}

export function findInteger(text: string): number | undefined {
  const name = text.toLowerCase();
  return numberIn(integerNames, name === "fp" ? "s0" : name, name[0] === "x" ? name.slice(1) : "");
}

export const integerNumber = (text: string): number => findInteger(text) ?? expected("a register", text);

export const { source, result } = integerOperands(integerNumber);

function floatNumber(text: string): number {
  const name = text.toLowerCase();
  return (
    firstFloat +
    ((name[0] === "f" ? numberIn(floatNames, name.slice(1), name.slice(1)) : undefined) ??
      expected("a floating-point register", text))
  );
}

export function floatSource(line: Line, index: number, width: number): Source {
  const register = floatNumber(line.operand(index));
  return (thread) => trunc(thread.get(register), width);
}

/** A narrow float is boxed in ones. */
export function floatResult(line: Line): Sink {
  const register = floatNumber(line.operand(0));
  return (thread, value) => thread.set(register, insert(constant(64, -1), value, 0));
}

/** `offset(base)`, or a symbol. A store to a symbol names a register for the assembler to put its address in. */
export function address(line: Line, index: number): Source {
  const text = line.operand(index);
  const { bits } = line.processor;
  const open = text.lastIndexOf("(");
  const base = open >= 0 && text.endsWith(")") ? findInteger(text.slice(open + 1, -1).trim()) : undefined;
  if (base !== undefined) {
    const [register, offset] = [reader(base, bits), immediate(text.slice(0, open).trim() || "0", bits)];
    return (thread) => add(register(thread), offset(thread));
  }
  const symbol = immediate(text, bits);
  const temporary = line.count > index + 1 ? result(line, index + 1) : undefined;
  return (thread) => {
    temporary?.(thread, symbol(thread));
    return symbol(thread);
  };
}

export const registerFile = ({ bits }: Processor): RegisterFile => ({
  names: [...numberedNames("x", 1, 31), ...numberedNames("f", 0, 31)],
  find(name) {
    const number = findInteger(name);
    return number ? { number, bits } : scratchOnly(name, "f", firstFloat, 32);
  },
});
