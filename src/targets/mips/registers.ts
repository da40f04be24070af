/** MIPS's registers, and the operands that are made of them. */
import { add, concat, extract, insert, trunc } from "../../semantics/values/integer.js";
import { garbage } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import { expected, type Line, type Processor, type Sink, type Source } from "../loader/decoder.js";
import { integerOperands, reader } from "../loader/load-store.js";
import { numberedNames, scratchOnly } from "../loader/sequence.js";
import { immediate } from "../loader/symbols.js";

export const [v0, a0, t9, gp, sp, ra] = [2, 4, 25, 28, 29, 31];
export const [hi, lo, threadPointer] = [32, 33, 34];
/** What a branch has worked out before its delay slot runs. */
export const [pendingDestination, pendingCondition] = [35, 76];
export const firstFloat = 36;
export const firstFlag = 68;

export const registerBits = (register: number, { bits }: Processor): number =>
  register >= firstFlag ? 1 : register >= firstFloat ? 64 : bits;

const namesWith = (middle: string[]): string[] => [
  "zero",
  "at",
  "v0",
  "v1",
  ...middle,
  ...numberedNames("s", 0, 7),
  "t8",
  "t9",
  "k0",
  "k1",
  "gp",
  "sp",
  "fp",
  "ra",
];
const o32Names = namesWith([...numberedNames("a", 0, 3), ...numberedNames("t", 0, 7)]);
const n64Names = namesWith([...numberedNames("a", 0, 7), ...numberedNames("t", 0, 3)]);

/** GNU's disassembler leaves the `$` out. */
export function findInteger(text: string, { bits }: Processor): number | undefined {
  if (/^\$(?:[12]?\d|3[01])$/.test(text)) return Number(text.slice(1));
  const index = (bits === 64 ? n64Names : o32Names).indexOf(text.toLowerCase().replace(/^\$/, "").replace("s8", "fp"));
  return index < 0 ? undefined : index;
}

export const integerNumber = (text: string, { processor }: Line): number =>
  findInteger(text, processor) ?? expected("a register", text);
export const { source, result } = integerOperands(integerNumber);

export const flagNumber = (text: string): number =>
  firstFlag + Number(/^\$fcc([0-7])$/i.exec(text)?.[1] ?? expected("a condition flag such as $fcc0", text));

export interface FloatRegister {
  readonly get: Source;
  readonly set: Sink;
}

/** Where the registers have 32 bits, an odd one is the high half of the double in the even one before it. */
export function floatRegister(number: number, width: number, { bits, features }: Processor): FloatRegister {
  const isPaired = bits === 32 && !features.has("fp64");
  const low = isPaired ? 32 * (number % 2) : 0;
  if (low + width > 64) expected("an even register", `$f${number}`);
  const register = firstFloat + number - low / 32;
  return {
    get: (thread) => extract(thread.get(register), low, width),
    set(thread, value) {
      if (width === 64) thread.set(register, value);
      else
        thread.set(
          register,
          isPaired ? insert(thread.get(register), trunc(value, 32), low) : concat(garbage(32), value),
        );
    },
  };
}

export function float(line: Line, index: number, width: number): FloatRegister {
  const text = line.operand(index);
  const digits = /^\$f([12]?\d|3[01])$/i.exec(text)?.[1] ?? expected("a floating-point register", text);
  return floatRegister(Number(digits), width, line.processor);
}

/** `offset(base)`, `index(base)` or a symbol. */
export function address(line: Line, index: number): Source {
  const text = line.operand(index);
  const { processor } = line;
  const [, written, name] = /^(.*)\(\s*(\$?\w+)\s*\)$/s.exec(text) ?? [];
  const base = name === undefined ? undefined : findInteger(name, processor);
  if (base === undefined) return immediate(text, processor.bits);
  const indexRegister = line.mnemonic.includes("xc1") ? integerNumber(written.trim(), line) : undefined;
  const offset =
    indexRegister === undefined
      ? immediate(written.trim() || "0", processor.bits)
      : reader(indexRegister, processor.bits);
  const register = reader(base, processor.bits);
  return (thread) => add(register(thread), offset(thread));
}

export const registerFile = (processor: Processor): RegisterFile => ({
  names: [...numberedNames("$", 1, 31), "hi", "lo", ...numberedNames("$f", 0, 31)],
  find(name) {
    if (name === "hi" || name === "lo") return { number: name === "hi" ? hi : lo, bits: 0 };
    const number = findInteger(name.replace(/^(?=\d)/, "$"), processor);
    return number ? { number, bits: processor.bits } : scratchOnly(name.replace("$", ""), "f", firstFloat, 32);
  },
});
