/** An x86 instruction that is being decoded. Its operands are in Intel's order, whichever syntax it has. */
import { Annotation } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError } from "../../syntax/diagnostic.js";
import { load, store, update } from "../loader/access.js";
import { expected, Line, type Processor, type Sink, type Source } from "../loader/decoder.js";
import { attOperand, intelOperand, type Memory, type Operand } from "./operands.js";
import { generalRegister, type Register, threadPointer } from "./registers.js";

const cacheLine = 64;

/** An access of up to eight bytes is atomic unless it crosses a cache line. */
const isAtomic = (address: Value, size: number): boolean =>
  size <= 8 && Number((address.bits ?? 0n) % BigInt(cacheLine)) + size <= cacheLine;

export const readMemory = (thread: Thread, address: Value, size: number): Value =>
  isAtomic(address, size) ? thread.read(address, size) : load(thread, address, size);

export function writeMemory(thread: Thread, address: Value, value: Value): void {
  if (isAtomic(address, value.width / 8)) thread.write(address, value);
  else store(thread, address, value);
}

/** Changes an operand in place, and gives its old value. */
export type Modify = (thread: Thread, change: (old: Value) => Value) => Value;

export class X86Line extends Line {
  /** Whether the instruction took its `lock` or `rep` prefix. */
  usedPrefix = false;

  constructor(
    mnemonic: string,
    operands: readonly string[],
    processor: Processor,
    readonly prefix: string | undefined,
    /** The width that an AT&T suffix gave. */
    readonly suffixWidth?: number,
    /** What a conditional comparison has in `{dfv=...}`. */
    readonly defaultFlags?: string,
  ) {
    super(mnemonic, operands, processor);
  }

  get isIntel(): boolean {
    return this.processor.mode === "intel";
  }

  parse(text: string): Operand {
    return (this.isIntel ? intelOperand : attOperand)(text, this.processor, this.mnemonic[0] === "v");
  }

  at(index: number): Operand {
    return this.parse(this.operand(index));
  }

  /** The width of the operation, from its suffix or from one of these operands. */
  width(...indices: number[]): number {
    const width =
      this.suffixWidth ??
      indices.map((index) => this.at(index).width).find((known) => known !== undefined) ??
      (this.processor.litmus ? 32 : undefined);
    if (width !== undefined && width <= this.processor.bits) return width;
    throw new InputError(undefined, `${quoted(this.mnemonic)} has no operand size that this machine has`, {
      help: this.isIntel ? "give the size, as in dword ptr [x]" : "give a suffix, as in incl",
    });
  }

  fixedRegister(number: number, width: number): Register {
    return generalRegister(number, width, this.processor.bits);
  }

  register(index: number, width?: number): Register {
    const operand = this.at(index);
    const fits = operand.kind === "general" && operand.width === (width ?? operand.width);
    return fits ? operand : expected(width ? `a register of ${width} bits` : "a general register", this.operand(index));
  }

  memory(index: number): Memory {
    const operand = this.at(index);
    return operand.kind === "memory" ? operand : expected("an address", this.operand(index));
  }

  private sized(index: number, width: number): Operand {
    const operand = this.at(index);
    return (operand.width ?? width) === width ? operand : expected(`an operand of ${width} bits`, this.operand(index));
  }

  source(index: number, width: number): Source {
    const operand = this.sized(index, width);
    if (operand.kind === "immediate") return operand.at(width);
    if (operand.kind !== "memory") return operand.get;
    if (operand.isThreadPointer && width === this.processor.bits) return (thread) => thread.get(threadPointer);
    return (thread) => readMemory(thread, operand.address(thread), width / 8);
  }

  sink(index: number, width: number): Sink {
    const operand = this.sized(index, width);
    if (operand.kind === "immediate") return expected("a register or an address", this.operand(index));
    return operand.kind === "memory"
      ? (thread, value) => writeMemory(thread, operand.address(thread), value)
      : operand.set;
  }

  /** Without `lock`, memory is read and then written, and another thread can come between. */
  modifyAt(address: Source, width: number, isLocked = this.prefix === "lock"): Modify {
    this.usedPrefix ||= this.prefix === "lock";
    if (isLocked)
      return (thread, change) =>
        update(thread, address(thread), width / 8, Annotation.atomic, Annotation.atomic, change);
    return (thread, change) => {
      const at = address(thread);
      const old = readMemory(thread, at, width / 8);
      writeMemory(thread, at, change(old));
      return old;
    };
  }

  modify(index: number, width: number, isLocked?: boolean): Modify {
    const operand = this.sized(index, width);
    if (operand.kind === "memory") return this.modifyAt(operand.address, width, isLocked);
    const register = this.register(index, width);
    return (thread, change) => {
      const old = register.get(thread);
      register.set(thread, change(old));
      return old;
    };
  }
}
