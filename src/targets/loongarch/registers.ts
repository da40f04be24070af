/** LoongArch's registers, and the operands that are made of them. */
import { add, concat, trunc } from "../../semantics/values/integer.js";
import { garbage } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import { expected, type Line, type Sink, type Source } from "../loader/decoder.js";
import { integerOperands } from "../loader/load-store.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";

export const [ra, tp, sp, a0] = [1, 2, 3, 4];
/** A floating-point register is the low half of the vector register with its number. */
export const firstVector = 32;
export const firstFlag = 64;

export const registerBits = (register: number): number =>
  register >= firstFlag ? 1 : register >= firstVector ? 128 : 64;

const integerNames = [
  "zero",
  "ra",
  "tp",
  "sp",
  ...numberedNames("a", 0, 7),
  ...numberedNames("t", 0, 8),
  "u0",
  "fp",
  ...numberedNames("s", 0, 8),
];
const floatNames = [...numberedNames("fa", 0, 7), ...numberedNames("ft", 0, 15), ...numberedNames("fs", 0, 7)];

function numberIn(text: string, names: readonly string[], prefix: string): number | undefined {
  const name = text.toLowerCase().replace(/^\$/, "").replace(/^s9$/, "fp");
  const digits = name.startsWith(prefix) ? name.slice(prefix.length) : "";
  if (/^(?:[12]?\d|3[01])$/.test(digits)) return Number(digits);
  return names.includes(name) ? names.indexOf(name) : undefined;
}

export const integerNumber = (text: string): number =>
  numberIn(text, integerNames, "r") ?? expected("a register", text);
export const { source, result } = integerOperands(integerNumber);

export const vectorNumber = (text: string): number =>
  firstVector +
  (numberIn(text, floatNames, "f") ??
    numberIn(text, [], "vr") ??
    expected("a floating-point or vector register", text));

export const flagNumber = (text: string): number =>
  firstFlag + Number(/^\$fcc([0-7])$/i.exec(text)?.[1] ?? expected("a condition flag such as $fcc0", text));

export function vectorSource(line: Line, index: number, width: number): Source {
  const register = vectorNumber(line.operand(index));
  return (thread) => trunc(thread.get(register), width);
}

/** The bits above a narrower value are anything. */
export const vectorWriter =
  (register: number): Sink =>
  (thread, value) =>
    thread.set(register, value.width < 128 ? concat(garbage(128 - value.width), value) : value);

export const vectorResult = (line: Line): Sink => vectorWriter(vectorNumber(line.operand(0)));

/** A base register and then an offset, which may be left out, or an index register. */
export function address(line: Line, index: number, isIndexed?: unknown): Source {
  const base = source(line, index);
  const offset = isIndexed ? source(line, index + 1) : immediate(line.optional(index + 1) ?? "0", 64);
  return (thread) => add(base(thread), offset(thread));
}

export const registerFile = (): RegisterFile => ({
  names: [...numberedNames("r", 1, 31), ...numberedNames("f", 0, 31)],
  find(name) {
    const number = numberIn(name, integerNames, "r");
    return number ? { number, bits: 64 } : scratchOnly(name.replace(/^\$/, ""), "f", firstVector, 32);
  },
});
