/** What the check of single functions tells its caller, and its results as plain data. */
import { formatDiagnostic, type InputError } from "../../syntax/diagnostic.js";
import type { Limits } from "../../syntax/limits.js";
import { printModule } from "../../syntax/llvm/print.js";
import { type Checked, type CheckRequest, type LoweringReport, loweringReport } from "../check/pipeline.js";
import type { FunctionResult } from "./each-function.js";
import type { Evidence, Examined, Fault } from "./examination.js";

/** The functions of one lowering on one machine. */
export interface FunctionGroup {
  readonly machine: string;
  /** The machine with the target's default features, by which older baselines name it. */
  readonly withDefaults?: string;
  readonly by: string;
  /** They tell it from the file's other groups on that machine. */
  readonly flags: readonly string[];
  readonly limits: Limits;
}

export type FunctionEvent =
  | (FunctionGroup & { readonly kind: "function"; readonly result: FunctionResult })
  | (FunctionGroup & { readonly kind: "end" })
  /** A whole RUN line, or with no machine a whole file. */
  | { readonly kind: "refused"; readonly machine?: string; readonly error: InputError };

export interface FunctionReport extends LoweringReport {
  readonly function: string;
  /** Whether its values are right for every operand and every content of memory, or only for those that were tried. */
  readonly values: "proved" | "sampled";
  /** For a violation. */
  readonly kind?: Fault["kind"];
  /** How many harnesses were run. */
  readonly harnesses: number;
  /** The one that decides. */
  readonly harness: string;
  /** For a violation, the function with its threads, as IR. */
  readonly program?: string;
  readonly error?: undefined;
}

/** A function, or a RUN line, that could not be checked. */
export interface FunctionRefusal {
  readonly function?: string;
  readonly machine?: string;
  readonly lowering?: string;
  readonly error: string;
  readonly verdict?: undefined;
}

/** The function with its threads, as a program that `run` reads. */
export const harnessText = ({ harness, lowered }: Evidence): string =>
  printModule(harness.program.module, lowered.hardware.layout);

/** Only the threads round the function. */
export const threadsText = (evidence: Evidence): string =>
  harnessText(evidence)
    .split("\n\n")
    .filter((part) => evidence.harness.program.threads.some((thread) => part.includes(`@${thread}(`)))
    .join("\n");

export function checkedFunction({ comparison, lowered }: Evidence, { by, limits }: FunctionGroup): Checked {
  return { comparison, lowered, by, limits, warnings: [] };
}

export const valuesOf = ({ isProved }: Examined): FunctionReport["values"] => (isProved ? "proved" : "sampled");

type Opine = CheckRequest["secondOpinion"];

export function functionReport(result: Examined, group: FunctionGroup, opine: Opine): FunctionReport {
  const evidence = result.evidence();
  return {
    function: result.name,
    ...loweringReport({ ...checkedFunction(evidence, group), secondOpinion: opine?.(evidence.comparison) }),
    values: valuesOf(result),
    kind: result.faults[0]?.kind,
    harnesses: result.count,
    harness: evidence.harness.shape.name,
    program: result.verdict === "violated" ? harnessText(evidence) : undefined,
  };
}

export function reportOfEvent(
  event: Exclude<FunctionEvent, { kind: "end" }>,
  opine?: Opine,
): FunctionReport | FunctionRefusal {
  const firstLine = (error: InputError): string => formatDiagnostic(error).split("\n")[0];
  if (event.kind === "refused") return { machine: event.machine, error: firstLine(event.error) };
  const { result, machine, by } = event;
  if (!("error" in result)) return functionReport(result, event, opine);
  return { function: result.name, machine, lowering: by, error: firstLine(result.error) };
}
