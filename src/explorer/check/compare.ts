/** Refinement: a lowering is right for a program when every outcome of the target is an outcome of the source. */
import { failedDivision } from "../../semantics/ir/computations.js";
import type { Values } from "../../semantics/search/outcome.js";
import type { Problem, Witness } from "../../semantics/search/run.js";
import { defaultLimits, type Limits } from "../../syntax/limits.js";
import { type Behaviour, behaviourOf } from "./behaviour.js";
import { unexcused } from "./excuses.js";
import { frozenAsIn, onlyCopiesFrozen } from "./freezing.js";
import { matches } from "./matching.js";

export type Verdict = "preserved" | "violated" | "inconclusive";

/** Something that the target does and the source cannot: it ends with these values, or meets this problem. */
export type Violation =
  | { readonly values: Values; readonly problem?: undefined; readonly witness: Witness }
  | { readonly values?: undefined; readonly problem: Problem; readonly witness: Witness };

export interface Comparison {
  readonly verdict: Verdict;
  /** Why it is inconclusive. */
  readonly reason?: string;
  readonly source: Behaviour;
  readonly target: Behaviour;
  readonly violations: readonly Violation[];
}

export interface CompareOptions {
  readonly limits?: Limits;
}

/** Whether the source has this outcome, or one that stands for it. */
function allows(source: Behaviour, target: Behaviour, key: string, values: Values): boolean {
  if (source.outcomes.has(key)) return true;
  for (const { values: own } of source.outcomes.values())
    if ((own.meanings || values.meanings || source.usesAddresses) && matches(source, own, target, values)) return true;
  return false;
}

function violationsOf(source: Behaviour, target: Behaviour): Violation[] {
  const violations: Violation[] = [];
  for (const [key, reached] of target.outcomes)
    if (!allows(source, target, key, reached.values)) violations.push(reached);
  if (target.exploration.problems.length > 0)
    for (const problem of unexcused(source, target).problems) violations.push({ problem, witness: problem.witness });
  return violations;
}

const mostRaisedUnroll = 256;

/** A compiler unrolls and peels loops, so one bound means different trip counts. The source gets the benefit. */
function withRaisedBound(source: Behaviour, alarms: readonly Violation[], limits: Limits): Behaviour {
  const accesses = Math.max(...alarms.map(({ witness }) => witness.steps.length));
  const raised = { ...limits, unroll: Math.min(Math.max(limits.unroll, accesses), mostRaisedUnroll) };
  return raised.unroll > limits.unroll ? behaviourOf(source, source.executable, { limits: raised }) : source;
}

/** Whether alarms that remain with the numbers that a `freeze` was tried with would remain with any. */
function holdForAnyFreeze(source: Behaviour, target: Behaviour, limits: Limits): boolean {
  if (onlyCopiesFrozen(source)) return true;
  const unfrozen = behaviourOf(source, { ...source.executable, frozenValues: undefined }, { limits });
  const { cut, problems } = unfrozen.exploration;
  return !cut && !problems.some(({ isUndefined }) => isUndefined) && violationsOf(unfrozen, target).length > 0;
}

export function compare(
  first: Behaviour,
  target: Behaviour,
  { limits = defaultLimits }: CompareOptions = {},
): Comparison {
  let source = first;
  const inconclusive = (reason: string): Comparison => ({
    verdict: "inconclusive",
    reason,
    source,
    target,
    violations: [],
  });
  const undefinedBy = (): string | undefined =>
    source.exploration.problems.find((problem) => problem.isUndefined)?.cause;
  let alarms = undefinedBy() ? [] : violationsOf(source, target);
  if (alarms.length > 0 && source.exploration.cut && source.exploration.isBounded) {
    source = source.exploration.isSampled
      ? behaviourOf(source, frozenAsIn(alarms, source.executable), { limits })
      : withRaisedBound(source, alarms, limits);
    alarms = violationsOf(source, target);
  }
  if (undefinedBy()) return inconclusive(`the source is undefined: ${undefinedBy()}`);
  if (source.exploration.notes.includes(failedDivision) && alarms.some(({ problem }) => problem?.kind === "trap"))
    return inconclusive(`the target traps, and in the source ${failedDivision}`);
  const { cut, isSampled } = source.exploration;
  if (cut && (!isSampled || (alarms.length > 0 && !holdForAnyFreeze(source, target, limits))))
    return inconclusive(`in the source, ${cut}`);
  if (alarms.length > 0) return { verdict: "violated", source, target, violations: alarms };
  if (target.exploration.cut) return inconclusive(`in the target, ${target.exploration.cut}`);
  if (target.exploration.problems.length > 0 && unexcused(source, target).isUnsure)
    return inconclusive("both sides have a problem, in too many ways to tell whether it is the same");
  if (target.outcomes.size === 0 && target.exploration.problems.length === 0) {
    return source.outcomes.size === 0 ? inconclusive("neither side has a run that ends") : neverEnds(source, target);
  }
  return { verdict: "preserved", source, target, violations: [] };
}

/** With no outcome at all, refinement would hold emptily. Only spurious failures can keep every run from ending. */
function neverEnds(source: Behaviour, target: Behaviour): Comparison {
  const problem: Problem = {
    kind: "hang",
    thread: 0,
    cause: "no run of the lowered program ends",
    instruction: undefined,
    events: [],
  };
  return {
    verdict: "violated",
    source,
    target,
    violations: [{ problem, witness: { executable: target.executable, paths: [], steps: [] } }],
  };
}
