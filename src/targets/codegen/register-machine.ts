/** The code generator of every machine with registers, from a description of the architecture. */

import { notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import type { Hardware } from "../contract/target.js";
import { allocateRegisters } from "./allocate.js";
import type { Builder, Generator, SelectedFunction } from "./builder.js";
import { byReference, type Calls } from "./by-reference.js";
import { type Convention, call, enter, leave } from "./convention.js";
import { elfData } from "./data.js";
import { type FramePlace, fillTemplate, type Listing, type Step, symbolText, type Virtual } from "./steps.js";

export interface Architecture extends Pick<Generator, "wordBits" | "narrowBits" | "primitives" | "inline"> {
  /** Registers for values, in the order in which they are handed out. There are at most 31 in all. */
  readonly callerSaved: readonly string[];
  readonly calleeSaved: readonly string[];
  /** Views besides the widths `8` to `64` and `imm`. */
  readonly views?: readonly string[];
  /** A register in a view, or nothing if it lacks that view. */
  readonly view: (register: string, view: string) => string | undefined;
  readonly convention: (hardware: Hardware) => Convention;
  readonly passesPairsByReference?: boolean;

  /** These are given whole registers, or registers at the width `bits`. */
  readonly constant: (register: string, value: bigint, bits: number) => readonly string[];
  readonly copy: (to: string, from: string, bits: number) => readonly string[];
  readonly save: (register: string, offset: number) => readonly string[];
  readonly restore: (register: string, offset: number) => readonly string[];
  /** Adds to the stack pointer. */
  readonly moveStack: (bytes: number) => readonly string[];
  /** The register for the return address, and how to move it there and back, if a call does not push it. */
  readonly link?: {
    readonly register: string;
    readonly fetch?: readonly string[];
    readonly putBack?: readonly string[];
  };
  /** Directives at the top of the file. */
  readonly preamble?: readonly string[];
}

const widths = ["8", "16", "32", "64"];
/** Every architecture reaches this far from the stack pointer in one instruction. */
const mostSpilledBytes = 2000;
const largestFrame = 32000;

export function registerMachine(architecture: Architecture): Generator {
  const { wordBits, narrowBits, primitives, inline, callerSaved, calleeSaved } = architecture;
  const registers = [...callerSaved, ...calleeSaved];
  const clobbers = 2 ** callerSaved.length - 1;
  const conventionOf = ({ context }: Builder): Convention => architecture.convention(context.hardware);
  const printer = new Printer(architecture, registers);
  const calls: Calls = {
    enter: (b, signature) => enter(b, conventionOf(b), signature),
    leave: (b, signature, values) => leave(b, conventionOf(b), signature, values),
    call: (b, callee, signature, values) => call(b, conventionOf(b), clobbers, callee, signature, values),
  };
  return {
    wordBits,
    narrowBits,
    primitives,
    inline,
    views: [...widths, "imm", ...(architecture.views ?? [])],
    data: elfData,
    registerNamed: (name) => printer.numbers.get(name),
    ...(architecture.passesPairsByReference ? byReference(calls) : calls),
    print(functions, listing) {
      listing.addIndented([...(architecture.preamble ?? []), ".text"]);
      for (const selected of functions) printer.print(selected, listing);
    },
  };
}

class Printer {
  /** Registers by all their names. */
  readonly numbers = new Map<string, number>();
  /** For each view, the name of each register. */
  private readonly names = new Map<string | number, (string | undefined)[]>();
  /** The registers that can hold a byte. */
  private readonly byteRegisters: number;

  constructor(
    private readonly architecture: Architecture,
    private readonly registers: readonly string[],
  ) {
    for (const view of [...widths, ...(architecture.views ?? [])]) {
      const names = registers.map((register) => architecture.view(register, view));
      this.names.set(view, names).set(Number(view), names);
      for (const [number, name] of names.entries()) if (name) this.numbers.set(name.replace(/^[%$]/, ""), number);
    }
    const bytes = this.names.get(8) ?? [];
    this.byteRegisters = bytes.every(Boolean)
      ? -1
      : bytes.reduce((mask, name, i) => (name ? mask | (1 << i) : mask), 0);
  }

  private nameOf(register: number, view: string | number): string {
    const { wordBits } = this.architecture;
    const name = this.names.get(typeof view === "number" ? Math.min(view, wordBits) : view)?.[register];
    if (name === undefined) throw notModelled(`the view ${view} of ${this.registers[register]}`);
    return name;
  }

  private constrainBytes({ template, fillings, bits }: Step): void {
    for (const [index, { name, views }] of template?.holes.entries() ?? []) {
      const isByte =
        views.includes("8") || (bits === 8 && name !== "address" && views.some((view) => /^(imm)?$/.test(view)));
      const filling = fillings[index];
      if (isByte && typeof filling !== "string" && filling.kind === "virtual") filling.allowed = this.byteRegisters;
    }
  }

  print({ source, builder }: SelectedFunction, listing: Listing): void {
    const { architecture, registers } = this;
    const { wordBits, link, save, restore, moveStack } = architecture;
    const wordSize = wordBits / 8;
    const live = builder.liveSteps();
    if (this.byteRegisters !== -1) for (const step of live) this.constrainBytes(step);
    const { steps, written, spillSize } = allocateRegisters(live, 2 ** registers.length - 1, wordSize);

    const saved: string[] = [];
    for (let i = architecture.callerSaved.length; i < registers.length; i++) {
      if (written & (1 << i)) saved.push(this.nameOf(i, wordBits));
    }
    const usedLink = builder.callees.size > 0 ? link : undefined;
    if (usedLink) saved.push(usedLink.register);
    const savedAt = (index: number): number => builder.outgoingSize + index * wordSize;
    const spill = savedAt(saved.length);
    const local = alignUp(spill + spillSize, 16);
    // A call that pushes its return address leaves the stack pointer one word out of line.
    const pushed = link ? 0 : wordSize;
    const isEmpty = local + builder.localSize === 0 && builder.callees.size === 0;
    const size = isEmpty ? 0 : alignUp(local + builder.localSize, 16) + (pushed && 16 - pushed);
    if (size > largestFrame || local > mostSpilledBytes) {
      throw notModelled(`the ${size}-byte stack frame of @${source.name} in a built-in lowering`, source.span);
    }
    const areas = { outgoing: 0, spill, local, incoming: size + pushed, size };
    const offsetOf = ({ area, offset }: FramePlace): number => areas[area] + offset;
    const printFilling = (filling: Virtual | FramePlace, view: string, bits: number): string =>
      filling.kind === "frame"
        ? `${offsetOf(filling)}`
        : this.nameOf(filling.register, view && view !== "imm" ? view : bits);

    const name = symbolText(source.name);
    if (!source.internal) listing.add(`\t.globl ${name}`);
    listing.add(`${name}:`);
    if (size > 0) {
      const saves = saved.flatMap((register, index) => save(register, savedAt(index)));
      listing.addIndented([...moveStack(-size), ...(usedLink?.fetch ?? []), ...saves]);
    }
    const targets = new Set<string | undefined>();
    for (const { kind, label } of steps) if (label && kind !== "label") targets.add(label);
    for (const step of steps) {
      const { kind, origin, bits, reads, writes } = step;
      if (kind === "label") {
        if (targets.has(step.label)) listing.add(`${step.label}:`);
      } else if (kind === "constant") {
        listing.addIndented(architecture.constant(this.nameOf(writes[0].register, bits), step.constant, bits), origin);
      } else if (kind === "copy") {
        const [to, from] = [this.nameOf(writes[0].register, bits), this.nameOf(reads[0].register, bits)];
        if (to !== from) listing.addIndented(architecture.copy(to, from, bits), origin);
      } else if (kind === "save" || kind === "restore") {
        const register = this.nameOf((reads[0] ?? writes[0]).register, wordBits);
        listing.addIndented(architecture[kind](register, offsetOf(step.fillings[0] as FramePlace)), origin);
      } else {
        if (kind === "return" && size > 0) {
          const restores = saved.flatMap((register, index) => restore(register, savedAt(index)));
          listing.addIndented([...restores, ...(usedLink?.putBack ?? []), ...moveStack(size)], origin);
        }
        fillTemplate(step, printFilling, (line) => listing.add(line, origin));
      }
    }
  }
}

/** The names `prefix + first` to `prefix + last`. */
export const numbered = (prefix: string, first: number, last: number): string[] =>
  Array.from({ length: last - first + 1 }, (_, index) => `${prefix}${first + index}`);

/** Rows for primitives that differ only in their mnemonic. */
export function alike(
  mnemonics: Readonly<Record<string, string>>,
  lines: (mnemonic: string) => string[],
): Generator["primitives"] {
  return Object.fromEntries(Object.entries(mnemonics).map(([entry, mnemonic]) => [entry, { any: lines(mnemonic) }]));
}
