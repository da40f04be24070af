/** `fenceline check --each-function` */

import { nameOfLowering } from "../explorer/check/config.js";
import { loweringOfAbi, signatureInC } from "../explorer/harness/abi.js";
import { checkFunctions, definitionsOf, type FunctionsRequest } from "../explorer/harness/each-function.js";
import { readSource } from "../explorer/node/files.js";
import { translatorOf } from "../explorer/node/translator.js";
import { InputError } from "../syntax/diagnostic.js";
import { readDefaults } from "../syntax/header.js";
import type { IrFunction } from "../syntax/ir.js";
import { hardwareOf, machineOfLowering, nameOfHardware } from "../targets/hardware.js";
import type { Exit } from "./exit.js";
import { type Input, machineOfOptions, readInput } from "./input.js";
import { limitsOf, type Options } from "./options.js";
import { FunctionVerdicts } from "./print/functions.js";
import { warn } from "./print/output.js";
import { optionsOfRunLines } from "./run-lines.js";
import { configOf, loweringNamed } from "./subject.js";

/** What has been reported, and the keys of what has been checked. */
interface Progress {
  readonly verdicts: FunctionVerdicts;
  readonly done: Set<string>;
}

async function checkOnMachine(
  input: Input,
  subjects: readonly IrFunction[],
  options: Options,
  { verdicts, done }: Progress,
): Promise<void> {
  const given = await configOf(options, input);
  const { loweringSource, model, limits } = given;
  const named = options.lowering === undefined ? undefined : await loweringNamed(options.lowering, given.machine);
  const config = { ...given, machine: named ? machineOfLowering(named, given.machine) : given.machine };
  const hardware = hardwareOf(config.machine ?? {});
  const files = options.asm?.map((name) => readSource(name, limits));
  const translator = translatorOf(config);
  const isC = input.program.language === "c";
  const followsC = loweringSource.kind === "cc" || (isC && files !== undefined);
  const request: FunctionsRequest = {
    program: input.program,
    hardware,
    partner: named ?? (loweringSource.kind === "table" && !files ? loweringSource.lowering : loweringOfAbi(hardware)),
    lower(program) {
      const lowered = files
        ? undefined
        : translator.lower([
            { program: loweringSource.kind === "cc" && isC ? { ...program, source: input.source } : program },
          ])[0]();
      return lowered?.kind === "assembly" ? lowered.sources : (files ?? []);
    },
    signatureOf: followsC ? (definition) => signatureInC(definition, hardware, !isC) : undefined,
    model,
    limits,
  };
  const by = options.asm?.join(" and ") ?? nameOfLowering(loweringSource);
  const flags = loweringSource.kind === "llc" ? loweringSource.flags : [];
  // With the default machine's features added, RUN lines that differ can mean the same.
  const features = hardware.flags?.split(",").sort();
  const key = JSON.stringify([hardware.triple, hardware.cpu, features, flags, subjects.map(({ name }) => name)]);
  if (done.has(key)) return;
  done.add(key);
  verdicts.report(checkFunctions(request, subjects), nameOfHardware(hardware), by, flags);
}

/** Functions whose attributes name different machines are checked apart. */
async function checkFile(file: string, options: Options, progress: Progress): Promise<void> {
  const input = readInput(file, options);
  for (const warning of input.warnings) warn(`warning: ${warning}`);
  const groups = new Map<string, { readonly input: Input; readonly subjects: IrFunction[] }>();
  for (const definition of definitionsOf(input.program)) {
    const machine = input.machineOf?.(definition) ?? input.machine;
    const key = JSON.stringify(machine ?? {});
    const group = groups.get(key) ?? { input: { ...input, machine }, subjects: [] };
    groups.set(key, group);
    group.subjects.push(definition);
  }
  for (const group of groups.values()) await checkOnMachine(group.input, group.subjects, options, progress);
}

export async function checkEachFunction(file: string, options: Options): Promise<Exit> {
  const other = (["mix", "opt", "against"] as const).find((name) => options[name] !== undefined);
  if (other) {
    throw new InputError(undefined, `--each-function cannot be used with --${other}`, {
      help: "give --llc, --cc, --asm or --lowering",
    });
  }
  const verdicts = new FunctionVerdicts(file, options);
  const { target, triple } = machineOfOptions(options);
  const { runLines = [] } = readDefaults(readSource(file, limitsOf(options)), "ir");
  const runs = target || triple || options.cc ? [] : optionsOfRunLines(runLines, options);
  if (options.asm && runs.length > 1) {
    throw new InputError(undefined, `${file} has several RUN lines, and --asm is the output of one`, {
      help: "give --target or --triple",
    });
  }
  const progress = { verdicts, done: new Set<string>() };
  if (runs.length === 0) await checkFile(file, options, progress);
  for (const run of runs) {
    try {
      await checkFile(file, run, progress);
    } catch (error) {
      // A line for another target does not stop the rest.
      if (!(error instanceof InputError) || error.span || runs.length === 1) throw error;
      const machine = [run.triple, run.mcpu, run.mattr].filter(Boolean).join(" ");
      verdicts.refuse(error, { machine }, `${file} on ${machine}`);
    }
  }
  return verdicts.finish();
}
