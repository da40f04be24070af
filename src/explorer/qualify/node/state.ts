/** A qualification on disk: `qualification.json`, and a folder for each root cause. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import * as v from "valibot";
import { type Schema, tilesSchema } from "../../node/schemas.js";
import { readStored } from "../../node/stored.js";
import { countNames } from "../jobs.js";
import { findingKinds, keyOfCause } from "../root-cause.js";
import type { Sighting } from "../rows.js";
import type { QualificationState } from "../state.js";

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const words = v.array(v.string());

const qualificationSchema: Schema<QualificationState> = v.object({
  version: v.literal(1),
  subject: v.string(),
  title: v.optional(v.string()),
  tiles: v.optional(tilesSchema),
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

export const readQualification = (folder: string): QualificationState =>
  readStored(join(folder, "qualification.json"), "qualification", qualificationSchema);

export const digest = (text: string): string => createHash("sha256").update(text).digest("hex");

export function folderName({ target, ...cause }: Sighting): string {
  const key = keyOfCause(cause);
  const words = key
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 60)
    .replace(/-$/, "");
  return `${target}-${words}-${digest(key).slice(0, 6)}`;
}
