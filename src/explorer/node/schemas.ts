/** The shapes of the JSON that Fenceline stores or sends. A field keeps the name that its version gave it. */

import * as v from "valibot";
import { irModels } from "../../semantics/ir/models.js";
import { floatUpdates, integerUpdates } from "../../syntax/ir.js";
import { defaultLimits } from "../../syntax/limits.js";
import { atomicOperations, type Lowering } from "../../targets/contract/lowering.js";
import { type Finding, findingVersion } from "../campaign/finding.js";
import type { CampaignState } from "../campaign/state.js";
import type { CheckConfig } from "../check/config.js";
import { scalarTypes } from "../generate/spec.js";
import { findingKinds } from "../qualify/root-cause.js";
import { fates, type Tiles } from "../qualify/tiles.js";

export type Schema<Stored> = v.GenericSchema<unknown, Stored>;

const text = v.string();
const optionalText = v.optional(text);
const words = v.array(text);
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const positive = v.pipe(v.number(), v.gtValue(0));
const model = v.picklist(irModels);
const sourceText = v.object({ file: text, text });
const modelFiles = v.object({
  model: sourceText,
  bell: v.optional(sourceText),
  macros: v.optional(sourceText),
  included: v.record(text, sourceText),
  variants: words,
  skipped: v.optional(words),
});
const machine = v.object({
  target: optionalText,
  triple: optionalText,
  cpu: optionalText,
  features: optionalText,
  isExact: v.optional(v.boolean()),
  floatBits: v.optional(count),
  model: v.optional(modelFiles),
});

const rows = v.record(text, words);
const operations = Object.fromEntries(atomicOperations.map((name) => [name, rows]));

export const loweringSchema: Schema<Lowering> = v.object({
  name: text,
  description: text,
  target: text,
  cpu: optionalText,
  features: optionalText,
  standardWith: v.optional(words),
  table: v.objectWithRest(operations as Record<(typeof atomicOperations)[number], typeof rows>, rows),
  weaker: v.array(v.tupleWithRest([text], text)),
});

const codeGenerators = [
  v.object({ kind: v.literal("table"), lowering: loweringSchema }),
  v.object({ kind: v.literal("llc"), path: text, flags: words }),
  v.object({ kind: v.literal("cc"), command: v.pipe(words, v.nonEmpty()) }),
] as const;
const codeGenerator = v.variant("kind", codeGenerators);

const loweringSource = v.variant("kind", [
  ...codeGenerators,
  v.object({ kind: v.literal("opt"), path: text, passes: text }),
  v.object({ kind: v.literal("mix"), sides: v.strictTuple([codeGenerator, codeGenerator]) }),
]);

/** A limit that was added after the file was written has its default. */
const limits = v.pipe(
  v.looseObject({ fileSize: count, nesting: count, threads: count, events: count, unroll: count, states: count }),
  v.transform((given) => ({ ...defaultLimits, ...given })),
);

const settings = { machine: v.optional(machine), model, limits, timeout: v.optional(positive) };

export const tilesSchema: Schema<Tiles> = v.record(text, v.record(v.picklist(fates), count));

export const configSchema: Schema<CheckConfig> = v.object({ loweringSource, ...settings });

const profile = v.object({
  model,
  types: v.pipe(v.array(v.picklist(scalarTypes)), v.nonEmpty()),
  operators: v.pipe(v.array(v.picklist([...integerUpdates, ...floatUpdates])), v.nonEmpty()),
  hasScopes: v.boolean(),
  scopes: v.optional(words),
  hasLds: v.boolean(),
  isC: v.boolean(),
  isMixed: v.boolean(),
  mostThreads: v.picklist([2, 3, 4]),
});

const rootCause = { kind: v.picklist(findingKinds), what: text, family: text };
const groups = v.array(
  v.object({
    cause: text,
    operations: count,
    count,
    root: v.optional(v.object(rootCause)),
    affects: v.optional(words),
    others: v.optional(words),
  }),
);

export const campaignSchema: Schema<CampaignState> = v.pipe(
  v.object({
    version: v.literal(1),
    subject: v.object({ route: loweringSource, ...settings }),
    drawing: v.object({
      profile,
      seed: v.number(),
      batchSize: v.pipe(count, v.minValue(1), v.maxValue(10_000)),
      exhaustive: v.optional(v.picklist([4, 5, 6, 7, 8])),
    }),
    until: v.object({ runs: v.optional(count), seconds: v.optional(positive) }),
    batches: count,
    programs: count,
    checked: count,
    undefined: count,
    seconds: v.pipe(v.number(), v.minValue(0)),
    groups,
    provisional: v.optional(groups),
    tallies: v.array(v.object({ kind: v.picklist(["refused", "inconclusive"]), cause: text, count, program: text })),
    coverage: v.object({
      operations: v.record(text, count),
      pairs: v.record(text, count),
      tiles: v.optional(tilesSchema),
    }),
  }),
  v.transform(({ version: _, subject: { route, ...config }, drawing, ...rest }) => {
    const { hasLds, ...drawn } = drawing.profile;
    const generator = { ...drawing, profile: { ...drawn, hasWorkgroupMemory: hasLds } };
    return { config: { loweringSource: route, ...config }, generator, ...rest };
  }),
);

/** The inverse of `campaignSchema`. */
export function storedCampaign({ config, generator, ...rest }: CampaignState): { readonly version: 1 } {
  const { loweringSource: route, ...subject } = config;
  const { hasWorkgroupMemory: hasLds, ...drawn } = generator.profile;
  const renamed = { subject: { route, ...subject }, drawing: { ...generator, profile: { ...drawn, hasLds } } };
  return { version: 1, ...renamed, ...rest };
}

const place = { thread: count, instruction: text, at: optionalText };

export const findingSchema: Schema<Finding> = v.object({
  version: v.literal(findingVersion),
  cause: text,
  root: v.optional(v.object({ ...rootCause, operation: text })),
  operations: count,
  by: text,
  machine: v.optional(machine),
  model,
  program: text,
  lowered: v.pipe(v.array(v.object({ file: text, text })), v.nonEmpty()),
  violation: v.object({
    outcome: v.record(text, text),
    problem: v.optional(
      v.object({
        kind: v.picklist(["assertion", "hang", "race", "trap", "undefined"]),
        cause: text,
        thread: count,
        accesses: v.array(v.object(place)),
      }),
    ),
    steps: v.array(v.object({ action: text, effect: text, ...place })),
  }),
});

export const baselineSchema = v.object({
  version: v.literal(1),
  findings: v.array(v.object({ subject: text, cause: text })),
});
