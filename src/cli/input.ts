/** Reads a program, and works out the machine from the options and the file's own defaults. */

import { basename, extname } from "node:path";
import { clangIr, tripleOfCompiler } from "../explorer/node/compilers.js";
import { readSource } from "../explorer/node/files.js";
import { machineOfCFlags, readLlcFlags } from "../explorer/toolchain/flags.js";
import { wordsOf } from "../explorer/toolchain/words.js";
import { readC } from "../syntax/c/read.js";
import { InputError, type SourceText, spanAt } from "../syntax/diagnostic.js";
import { programOf, type ReadOptions, readDefaults } from "../syntax/header.js";
import type { Instruction, IrFunction, Module } from "../syntax/ir.js";
import { expandNaclIntrinsics } from "../syntax/llvm/nacl.js";
import { readIr, readModule } from "../syntax/llvm/read.js";
import type { Defaults, Program } from "../syntax/program.js";
import type { Hardware } from "../targets/contract/target.js";
import { cPlatformOf, hardwareOf, joinFeatures, type MachineChoice, overriding } from "../targets/hardware.js";
import { limitsOf, type Options } from "./options.js";

export interface Input {
  readonly source: SourceText;
  readonly program: Program;
  /** Absent where nothing names a target. */
  readonly machine: MachineChoice | undefined;
  /** The machine of one function, where attributes may give each its own. */
  readonly machineOf?: (definition: IrFunction) => MachineChoice;
  /** The file's own flags that still apply, with the options' after them. */
  readonly flags: readonly string[];
  /** Whether it was written with Subzero's intrinsics. */
  readonly isNacl: boolean;
  readonly warnings: readonly string[];
}

const namesTarget = ({ target, triple }: MachineChoice): boolean => target !== undefined || triple !== undefined;

/** The machine that the options alone describe. */
export function machineOfOptions(options: Options): MachineChoice {
  const command = wordsOf(options.cc);
  const inFlags = overriding(
    machineOfCFlags([...wordsOf(options.cflags), ...command]),
    readLlcFlags(wordsOf(options.llcFlags)).machine,
  );
  const { target, triple = inFlags.triple, mcpu: cpu = inFlags.cpu } = options;
  return { target, triple, cpu, features: joinFeatures(inFlags.features, options.mattr) };
}

/** Where nothing else names a target, a C compiler's own is meant. */
export function withCompilersTarget(machine: MachineChoice, command: readonly string[]): MachineChoice {
  return namesTarget(machine) || command.length === 0 ? machine : { ...machine, triple: tripleOfCompiler(command) };
}

function settle(defaults: Defaults, isC: boolean, options: Options): Pick<Input, "machine" | "flags"> {
  const flags = wordsOf(defaults.flags);
  const inFlags = isC ? machineOfCFlags(flags) : readLlcFlags(flags).machine;
  const asked = machineOfOptions(options);
  const inFile = {
    ...inFlags,
    target: defaults.target,
    triple: defaults.triple ?? inFlags.triple,
    features: options.mattr ? undefined : inFlags.features,
  };
  const combined = overriding(inFile, asked);
  const machine = withCompilersTarget(combined, wordsOf(options.cc));
  // A file's flags for one target mean nothing to another.
  const kept = combined === asked ? flags.filter((flag) => /^-[ODUI]/.test(flag)) : flags;
  return {
    machine: namesTarget(machine) ? machine : undefined,
    flags: isC ? [...kept, ...wordsOf(options.cflags)] : kept,
  };
}

