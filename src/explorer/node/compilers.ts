/** The command lines of llc, opt, clang and other C compilers. */
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Hardware } from "../../targets/contract/target.js";
import type { ProgramText } from "../check/options.js";
import { runTool, type Tool } from "./tools.js";

const opaquePointers = ({ llvmVersion }: Tool): string[] => (llvmVersion < 15 ? ["-opaque-pointers"] : []);

export function llcCommand(
  llc: Tool,
  flags: readonly string[],
  { target, triple, cpu, flags: features }: Hardware,
): string[] {
  return [
    llc.path,
    `-mtriple=${triple}`,
    ...(cpu ? [`-mcpu=${cpu}`] : []),
    ...(features ? [`-mattr=${features}`] : []),
    ...opaquePointers(llc),
    ...(target.llcFlags?.(llc.llvmVersion, flags) ?? flags),
  ];
}

export function runLlc(
  llc: Tool,
  flags: readonly string[],
  hardware: Hardware,
  ir: string,
  timeout?: number,
): SourceText {
  return { file: "lowered.s", text: runTool([...llcCommand(llc, flags, hardware), "-o", "-"], ir, timeout) };
}

export function runOpt(
  opt: Tool,
  passes: string,
  hardware: Hardware | undefined,
  ir: string,
  timeout?: number,
): SourceText {
  const triple = hardware ? [`-mtriple=${hardware.triple}`] : [];
  return {
    file: "optimised.ll",
    text: runTool([opt.path, ...opaquePointers(opt), ...triple, `-passes=${passes}`, "-S", "-o", "-"], ir, timeout),
  };
}

/** clang serves every target, so it is told which, unless its own flags say. */
export function cCommand(
  { path: program, isClang }: Tool,
  flags: readonly string[],
  hardware: Hardware | undefined,
): string[] {
  if (!hardware || !isClang) return [program, ...flags];
  const says = (pattern: RegExp): boolean => flags.some((flag) => pattern.test(flag));
  const { triple, cpu, flags: features } = hardware;
  const internal = [
    ...(cpu && !says(/^-m(cpu|arch)=/) ? ["-target-cpu", cpu] : []),
    ...(says(/^-march=rv/) ? [] : (features?.split(",") ?? [])).flatMap((feature) => ["-target-feature", feature]),
  ];
  return [
    program,
    ...(says(/^--?target/) ? [] : [`--target=${triple}`]),
    ...internal.flatMap((flag) => ["-Xclang", flag]),
    ...flags,
  ];
}

/** A file is given by name, so that its includes are found. Other text comes on standard input. */
type CInput = Pick<ProgramText, "text"> & Partial<ProgramText>;

function compile(command: readonly string[], { file, text, isOnDisk }: CInput, timeout?: number): string {
  const flags = [...command, "-S", "-w", "-o", "-", "-x", "c"];
  if (file && isOnDisk) return runTool([...flags, file.replace(/^-/, "./-")], "", timeout);
  return runTool([...flags, "-"], file ? `#line 1 ${JSON.stringify(file)}\n${text}` : text, timeout);
}

export function runC(
  cc: Tool,
  flags: readonly string[],
  hardware: Hardware,
  input: CInput,
  timeout?: number,
): SourceText {
  return { file: "lowered.s", text: compile(cCommand(cc, flags, hardware), input, timeout) };
}

export function clangIr(
  clang: Tool,
  flags: readonly string[],
  hardware: Hardware | undefined,
  source: ProgramText,
  timeout?: number,
): SourceText {
  return {
    file: `${source.file}.ll`,
    text: compile([...cCommand(clang, flags, hardware), "-emit-llvm"], source, timeout),
  };
}

/** The triple that a C compiler's command builds for. */
export const tripleOfCompiler = (command: readonly string[]): string =>
  runTool([...command, "-dumpmachine"], "", 10).trim();
