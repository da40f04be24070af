/** What ties a built-in memory system to models in the cat language. */
import type { Event } from "./event.js";

/** The names under which a model knows an architecture's events. */
export interface Vocabulary {
  /** The architecture's own sets. `event` is never an initial write. */
  readonly sets: Readonly<Record<string, (event: Event) => boolean>>;
  /** Those of them that have the initial writes. */
  readonly initialSets?: readonly string[];
  /** Whether a read-modify-write instruction is one event, in both `R` and `W`. */
  readonly mergesUpdates?: boolean;
  /** Whether `addr`, `data` and `ctrl` take in the dependencies that only pick among values. */
  readonly hasPicksInDependencies?: boolean;
}

/** A file of `models/` that states a built-in model again, and the names that it has for the events. */
export interface Specification {
  readonly file: string;
  readonly variants?: readonly string[];
  readonly vocabulary: Vocabulary;
}
