/** An instruction's qualifiers and operands. */
import { workgroupBase } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { add, not, resize, resizeSigned, trunc, zext } from "../../semantics/values/integer.js";
import { constant, garbage, type Value } from "../../semantics/values/value.js";
import { quoted, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { fromLanes, lanesOf } from "../loader/arithmetic.js";
import { expected, fixed, mapped, type Run, type Sink, type Source } from "../loader/decoder.js";
import { bitsOfType, numberOf } from "./declarations.js";
import { getSlot, type Named, type Slot, setSlot, stackPointer } from "./frames.js";

/** What the names in an instruction mean. */
export interface Names {
  readonly find: (name: string) => Named | undefined;
  /** The address of a variable in its own state space, or of a function. */
  readonly symbol: (name: string) => (thread: Thread) => number;
}

export interface PtxType {
  /** `b`, `s`, `u`, `f`, `bf` or `pred`. */
  readonly kind: string;
  readonly bits: number;
  /** `f16x2` and `bf16x2`. */
  readonly isPair: boolean;
}

/** Where the running thread's shared memory lies among the generic addresses. */
export const sharedWindow = ({ executable, index }: Thread): Value =>
  constant(64, workgroupBase(executable.placement?.[index]?.workgroup ?? 0));

/** A register that nothing has set, or that another function left in the slot, holds garbage. */
export function valueOfSlot(thread: Thread, { index, bits }: Slot): Value {
  const value = getSlot(thread, index);
  return value.width === bits ? value : garbage(bits);
}

const specialRegisters =
  /^%(?:n?(?:tid|ctaid|clusterid|warpid|smid)|laneid|lanemask|clock|globaltimer|cluster|gridid|envreg)/;

export class PtxLine {
  readonly opcode: string;
  readonly types: PtxType[] = [];
  /** Those that no decoder has taken. */
  private readonly qualifiers = new Set<string>();
  private readonly operands: readonly string[];
  private used = 0;

  constructor(
    text: string,
    readonly names: Names,
  ) {
    const end = text.search(/[ (]|$/);
    const [opcode, ...words] = text.slice(0, end).split(".");
    this.opcode = opcode;
    for (const word of words) {
      const bits = bitsOfType(word);
      if (bits) this.types.push({ kind: word.replace(/\d.*/, ""), bits, isPair: word.endsWith("x2") });
      else this.qualifiers.add(word);
    }
    this.operands = splitOperands(text.slice(end));
  }

  get count(): number {
    return this.operands.length;
  }

  get type(): PtxType {
    if (this.types.length === 0) throw new InputError(undefined, `${quoted(this.opcode)} lacks a type`);
    return this.types[0];
  }

  /** The first of these qualifiers that the instruction has. */
  take<Word extends string>(...words: readonly Word[]): Word | undefined {
    return words.find((word) => this.qualifiers.delete(word));
  }

  operand(index: number): string {
    const operand = this.operands[index];
    if (!operand) throw new InputError(undefined, `${quoted(this.opcode)} lacks an operand`);
    this.used = Math.max(this.used, index + 1);
    return operand;
  }

  /** Refuses the instruction if a decoder has left part of it unread. */
  finished(run: Run): Run {
    for (const word of this.qualifiers) throw notModelled(`the qualifier ${quoted(`.${word}`)} of ${this.opcode}`);
    if (this.used < this.count)
      throw new InputError(
        undefined,
        `${quoted(this.opcode)} cannot take the operand ${quoted(this.operands[this.used])}`,
      );
    return run;
  }

  /** The parts of `{a, b}`, or the one operand. */
  elements(index: number): string[] {
    const text = this.operand(index);
    return text[0] === "{" ? splitOperands(text.slice(1, -1)) : [text];
  }

  source(index: number, bits = this.type.bits): Source {
    const parts = this.elements(index);
    if (parts.length === 1) return this.sourceOf(parts[0], bits);
    const sources = parts.map((part) => this.sourceOf(part, bits / parts.length));
    return (thread) => fromLanes(sources.map((source) => source(thread)));
  }

  sourceOf(text: string, bits: number): Source {
    if (/^[-\d]/.test(text)) return fixed(constant(bits, numberOf(text, bits, this.types.at(-1)?.kind === "f")));
    if (text[0] === "!") return mapped(this.sourceOf(text.slice(1), bits), not);
    const named = this.names.find(text);
    if (named?.kind !== "reg") return mapped(this.location(text), (address) => resize(address, bits));
    if (named.bits < bits || (bits === 1 && named.bits > 1)) expected(`a register of ${bits} bits`, text);
    return (thread) => trunc(valueOfSlot(thread, named), bits);
  }

  sink(index: number, bits = this.type.bits): Sink {
    const parts = this.elements(index);
    if (parts.length === 1) return this.sinkOf(parts[0], bits);
    const sinks = parts.map((part) => this.sinkOf(part, bits / parts.length));
    return (thread, value) => {
      for (const [i, lane] of lanesOf(value, bits / sinks.length).entries()) sinks[i](thread, lane);
    };
  }

  /** A register that is wider than the type gets the value extended as the type says. */
  sinkOf(text: string, bits: number): Sink {
    if (text === "_") return () => {};
    const named = this.names.find(text);
    if (named?.kind !== "reg") return expected("a register that the function declares", text);
    if (named.bits < bits || (bits === 1 && named.bits > 1)) expected(`a register of ${bits} bits`, text);
    const extended = this.types[0]?.kind === "s" ? resizeSigned : resize;
    return (thread, value) => setSlot(thread, named.index, extended(value, named.bits));
  }

  /** The name and the offset in `[name+8]`. */
  bracketed(index: number): [base: string, offset: bigint] {
    const text = this.operand(index);
    return text[0] === "[" && text.endsWith("]") ? sumIn(text.slice(1, -1)) : expected("an address in brackets", text);
  }

  /** A generic address. One in shared memory counts from the start of the block's. */
  address(index: number, space: string | undefined): Source {
    const [base, offset] = this.bracketed(index);
    const named = this.names.find(base);
    const start = /^\d/.test(base)
      ? this.sourceOf(base, 64)
      : named?.kind === "reg"
        ? (thread: Thread): Value => zext(valueOfSlot(thread, named), 64)
        : this.location(base);
    const own = offset === 0n ? start : mapped(start, (value) => add(value, constant(64, offset)));
    return space === "shared" ? (thread) => add(own(thread), sharedWindow(thread)) : own;
  }

  private location(text: string): Source {
    const [name, offset] = sumIn(text);
    const named = this.names.find(name);
    if (named?.kind === "local")
      return (thread) => add(getSlot(thread, stackPointer), constant(64, BigInt(named.offset) + offset));
    if (named) throw notModelled(`the address of ${quoted(name)}`);
    if (specialRegisters.test(name)) throw notModelled(`the special register ${name}`);
    if (name[0] === "%") expected("a register that the function declares", name);
    const address = this.names.symbol(name);
    return (thread) => constant(64, BigInt(address(thread)) + offset);
  }
}

export function sumIn(text: string): [base: string, offset: bigint] {
  const [, base, offset = "0"] =
    /^ ?([\w$%.]+) ?(?:(?:\+ ?|(?=-))(-?\w+) ?)?$/.exec(text) ?? expected("a name and an offset", text);
  return [base, numberOf(offset, 64, false)];
}

/** Decodes the instructions of one opcode. It gives nothing for a form that is not modelled. */
export type Decoder = (line: PtxLine) => Run | undefined;
export type Decoders = Readonly<Record<string, Decoder>>;
