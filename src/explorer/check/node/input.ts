/** Reads a program, and works out the machine from the options and the file's own defaults. */

import { extname } from "node:path";
import type { IrModel } from "../../../semantics/ir/models.js";
import { InputError, spanAt } from "../../../syntax/diagnostic.js";
import { readDefaults } from "../../../syntax/header.js";
import type { IrFunction } from "../../../syntax/ir.js";
import type { Limits } from "../../../syntax/limits.js";
import { expandNaclIntrinsics } from "../../../syntax/llvm/nacl.js";
import { readIr } from "../../../syntax/llvm/read.js";
import type { Defaults, Program } from "../../../syntax/program.js";
import { requireNoArguments } from "../../../syntax/thread-parameters.js";
import { hardwareOf, joinFeatures, type MachineChoice, overriding } from "../../../targets/hardware.js";
import { machineNamed } from "../../../targets/registry.js";
import { tripleOfCompiler } from "../../node/compilers.js";
import { decoded, type FileBytes, readBytes, standardInput } from "../../node/files.js";
import { llvmTool } from "../../node/llvm-tools.js";
import { hostOfRustc } from "../../node/rustc.js";
import { probe, type Tool } from "../../node/tools.js";
import { binaryKindOf } from "../../toolchain/binaries.js";
import { machineOfCFlags, readLlcFlags } from "../../toolchain/flags.js";
import { wordsOf } from "../../toolchain/words.js";
import {
  type CompilerOptions,
  dialectOf,
  machineOfOptions,
  namesTarget,
  type ProgramText,
  settingsOf,
} from "../options.js";
import { type FrontEndInput, readByCompiler, readByFrontEnd } from "./front-ends.js";

/** All that decides how a text is read. */
export interface Reading extends FrontEndInput {
  readonly model: IrModel;
  /** Absent where nothing names a target. */
  readonly machine: MachineChoice | undefined;
  /** The clang or rustc that reads it. */
  readonly compiler?: Tool;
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

/** A file is C, C++ or Rust if its name says so, and otherwise IR or its bitcode. The standard input has only its text to tell by. */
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
  const isC = file === standardInput ? !likeIr.test(source.text) : ending === ".c" || dialectOf(source) !== "c";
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

/** The machine and the compilers for a file in C, C++ or Rust. */
export function readingOf(source: ProgramText, options: CompilerOptions): Reading {
  const isRust = dialectOf(source) === "rust";
  const rustc = isRust ? (options.cc?.[0] ?? options.rustc) : undefined;
  const own = rustc && !namesTarget(machineOfOptions(options)) ? { ...options, triple: hostOfRustc(rustc) } : options;
  const { machine, flags } = settle(readDefaults(source, "c"), true, own);
  const path = isRust ? options.rustc : options.clang;
  const compiler = path ? probe(path) : undefined;
  return {
    source,
    machine,
    hardware: machine && hardwareOf(machine),
    flags,
    compiler,
    timeout: options.timeout,
    ...settingsOf(options),
  };
}

function inputInC(source: ProgramText, options: CompilerOptions): Input {
  const reading = readingOf(source, options);
  const dialect = dialectOf(source);
  if (!reading.compiler && dialect !== "c") {
    throw new InputError(
      undefined,
      `${source.file} is ${dialect === "rust" ? "Rust" : "C++"}, which only a compiler can read`,
      {
        help: dialect === "rust" ? "add --rustc rustc" : "add --clang clang++",
      },
    );
  }
  const program = reading.compiler ? readByCompiler(reading.compiler, reading, true) : readByFrontEnd(reading);
  requireNoArguments(program);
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
