import type { Value } from "../values/value.js";
import type { Event, Instruction } from "./event.js";
import type { Extent } from "./image.js";
import { plus } from "./short-list.js";

/** A one-bit value that is 1 in every run that takes the path. */
export interface Guard {
  readonly condition: Value;
  /** The reads that it needs. */
  readonly reads: readonly number[];
  /** Whether `undef` in it makes the source undefined, as it does in a branch or an address. */
  readonly steers: boolean;
  readonly instruction: Instruction;
}

export type Ending =
  | { readonly kind: "exit"; readonly endsProcess?: boolean }
  | {
      readonly kind: "trap" | "assertion";
      readonly cause: string;
      readonly instruction: Instruction;
      readonly isUndefined?: boolean;
    }
  /** An effect-free iteration, from event `from` on. It is a hang if its reads see the last writes. */
  | { readonly kind: "wait"; readonly from: number; readonly instruction: Instruction }
  /** An iteration that a shorter run does without. The thread is not followed past it, and does not hang in it. */
  | { readonly kind: "dropped" }
  /** Not followed further until a run gets here. `probe` is an address that is none of those tried so far. */
  | { readonly kind: "frontier"; readonly probe?: Value }
  /** A limit ends it, which matters only if a run gets here. */
  | { readonly kind: "cut"; readonly reason: string };

/** A `freeze` whose operand may have undefined bits. With `as`, the path is only for runs in which they can be those. */
export interface Freeze {
  readonly value: Value;
  readonly as: bigint | undefined;
}

/** A block of the heap or a local variable. Its life is counted in the events that its thread has made by then. */
export interface Allocation extends Extent {
  readonly from: number;
  readonly instruction: Instruction;
  /** Whether its life ended in the set-up, which leaves no events. */
  readonly isGone?: boolean;
  /** Whether it has the address of a block that was freed. */
  readonly isReused?: boolean;
}

/** What kind of block to allocate: one that holds zeros, or the one that was freed at an address. */
export interface BlockKind {
  readonly isZeroed?: boolean;
  readonly at?: number;
}

export interface Local extends Allocation {
  /** The depth of its function's call. */
  readonly depth: number;
  /** The numbers of instructions that the thread had run when its life began, and when it ended. */
  readonly born: number;
  readonly died: number;
}

/** On a target, a call of `free`. It overwrites the block with the events from `from` to just before `until`. */
export interface Free {
  readonly address: number;
  readonly from: number;
  readonly until: number;
  readonly instruction: Instruction;
}

/** One straight line of events through a thread. Every address on it is a constant. */
export interface Path {
  readonly events: readonly Event[];
  readonly guards: readonly Guard[];
  readonly ending: Ending;
  /** The registers that the thread reports. */
  readonly reported: readonly Value[];
  /** The last contents of observed memory that only this thread touches. */
  readonly results: readonly (Extent & { readonly value: Value })[];
  /** The reads whose results matter after the last step. */
  readonly observedReads: readonly number[];
  /** The threads that it starts. */
  readonly spawns: readonly number[];
  /** The blocks that it takes from the heap. */
  readonly blocks: readonly Allocation[];
  /** Its local variables whose addresses are used. */
  readonly locals: readonly Local[];
  readonly frees: readonly Free[];
  readonly freezes: readonly Freeze[];
  readonly notes: readonly string[];
  /** If the path guessed a branch on a back-off counter, the counter, and its number of events at the first guess. */
  readonly guess: { readonly counter: string; readonly at: number } | undefined;
  /** What it took the processor's answer to be, if it asked. */
  readonly optionalFeature?: boolean;
  /** What has been worked out from it, by whom. A path is in many choices, and dies young, which a WeakMap would prevent. */
  derived: readonly { readonly by: object; readonly value: unknown }[];
}

export function derivedFrom<By extends object, Result>(
  path: Path,
  by: By,
  derive: (path: Path, by: By) => Result,
): Result {
  for (let i = 0; i < path.derived.length; i++) if (path.derived[i].by === by) return path.derived[i].value as Result;
  const value = derive(path, by);
  if (path.events.length > 0) path.derived = plus(path.derived, { by, value });
  return value;
}

/** What a thread does when nothing starts it. */
export const unstartedPath: Path = {
  events: [],
  guards: [],
  ending: { kind: "exit" },
  reported: [],
  results: [],
  observedReads: [],
  spawns: [],
  blocks: [],
  locals: [],
  frees: [],
  freezes: [],
  notes: [],
  guess: undefined,
  derived: [],
};

/** The path as far as its first `length` events, for a run that stops there. */
export function prefixOf(path: Path, length: number): Path {
  const isWithin = (value: Value): boolean => value.needs >> BigInt(length) === 0n;
  return {
    ...path,
    events: path.events.slice(0, length).map((event) => (event.pair < length ? event : { ...event, pair: -1 })),
    guards: path.guards.filter(({ condition }) => isWithin(condition)),
    ending: { kind: "frontier" },
    reported: [],
    results: [],
    observedReads: [],
    frees: path.frees.filter(({ from }) => from <= length),
    freezes: path.freezes.filter(({ value }) => isWithin(value)),
    derived: [],
  };
}
