/** Results as plain data, which is what `--json` prints and the library returns, and as text. */
import type { Problem, Witness } from "../../semantics/search/run.js";
import { type Behaviour, type Outcome, outcomeOf, outcomesOf } from "./behaviour.js";
import type { Comparison, Verdict, Violation } from "./compare.js";
import { type InterleavingStep, interleavingOf, placeOf, spinningRead, textOf } from "./interleaving.js";

export interface ProblemReport {
  readonly kind: Problem["kind"];
  readonly cause: string;
  readonly thread: number;
  /** The instructions to blame: one, or the two of a race. */
  readonly accesses: readonly { readonly thread: number; readonly instruction: string; readonly at?: string }[];
  readonly steps: readonly InterleavingStep[];
}

export interface ViolationReport {
  /** For a hang, a trap or a failed assertion, its kind maps to the thread that meets it. */
  readonly outcome: Outcome;
  readonly problem?: Omit<ProblemReport, "steps">;
  readonly steps: readonly InterleavingStep[];
}

/** The files of `models/` that agree with a violation. */
export interface SecondOpinion {
  /** The target's, which allows its execution. */
  readonly allowedBy?: string;
  /** The IR's, which forbids its outcome. */
  readonly forbiddenBy?: string;
}

export interface CheckReport {
  readonly verdict: Verdict;
  /** Why it is inconclusive. */
  readonly reason?: string;
  readonly source: readonly Outcome[];
  readonly target: readonly Outcome[];
  readonly violations: readonly ViolationReport[];
  /** What the source program itself can do wrong. */
  readonly problems: readonly ProblemReport[];
}

function problemReport({ kind, cause, thread, instruction, events }: Problem, witness: Witness): ProblemReport {
  const blamed =
    events.length > 0
      ? events.map((id) => ({ thread: id.thread, instruction: witness.paths[id.thread].events[id.index].instruction }))
      : instruction
        ? [
            {
              thread,
              instruction: (kind === "hang" && spinningRead(witness.paths[thread])?.instruction) || instruction,
            },
          ]
        : [];
  const accesses = blamed.map((access) => ({
    thread: access.thread,
    instruction: textOf(access.instruction),
    at: placeOf(access.instruction),
  }));
  return { kind, cause, thread, accesses, steps: interleavingOf(witness) };
}

export const problemsOf = ({ exploration }: Behaviour): ProblemReport[] =>
  exploration.problems.map((problem) => problemReport(problem, problem.witness));

export function violationReport(target: Behaviour, { values, problem, witness }: Violation): ViolationReport {
  if (values) return { outcome: outcomeOf(target, values), steps: interleavingOf(witness) };
  const { steps, ...rest } = problemReport(problem, witness);
  return { outcome: { [problem.kind]: String(problem.thread) }, problem: rest, steps };
}

export function checkReport({ verdict, reason, source, target, violations }: Comparison): CheckReport {
  return {
    verdict,
    reason,
    source: outcomesOf(source),
    target: outcomesOf(target),
    violations: violations.map((violation) => violationReport(target, violation)),
    problems: problemsOf(source),
  };
}

export const outcomeText = (outcome: Outcome): string =>
  Object.entries(outcome)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ") || "(no globals)";

export const indented = (text: string, by = "  "): string => text.trimEnd().replace(/^(?=.)/gm, by);

const widestInstruction = 56;

export function interleavingText(steps: readonly InterleavingStep[]): string {
  const shown = steps.map(({ instruction }) =>
    instruction.length > widestInstruction ? `${instruction.slice(0, widestInstruction - 1)}…` : instruction,
  );
  const width = Math.max(0, ...shown.map((text) => text.length));
  return steps
    .map(
      ({ thread, effect, at }, i) =>
        `${String(i + 1).padStart(3)}. P${thread}  ${shown[i].padEnd(width)}  ${effect}${at ? `  (${at})` : ""}`,
    )
    .join("\n");
}

export function problemText({ kind, cause, thread, accesses, steps }: ProblemReport): string {
  const places = accesses.map(
    (access) => `  P${access.thread}${access.at ? ` at ${access.at}` : ""}: ${access.instruction}`,
  );
  return [`${kind}${accesses.length > 1 ? "" : ` in P${thread}`}: ${cause}`, ...places, interleavingText(steps)].join(
    "\n",
  );
}

/** For a problem's text, which starts with its kind. */
export const withArticle = (text: string): string =>
  text.startsWith("undefined") ? `something ${text}` : `${/^[aeiou]/.test(text) ? "an" : "a"} ${text}`;

export function secondOpinionText({ allowedBy, forbiddenBy }: SecondOpinion): string {
  const parts = [allowedBy && `${allowedBy} allows this run`, forbiddenBy && `${forbiddenBy} forbids its outcome`];
  return `A second opinion agrees: ${parts.filter(Boolean).join(", and ")}.`;
}

export function violationText({ outcome, problem, steps }: ViolationReport): string {
  if (problem) return `The lowering can do what the source cannot, ${withArticle(problemText({ ...problem, steps }))}`;
  return `The lowering can end with an outcome that the source forbids: ${outcomeText(outcome)}\n${interleavingText(steps)}`;
}
