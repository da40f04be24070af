/** The operands and modifiers of an instruction. */

import { Plan } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { bitsOfNumber, floatAbsolute, floatNegate } from "../../semantics/values/float.js";
import { concat, extract, insert, resize, resizeSigned, trunc, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseExpression, parseInteger, parseIntegerIn } from "../../syntax/assembly/expression.js";
import { quoted, splitMnemonic, splitOperands, unquoted } from "../../syntax/assembly/statements.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { entryOf, expected, fixed, Line, mapped, type Processor, type Sink, type Source } from "../loader/decoder.js";
import { valueIn } from "../loader/symbols.js";
import { requireSettled } from "./counters.js";
import { type Chip, chipOf } from "./processors.js";
import { findRegister, type Halves, setRegister } from "./registers.js";

/** The high halves of the flat addresses of LDS and of private memory. */
export const apertures = { shared: 0x1_0000n, private: 0x2_0000n } as const;

const specials: Readonly<Record<string, bigint>> = {
  src_shared_base: apertures.shared << 32n,
  src_private_base: apertures.private << 32n,
  null: 0n,
  // The loader of a kernel fills in where private memory lies. Its addresses are relative, so any base serves.
  SCRATCH_RSRC_DWORD0: 0n,
  SCRATCH_RSRC_DWORD1: 0n,
};

export function readHalves(thread: Thread, halves: Halves): Value {
  requireSettled(thread, halves);
  const { first, count } = halves;
  let value = thread.get(first >> 1);
  if (count === 1) return extract(value, 16 * (first & 1), 16);
  for (let word = 1; word < count / 2; word++) value = concat(thread.get(first / 2 + word), value);
  return value;
}

export function writeHalves(thread: Thread, { first, count }: Halves, value: Value): void {
  if (count === 1) thread.set(first >> 1, insert(thread.get(first >> 1), resize(value, 16), 16 * (first & 1)));
  else {
    const whole = resize(value, 16 * count);
    for (let word = 0; word < count / 2; word++) setRegister(thread, first / 2 + word, extract(whole, 32 * word, 32));
  }
}

/** The bytes from the end of the last `s_getpc_b64` to this instruction's literal. GFX12 puts short instructions between. */
function literalPosition({ executable: { code }, pc }: Thread): bigint {
  const distance = [1, 2, 3, 4].find((back) => /^s_getpc/i.test(code[pc - back]?.text() ?? "")) ?? 1;
  return BigInt(4 * distance);
}

/**
 * `s_getpc_b64` gives zero here, so a relative address is the symbol's own, less what the assembly adds for the
 * position of the literal. All addresses fit in the low half.
 */
function relocated(text: string): Source | undefined {
  const [, name, kind, half, addend] = /^(.+)@(rel32|gotpcrel32|abs32)@(lo|hi)([+-]\w+)?$/.exec(text) ?? [];
  if (!name) return undefined;
  if (half === "hi") return fixed(constant(32, 0));
  const symbol = parseExpression(kind === "gotpcrel32" ? `${name}@got` : name);
  const offset = parseInteger(addend ?? "0");
  return (thread) => {
    const address = thread.executable.image.symbols.get(unquoted(name))?.address ?? 0;
    const isLds = kind === "abs32" && address >= Plan.workgroups;
    const position = kind === "abs32" ? 0n : literalPosition(thread);
    return constant(32, (isLds ? BigInt(address - Plan.workgroups) : valueIn(thread, symbol)) + offset - position);
  };
}

function literal(text: string, bits: number, isFloat: boolean): Source {
  if (/^-?\d+\.\d+$/.test(text)) return fixed(constant(bits, bitsOfNumber(Number(text), formatOfWidth(bits))));
  const address = relocated(text);
  if (address) return mapped(address, (value) => resize(value, bits));
  const number = entryOf(specials, text) ?? parseInteger(text);
  // A literal has 32 bits, and for a double they are the high ones.
  return fixed(constant(bits, isFloat && bits === 64 && number > 64n && number < 1n << 32n ? number << 32n : number));
}

/** The lowest bit and the width of a field that SDWA selects. */
function fieldOf(selector: string): [low: number, bits: number] {
  const [, unit, index] =
    /^(?:(BYTE)_([0-3])|WORD_[01]|DWORD)$/.exec(selector) ?? expected("BYTE_n, WORD_n or DWORD", selector);
  return unit ? [8 * Number(index), 8] : selector === "DWORD" ? [0, 32] : [16 * Number(selector.at(-1)), 16];
}

