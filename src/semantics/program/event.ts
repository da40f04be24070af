/** The shared micro-operations as they appear on a path: reads, writes and fences, with their annotations. */
import type { Span } from "../../syntax/diagnostic.js";
import type { Instruction as IrInstruction } from "../../syntax/ir.js";
import type { Value } from "../values/value.js";
import { threadAt } from "./image.js";

/** Annotations of an access, combined with `|`. An access with none is plain. */
export const Annotation = {
  plain: 0,
  /** IR: any ordering. x86: a locked instruction. wasm: a seqcst access. */
  atomic: 1,
  acquire: 2,
  release: 4,
  /** IR: seq_cst. AArch64 and RISC-V: RCsc, so `ldar` and `stlr` have it and `ldapr` does not. */
  sequential: 8,
  /** A half of one read-modify-write instruction. */
  update: 16,
  /** A load-reserve or a store-conditional. */
  exclusive: 32,
  /** AArch64: the read of an atomic whose destination is the zero register. */
  noReturn: 64,
  /** IR: `unordered`, with `atomic`. */
  unordered: 128,
  /** This bit and those above it are a memory system's own. */
  own: 256,
} as const;

/** Pairs of an earlier and a later access, combined with `|`. */
export const Pair = { none: 0, readRead: 1, readWrite: 2, writeRead: 4, writeWrite: 8, all: 15 } as const;

export interface Barrier {
  /** As the manual writes it: `dmb ishld`, `fence r,rw`. */
  readonly name: string;
  /** The `Pair`s that it orders. */
  readonly orders: number;
  /** `isb` and `isync`: later reads wait for earlier branches. */
  readonly synchronisesContext?: boolean;
  /** POWER's `lwsync` and `eieio`: cumulative, but with no wait for propagation. */
  readonly lightweight?: boolean;
}

/** One step of a program's text. */
export interface Instruction {
  /** The text that a witness shows. */
  readonly text: () => string;
  readonly span?: Span;
  /** The source position that debug information gives. */
  readonly debug?: { readonly file: string; readonly line: number };
  /** Whether it is part of a language's standard library. What it does is then put down to the call that leads to it. */
  readonly isLibrary?: boolean;
  /** Whether it loads a number or a pointer that C or C++ then assigns, and which so needs a value. */
  readonly isAssigned?: boolean;
  /** Where the program is IR, the instruction as data. */
  readonly origin?: IrInstruction;
  /** Whether a jump from here or further down can land here. Every cycle in the code needs one. */
  readonly loopHead?: boolean;
}

export interface Event {
  /** Its place on its thread's path, and its bit in masks. */
  readonly index: number;
  /** `free` ends the life of a block of the heap, or of a local that other threads use. Only the IR has it. */
  readonly kind: "read" | "write" | "fence" | "free";
  readonly address: number;
  readonly size: number;
  readonly annotations: number;
  /** What a write stores, or the name of a read's result. */
  readonly value: Value;
  /** The other half of an update or of a successful exclusive pair, or -1. */
  pair: number;
  readonly barrier: Barrier | undefined;
  /** Whatever else its memory system needs, such as a scope or a counter. */
  readonly detail: unknown;
  readonly addressDependencies: bigint;
  readonly addressPick: bigint;
  /** Of a write. An update's own read is not in it. */
  readonly dataDependencies: bigint;
  readonly dataPick: bigint;
  /** Of all earlier branches. */
  readonly controlDependencies: bigint;
  readonly controlPick: bigint;
  /** Of the addresses of all earlier accesses. */
  readonly earlierAddressDependencies: bigint;
  readonly earlierAddressPick: bigint;
  readonly instruction: Instruction;
  /** Equal for the events of one execution of one instruction. */
  readonly instance: number;
  /** Whether it takes or gives up a lock of the library. */
  readonly isLocking: boolean;
}

/** The `detail` of the `free` that a return makes. */
export const frameEnd = Symbol("the end of a frame");

export const isRead = (event: Event): boolean => event.kind === "read";
export const isWrite = (event: Event): boolean => event.kind === "write";
export const isAccess = (event: Event): boolean => event.kind === "read" || event.kind === "write";
/** Whether the event has every one of the annotations. */
export const has = (event: Event, annotations: number): boolean => (event.annotations & annotations) === annotations;
/** Whether in C a thread's read of memory that has no value is a fault by itself. */
export const needsValue = (read: Event, thread: number): boolean =>
  has(read, Annotation.atomic) || (read.instruction.isAssigned === true && threadAt(read.address) !== thread);
export const overlap = (a: Event, b: Event): boolean =>
  a.address < b.address + b.size && b.address < a.address + a.size;

/** The `Pair` that two accesses make. */
export function pairOf(earlier: Event, later: Event): number {
  return (isWrite(earlier) ? Pair.writeRead : Pair.readRead) << (isWrite(later) ? 1 : 0);
}
