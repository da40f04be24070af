/** What a campaign has done so far. It changes only a whole batch at a time, in the batches' order. */

import type { Subject } from "../check/config.js";
import { operationCount, type Sketch } from "../generate/spec.js";
import type { Batch, Drawing } from "./batches.js";
import { causeOfText, causeText, isWithin, operationsOf, shapeOf } from "./cause.js";
import { type CoverageCounts, cover } from "./coverage.js";
import type { Finding } from "./finding.js";
import type { Remark } from "./jobs.js";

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

export interface Ledger {
  readonly version: typeof campaignVersion;
  readonly subject: Subject;
  readonly drawing: Drawing;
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

export function newLedger(subject: Subject, drawing: Drawing): Ledger {
  const counts = { batches: 0, programs: 0, checked: 0, undefined: 0, seconds: 0 };
  return {
    version: campaignVersion,
    subject,
    drawing,
    until: {},
    ...counts,
    groups: [],
    tallies: [],
    coverage: { operations: {}, pairs: {} },
  };
}

export const countOf = ({ tallies }: Ledger, kind: Tally["kind"]): number =>
  tallies.reduce((sum, tally) => sum + (tally.kind === kind ? tally.count : 0), 0);

const mostTallies = 200;

export function tally(ledger: Ledger, kind: Tally["kind"], given: string, program: string): void {
  const known = (cause: string): Tally | undefined =>
    ledger.tallies.find((found) => found.kind === kind && found.cause === cause);
  const cause = known(given) || ledger.tallies.length < mostTallies ? given : "other causes";
  const entry = known(cause) ?? ledger.tallies[ledger.tallies.push({ kind, cause, count: 0, program }) - 1];
  entry.count++;
  if (program.length < entry.program.length) entry.program = program;
}

export function enterBatch(ledger: Ledger, { sketches }: Batch, remarks: readonly Remark[]): void {
  const unchecked = new Set<number>();
  for (const { index, kind, cause, program = "" } of remarks) {
    if (kind === "violated") continue;
    unchecked.add(index);
    if (kind === "undefined") ledger.undefined++;
    else tally(ledger, kind, cause, program);
  }
  for (const [index, sketch] of sketches.entries()) if (!unchecked.has(index)) cover(ledger.coverage, sketch);
  ledger.batches++;
  ledger.programs += sketches.length;
  ledger.checked += sketches.length - unchecked.size;
}

/**
 * Counts a violating program under a known cause whose operations it has, and tells whether it did. Shrinking is
 * costly, so of such programs only a sample is shrunk: one may hold a second fault, or give a smaller witness.
 */
export function explainAway({ groups }: Ledger, sketch: Sketch, isHurried: boolean): boolean {
  const operations = operationsOf(sketch);
  const group =
    groups.find(({ cause }) => isWithin(causeOfText(cause), operations)) ??
    groups.find((known) => isGeneral(known, groups) && isWithin(shapeOf(causeOfText(known.cause)), operations));
  if (!group) return false;
  const isSampled =
    group.count < 4 ||
    (group.count & (group.count - 1)) === 0 ||
    group.count % 64 === 0 ||
    operationCount(sketch) < group.operations;
  if (isSampled && !isHurried) return false;
  group.count++;
  return true;
}

/** Whether the finding is worth saving: it has a new cause, or a smaller program than the one that is saved. */
export function enterFinding({ groups }: Ledger, { cause, operations }: Finding): "new" | "smaller" | undefined {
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
