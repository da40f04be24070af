/**
 * What an instruction can do. Each thread runs alone, on symbolic values, and leaves a path of events.
 *
 * An instruction is written as straight code. Where it asks a question with several answers (`branch`, `decide`,
 * `choose`, `resolve`), the thread is run again from its start for each, so an instruction must keep no state of
 * its own. `trap`, `block` and `exit` do not return.
 */

import type { Ordering } from "../../syntax/ir.js";
import type { Value } from "../values/value.js";
import type { Barrier, Instruction } from "./event.js";
import type { Extent } from "./image.js";
import type { Call, LibraryState } from "./library-state.js";
import type { BlockKind } from "./path.js";
import type { Setting } from "./setting.js";

export interface Reservation {
  readonly address: Value;
  /** What the load-reserve returned. */
  readonly value: Value;
}

/** Gives a register's value when it is first read. Most flags never are. */
export type Deferred = (register: number) => Value;

/** A decoder gives `run`, and the loader gives the rest. */
export interface Runnable extends Instruction {
  readonly run: (thread: Thread) => void;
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

/** What a thread needs to know of its program. */
export interface Code extends Setting {
  readonly code: readonly Runnable[];
  readonly platform: Platform;
}

export interface Thread {
  readonly index: number;
  readonly executable: Code;
  /** The index of the running instruction. */
  readonly pc: number;
  /** The number of calls that have not returned. */
  readonly depth: number;
  library: LibraryState;

  /** Registers are small numbers of the decoder's choosing. Flags are registers too. */
  get(register: number): Value;
  set(register: number, value: Value | Deferred): void;

  /** Goes on at an instruction of the same function. */
  jump(instruction: number): void;
  /** Enters a function. Where the return address goes is the decoder's business. */
  call(instruction: number): void;
  /** Leaves a function for an instruction of its caller. */
  returnTo(instruction: number): void;
  /** Returns from the thread's function, with the value that `pthread_join` receives. From `main`, it ends the process. First come any calls that the library has due. */
  exit(result?: Value): never;
  /** The same, but it returns: V8 never optimises a function that always throws. The instruction may do nothing more. */
  finish(result?: Value): void;
  /** `pthread_exit` or `exit`, from any depth. */
  terminate(what: "thread" | "process", result?: Value): never;

  /** Whether a one-bit value is 1. Later accesses get a control dependency on it. */
  branch(condition: Value): boolean;
  /** The control dependency alone, for a branch to the next instruction or a computed jump. */
  dependOn(value: Value): void;
  /** Whether a one-bit value is 1, with no dependency. */
  decide(condition: Value): boolean;
  /** One of two values. It depends on that one, and has the condition as a pick dependency, as AArch64's `csel` does. */
  pick(condition: Value, ifTrue: Value, ifFalse: Value): Value;
  /** Keeps only the runs in which a one-bit value is 1. */
  assume(condition: Value): void;
  /** Any number below `count`. */
  choose(count: number): number;
  /** The answer to a run-time test of the processor. Both are tried, and all threads of a run get the same. */
  hasOptionalFeature(): boolean;
  /** Whether an operation that may fail for no reason does so. Such a failure makes no hang. */
  failsSpuriously(): boolean;
  /** The number that a value has in this run, with no dependency. */
  resolve(value: Value): bigint;
  /** LLVM's `freeze`: the value, with its undefined bits fixed. */
  freeze(value: Value): Value;

  /** One single-copy atomic access. Sizes are in bytes, and values are in the machine's byte order. */
  read(address: Value, size: number, annotations?: number, detail?: unknown): Value;
  write(address: Value, value: Value, annotations?: number, detail?: unknown): void;
  /** The write of an update, to be made directly after a `read` of the same bytes. Both need `Annotation.update`. */
  writeBack(address: Value, value: Value, annotations: number, detail?: unknown): void;
  /** A `writeBack` of the value that was read, which may or may not happen. */
  mayWriteBack(address: Value, value: Value, annotations: number): void;
  /** Adds `Annotation.exclusive`. In several `pieces` it can tear, unless the store-conditional succeeds. */
  loadReserved(address: Value, size: number, annotations?: number, pieces?: number): Value;
  /** Adds `Annotation.exclusive`, ends the reservation, and tells whether it stored. */
  storeConditional(address: Value, value: Value, annotations?: number): boolean;
  reservation(): Reservation | undefined;
  clearReservation(): void;
  /** A value that depends on the latest access and on nothing else, for use with `dependingOn`. */
  latestAccess(): Value;
  fence(barrier: Barrier, annotations?: number, detail?: unknown): void;
  /** Whether plain accesses to these bytes leave no event: a stack slot, a result cell or a constant. */
  isLocal(address: number, size: number): boolean;

  /** Ends the run as an outcome of its own. */
  trap(cause: string, kind?: "trap" | "assertion"): never;
  /** Ends the run with undefined behaviour. */
  fault(cause: string): never;
  /** Waits for ever, unless the result of the latest read is overwritten: a join or a mutex. */
  block(): never;
  /** Starts a thread that makes the first call and then the others, and gives its index. */
  spawn(calls: readonly Call[]): number;
  /** Makes the accesses that take or give up a lock of the library. An attempt at the lock `tried` can tell that it is held. */
  lockOperation<Result>(action: () => Result, tried?: Value): Result;
  /** Whether a thread that has gone to sleep wakes for no reason. That makes no hang. */
  wakesSpuriously(): boolean;
  /** The IR's `alloca`: these bytes of the stack are a new object, uninitialised, until the running function returns. */
  declareLocal(local: Extent): void;
  /** The address of a new block of the heap. */
  allocate(size: number, kind?: BlockKind): number;
  free(address: Value): void;
  /** Something that the verdict should mention, such as an assumption about a library call. */
  note(text: string): void;
}
