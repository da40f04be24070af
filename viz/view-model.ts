/** A check, a program or a litmus test in one shape: a table of outcomes, each with its runs, and the code behind them. */

import type { Outcome } from "../src/explorer/check/behaviour.js";
import { idleFunctionWarnings } from "../src/explorer/check/idle-functions.js";
import { outcomeText } from "../src/explorer/check/report.js";
import { shortestCycle } from "../src/explorer/explain/cycle.js";
import { executionOf, resultOf } from "../src/explorer/explain/execution.js";
import { type Explanation, explainAllowed, explainProblem } from "../src/explorer/explain/explanation.js";
import {
  type ExploredProgram,
  exploredBehaviour,
  exploredLitmus,
  problemLabel,
} from "../src/explorer/explain/explored-program.js";
import { type Origins, originsOf } from "../src/explorer/explain/origins.js";
import { explainViolation } from "../src/explorer/explain/violation.js";
import { type Answer, readQuestion, why } from "../src/explorer/explain/why.js";
import type { Values } from "../src/semantics/search/outcome.js";
import type { Witness } from "../src/semantics/search/run.js";
import type { Proposition } from "../src/syntax/condition.js";
import type { SourceText } from "../src/syntax/diagnostic.js";
import { printProposition } from "../src/syntax/litmus/proposition.js";
import { nameOfHardware } from "../src/targets/hardware.js";
import type { Explored, ExploredCheck, ExploredLitmus, ExploredSource } from "./case.js";
import { authorsText } from "./written.js";

export interface Row {
  /** An outcome, a problem such as `hang in P1`, or a question that no run answers. */
  readonly label: string;
  readonly outcome?: Outcome;
  /** A run on each side that has one. */
  readonly witnesses: (Witness | undefined)[];
  /** A violation or a problem; for a program with no lowering, also an outcome that it asks about. */
  isMarked: boolean;
  /** For a row with no run, why there is none. */
  readonly answer?: () => Answer;
}

export interface ViewModel {
  readonly title: string;
  readonly verdict: string;
  readonly tone: "good" | "bad" | "neutral";
  readonly summary: string;
  readonly warnings: readonly string[];
  /** The source, and then the target if there is one. */
  readonly sides: readonly ExploredProgram[];
  /** The text of each side. */
  readonly listings: readonly (SourceText | undefined)[];
  readonly origins?: Origins;
  /** What a marked row is: `forbidden by the IR`. */
  readonly mark: string;
  /** The one most worth a look comes first. */
  readonly rows: readonly Row[];
  /** A run can have problems and an outcome at once. `ending` is the label of the one to explain. */
  readonly explain: (side: ExploredProgram, run: Witness, ending: string) => Explanation;
}

/** Finding a cycle takes a replay, and only the first row needs one. */
const mostRowsRanked = 64;

function rowsOf(
  sides: readonly ExploredProgram[],
  isMarked: (witness: Witness, values: Values | undefined) => boolean,
): Row[] {
  const rows = new Map<string, Row>();
  for (const [index, side] of sides.entries()) {
    const enter = (label: string, witness: Witness, values?: Values, outcome?: Outcome): void => {
      const row = rows.get(label) ?? { label, outcome, witnesses: sides.map(() => undefined), isMarked: false };
      row.witnesses[index] ??= witness;
      row.isMarked ||= isMarked(witness, values);
      rows.set(label, row);
    };
    for (const problem of side.exploration.problems) enter(problemLabel(side, problem), problem.witness);
    for (const { values, witness } of side.exploration.outcomes.values()) {
      const outcome = side.outcomeOf(values);
      if (outcome) enter(outcomeText(outcome), witness, values, outcome);
    }
  }
  const { compare } = new Intl.Collator("en", { numeric: true });
  // A race is the cause of whatever else goes wrong in its run.
  const isRace = ({ label }: Row): number => Number(label.startsWith("race in "));
  const sorted = [...rows.values()].sort(
    (a, b) => Number(b.isMarked) - Number(a.isMarked) || isRace(b) - isRace(a) || compare(a.label, b.label),
  );
  const isRelaxed = ({ witnesses }: Row): boolean => {
    const witness = witnesses.at(-1);
    return witness !== undefined && shortestCycle(executionOf(witness)) !== undefined;
  };
  const first = sorted[0]?.isMarked
    ? sorted[0]
    : (sorted.slice(0, mostRowsRanked).find(isRelaxed) ?? sorted.find(({ witnesses }) => witnesses.at(-1)));
  return first ? [first, ...sorted.filter((row) => row !== first)] : sorted;
}

function explainRun(side: ExploredProgram, run: Witness, ending: string): Explanation {
  const problem = resultOf(run).problems.find((found) => problemLabel(side, found) === ending);
  return problem ? explainProblem(executionOf(run), problem) : explainAllowed(run, side.name);
}

const counted = (count: number): string => `${count} outcome${count === 1 ? "" : "s"}`;

