/** What a qualification has done so far, as `qualification.json` holds it. */
import * as v from "valibot";
import type { Schema } from "../../node/schemas.js";
import { type Counts, countNames, type Unchecked } from "../jobs.js";
import { findingKinds } from "../root-cause.js";
import type { Sighting } from "../rows.js";

export interface QualificationState {
  readonly version: 1;
  /** Tells it from a qualification of another compiler or matrix. */
  readonly subject: string;
  /** The parts of each target's matrix, and the slices of its random search, that are done. */
  readonly done: readonly string[];
  readonly counts: Counts;
  /** Of the random search. */
  readonly programs: number;
  readonly seconds: number;
  readonly sightings: readonly Sighting[];
  readonly unchecked: readonly Unchecked[];
}

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const words = v.array(v.string());

export const qualificationSchema: Schema<QualificationState> = v.object({
  version: v.literal(1),
  subject: v.string(),
  done: words,
  counts: v.object(v.entriesFromList(countNames, count)),
  programs: count,
  seconds: v.pipe(v.number(), v.minValue(0)),
  sightings: v.array(
    v.object({
      kind: v.picklist(findingKinds),
      what: v.string(),
      family: v.string(),
      target: v.string(),
      operations: words,
      configurations: words,
      count,
      example: v.optional(v.object({ cell: count, configuration: count, intricacy: count })),
      isIndirect: v.optional(v.boolean()),
    }),
  ),
  unchecked: v.array(
    v.object({ kind: v.picklist(["refused", "inconclusive"]), cause: v.string(), count, example: v.string() }),
  ),
});
