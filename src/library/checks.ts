/** The library's questions: what a program can do, and whether a lowering keeps to that. */
import { type Behaviour, type Outcome, outcomesOf, sourceBehaviour } from "../explorer/check/behaviour.js";
import type { Comparison } from "../explorer/check/compare.js";
import { type CodeGenerator, nameOfLowering } from "../explorer/check/config.js";
import { checkLowered, type Lowered } from "../explorer/check/lowered.js";
import { type CheckReport, checkReport, type ProblemReport, problemsOf } from "../explorer/check/report.js";
import { translatorOf } from "../explorer/node/translator.js";
import { machineOfCFlags, readLlcFlags } from "../explorer/toolchain/flags.js";
import { type IrModel, irModelNamed } from "../semantics/ir/models.js";
import { InputError } from "../syntax/diagnostic.js";
import { readDefaults } from "../syntax/header.js";
import { defaultLimits, type Limits } from "../syntax/limits.js";
import { findLowering, standardLowering } from "../targets/codegen/lowering.js";
import type { Lowering } from "../targets/contract/lowering.js";
import { hardwareOf, type MachineChoice, machineOfLowering, overriding } from "../targets/hardware.js";
import { type Program, readProgram } from "./program.js";

export interface MachineOptions {
  /** As `--target`. By default the program's own `target:` comment. */
  readonly target?: string;
  readonly triple?: string;
  readonly mcpu?: string;
  readonly mattr?: string;
  /** By default `llvm`. */
  readonly model?: IrModel;
  readonly limits?: Partial<Limits>;
}

/** At most one of `lowering`, `llc`, `cc` and `asm`. With none, the target's standard lowering is checked. */
export interface LoweringOptions extends MachineOptions {
  /** The name of a built-in lowering, or one from `defineLowering`. */
  readonly lowering?: string | Lowering;
  /** The command of an llc, such as `["llc-22", "-O0"]`. */
  readonly llc?: readonly string[];
  /** The command of a C compiler, such as `["aarch64-linux-gnu-gcc", "-O2"]`. */
  readonly cc?: readonly string[];
  /** The text of assembly that is already lowered. */
  readonly asm?: string;
}

export interface Outcomes {
  readonly outcomes: readonly Outcome[];
  /** What the program can do wrong: fail an assertion, race, hang or trap. */
  readonly problems: readonly ProblemReport[];
  /** Where a limit cut the search short, which one. Outcomes may then be missing. */
  readonly cut?: string;
}

export function machineOf(options: LoweringOptions, program?: Program): MachineChoice | undefined {
  const { target, triple, flags = "" } = program ? readDefaults(program, program.language) : {};
  const inFlags =
    program?.language === "c" ? machineOfCFlags(flags.split(/\s+/)) : readLlcFlags(flags.split(/\s+/)).machine;
  const inCommand = options.cc ? machineOfCFlags(options.cc) : readLlcFlags(options.llc ?? []).machine;
  const asked = overriding(inCommand, {
    target: options.target,
    triple: options.triple,
    cpu: options.mcpu,
    features: options.mattr,
  });
  const chosen = overriding({ ...inFlags, target, triple }, asked);
  const { lowering } = options;
  if (typeof lowering === "object") return machineOfLowering(lowering, chosen);
  if (lowering) return machineOfLowering(findLowering(hardwareOf(chosen).target, lowering), chosen);
  return chosen.target || chosen.triple ? chosen : undefined;
}

const settingsOf = ({ model, limits }: MachineOptions): { model: IrModel; limits: Limits } => ({
  model: irModelNamed(model),
  limits: { ...defaultLimits, ...limits },
});

export function behaviourOfProgram(program: Program, options: MachineOptions): Behaviour {
  const machine = machineOf(options, program);
  const settings = { ...settingsOf(options), hardware: machine && hardwareOf(machine) };
  return sourceBehaviour(readProgram(program, settings.hardware, settings.limits), settings);
}

/** Every outcome of a program under the IR's model. */
export function outcomes(program: Program, options: MachineOptions = {}): Outcomes {
  const behaviour = behaviourOfProgram(program, options);
  return { outcomes: outcomesOf(behaviour), problems: problemsOf(behaviour), cut: behaviour.exploration.cut };
}

export function compareProgram(
  given: Program,
  options: LoweringOptions,
): { comparison: Comparison; lowered: Lowered; by: string } {
  const { lowering, llc, cc, asm } = options;
  if ([lowering, llc, cc, asm].filter((source) => source !== undefined).length > 1)
    throw new InputError(undefined, "give only one of lowering, llc, cc and asm");
  const machine = machineOf(options, given) ?? {};
  const hardware = hardwareOf(machine);
  const settings = settingsOf(options);
  const program = readProgram(given, hardware, settings.limits);
  const { level = "-O2", rest } = readLlcFlags(llc?.slice(1) ?? []);
  const table =
    typeof lowering === "string" ? findLowering(hardware.target, lowering) : (lowering ?? standardLowering(hardware));
  const loweringSource: CodeGenerator = llc
    ? { kind: "llc", path: llc[0], flags: [level, ...rest] }
    : cc
      ? { kind: "cc", command: cc }
      : { kind: "table", lowering: table };
  const lowered: Lowered =
    asm === undefined
      ? translatorOf({ machine, loweringSource, ...settings }).lower([{ program }])[0]()
      : { kind: "assembly", hardware, sources: [{ file: "lowered.s", text: asm }] };
  return {
    comparison: checkLowered(program, lowered, settings),
    lowered,
    by: asm === undefined ? nameOfLowering(loweringSource) : "the given assembly",
  };
}

/** Whether every outcome of the lowered program is an outcome of its source. */
export function checkLowering(program: Program, options: LoweringOptions = {}): CheckReport {
  return checkReport(compareProgram(program, options).comparison);
}
