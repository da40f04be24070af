/** Findings grouped by cause, and which alarms are worth shrinking. */
import { operationCount, type TestSpec } from "../generate/spec.js";
import { causeOfText, causeText, isWithin, operationsOf, shapeOf } from "./cause.js";
import type { Finding } from "./finding.js";

export interface Group {
  readonly cause: string;
  /** Of the smallest program found for it. */
  readonly operations: number;
  /** The programs that showed it. */
  readonly count: number;
}

const smallestCycle = 4;

const shapeText = (cause: string): string => causeText(shapeOf(causeOfText(cause)));

/** An ordering fault that shows with two operators or widths is taken to show with all. A wrong value is each one's own. */
const isGeneral = (group: Group, groups: readonly Group[]): boolean =>
  group.operations >= smallestCycle &&
  groups.some((other) => other !== group && shapeText(other.cause) === shapeText(group.cause));

/** A shrunk program that has a known cause's very operations, and more beside, shows that fault again. */
const isSameFault = (known: string, cause: string): boolean =>
  known.split("; ").every((operation) => cause.split("; ").includes(operation));

const counted = (groups: readonly Group[], group: Group, operations = group.operations): Group[] =>
  groups.with(groups.indexOf(group), { cause: group.cause, operations, count: group.count + 1 });

/**
 * The groups with a violating program counted under a known cause whose operations it has, or nothing if it must be
 * shrunk. Shrinking is costly, so of such programs only a sample is: one may hold a second fault, or give a smaller witness.
 */
export function explainedAway(groups: readonly Group[], spec: TestSpec, isHurried: boolean): Group[] | undefined {
  const operations = operationsOf(spec);
  const group =
    groups.find(({ cause }) => isWithin(causeOfText(cause), operations)) ??
    groups.find((known) => isGeneral(known, groups) && isWithin(shapeOf(causeOfText(known.cause)), operations));
  if (!group) return undefined;
  const isSampled =
    group.count < 4 ||
    (group.count & (group.count - 1)) === 0 ||
    group.count % 64 === 0 ||
    operationCount(spec) < group.operations;
  return isSampled && !isHurried ? undefined : counted(groups, group);
}

/** `news` tells that the finding is worth saving: it has a new cause, or a smaller program than the one that is saved. */
export function withFinding(
  groups: readonly Group[],
  { cause, operations }: Finding,
): { groups: Group[]; news?: "new" | "smaller" } {
  const group =
    groups.find((known) => known.cause === cause) ??
    groups.find(
      (known) =>
        known.operations <= operations &&
        (isSameFault(known.cause, cause) || (isGeneral(known, groups) && shapeText(known.cause) === shapeText(cause))),
    );
  if (!group) return { groups: [...groups, { cause, operations, count: 1 }], news: "new" };
  if (operations >= group.operations) return { groups: counted(groups, group) };
  return { groups: counted(groups, group, operations), news: "smaller" };
}
