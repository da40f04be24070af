/** The one path from a request to a verdict, which the command, the library and the page all take. */
import { InputError } from "../../syntax/diagnostic.js";
import type { Limits } from "../../syntax/limits.js";
import type { Program } from "../../syntax/program.js";
import { nameOfHardware } from "../../targets/hardware.js";
import type { SourceOptions } from "./behaviour.js";
import type { Comparison } from "./compare.js";
import { checkLowered, type Lowered } from "./lowered.js";
import { type CheckReport, checkReport, type SecondOpinion } from "./report.js";
import { warningsOf } from "./warnings.js";

/** A check with nothing left to decide: the program is read, the machine is known, and the lowering is chosen. */
export interface CheckRequest extends SourceOptions {
  readonly program: Program;
  readonly limits: Limits;
  /** What makes the lowering. */
  readonly by: string;
  /** One lowering, or each of those that a mix allows. */
  readonly lower: () => Iterable<Lowered>;
  /** Where clang has read the program, its meaning by the built-in front end, to which clang's IR is held first. */
  readonly frontEnd?: { readonly by: string; readonly meaning: () => Program };
  readonly warnings?: readonly string[];
  readonly secondOpinion?: (comparison: Comparison) => SecondOpinion | undefined;
}

export interface Checked {
  readonly comparison: Comparison;
  readonly lowered: Lowered;
  readonly by: string;
  readonly limits: Limits;
  readonly secondOpinion?: SecondOpinion;
  /** About how the input was read and lowered. */
  readonly warnings: readonly string[];
}

export interface LoweringReport extends CheckReport {
  readonly secondOpinion?: SecondOpinion;
  /** The machine that the verdict is about. */
  readonly machine: string;
  /** The table or the compiler, with its flags. */
  readonly lowering: string;
  readonly warnings: readonly string[];
}

/** The first lowering that is violated decides, else the first that is inconclusive. */
export function check(request: CheckRequest): Checked {
  const { program, model, limits, hardware, by, frontEnd } = request;
  const options = { model, limits, hardware };
  const warnings = [...(request.warnings ?? [])];
  if (frontEnd) {
    const notCompared = (reason: string): number =>
      warnings.push(`clang's IR is not compared with the built-in meaning: ${reason}`);
    try {
      const lowered = { kind: "ir", program } as const;
      const comparison = checkLowered(frontEnd.meaning(), lowered, options);
      if (comparison.verdict === "violated") return { comparison, lowered, by: frontEnd.by, limits, warnings };
      if (comparison.reason) notCompared(comparison.reason);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      notCompared(error.message);
    }
  }
  let deciding: Checked | undefined;
  for (const lowered of request.lower()) {
    const comparison = checkLowered(program, lowered, options, deciding?.comparison.source);
    const checked = { comparison, lowered, by, limits, warnings };
    if (comparison.verdict === "violated") return { ...checked, secondOpinion: request.secondOpinion?.(comparison) };
    if (deciding?.comparison.verdict !== "inconclusive") deciding = checked;
  }
  if (!deciding) throw new Error("a request gave no lowering");
  return deciding;
}

const machineOfLowered = (lowered: Lowered): string =>
  lowered.kind === "assembly" ? nameOfHardware(lowered.hardware) : "the IR machine";

export function loweringReport({ comparison, lowered, by, limits, warnings, secondOpinion }: Checked): LoweringReport {
  const model = comparison.source.executable.memorySystem.name;
  return {
    ...checkReport(comparison),
    machine: machineOfLowered(lowered),
    lowering: by,
    secondOpinion,
    warnings: [...warnings, ...warningsOf(comparison, { model, limits })],
  };
}
