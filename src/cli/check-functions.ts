/** `fenceline check --each-function` */
import { loweringOfAbi, signatureInC } from "../explorer/functions/abi.js";
import { checkFunctions, type FunctionsRequest } from "../explorer/functions/each-function.js";
import { readSource } from "../explorer/node/files.js";
import { translatorOf } from "../explorer/node/translator.js";
import { nameOfRoute } from "../explorer/route.js";
import { InputError } from "../syntax/diagnostic.js";
import { readDefaults } from "../syntax/header.js";
import { hardwareOf, machineOfLowering, nameOfHardware } from "../targets/hardware.js";
import type { Exit } from "./exit.js";
import { FunctionVerdicts } from "./function-verdicts.js";
import { machineOfOptions, readInput } from "./input.js";
import { limitsOf, type Options } from "./options.js";
import { warn } from "./output.js";
import { optionsOfRunLines } from "./run-lines.js";
import { loweringNamed, subjectOf } from "./subject.js";

async function checkOnMachine(file: string, options: Options, verdicts: FunctionVerdicts): Promise<void> {
  const input = readInput(file, options);
  for (const warning of input.warnings) warn(`warning: ${warning}`);
  const given = await subjectOf(options, input);
  const { route, model, limits } = given;
  const named = options.lowering === undefined ? undefined : await loweringNamed(options.lowering, given.machine);
  const subject = { ...given, machine: named ? machineOfLowering(named, given.machine) : given.machine };
  const hardware = hardwareOf(subject.machine ?? {});
  const files = options.asm?.map((name) => readSource(name, limits));
  const translator = translatorOf(subject);
  const isC = input.program.language === "c";
  const followsC = route.kind === "cc" || (isC && files !== undefined);
  const request: FunctionsRequest = {
    program: input.program,
    hardware,
    partner: named ?? (route.kind === "table" && !files ? route.lowering : loweringOfAbi(hardware)),
    lower(program) {
      const lowered = files
        ? undefined
        : translator.lower([
            { program: route.kind === "cc" && isC ? { ...program, source: input.source } : program },
          ])[0]();
      return lowered?.kind === "assembly" ? lowered.sources : (files ?? []);
    },
    signatureOf: followsC ? (definition) => signatureInC(definition, hardware, !isC) : undefined,
    model,
    limits,
  };
  const by = options.asm?.join(" and ") ?? nameOfRoute(route);
  verdicts.report(checkFunctions(request), nameOfHardware(hardware), by, route.kind === "llc" ? route.flags : []);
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
  if (runs.length === 0) await checkOnMachine(file, options, verdicts);
  for (const run of runs) {
    try {
      await checkOnMachine(file, run, verdicts);
    } catch (error) {
      // A line for another target does not stop the rest.
      if (!(error instanceof InputError) || error.span || runs.length === 1) throw error;
      const machine = [run.triple, run.mcpu, run.mattr].filter(Boolean).join(" ");
      verdicts.refuse(error, { machine }, `${file} on ${machine}`);
    }
  }
  return verdicts.finish();
}
