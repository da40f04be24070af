/** Results as plain data, which is what `--json` prints and the library returns, and as text. */

import { isBookkeeping } from "../../semantics/runtime/bookkeeping.js";
import type { Problem, Witness } from "../../semantics/search/run.js";
import type { Program } from "../../syntax/program.js";
import { accountOf } from "../diagnose/account.js";
import { labelOf, sourceLineOf } from "../diagnose/terms.js";
import { type Behaviour, type Outcome, outcomeOf, outcomesOf } from "./behaviour.js";
import type { Comparison, Verdict, Violation } from "./compare.js";
import { type InterleavingStep, interleavingOf, placeOf, spinningRead, textOf } from "./interleaving.js";

export interface ProblemReport {
  readonly kind: Problem["kind"];
  readonly cause: string;
  readonly thread: number;
  /** The instructions to blame: one, or the two of a race. */
  readonly accesses: readonly {
    readonly thread: number;
    readonly instruction: string;
    readonly at?: string;
    readonly source?: string;
  }[];
  readonly steps: readonly InterleavingStep[];
  /** In C, C++ and Rust: the steps that it follows from, in the source's terms, and what the names in them stand for. */
  readonly summary?: readonly InterleavingStep[];
  readonly legend?: readonly string[];
  /** For a race, the synchronisation that nearly orders it, and what that lacks. */
  readonly advice?: readonly string[];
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

function problemReport(
  { kind, cause, thread, instruction, events }: Problem,
  witness: Witness,
  hasSource = false,
): ProblemReport {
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
    ...(hasSource && { source: sourceLineOf(access.instruction) }),
  }));
  return { kind, cause, thread, accesses, steps: interleavingOf(witness) };
}

/** Where the program has a source of its own, each fault is one problem, and a symptom of another is none. */
export function problemReports(
  { language, module }: Program,
  problems: readonly (Problem & { witness: Witness })[],
): ProblemReport[] {
  if (language === "ir") return problems.map((problem) => problemReport(problem, problem.witness));
  if (!problems[0]?.witness.executable.racesCount)
    return problems.map(({ witness, ...problem }) => ({
      ...problemReport(problem, witness),
      summary: interleavingOf(witness, isBookkeeping),
    }));
  const all = problems.map((problem) => ({ problem, ...accountOf(module, problem, problem.witness) }));
  const basic = all.filter(({ isSymptom }) => !isSymptom);
  return basic
    .filter((own) => own === basic.find(({ fault }) => fault === own.fault))
    .map(({ problem, cause, summary, legend, advice }) => ({
      ...problemReport(problem, problem.witness, true),
      cause,
      summary,
      legend,
      advice,
    }));
}

export const problemsOf = ({ program, exploration }: Behaviour): ProblemReport[] =>
  problemReports(program, exploration.problems);

/** An outcome by the names of its variables' fields, with no padding and no bookkeeping of threads. */
export function labelled({ program, cells }: Behaviour): (outcome: Outcome) => Outcome {
  const labels = cells.map((cell) => (program.language === "ir" ? cell.name : labelOf(cell)));
  return (outcome) =>
    Object.fromEntries(cells.flatMap(({ name }, i) => (labels[i] === undefined ? [] : [[labels[i], outcome[name]]])));
}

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

/** Of a longer summary only the end is printed. */
const longestSummary = 40;

export function problemText({
  kind,
  cause,
  thread,
  accesses,
  steps,
  summary,
  legend = [],
  advice = [],
}: ProblemReport): string {
  const places = accesses.map(
    (access) => `  P${access.thread}${access.at ? ` at ${access.at}` : ""}: ${access.source ?? access.instruction}`,
  );
  const omitted = Math.max(0, (summary?.length ?? 0) - longestSummary);
  return [
    `${kind}${accesses.length > 1 ? "" : ` in P${thread}`}: ${cause}`,
    ...places,
    omitted > 0 ? `  ... after ${omitted} earlier steps, which --json has:` : "",
    interleavingText(summary?.slice(omitted) ?? steps),
    ...[...legend, ...advice].map((line) => `  ${line}`),
  ]
    .filter((line) => line !== "")
    .join("\n");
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
