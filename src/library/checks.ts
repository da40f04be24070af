/** The library's questions: what a program can do, and whether a lowering keeps to that. */

import { secondOpinion } from "../explorer/cat/node/specifications.js";
import { type Outcome, outcomesOf } from "../explorer/check/behaviour.js";
import { checkProgram, runCompiled, runProgram } from "../explorer/check/node/request.js";
import type { LoweringOptions, MachineOptions } from "../explorer/check/options.js";
import { type LoweringReport, loweringReport } from "../explorer/check/pipeline.js";
import { type ProblemReport, problemsOf } from "../explorer/check/report.js";
import { checkEachFunction, type FunctionsOptions } from "../explorer/harness/node/functions.js";
import { checkSequence, type OperationOptions } from "../explorer/harness/node/operation.js";
import { newSession } from "../explorer/harness/node/session.js";
import {
  type FunctionRefusal,
  type FunctionReport,
  functionReport,
  reportOfEvent,
} from "../explorer/harness/report.js";
import type { Program } from "./program.js";

export interface Outcomes {
  readonly outcomes: readonly Outcome[];
  /** What the program can do wrong: fail an assertion, race, hang or trap. */
  readonly problems: readonly ProblemReport[];
  /** Where a limit cut the search short, which one. Outcomes may then be missing. */
  readonly cut?: string;
  /** What else a reader should know, such as that a thread is left waiting. It is absent where there is nothing. */
  readonly notes?: readonly string[];
}

export interface OutcomesOptions extends MachineOptions {
  /** Whether `malloc` may return a block that has been freed. */
  readonly reuseHeap?: boolean;
  /** A compiler's command. What it makes of the program then runs on the target's machine, in place of the IR's. */
  readonly compiledBy?: readonly string[];
}

/** Every outcome of a program under the IR's model. */
export function outcomes(program: Program, { reuseHeap, compiledBy: cc, ...options }: OutcomesOptions = {}): Outcomes {
  const { behaviour } = cc
    ? runCompiled(program, { ...options, cc }, cc, {})
    : runProgram(program, options, { reusesHeap: reuseHeap });
  const { cut, notes } = behaviour.exploration;
  return { outcomes: outcomesOf(behaviour), problems: problemsOf(behaviour), cut, ...(notes.length > 0 && { notes }) };
}

/** Whether every outcome of the lowered program is an outcome of its source. */
export const checkLowering = (program: Program, options: LoweringOptions = {}): LoweringReport =>
  loweringReport(checkProgram(program, options));

/** Checks each function of a program that has no threads, as `check --each-function` does. */
export async function checkFunctions(
  program: Program,
  options: FunctionsOptions = {},
): Promise<(FunctionReport | FunctionRefusal)[]> {
  const reports: (FunctionReport | FunctionRefusal)[] = [];
  for (const event of checkEachFunction(program, options, await newSession()))
    if (event.kind !== "end") reports.push(reportOfEvent(event, secondOpinion));
  return reports;
}

/** Checks the sequence in `asm` against an operation such as `atomicrmw xchg acquire i32`, as `check --op` does. */
export async function checkOperation(operation: string, options: OperationOptions): Promise<FunctionReport> {
  const checked = await checkSequence(operation, options);
  return functionReport(checked.result, checked, secondOpinion);
}