/** A function's `target-cpu` and `target-features` beat llc's flags, so they describe the machine. */
function withAttributes(
  machine: MachineChoice,
  { module }: Program,
  definitions: readonly IrFunction[],
  warnings: string[],
): MachineChoice {
  const attributes = definitions.find(
    (found) =>
      found.blocks.length > 0 && (found.attributes?.has("target-cpu") || found.attributes?.has("target-features")),
  )?.attributes;
  if (!attributes || (module.triple && !hardwareOf(machine).target.triples.test(module.triple))) return machine;
  const cpu = attributes.get("target-cpu");
  const features = attributes.get("target-features");
  if (cpu && machine.cpu && cpu !== machine.cpu)
    warnings.push(`the attribute target-cpu=${cpu} overrides the processor ${machine.cpu}`);
  const opposite = (flag: string): string => (flag[0] === "-" ? "+" : "-") + flag.slice(1);
  for (const flag of machine.features?.split(",") ?? []) {
    if (features?.split(",").includes(opposite(flag))) warnings.push(`the attribute target-features overrides ${flag}`);
  }
  return { ...machine, cpu: cpu ?? machine.cpu, features: joinFeatures(machine.features, features) };
}

export const readOptionsOf = (options: Options): ReadOptions => ({
  threads: options.threads?.split(",").map((name) => name.trim()),
  limits: limitsOf(options),
});

export function readByFrontEnd(
  source: SourceText,
  hardware: Hardware | undefined,
  flags: readonly string[],
  options: Options,
): Program {
  const definitions = flags.flatMap((flag, i) =>
    flag === "-D" ? [flags[i + 1] ?? ""] : flag.startsWith("-D") ? [flag.slice(2)] : [],
  );
  return readC(source, {
    ...readOptionsOf(options),
    ...cPlatformOf(hardware),
    defines: definitions,
  });
}

/** The user never sees clang's IR, so a refusal points at the line of C. */
function placedIn(source: SourceText, module: Module): Module {
  const lines = source.text.split("\n");
  const placed = (instruction: Instruction): Instruction => {
    const { debug } = instruction;
    const text = debug && basename(debug.file) === basename(source.file) ? lines[debug.line - 1] : undefined;
    if (!debug || !text) return instruction;
    const column = text.length - text.trimStart().length + 1;
    return { ...instruction, span: { source, line: debug.line, column, length: text.trim().length } };
  };
  const functions = module.functions.map((found) => ({
    ...found,
    blocks: found.blocks.map((block) => ({ ...block, instructions: block.instructions.map(placed) })),
  }));
  return { ...module, functions };
}

export function readByClang(
  clang: string,
  source: SourceText,
  hardware: Hardware | undefined,
  flags: readonly string[],
  options: Options,
): Program {
  const ir = clangIr(clang, flags, hardware, source.file, options.timeout);
  const module = placedIn(source, readModule(ir, limitsOf(options)));
  return { ...programOf(source, "c", module, readOptionsOf(options)), source: ir };
}

export function readInput(file: string, options: Options): Input {
  const source = readSource(file, limitsOf(options));
  const ending = extname(file).toLowerCase();
  if (ending === ".litmus")
    throw new InputError(spanAt(source, 0), "a litmus test has no lowering to check", { help: "use fenceline run" });
  if (ending === ".c") {
    const { machine, flags } = settle(readDefaults(source, "c"), true, options);
    const hardware = machine && hardwareOf(machine);
    // Races and assertions are judged before the optimiser speculates loads and splits or deletes globals.
    const program = options.clang
      ? readByClang(options.clang, source, hardware, [...flags, "-O0", "-g"], options)
      : readByFrontEnd(source, hardware, flags, options);
    return { source, program, machine, flags, isNacl: false, warnings: [] };
  }
  const read = readIr(source, readOptionsOf(options));
  const module = expandNaclIntrinsics(read.module);
  const { defaults = {} } = read;
  const { machine, flags } = settle(
    { ...defaults, triple: defaults.triple ?? (defaults.target ? undefined : module.triple) },
    false,
    options,
  );
  const warnings: string[] = [];
  return {
    source,
    program: { ...read, module },
    machine: machine && withAttributes(machine, read, module.functions, warnings),
    machineOf: machine && ((definition) => withAttributes(machine, read, [definition], [])),
    flags,
    isNacl: module !== read.module,
    warnings,
  };
}
