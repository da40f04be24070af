/** What a qualification has done so far. */
import type { Counts, Unchecked } from "./jobs.js";
import type { Sighting } from "./rows.js";
import type { Tiles } from "./tiles.js";

export interface QualificationState {
  readonly version: 1;
  /** Tells it from a qualification of another compiler or matrix. */
  readonly subject: string;
  /** What is qualified, and on which targets. */
  readonly title?: string;
  /** The parts of each target's matrix, and the slices of its random search, that are done. */
  readonly done: readonly string[];
  readonly counts: Counts;
  /** Of the random search. */
  readonly programs: number;
  readonly seconds: number;
  readonly sightings: readonly Sighting[];
  readonly unchecked: readonly Unchecked[];
  readonly tiles?: Tiles;
}