function viewModelOfCheck({ comparison, lowered, by }: ExploredCheck): ViewModel {
  const { source, target, verdict, reason, violations } = comparison;
  const isAssembly = lowered.kind === "assembly";
  const sides = [
    exploredBehaviour(source),
    exploredBehaviour(target, isAssembly ? lowered.hardware.target.name : "the new IR"),
  ];
  const origins = originsOf(comparison, lowered);
  const rows = rowsOf(sides, (witness, values) =>
    violations.some((violation) => violation.witness === witness && violation.values === values),
  );
  const marked = new Set(rows.filter(({ isMarked }) => isMarked).map(({ label }) => label));
  const isBuiltIn = isAssembly && lowered.hardware.target.lowerings.some(({ name }) => name === by);
  const runless = violations.find(({ witness }) => witness.paths.length === 0)?.problem?.cause;
  const sizes = `${counted(source.outcomes.size)} in ${sides[0].name}, ${target.outcomes.size} after lowering`;
  return {
    title: authorsText(source.program)?.file ?? "program",
    verdict,
    tone: verdict === "violated" ? "bad" : verdict === "preserved" ? "good" : "neutral",
    warnings: idleFunctionWarnings(source.program),
    summary: `by ${isBuiltIn ? "the built-in table " : ""}${by}${isAssembly ? ` on ${nameOfHardware(lowered.hardware)}` : ""}: ${reason ?? runless ?? sizes}`,
    sides,
    listings: [authorsText(source.program), isAssembly ? lowered.sources[0] : lowered.program.source],
    origins,
    mark: `forbidden by ${sides[0].name}`,
    rows,
    explain: (side, witness, ending) => {
      if (side === sides[0] || !marked.has(ending)) return explainRun(side, witness, ending);
      const { values = [], problems } = resultOf(witness);
      const problem = problems.find((found) => problemLabel(side, found) === ending);
      return explainViolation(comparison, problem ? { problem, witness } : { values, witness }, origins);
    },
  };
}

interface Question {
  readonly text: string;
  readonly proposition: Proposition;
}

/** The rows of one side. A question marks the outcomes that answer it, or gets a row of its own if none does. */
function rowsAsked(
  side: ExploredProgram,
  own: readonly Question[],
  { why: asked, limits }: ExploredSource | ExploredLitmus,
): Row[] {
  const questions = asked ? [{ text: asked, proposition: readQuestion(asked, limits) }] : own;
  const answers = ({ proposition }: Question, values: Values): boolean => side.satisfies(proposition, values);
  const rows = rowsOf([side], (_, values) => (values ? questions.some((one) => answers(one, values)) : !asked));
  const unanswered = questions
    .filter((question) => ![...side.exploration.outcomes.values()].some(({ values }) => answers(question, values)))
    .map(({ text, proposition }): Row => {
      let answer: Answer | undefined;
      return {
        label: text,
        witnesses: [undefined],
        isMarked: false,
        answer: () => (answer ??= why(side, proposition, limits)),
      };
    });
  return asked ? [...unanswered, ...rows] : [...rows, ...unanswered];
}

function viewModelOfProgram(explored: ExploredSource): ViewModel {
  const { program, exploration, outcomes } = explored.behaviour;
  const side = exploredBehaviour(explored.behaviour);
  const rows = rowsAsked(side, program.claims?.filter(({ kind }) => kind === "forbidden") ?? [], explored);
  const fails = exploration.problems.length > 0 || (!explored.why && rows.some(({ isMarked }) => isMarked));
  return {
    title: authorsText(program)?.file ?? "program",
    warnings: idleFunctionWarnings(program),
    verdict: fails ? "fails" : exploration.cut ? "inconclusive" : "runs",
    tone: fails ? "bad" : "neutral",
    summary: `${counted(outcomes.size)} in ${side.name}${exploration.cut ? `, but ${exploration.cut}` : ""}`,
    sides: [side],
    listings: [authorsText(program)],
    mark: explored.why ? "asked about" : "a problem, or claimed to be forbidden",
    rows,
    explain: explainRun,
  };
}

function viewModelOfLitmus(explored: ExploredLitmus): ViewModel {
  const { test, states, observation, exploration } = explored.litmus;
  const side = exploredLitmus(explored.litmus);
  const isUniversal = test.quantifier === "forall";
  const proposition: Proposition = isUniversal ? { kind: "not", operand: test.condition } : test.condition;
  const condition = `${test.quantifier} (${printProposition(test.condition)})`;
  return {
    title: test.name,
    warnings: [],
    verdict: exploration.isBounded ? observation.toLowerCase() : "inconclusive",
    tone: "neutral",
    summary: `${condition}: ${counted(states.length)} on ${side.name}${exploration.cut ? `, but ${exploration.cut}` : ""}`,
    sides: [side],
    listings: [test.source],
    mark: explored.why ? "asked about" : isUniversal ? "against the condition" : "what the test looks for",
    rows: rowsAsked(side, [{ text: printProposition(proposition), proposition }], explored),
    explain: explainRun,
  };
}

export function viewModelOf(explored: Explored): ViewModel {
  const viewModel =
    "comparison" in explored
      ? viewModelOfCheck(explored)
      : "litmus" in explored
        ? viewModelOfLitmus(explored)
        : viewModelOfProgram(explored);
  return { ...viewModel, title: explored.title ?? viewModel.title };
}
