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
  | { readonly kind: "exit" }
  | {
      readonly kind: "trap" | "assertion";
      readonly cause: string;
      readonly instruction: Instruction;
      readonly isUndefined?: boolean;
    }
  /** An idle turn, from event `from` on. It is a hang if its reads see the last writes. */
  | { readonly kind: "wait"; readonly from: number; readonly instruction: Instruction }
  /** Not followed further until a run gets here. `probe` is an address that is none of those tried so far. */
  | { readonly kind: "frontier"; readonly probe?: Value }
  /** A limit ends it, which matters only if a run gets here. */
  | { readonly kind: "cut"; readonly reason: string };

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
  readonly blocks: readonly Extent[];
  readonly notes: readonly string[];
  /** A back-off counter, if the path guessed a branch on one. */
  readonly guessedCounter: string | undefined;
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
