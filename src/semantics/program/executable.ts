/** A program that is ready to run, whether it was IR, a compiler's assembly or a litmus test. */
import type { Value } from "../values/value.js";
import type { MemorySystem } from "./machine.js";
import type { Code, Thread } from "./thread.js";

export interface ThreadStart {
  readonly name: string;
  /** Equal for two spawned threads with one function and one argument. */
  readonly task?: string;
  /** Sets the first registers, and jumps to the first instruction. */
  readonly start: (thread: Thread) => void;
  /** The registers that are part of the outcome, read when the thread exits. */
  readonly report?: (thread: Thread) => Value[];
}

export interface Executable extends Code {
  readonly threads: readonly ThreadStart[];
  readonly memorySystem: MemorySystem;
}
