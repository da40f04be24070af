/** Refinement: a lowering is right for a program when every outcome of the target is an outcome of the source. */
import { failedDivision } from "../../semantics/ir/computations.js";
import type { IrModel } from "../../semantics/ir/models.js";
import type { Problem, Values, Witness } from "../../semantics/search/run.js";
import { defaultLimits, type Limits } from "../../syntax/limits.js";
import { type Behaviour, behaviourOf, textsOf } from "./behaviour.js";
import { withoutThinAirRule } from "./thin-air.js";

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
  readonly model?: IrModel;
  readonly limits?: Limits;
}

/** Whether the source has this outcome, or one that differs only where it is `undef`. */
function allows(source: Behaviour, target: Behaviour, key: string, values: Values): boolean {
  if (source.outcomes.has(key)) return true;
  let texts: string[] | undefined;
  for (const outcome of source.outcomes.values()) {
    if (!outcome.values.includes(undefined)) continue;
    texts ??= textsOf(target, values);
    if (textsOf(source, outcome.values).every((text, i) => text === "undef" || text === texts?.[i])) return true;
  }
  return false;
}

function violationsOf(source: Behaviour, target: Behaviour): Violation[] {
  const violations: Violation[] = [];
  for (const [key, reached] of target.outcomes)
    if (!allows(source, target, key, reached.values)) violations.push(reached);
  for (const problem of target.exploration.problems) {
    if (!source.exploration.problems.some(({ kind }) => kind === problem.kind))
      violations.push({ problem, witness: problem.witness });
  }
  return violations;
}

const mostRaisedUnroll = 256;

/** A compiler unrolls and peels loops, so one bound means different trip counts. The source gets the benefit. */
function withRaisedBound(source: Behaviour, alarms: readonly Violation[], limits: Limits): Behaviour {
  const accesses = Math.max(...alarms.map(({ witness }) => witness.steps.length));
  const raised = { ...limits, unroll: Math.min(Math.max(limits.unroll, accesses), mostRaisedUnroll) };
  return raised.unroll > limits.unroll
    ? behaviourOf(source.program, source.cells, source.executable, { limits: raised })
    : source;
}

export function compare(
  first: Behaviour,
  target: Behaviour,
  { model = "llvm", limits = defaultLimits }: CompareOptions = {},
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
    source = withRaisedBound(source, alarms, limits);
    alarms = violationsOf(source, target);
  }
  if (undefinedBy()) return inconclusive(`the source is undefined: ${undefinedBy()}`);
  if (source.exploration.notes.includes(failedDivision) && alarms.some(({ problem }) => problem?.kind === "trap"))
    return inconclusive(`the target traps, and in the source ${failedDivision}`);
  if (source.exploration.cut) return inconclusive(`in the source, ${source.exploration.cut}`);
  if (alarms.length > 0) {
    const lenient = withoutThinAirRule(
      source,
      alarms.map(({ witness }) => witness),
      model,
      limits,
    );
    const remaining = new Set(violationsOf(lenient, target).map(({ witness }) => witness));
    const violations = alarms.filter(({ witness }) => remaining.has(witness));
    if (violations.length > 0 && !lenient.exploration.isBounded)
      return inconclusive(`in confirming an alarm, ${lenient.exploration.cut}`);
    if (violations.length > 0) return { verdict: "violated", source, target, violations };
  }
  if (target.exploration.cut) return inconclusive(`in the target, ${target.exploration.cut}`);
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
