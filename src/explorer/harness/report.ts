/** What the check of single functions tells its caller, and its results as plain data. */
import { formatDiagnostic, type InputError } from "../../syntax/diagnostic.js";
import type { Limits } from "../../syntax/limits.js";
import { printModule } from "../../syntax/llvm/print.js";
import { type Checked, type LoweringReport, loweringReport } from "../check/pipeline.js";
import type { FunctionResult, FunctionVerdict } from "./each-function.js";

/** The functions of one lowering on one machine. */
export interface FunctionGroup {
  readonly machine: string;
  readonly by: string;
  /** They tell it from the file's other groups on that machine. */
  readonly flags: readonly string[];
  readonly limits: Limits;
}

export type FunctionEvent =
  | (FunctionGroup & { readonly kind: "function"; readonly result: FunctionResult })
  | (FunctionGroup & { readonly kind: "end" })
  /** A whole RUN line. */
  | { readonly kind: "refused"; readonly machine: string; readonly error: InputError };

export interface FunctionReport extends LoweringReport {
  readonly function: string;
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
  readonly machine: string;
  readonly lowering?: string;
  readonly error: string;
  readonly verdict?: undefined;
}

/** The function with its threads, as a program that `run` reads. */
export const harnessText = ({ harness, lowered }: FunctionVerdict): string =>
  printModule(harness.program.module, lowered.hardware.layout);

export function checkedFunction({ comparison, lowered }: FunctionVerdict, { by, limits }: FunctionGroup): Checked {
  return { comparison, lowered, by, limits, warnings: [] };
}

export function functionReport(result: FunctionVerdict, group: FunctionGroup): FunctionReport {
  return {
    function: result.name,
    ...loweringReport(checkedFunction(result, group)),
    harnesses: result.count,
    harness: result.harness.shape.name,
    program: result.comparison.verdict === "violated" ? harnessText(result) : undefined,
  };
}

export function reportOfEvent(event: Exclude<FunctionEvent, { kind: "end" }>): FunctionReport | FunctionRefusal {
  const firstLine = (error: InputError): string => formatDiagnostic(error).split("\n")[0];
  if (event.kind === "refused") return { machine: event.machine, error: firstLine(event.error) };
  const { result, machine, by } = event;
  if (!("error" in result)) return functionReport(result, event);
  return { function: result.name, machine, lowering: by, error: firstLine(result.error) };
}
