import type { Limits } from "../../syntax/limits.js";
import type { Event } from "../program/event.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import type { Extent } from "../program/image.js";
import type { Call } from "../program/library-state.js";
import type { SetUp } from "../reductions/set-up.js";
import type { Reductions } from "../reductions/switches.js";
import type { Assumptions } from "./assumptions.js";

/** What a search gives the runs of all its threads. */
export interface RunContext {
  readonly executable: Executable;
  readonly limits: Limits;
  readonly reductions: Reductions;
  readonly assumptions: Assumptions;
  /** The threads that the program starts with, then those that any path has spawned. */
  readonly threads: readonly ThreadStart[];
  /** The index of a thread that `parent` starts as its `ordinal`th, or nothing past the limit on threads. */
  spawn(parent: number, ordinal: number, calls: readonly Call[]): number | undefined;
  /**
   * Whether an access of an iteration that could be dropped may be in a fault that shows only if the thread goes on. For
   * a read that `isTelling`, whose value can change the thread's state, load buffering counts too.
   */
  mayFault(thread: number, access: Event, isTelling: boolean): boolean;
  /** How many iterations of a loop must be kept, because another thread's write may come before this repeated store. */
  repeatsToKeep(thread: number, store: Event): number;
  /** Whether no other thread reads what a store overwrites, where the search can tell. */
  isPrivate?(store: Event): boolean;
  /** Given where a long set-up may leave no events. */
  readonly setUp?: SetUp;
  /** The answer to a run-time test of the processor, where the search has settled on one for all threads. */
  optionalFeature?(): boolean;
  /** On a target, the bytes that `free` overwrites in the block at this address. */
  freedBy(address: number): readonly Extent[];
}
