/** Findings grouped by cause, and which alarms are worth shrinking. */
import { operationCount, type TestSpec } from "../generate/spec.js";
import type { RootCause } from "../qualify/root-cause.js";
import { causeOfText, causeText, isWithin, operationsOf, shapeOf } from "./cause.js";
import type { Finding } from "./finding.js";

export interface Group {
  readonly cause: string;
  /** Of the smallest program found for it. */
  readonly operations: number;
  /** The programs that showed it. */
  readonly count: number;
  /** Where one operation is wrong by itself, how. */
  readonly root?: RootCause;
  /** The operations that have been seen to be wrong so, such as `atomicrmw umax i8`. */
  readonly affects?: readonly string[];
  /** The other causes that come from the same root. */
  readonly others?: readonly string[];
}

export const causesOf = ({ cause, others = [] }: Group): string[] => [cause, ...others];

const smallestCycle = 4;

const shapeText = (cause: string): string => causeText(shapeOf(causeOfText(cause)));

/** An ordering fault that shows with two operators or widths is taken to show with all. A wrong value is each one's own. */
const isGeneral = (group: Group, groups: readonly Group[]): boolean =>
  group.operations >= smallestCycle &&
  groups.some((other) => other !== group && shapeText(other.cause) === shapeText(group.cause));

/** A shrunk program that has a known cause's very operations, and more beside, shows that fault again. */
const isSameFault = (known: string, cause: string): boolean =>
  known.split("; ").every((operation) => cause.split("; ").includes(operation));

/** Any operation that is wider than a register can go wrong in the handling of its halves, whatever its operator. */
const isOneFault = (a: RootCause, b: RootCause): boolean =>
  a.what === b.what && (a.family === b.family || a.what.includes("at 128 bits"));

const counted = (groups: readonly Group[], group: Group, operations = group.operations): Group[] =>
  groups.with(groups.indexOf(group), { ...group, operations, count: group.count + 1 });

/**
 * The groups with a violating program counted under a known cause whose operations it has, or nothing if it must be
 * shrunk. Shrinking is costly, so of such programs only a sample is: one may hold a second fault, or give a smaller witness.
 */
export function explainedAway(groups: readonly Group[], spec: TestSpec, isHurried: boolean): Group[] | undefined {
  const operations = operationsOf(spec);
  const group =
    groups.find((known) => causesOf(known).some((cause) => isWithin(causeOfText(cause), operations))) ??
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
  { cause, operations, root }: Finding,
): { groups: Group[]; news?: "new" | "smaller" } {
  const related = root && groups.find((known) => known.root && isOneFault(known.root, root));
  if (related && related.cause !== cause) {
    const others = [...new Set([...(related.others ?? []), cause])];
    const affects = [...new Set([...(related.affects ?? []), root.operation])];
    return { groups: groups.with(groups.indexOf(related), { ...related, others, affects, count: related.count + 1 }) };
  }
  const group =
    groups.find((known) => known.cause === cause) ??
    groups.find(
      (known) =>
        known.operations <= operations &&
        (isSameFault(known.cause, cause) || (isGeneral(known, groups) && shapeText(known.cause) === shapeText(cause))),
    );
  if (!group) {
    const rooted = root && {
      root: { kind: root.kind, what: root.what, family: root.family },
      affects: [root.operation],
    };
    return { groups: [...groups, { cause, operations, count: 1, ...rooted }], news: "new" };
  }
  if (operations >= group.operations) return { groups: counted(groups, group) };
  return { groups: counted(groups, group, operations), news: "smaller" };
}
