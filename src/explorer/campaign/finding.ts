/** A finding as it is stored: all that is needed to read it, and to check it again with no compiler. */
import type { IrModel } from "../../semantics/ir/models.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import { printProgram } from "../../syntax/llvm/print.js";
import { readIr } from "../../syntax/llvm/read.js";
import type { Program } from "../../syntax/program.js";
import { hardwareOf, type MachineChoice } from "../../targets/hardware.js";
import { layoutOf, type Outcome } from "../check/behaviour.js";
import type { Comparison } from "../check/compare.js";
import { type CheckConfig, nameOfLowering } from "../check/config.js";
import { checkLowered, type Lowered, pinned } from "../check/lowered.js";
import { type ViolationReport, violationReport } from "../check/report.js";
import type { Attribution } from "../qualify/attribution.js";

export const findingVersion = 1;

export interface Finding {
  readonly version: typeof findingVersion;
  /** The operations to blame, such as `atomicrmw unused; fence acquire`. */
  readonly cause: string;
  /** Where one operation is wrong by itself, which and how. */
  readonly root?: Attribution;
  /** Memory operations and fences in the program. */
  readonly operations: number;
  /** The lowering or the compiler, with its flags. */
  readonly by: string;
  readonly machine?: MachineChoice;
  readonly model: IrModel;
  /** LLVM IR, whose comments give the machine and the outcome that is forbidden. */
  readonly program: string;
  /** Files of assembly, or one of IR. */
  readonly lowered: readonly SourceText[];
  readonly violation: ViolationReport;
}

const claimOf = (outcome: Outcome): string =>
  Object.entries(outcome)
    .map(([name, value]) => `${name}=${value}`)
    .join(" /\\ ");

/** The program as a file that says what it is about. */
function annotated(
  program: Program,
  { machine, loweringSource }: Partial<CheckConfig>,
  violation: ViolationReport | undefined,
): string {
  const hardware = machine && hardwareOf(machine);
  const flags = [
    ...(loweringSource?.kind === "llc" ? loweringSource.flags : []),
    hardware?.cpu && `-mcpu=${hardware.cpu}`,
    hardware?.flags && `-mattr=${hardware.flags}`,
  ]
    .filter(Boolean)
    .join(" ");
  const isClaim =
    violation &&
    !violation.problem &&
    Object.entries(violation.outcome).every(([name, value]) => !name.includes("@") && /^-?\d+$/.test(value));
  const claims = isClaim
    ? [{ kind: "forbidden", text: claimOf(violation.outcome), proposition: { kind: "constant", holds: true } } as const]
    : [];
  return printProgram(
    {
      ...pinned(program, hardware),
      claims,
      defaults: { target: hardware?.target.name, triple: hardware?.triple, flags },
    },
    layoutOf({ hardware }),
  );
}

export const programText = (program: Program, config: Partial<CheckConfig>): string =>
  annotated(program, config, undefined);

export function findingOf(
  config: CheckConfig,
  cause: string,
  operations: number,
  lowered: Lowered,
  comparison: Comparison,
): Finding {
  const violation = violationReport(comparison.target, comparison.violations[0]);
  const { program } = comparison.source;
  const files =
    lowered.kind === "ir"
      ? [{ file: "optimised.ll", text: lowered.program.source?.text ?? printProgram(lowered.program) }]
      : lowered.sources.map(({ file, text }) => ({
          file,
          text: lowered.prefix ? text.replaceAll(lowered.prefix, "") : text,
        }));
  const { machine, model, loweringSource } = config;
  return {
    version: findingVersion,
    cause,
    operations,
    by: nameOfLowering(loweringSource),
    machine,
    model,
    program: annotated(program, config, violation),
    lowered: files,
    violation,
  };
}

export interface Reopened {
  readonly program: Program;
  readonly lowered: Lowered;
  readonly comparison: Comparison;
}

/** Checks a stored finding again, from its own text. */
export function reopen({ program: text, lowered: files, machine, model }: Finding): Reopened {
  const program = readIr({ file: "program.ll", text });
  const hardware = machine && hardwareOf(machine);
  const lowered: Lowered =
    hardware && !files[0].file.endsWith(".ll")
      ? { kind: "assembly", hardware, sources: files }
      : { kind: "ir", program: readIr(files[0]) };
  return { program, lowered, comparison: checkLowered(program, lowered, { model, hardware }) };
}
