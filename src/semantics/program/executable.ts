/** A program that is ready to run, whether it was IR, a compiler's assembly or a litmus test. */
import type { Ordering } from "../../syntax/ir.js";
import type { Placement } from "../../syntax/program.js";
import type { Value } from "../values/value.js";
import type { Barrier, Instruction } from "./event.js";
import type { Extent, Image } from "./image.js";
import type { MemorySystem } from "./machine.js";
import type { Thread } from "./thread.js";

export interface ThreadStart {
  readonly name: string;
  /** Equal for two spawned threads with one function and one argument. */
  readonly task?: string;
  /** Sets the first registers, and jumps to the first instruction. */
  readonly start: (thread: Thread) => void;
  /** The registers that are part of the outcome, read when the thread exits. */
  readonly report?: (thread: Thread) => Value[];
}

/** How a library routine, whose instructions are not in the program, makes one atomic operation. */
export interface LibraryAccess {
  readonly before?: Barrier;
  readonly after?: Barrier;
  /** The annotations of its read and of its write. `Annotation.update` is added where it has both. */
  readonly read?: number;
  readonly write?: number;
}

/** What the modelled library needs from the IR or from a target. */
export interface Platform {
  readonly pointerBits: number;
  readonly access: (kind: "load" | "store" | "update" | "fence", order: Ordering) => LibraryAccess;
  /** Starts a thread in a function, as if it were called with these pointer-sized arguments. */
  readonly enter: (thread: Thread, entry: number, values: readonly Value[]) => void;
  /** The first instruction of the function that a pointer names, where that is not `instructionAt`. */
  readonly entryAt?: (pointer: number) => number;
}

export interface Executable {
  readonly code: readonly Instruction[];
  /** The index of the instruction at each label. */
  readonly labels: ReadonlyMap<string, number>;
  readonly image: Image;
  readonly threads: readonly ThreadStart[];
  readonly platform: Platform;
  readonly memorySystem: MemorySystem;
  /** The value of a register that nothing has set. */
  readonly initialRegister: (register: number) => Value;
  /** The memory whose final value is part of the outcome. */
  readonly observed: readonly Extent[];
  /** herd7's rule for a litmus test: jump back to each label this often, then drop the run. No iteration is dropped. */
  readonly litmus?: { readonly unroll: number; readonly countsCertainJumps: boolean };
  /** Whether races are judged, and the life of a block by happens-before, as they are in the IR. */
  readonly racesCount?: boolean;
  /** Whether a racy read gives `undef`. In C the race itself is undefined. */
  readonly racesGiveUndef?: boolean;
  /** The numbers that a `freeze` of `undef` is tried with. Without them it leaves the bits open. */
  readonly frozenValues?: () => readonly bigint[];
  /** Whether `malloc` may return a block that has been freed. */
  readonly reusesHeap?: boolean;
  /** What a stack slot holds before it is written, if not garbage. */
  readonly uninitialised?: (width: number) => Value;
  readonly placement?: readonly Placement[];
  /** Whether the program only compares addresses and threads' ids for equality, and never asks for its own id. */
  readonly hasOpaqueAddresses?: () => boolean;
}
