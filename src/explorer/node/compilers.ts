/** The command lines of llc, opt, clang and other C compilers. */
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Hardware } from "../../targets/contract/target.js";
import { isClang, llvmVersionOf, runTool } from "./tools.js";

const opaquePointers = (tool: string): string[] => (llvmVersionOf(tool) < 15 ? ["-opaque-pointers"] : []);

export function llcCommand(
  path: string,
  flags: readonly string[],
  { target, triple, cpu, flags: features }: Hardware,
): string[] {
  const version = llvmVersionOf(path);
  return [
    path,
    `-mtriple=${triple}`,
    ...(cpu ? [`-mcpu=${cpu}`] : []),
    ...(features ? [`-mattr=${features}`] : []),
    ...opaquePointers(path),
    ...(target.llcFlags?.(version, flags) ?? flags),
  ];
}

export function runLlc(
  path: string,
  flags: readonly string[],
  hardware: Hardware,
  ir: string,
  timeout?: number,
): SourceText {
  return { file: "lowered.s", text: runTool([...llcCommand(path, flags, hardware), "-o", "-"], ir, timeout) };
}

export function runOpt(
  path: string,
  passes: string,
  hardware: Hardware | undefined,
  ir: string,
  timeout?: number,
): SourceText {
  const triple = hardware ? [`-mtriple=${hardware.triple}`] : [];
  return {
    file: "optimised.ll",
    text: runTool([path, ...opaquePointers(path), ...triple, `-passes=${passes}`, "-S", "-o", "-"], ir, timeout),
  };
}

/** clang serves every target, so it is told which, unless its own flags say. */
function aimed([program, ...flags]: readonly string[], hardware: Hardware | undefined): string[] {
  if (!hardware || !isClang(program)) return [program, ...flags];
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

/** A file is given by name, so that its includes and line numbers hold; generated text comes on standard input. */
export type CInput = { readonly path: string } | { readonly text: string };

function compile(command: readonly string[], input: CInput, timeout?: number): string {
  const name = "path" in input ? input.path.replace(/^-/, "./-") : "-";
  return runTool([...command, "-S", "-w", "-o", "-", "-x", "c", name], "text" in input ? input.text : "", timeout);
}

export function runC(command: readonly string[], hardware: Hardware, input: CInput, timeout?: number): SourceText {
  return { file: "lowered.s", text: compile(aimed(command, hardware), input, timeout) };
}

export function clangIr(
  clang: string,
  flags: readonly string[],
  hardware: Hardware | undefined,
  path: string,
  timeout?: number,
): SourceText {
  return {
    file: `${path}.ll`,
    text: compile([...aimed([clang, ...flags], hardware), "-emit-llvm"], { path }, timeout),
  };
}

/** The triple that a C compiler's command builds for. */
export const tripleOfCompiler = (command: readonly string[]): string => runTool([...command, "-dumpmachine"]).trim();
