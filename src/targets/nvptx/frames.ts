/** The names that a function declares, block by block, and where a running one keeps its registers and parameters. */
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { type Declaration, sizeOfDeclared } from "./declarations.js";

/** A register, or a parameter, which is held as one value however many bytes it has. */
export interface Slot {
  readonly kind: "reg" | "param";
  readonly index: number;
  readonly bits: number;
}

export type Named =
  Slot | { readonly kind: "local"; readonly offset: number } | { readonly kind: "label"; readonly instruction: number };

/** The registers that all functions share. */
export const [carryFlag, barrierCount] = [0, 1];
/** Each frame has the index of the call that entered it, and the top of its local memory. */
export const [callSite, stackPointer] = [2, 3];
const firstSlot = 4;
const frameRegisters = 1 << 12;
const mostParameterBytes = 256;

export const getSlot = (thread: Thread, index: number): Value => thread.get(thread.depth * frameRegisters + index);
export const setSlot = (thread: Thread, index: number, value: Value): void =>
  thread.set(thread.depth * frameRegisters + index, value);

/** What a whole function takes. */
export interface Frame {
  slots: number;
  localBytes: number;
}

export const newFrame = (): Frame => ({ slots: firstSlot, localBytes: 0 });

/** The names of one pair of braces. */
export class Block {
  private readonly names = new Map<string, Named>();
  private readonly ranges = new Map<string, { readonly count: number; readonly bits: number }>();

  constructor(
    readonly frame: Frame,
    readonly outer?: Block,
  ) {}

  label(name: string, instruction: number): boolean {
    const isNew = !this.names.has(name);
    this.names.set(name, { kind: "label", instruction });
    return isNew;
  }

  declare(declaration: Declaration): void {
    const { space, name, bits, numbered, align } = declaration;
    const size = sizeOfDeclared(declaration);
    if (space === "local") {
      this.frame.localBytes = alignUp(this.frame.localBytes + size, Math.max(align, 16));
      this.names.set(name, { kind: "local", offset: -this.frame.localBytes });
    } else if (numbered !== undefined) this.ranges.set(name, { count: numbered, bits });
    else if (size > mostParameterBytes) throw notModelled(`a parameter of more than ${mostParameterBytes} bytes`);
    else this.add(name, space === "reg" ? "reg" : "param", bits === 1 ? 1 : 8 * size);
  }

  private add(name: string, kind: Slot["kind"], bits: number): Slot {
    if (this.frame.slots >= frameRegisters) throw notModelled(`a function with more than ${frameRegisters} registers`);
    const slot = { kind, index: this.frame.slots++, bits };
    this.names.set(name, slot);
    return slot;
  }

  /** A numbered register gets its slot when it is first named. */
  find(name: string): Named | undefined {
    const known = this.names.get(name);
    if (known) return known;
    const [, stem, number] = (this.ranges.size > 0 && /^(.*?)(\d+)$/.exec(name)) || [];
    const range = stem === undefined ? undefined : this.ranges.get(stem);
    return range && Number(number) < range.count ? this.add(name, "reg", range.bits) : this.outer?.find(name);
  }
}
