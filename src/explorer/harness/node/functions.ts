/** Checks each function of a file: on which machines, by which compiler, and beside which table. */

import { InputError } from "../../../syntax/diagnostic.js";
import { readDefaults } from "../../../syntax/header.js";
import type { IrFunction } from "../../../syntax/ir.js";
import { hardwareOf, machineOfLowering, nameOfHardware } from "../../../targets/hardware.js";
import { nameOfLowering } from "../../check/config.js";
import { givenCode } from "../../check/node/given-code.js";
import { type Input, readInput } from "../../check/node/input.js";
import { configOf, loweringNamed } from "../../check/node/resolve.js";
import {
  type LoweringOptions,
  machineOfOptions,
  namesTarget,
  type ProgramText,
  requireOneSource,
} from "../../check/options.js";
import { probe } from "../../node/tools.js";
import { translatorOf } from "../../node/translator.js";
import { optionsOfRunLines } from "../../toolchain/run-lines.js";
import { loweringOfAbi, signatureInC, withAbiOfLlc } from "../abi.js";
import { checkFunctions, definitionsOf, type FunctionsRequest } from "../each-function.js";
import type { FunctionEvent } from "../report.js";
import type { Session } from "../session.js";

/** Beside a compiler or assembly, `lowering` is the table of the threads round each function. */
export interface FunctionsOptions extends Omit<LoweringOptions, "mix" | "opt" | "passes" | "against"> {
  /** Hears of an attribute that overrides a flag, and of a RUN line that is passed over. */
  readonly onWarning?: (warning: string) => void;
}

/** `done` has the keys of what has been checked. */
function* checkOnMachine(
  input: Input,
  subjects: readonly IrFunction[],
  options: FunctionsOptions,
  { done, ...session }: Session & { readonly done: Set<string> },
): Generator<FunctionEvent> {
  const { lowering, asm, llc, cc } = options;
  const compiling = { ...options, lowering: llc || cc ? undefined : lowering, asm: undefined };
  const given = configOf(compiling, input);
  const { loweringSource, model, limits } = given;
  const named = lowering === undefined ? undefined : loweringNamed(lowering, given.machine);
  const asked = (named ? machineOfLowering(named, given.machine) : given.machine) ?? {};
  const machine = loweringSource.kind === "llc" ? withAbiOfLlc(asked, probe(loweringSource.path).llvmVersion) : asked;
  const config = { ...given, machine };
  const hardware = hardwareOf(machine);
  const flags = loweringSource.kind === "llc" ? loweringSource.flags : [];
  const features = hardware.flags?.split(",").sort();
  const key = JSON.stringify([
    hardware.triple,
    hardware.cpu,
    hardware.floatBits,
    features,
    flags,
    subjects.map(({ name }) => name),
  ]);
  if (done.has(key)) return;
  const files = asm === undefined ? undefined : givenCode(asm, hardware);
  const translator = translatorOf(config);
  const isC = input.program.language === "c";
  const followsC = loweringSource.kind === "cc" || (isC && files !== undefined);
  const request: FunctionsRequest = {
    program: input.program,
    hardware,
    partner: named ?? (loweringSource.kind === "table" && !files ? loweringSource.lowering : loweringOfAbi(hardware)),
    lower(part) {
      if (files) return files.sources;
      const program = loweringSource.kind === "cc" && isC ? { ...part, source: input.source } : part;
      const lowered = translator.lower([{ program }])[0]();
      return lowered.kind === "assembly" ? lowered.sources : [];
    },
    isFixed: files !== undefined || isC,
    signatureOf: followsC ? (definition) => signatureInC(definition, hardware, !isC) : undefined,
    model,
    limits,
    ...session,
  };
  done.add(key);
  const withDefaults = nameOfHardware(hardwareOf({ ...machine, isExact: false }));
  const group = {
    machine: nameOfHardware(hardware),
    withDefaults,
    by: files?.by ?? nameOfLowering(loweringSource),
    flags,
    limits,
  };
  for (const result of checkFunctions(request, subjects)) yield { kind: "function", result, ...group };
  yield { kind: "end", ...group };
}

/** Functions whose attributes name different machines are checked apart. */
function* checkFile(
  source: ProgramText,
  options: FunctionsOptions,
  done: Session & { readonly done: Set<string> },
): Generator<FunctionEvent> {
  const input = readInput(source, options);
  for (const warning of input.warnings) options.onWarning?.(warning);
  const groups = new Map<string, { readonly input: Input; readonly subjects: IrFunction[] }>();
  for (const definition of definitionsOf(input.program)) {
    const machine = input.machineOf?.(definition) ?? input.machine;
    const key = JSON.stringify(machine ?? {});
    const group = groups.get(key) ?? { input: { ...input, machine }, subjects: [] };
    groups.set(key, group);
    group.subjects.push(definition);
  }
  for (const group of groups.values()) yield* checkOnMachine(group.input, group.subjects, options, done);
}

/** Where the options name no target, each llc command in the file's RUN lines is checked. */
export function* checkEachFunction(
  source: ProgramText,
  options: FunctionsOptions,
  session: Session,
): Generator<FunctionEvent> {
  const other = ["mix", "opt", "against"].find((name) => Reflect.get(options, name) !== undefined);
  if (other) {
    throw new InputError(undefined, `--each-function cannot be used with --${other}`, {
      help: "give --llc, --cc, --asm or --lowering",
    });
  }
  requireOneSource({ ...options, lowering: undefined });
  const { runLines = [] } = readDefaults(source, "ir");
  const isNamed = namesTarget(machineOfOptions(options)) || options.cc;
  const runs = isNamed ? [] : optionsOfRunLines(runLines, options, (warning) => options.onWarning?.(warning));
  if (!runs) {
    throw new InputError(undefined, `every RUN line of ${source.file} stops before assembly, or is passed over`, {
      help: "give --target or --triple to check its functions all the same",
    });
  }
  if (options.asm !== undefined && runs.length > 1) {
    throw new InputError(undefined, `${source.file} has several RUN lines, and --asm is the output of one`, {
      help: "give --target or --triple",
    });
  }
  const done = { ...session, done: new Set<string>() };
  if (runs.length === 0) yield* checkFile(source, options, done);
  for (const run of runs) {
    try {
      yield* checkFile(source, run, done);
    } catch (error) {
      // A line for another target does not stop the rest.
      if (!(error instanceof InputError) || error.span || runs.length === 1) throw error;
      yield { kind: "refused", error, machine: [run.triple, run.mcpu, run.mattr].filter(Boolean).join(" ") };
    }
  }
}
