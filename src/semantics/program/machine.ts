/** The one interface through which the search, the replay and the stepper drive every memory system. */

import type { OpenBits } from "../values/undefined.js";
import type { Instruction } from "./event.js";
import type { GraphRules } from "./graph.js";
import type { Extent } from "./image.js";
import type { Path } from "./path.js";
import type { Setting } from "./setting.js";
import type { Specification } from "./specification.js";

export type State = Int32Array;
/** A number that means something to the machine that offered it. */
export type Step = number;

/** An event on the chosen path of a thread. */
export interface EventId {
  readonly thread: number;
  readonly index: number;
}

/** One line of an interleaving. */
export interface StepDescription {
  readonly thread: number;
  /** The event on that thread's path that the step belongs to. */
  readonly event: number;
  /** A word or two: `read`, `write`, `update`, `buffered`, `drained`, `reaches`, `issue`, `invalidate`. */
  readonly action: string;
  /** What it does, in a short sentence: `reads x = 1 from memory`. */
  readonly effect: string;
}

/** Memory, a buffer, a queue or a cache, as a person sees it after a step. */
export interface Store {
  readonly name: string;
  readonly contents: readonly string[];
}

/** Who read from whom in a run. */
export interface Communication {
  /** A read with several sources is listed once for each. No `write` means the initial value. */
  readonly readsFrom: readonly { readonly read: EventId; readonly write?: EventId }[];
  /** For each stretch of memory, its writes in coherence order. */
  readonly coherence: readonly (readonly EventId[])[];
}

/** A rule of a model, with a sentence that a finding can print. */
export interface Rule {
  readonly name: string;
  readonly source: string;
  readonly says: string;
}

/** Two events of one thread that the model keeps in order, and the rule that says so. */
export interface KeptOrder {
  readonly thread: number;
  readonly earlier: number;
  readonly later: number;
  readonly rule: string;
  readonly says: string;
}

/** What a finished run shows to be wrong with the program itself. */
export interface Fault {
  readonly kind: "race" | "trap" | "undefined";
  readonly cause: string;
  readonly events: readonly EventId[];
  /** Where no event is to blame. */
  readonly thread?: number;
  readonly instruction?: Instruction;
}

/** Which bits of a finished run are left open. */
export interface Undefinedness {
  readonly read: (thread: number, event: number) => OpenBits | undefined;
  readonly memory: (address: number, size: number) => OpenBits | undefined;
}

export interface Judgement {
  readonly faults: readonly Fault[];
  readonly undefinedness?: Undefinedness;
  /** Why the run stands for others that no search tries. */
  readonly doubt?: string;
  /** The flags that a `.cat` model raises on it. */
  readonly flags?: readonly string[];
}

/** Counts the states of one program's search, over all its choices of paths. */
export interface Budget {
  states: number;
}

/** Gets each finished state, and the steps to it, which are valid only during the call. True stops the search. */
export type Visitor = (state: State, steps: () => Step[]) => boolean;

/**
 * An execution, by each access's place in the coherence order of a fragment of memory: a write's own, counted from 1,
 * or that of a read's source, where 0 is the initial value. It is -1 where the bytes of the fragment disagree.
 */
export type Coherence = (thread: number, event: number, fragment: Extent) => number;

/** A run that has ended. */
export interface Realisation {
  readonly state: State;
  readonly steps: Step[];
}

/** A memory system, running one path for each thread. */
export interface Machine {
  initial(): State;
  /** The steps to try, with no reduction. */
  enabled(state: State): Step[];
  /** The state after a step, or nothing where the step breaks a guard of a path or a rule of the model. */
  next(state: State, step: Step): State | undefined;
  finished(state: State): boolean;
  /**
   * Visits at least one finished state for each distinct result: the `observedReads` of the paths, the observed
   * memory, and the memory that a waiting path reads. It gives up when the budget falls below zero.
   */
  search(budget: Budget, visit: Visitor): void;
  /** A run with just this execution, or nothing where the model or a guard forbids it. */
  realise?(execution: Coherence): Realisation | undefined;

  /** The result of a read that is done. After `search`, only those of `observedReads` are kept. */
  resultOf(state: State, thread: number, event: number): bigint;
  /** The last value of some memory. */
  memoryAt(state: State, address: number, size: number): bigint;
  /** Whether a read of a thread's last, waiting iteration can give its result for ever, though memory has moved on. */
  staysStale?(state: State, thread: number, event: number): boolean;
  judge?(state: State): Judgement;

  /** The lines that a step adds to an interleaving, given the state before it. */
  describe(state: State, step: Step): StepDescription[];
  stores(state: State): Store[];
  communication(steps: readonly Step[]): Communication;
  keptOrders?(state: State): KeptOrder[];
  /** For a model made of axioms: the first that a history with these sources and this coherence breaks. */
  brokenAxiom?(state: State): Rule | undefined;
}

/** A model without some of its axioms. */
export interface Relaxation {
  readonly system: MemorySystem;
  /** For a run of that system: the first of those axioms that it breaks, with the events to blame. */
  readonly offenceIn: (
    paths: readonly Path[],
    executable: Setting,
    steps: readonly Step[],
  ) => { rule: Rule; events: EventId[] } | undefined;
}

export interface MemorySystem {
  readonly name: string;
  readonly specification?: Specification;
  /** The reductions that are not sound for it. */
  readonly without?: (executable: Setting) => readonly string[];
  /** Given by a `.cat` model, the least lax first. */
  readonly relaxations?: () => Relaxation[];
  /** Given where its machines can `realise` an execution, so that the search over execution graphs can use it. */
  readonly graphRules?: GraphRules;
  /** Whether only real dependencies order a write, as in the IR. Its machines know only the syntactic ones. */
  readonly hasSemanticDependencies?: boolean;
  /** Whether its machines have `staysStale`, so that a wait need not be on the last write. */
  readonly hasStaleReads?: boolean;
  readonly machine: (paths: readonly Path[], executable: Setting) => Machine;
}
