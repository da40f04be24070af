/** What the matchers decide, and what their failures print. An inconclusive search fails with or without `.not`. */
import { outcomeOf, outcomesOf, satisfiesClaim } from "../explorer/check/behaviour.js";
import { interleavingOf } from "../explorer/check/interleaving.js";
import { checkProgram, runProgram } from "../explorer/check/node/request.js";
import type { LoweringOptions, MachineOptions } from "../explorer/check/options.js";
import {
  checkReport,
  indented,
  interleavingText,
  outcomeText,
  problemsOf,
  problemText,
  violationText,
  withArticle,
} from "../explorer/check/report.js";
import type { Proposition } from "../syntax/condition.js";
import { formatDiagnostic, InputError } from "../syntax/diagnostic.js";
import { defaultLimits } from "../syntax/limits.js";
import { readProposition } from "../syntax/litmus/proposition.js";
import { Scanner } from "../syntax/litmus/scanner.js";
import type { Program } from "./program.js";

export type Wanted = string | Readonly<Record<string, number | bigint | string>>;

interface Result {
  readonly pass: boolean;
  readonly message: () => string;
}

/** A test's author sees the place and the cause, as on the command line. */
function explained(decide: () => Result): Result {
  try {
    return decide();
  } catch (error) {
    throw error instanceof InputError ? new Error(formatDiagnostic(error)) : error;
  }
}

function propositionOf(text: string): Proposition {
  const scanner = new Scanner({ file: "outcome", text }, defaultLimits);
  const proposition = readProposition(scanner);
  if (!scanner.atEnd()) throw scanner.expected("the end of the outcome");
  return proposition;
}

function claim(program: Program, wanted: Wanted, options: MachineOptions, isAllowed: boolean, isNot: boolean): Result {
  const text =
    typeof wanted === "string"
      ? wanted
      : Object.entries(wanted)
          .map(([name, value]) => `${name}=${value}`)
          .join(" /\\ ");
  const proposition = propositionOf(text);
  const { behaviour } = runProgram(program, options);
  const found = [...behaviour.outcomes.values()].find(({ values }) => satisfiesClaim(proposition, behaviour, values));
  if (found) {
    const run = (): string =>
      `${outcomeText(outcomeOf(behaviour, found.values))}\n${interleavingText(interleavingOf(found.witness))}`;
    return {
      pass: isAllowed,
      message: () => `expected ${program.file} to forbid ${text}, but it can end with ${run()}`,
    };
  }
  const [problem] = problemsOf(behaviour);
  const { cut } = behaviour.exploration;
  if (problem)
    return {
      pass: isNot,
      message: () => `${program.file} has a problem of its own, ${withArticle(problemText(problem))}`,
    };
  if (cut) return { pass: isNot, message: () => `inconclusive: ${cut}` };
  return {
    pass: !isAllowed,
    message: () =>
      `expected ${program.file} to allow ${text}, but its outcomes are:\n${indented(outcomesOf(behaviour).map(outcomeText).join("\n"))}`,
  };
}

function preserves(program: Program, options: LoweringOptions, isNot: boolean): Result {
  const { comparison, lowered, by } = checkProgram(program, options);
  if (comparison.verdict === "inconclusive")
    return { pass: isNot, message: () => `inconclusive: ${comparison.reason}` };
  if (comparison.verdict === "preserved")
    return { pass: true, message: () => `expected ${by} to break ${program.file}, but it keeps its meaning` };
  const assembly = lowered.kind === "assembly" ? `\n\nlowered.s:\n${indented(lowered.sources[0].text)}` : "";
  return {
    pass: false,
    message: () =>
      `${by} does not keep the meaning of ${program.file}.\n${violationText(checkReport(comparison).violations[0])}${assembly}`,
  };
}

interface Context {
  readonly isNot: boolean;
}

export const matchers = {
  toPreserveSemantics(this: Context, program: Program, options: LoweringOptions = {}): Result {
    return explained(() => preserves(program, options, this.isNot));
  },
  toAllow(this: Context, program: Program, wanted: Wanted, options: MachineOptions = {}): Result {
    return explained(() => claim(program, wanted, options, true, this.isNot));
  },
  toForbid(this: Context, program: Program, wanted: Wanted, options: MachineOptions = {}): Result {
    return explained(() => claim(program, wanted, options, false, this.isNot));
  },
};
