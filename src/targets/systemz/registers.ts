/** The registers of z/Architecture, and the operands that are made of them. */
import { add, concat, extract, insert } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import { load, store } from "../loader/access.js";
import { highHalf, lowHalf } from "../loader/arithmetic.js";
import { expected, fixed, get, type Line, type Sink, type Source, set } from "../loader/decoder.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";

export const [link, stackPointer] = [14, 15];
/** The access registers a0 and a1 together. */
export const threadPointer = 16;
/** A floating-point register is the left half of the vector register with its number. */
export const firstVector = 17;
/** The condition code, as one bit for each of its four values. */
export const firstCode = 49;

export const registerBits = (register: number): number =>
  register >= firstCode ? 1 : register >= firstVector ? 128 : 64;

export interface Place {
  readonly get: Source;
  readonly set: Sink;
}

export const generalNumber = (text: string): number =>
  Number(/^(?:%?r)?(\d|1[0-5])$/i.exec(text)?.[1] ?? expected("a register", text));

/** Some bits of a register. Setting them keeps the others. */
export function field(register: number, width: number, low = 0): Place {
  if (width === registerBits(register)) return { get: get(register), set: set(register) };
  return {
    get: (thread) => extract(thread.get(register), low, width),
    set: (thread, value) => thread.set(register, insert(thread.get(register), value, low)),
  };
}

export const general = (line: Line, index: number, width = 64, low = 0): Place =>
  field(generalNumber(line.operand(index)), width, low);

/** An even register and the next, with the high half first. */
export function pair(line: Line, index: number, halfWidth: number): Place {
  const first = generalNumber(line.operand(index));
  if (first % 2 === 1) expected("an even register", line.operand(index));
  const [high, low] = [first, first + 1].map((register) => field(register, halfWidth));
  return {
    get: (thread) => concat(high.get(thread), low.get(thread)),
    set(thread, value) {
      high.set(thread, highHalf(value));
      low.set(thread, lowHalf(value));
    },
  };
}

export const vectorNumber = (text: string): number =>
  firstVector +
  Number(/^(?:%?[fv])?([12]?\d|3[01])$/i.exec(text)?.[1] ?? expected("a floating-point or vector register", text));

/** The leftmost bits of a vector register, where a float lies. */
export const leftmost = (register: number, width: number): Place => field(register, width, 128 - width);
export const vector = (line: Line, index: number, width = 128): Place =>
  leftmost(vectorNumber(line.operand(index)), width);

/** A displacement, and what stands in the brackets after it. */
export function partsOf(text: string): [displacement: string, inside: string[]] {
  const [, displacement = text, inside] = /^(.*)\(((?:[^(),]*,)?\s*(?:%?r)?\d+\s*)\)$/is.exec(text) ?? [];
  return [displacement || "0", inside?.split(",").map((part) => part.trim()) ?? []];
}

/** As a base or an index, r0 is zero. */
export function sumOf(displacement: string, registers: readonly string[]): Source {
  const offset = immediate(displacement, 64);
  const numbers = registers.filter(Boolean).map(generalNumber).filter(Boolean);
  return (thread) => numbers.reduce((sum, register) => add(thread.get(register), sum), offset(thread));
}

/** `D(X,B)`, `D(B)`, or a number or a symbol alone. */
export const address = (line: Line, index: number): Source => sumOf(...partsOf(line.operand(index)));

export function storage(line: Line, index: number, width: number, widest = 8): Place {
  const place = address(line, index);
  return {
    get: (thread) => load(thread, place(thread), width / 8, widest),
    set: (thread, value) => store(thread, place(thread), value, widest),
  };
}

export const zero = (width: number): Source => fixed(constant(width, 0));

export const registerFile = (): RegisterFile => ({
  names: [...numberedNames("r", 0, 15), ...numberedNames("f", 0, 15)],
  find(name) {
    const number = numberedNames("r", 0, 15).indexOf(name.replace("%", ""));
    return number < 0 ? scratchOnly(name.replace("%", ""), "f", firstVector, 16) : { number, bits: 64 };
  },
});
