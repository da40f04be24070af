/** Reads a program, and works out the machine from the options and the file's own defaults. */
import { basename, extname } from "node:path";
import type { IrModel } from "../../../semantics/ir/models.js";
import { readC } from "../../../syntax/c/read.js";
import { InputError, type SourceText, spanAt } from "../../../syntax/diagnostic.js";
import { programOf, readDefaults } from "../../../syntax/header.js";
import type { Instruction, IrFunction, Module } from "../../../syntax/ir.js";
import type { Limits } from "../../../syntax/limits.js";
import { expandNaclIntrinsics } from "../../../syntax/llvm/nacl.js";
import { readIr, readModule } from "../../../syntax/llvm/read.js";
import type { Defaults, Program } from "../../../syntax/program.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { cPlatformOf, hardwareOf, joinFeatures, type MachineChoice, overriding } from "../../../targets/hardware.js";
import { machineNamed } from "../../../targets/registry.js";
import { clangIr, tripleOfCompiler } from "../../node/compilers.js";
import { decoded, type FileBytes, readBytes, standardInput } from "../../node/files.js";
import { llvmTool } from "../../node/llvm-tools.js";
import { probe, type Tool } from "../../node/tools.js";
import { binaryKindOf } from "../../toolchain/binaries.js";
import { machineOfCFlags, readLlcFlags } from "../../toolchain/flags.js";
import { wordsOf } from "../../toolchain/words.js";
import { type CompilerOptions, machineOfOptions, namesTarget, type ProgramText, settingsOf } from "../options.js";

/** All that decides how a text is read. */
export interface Reading {
  readonly source: ProgramText;
  readonly model: IrModel;
  readonly limits: Limits;
  /** Absent where nothing names a target. */
  readonly machine: MachineChoice | undefined;
  readonly hardware: Hardware | undefined;
  /** The file's own flags that still apply, with the options' after them. */
  readonly flags: readonly string[];
  readonly clang?: Tool;
  readonly timeout?: number;
}

export interface Input extends Reading {
  readonly program: Program;
  /** The machine of one function, where attributes may give each its own. */
  readonly machineOf?: (definition: IrFunction) => MachineChoice;
  /** Whether it was written with Subzero's intrinsics. */
  readonly isNacl: boolean;
  readonly warnings: readonly string[];
}

/** Only IR has lines that start so. */
const likeIr = /^(?:define |declare |@\S+ = |target (?:triple|datalayout) =)/m;

/** A file is C if its name says so, and otherwise IR or its bitcode. The standard input has only its text to tell by. */
export function readProgramFile(given: string | FileBytes, limits?: Limits, threads?: readonly string[]): ProgramText {
  const { file, bytes } = typeof given === "string" ? readBytes(given, limits) : given;
  const kind = binaryKindOf(bytes);
  if (kind === "bitcode")
    return { language: "ir", file, text: llvmTool("llvm-dis", file)(["-o", "-"], bytes), threads };
  if (kind) {
    throw new InputError(undefined, `${file} is machine code, and no program in IR or C`, {
      help: "give its source as the program, and this file as --asm",
    });
  }
  const source = decoded(file, bytes);
  const ending = extname(file).toLowerCase();
  if (ending === ".litmus")
    throw new InputError(spanAt(source, 0), "a litmus test has no lowering to check", { help: "use fenceline run" });
  const isC = file === standardInput ? !likeIr.test(source.text) : ending === ".c";
  return { language: isC ? "c" : "ir", ...source, threads, isOnDisk: file !== standardInput };
}

/** Where nothing else names a target, a C compiler's own is meant. */
export function withCompilersTarget(machine: MachineChoice, command: readonly string[] = []): MachineChoice {
  return namesTarget(machine) || command.length === 0 ? machine : { ...machine, triple: tripleOfCompiler(command) };
}

function settle(defaults: Defaults, isC: boolean, options: CompilerOptions): Pick<Input, "machine" | "flags"> {
  const flags = wordsOf(defaults.flags);
  const inFlags = isC ? machineOfCFlags(flags) : readLlcFlags(flags).machine;
  const asked = machineOfOptions(options);
  const named = machineNamed(defaults.target);
  const inFile = {
    ...inFlags,
    target: named.target,
    triple: defaults.triple ?? inFlags.triple ?? named.triple,
    features: options.mattr ? undefined : inFlags.features,
  };
  const combined = overriding(inFile, asked);
  const machine = withCompilersTarget(combined, options.cc);
  // A file's flags for one target mean nothing to another.
  const kept = combined === asked ? flags.filter((flag) => /^-[ODUI]/.test(flag)) : flags;
  return {
    machine: namesTarget(machine) ? machine : undefined,
    flags: isC ? [...kept, ...(options.cflags ?? [])] : kept,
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
    ({ blocks, attributes: own }) =>
      blocks.length > 0 && ["target-cpu", "target-features", "use-soft-float"].some((name) => own?.has(name)),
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
  const floatBits = attributes.get("use-soft-float") === "true" ? 0 : machine.floatBits;
  return { ...machine, cpu: cpu ?? machine.cpu, features: joinFeatures(machine.features, features), floatBits };
}

export function readByFrontEnd({ source, hardware, flags, limits }: Reading): Program {
  const definitions = flags.flatMap((flag, i) =>
    flag === "-D" ? [flags[i + 1] ?? ""] : flag.startsWith("-D") ? [flag.slice(2)] : [],
  );
  return readC(source, {
    threads: source.threads,
    limits,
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

export function readByClang(clang: Tool, { source, hardware, flags, limits, timeout }: Reading): Program {
  const ir = clangIr(clang, flags, hardware, source, timeout);
  const module = placedIn(source, readModule(ir, limits));
  return { ...programOf(source, "c", module, { threads: source.threads, limits }), source: ir };
}

function inputInC(source: ProgramText, options: CompilerOptions): Input {
  const { machine, flags } = settle(readDefaults(source, "c"), true, options);
  const hardware = machine && hardwareOf(machine);
  const clang = options.clang ? probe(options.clang) : undefined;
  const reading = { source, machine, hardware, flags, clang, timeout: options.timeout, ...settingsOf(options) };
  // Races and assertions are judged before the optimiser speculates loads and splits or deletes globals.
  const program = clang ? readByClang(clang, { ...reading, flags: [...flags, "-O0", "-g"] }) : readByFrontEnd(reading);
  return { program, isNacl: false, warnings: [], ...reading };
}

function inputInIr(source: ProgramText, options: CompilerOptions): Input {
  const { model, limits } = settingsOf(options);
  const read = readIr({ file: source.file, text: source.text }, { threads: source.threads, limits });
  const module = expandNaclIntrinsics(read.module);
  const { defaults = {} } = read;
  const triple = defaults.triple ?? (defaults.target ? undefined : module.triple);
  const { machine: named, flags } = settle({ ...defaults, triple }, false, options);
  const warnings: string[] = [];
  const machine = named && withAttributes(named, read, module.functions, warnings);
  return {
    source,
    model,
    limits,
    machine,
    hardware: machine && hardwareOf(machine),
    flags,
    program: { ...read, module },
    machineOf: named && ((definition) => withAttributes(named, read, [definition], [])),
    isNacl: module !== read.module,
    warnings,
  };
}

export const readInput = (source: ProgramText, options: CompilerOptions): Input =>
  source.language === "c" ? inputInC(source, options) : inputInIr(source, options);
