/** What a campaign has done so far. It changes only a whole batch at a time, in the batches' order. */

import type { CheckConfig } from "../check/config.js";
import { operationCount, type TestSpec } from "../generate/spec.js";
import type { Batch, GeneratorConfig } from "./batches.js";
import { causeOfText, causeText, isWithin, operationsOf, shapeOf } from "./cause.js";
import { type CoverageCounts, cover } from "./coverage.js";
import type { Finding } from "./finding.js";
import type { ProgramResult } from "./jobs.js";

export const campaignVersion = 1;

export interface Group {
  readonly cause: string;
  /** Of the smallest program found for it. */
  operations: number;
  /** The programs that showed it. */
  count: number;
}

export interface Tally {
  readonly kind: "refused" | "inconclusive";
  readonly cause: string;
  count: number;
  /** The IR of the shortest such program. */
  program: string;
}

export interface CampaignState {
  readonly version: typeof campaignVersion;
  readonly config: CheckConfig;
  readonly generator: GeneratorConfig;
  /** It ends at this many distinct programs or seconds, counted from its first start. */
  until: { readonly runs?: number; readonly seconds?: number };
  batches: number;
  /** Distinct programs, whatever became of them. */
  programs: number;
  /** Those explored to the end on both sides. */
  checked: number;
  /** Those whose source is undefined. */
  undefined: number;
  seconds: number;
  readonly groups: Group[];
  readonly tallies: Tally[];
  readonly coverage: CoverageCounts;
}

export function initialState(config: CheckConfig, generator: GeneratorConfig): CampaignState {
  const counts = { batches: 0, programs: 0, checked: 0, undefined: 0, seconds: 0 };
  return {
    version: campaignVersion,
    config,
    generator,
    until: {},
    ...counts,
    groups: [],
    tallies: [],
    coverage: { operations: {}, pairs: {} },
  };
}

export const countOf = ({ tallies }: CampaignState, kind: Tally["kind"]): number =>
  tallies.reduce((sum, tally) => sum + (tally.kind === kind ? tally.count : 0), 0);

const mostTallies = 200;

export function tally(state: CampaignState, kind: Tally["kind"], given: string, program: string): void {
  const known = (cause: string): Tally | undefined =>
    state.tallies.find((found) => found.kind === kind && found.cause === cause);
  const cause = known(given) || state.tallies.length < mostTallies ? given : "other causes";
  const entry = known(cause) ?? state.tallies[state.tallies.push({ kind, cause, count: 0, program }) - 1];
  entry.count++;
  if (program.length < entry.program.length) entry.program = program;
}

export function enterBatch(state: CampaignState, { specs }: Batch, results: readonly ProgramResult[]): void {
  const unchecked = new Set<number>();
  for (const { index, kind, cause, program = "" } of results) {
    if (kind === "violated") continue;
    unchecked.add(index);
    if (kind === "undefined") state.undefined++;
    else tally(state, kind, cause, program);
  }
  for (const [index, spec] of specs.entries()) if (!unchecked.has(index)) cover(state.coverage, spec);
  state.batches++;
  state.programs += specs.length;
  state.checked += specs.length - unchecked.size;
}

/**
 * Counts a violating program under a known cause whose operations it has, and tells whether it did. Shrinking is
 * costly, so of such programs only a sample is shrunk: one may hold a second fault, or give a smaller witness.
 */
export function explainAway({ groups }: CampaignState, spec: TestSpec, isHurried: boolean): boolean {
  const operations = operationsOf(spec);
  const group =
    groups.find(({ cause }) => isWithin(causeOfText(cause), operations)) ??
    groups.find((known) => isGeneral(known, groups) && isWithin(shapeOf(causeOfText(known.cause)), operations));
  if (!group) return false;
  const isSampled =
    group.count < 4 ||
    (group.count & (group.count - 1)) === 0 ||
    group.count % 64 === 0 ||
    operationCount(spec) < group.operations;
  if (isSampled && !isHurried) return false;
  group.count++;
  return true;
}

/** Whether the finding is worth saving: it has a new cause, or a smaller program than the one that is saved. */
export function enterFinding({ groups }: CampaignState, { cause, operations }: Finding): "new" | "smaller" | undefined {
  const group =
    groups.find((known) => known.cause === cause) ??
    groups.find(
      (known) =>
        known.operations <= operations &&
        (isSameFault(known.cause, cause) || (isGeneral(known, groups) && shapeText(known.cause) === shapeText(cause))),
    );
  if (!group) {
    groups.push({ cause, operations, count: 1 });
    return "new";
  }
  group.count++;
  if (operations >= group.operations) return undefined;
  group.operations = operations;
  return "smaller";
}

const shapeText = (cause: string): string => causeText(shapeOf(causeOfText(cause)));

/** An ordering fault that shows with two operators or widths is taken to show with all. A wrong value is each one's own. */
const isGeneral = (group: Group, groups: readonly Group[]): boolean =>
  group.operations >= smallestCycle &&
  groups.some((other) => other !== group && shapeText(other.cause) === shapeText(group.cause));

const smallestCycle = 4;

/** A shrunk program that has a known cause's very operations, and more beside, shows that fault again. */
const isSameFault = (known: string, cause: string): boolean =>
  known.split("; ").every((operation) => cause.split("; ").includes(operation));