const withoutOperands = /^(?:buffer|global)_(?:inv|wb)/;

export class GpuLine extends Line {
  readonly chip: Chip;
  /** Those that no family has looked at. */
  readonly modifiers = new Map<string, string>();

  constructor(text: string, processor: Processor) {
    const [mnemonic, rest] = splitMnemonic(text);
    const operands = splitOperands(rest);
    const words = operands.pop()?.split(/\s+(?=[a-z])(?![^()]*\))/i) ?? [];
    const [last, ...modifiers] = withoutOperands.test(mnemonic) ? ["", ...words] : words;
    super(mnemonic.replace(/_(e32|e64|sdwa)$/, ""), last ? [...operands, last] : [], processor);
    this.chip = chipOf(processor.features);
    for (const [name, value = ""] of modifiers.map((modifier) => modifier.split(":")))
      this.modifiers.set(name.toLowerCase(), value);
  }

  modifier(name: string): string | undefined {
    const value = this.modifiers.get(name);
    this.modifiers.delete(name);
    return value;
  }

  flag(name: string): boolean {
    return this.modifier(name) !== undefined;
  }

  offset(name: string, least: number, most: number): number {
    return parseIntegerIn(this.modifier(name) ?? "0", least, most);
  }

  halves(index: number, bits?: number): Halves {
    const text = this.operand(index);
    const halves = findRegister(text) ?? expected("a register", text);
    const fits = bits === undefined || 16 * halves.count === Math.max(bits, halves.count === 1 ? 16 : 32);
    return fits ? halves : expected(`a register of ${bits} bits`, text);
  }

  /** `position` numbers the sources, for SDWA's selectors. */
  source(index: number, bits: number, isFloat = false, position?: number): Source {
    const selector = position === undefined ? undefined : this.modifier(`src${position}_sel`);
    const text = this.operand(index);
    if (selector === undefined) return this.modified(text, bits, isFloat);
    const [low, width] = fieldOf(selector);
    const signed = /^sext\((.*)\)$/.exec(text)?.[1];
    if (isFloat && /^[-|]\D/.test(text)) throw notModelled(`the SDWA operand ${quoted(text)}`);
    const whole = findRegister(signed ?? text)
      ? this.modified(signed ?? text, 32, false)
      : mapped(literal(signed ?? text, bits, isFloat), (value) => zext(value, 32));
    return mapped(whole, (value) => (signed ? resizeSigned : resize)(extract(value, low, width), bits));
  }

  private modified(text: string, bits: number, isFloat: boolean): Source {
    const [, negated, negatedCall] = /^(?:-([^\d-].*)|neg\(([^(]*)\))$/.exec(text) ?? [];
    if (negated ?? negatedCall) return mapped(this.modified(negated ?? negatedCall, bits, isFloat), floatNegate);
    const absolute = /^\|([^|]*)\|$/.exec(text)?.[1];
    if (absolute) return mapped(this.modified(absolute, bits, isFloat), floatAbsolute);
    const halves = findRegister(text);
    if (!halves) return literal(text, bits, isFloat);
    if (16 * halves.count < bits || 16 * halves.count > Math.max(bits, 32))
      expected(`a register of ${bits} bits`, text);
    const used = { first: halves.first, count: Math.ceil(bits / 16) };
    return (thread) => trunc(readHalves(thread, used), bits);
  }

  /** Up to GFX9 most 16-bit results clear the high half. Later chips keep it. */
  sink(index: number, bits: number, keepsHigh = this.chip.generation >= 10): Sink {
    if (this.peek(index) === "null" && this.operand(index)) return () => {};
    const whole = this.halves(index, bits);
    const selector = this.modifier("dst_sel");
    const unused = this.modifier("dst_unused");
    if (unused === "UNUSED_SEXT") throw notModelled("dst_unused:UNUSED_SEXT");
    const halves = bits === 16 && keepsHigh && selector === undefined ? { first: whole.first, count: 1 } : whole;
    const [low, width] = selector === undefined ? [0, 16 * halves.count] : fieldOf(selector);
    return (thread, value) => {
      requireSettled(thread, halves);
      if (selector === undefined) writeHalves(thread, halves, value);
      else {
        const rest = unused === "UNUSED_PRESERVE" ? readHalves(thread, halves) : constant(32, 0);
        writeHalves(thread, halves, insert(rest, resize(value, width), low));
      }
    };
  }
}
