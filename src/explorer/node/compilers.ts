/** The command lines of llc, opt, clang and other C compilers. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Hardware } from "../../targets/contract/target.js";
import { dialectOf, type ProgramText } from "../check/options.js";
import { runRustc } from "./rustc.js";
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

/** clang reads a file from another's place if it is told to. */
function withEdits<Result>({ edited = [] }: CInput, run: (flags: string[]) => Result): Result {
  if (edited.length === 0) return run([]);
  const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
  try {
    for (const [i, { text }] of edited.entries()) writeFileSync(join(folder, String(i)), text);
    return run(
      edited.flatMap(({ file }, i) => ["-Xclang", "-remap-file", "-Xclang", `${file};${join(folder, String(i))}`]),
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function compile([cc, ...given]: readonly string[], input: CInput, timeout?: number): string {
  const { file = "", text, isOnDisk } = input;
  const dialect = dialectOf(input);
  if (dialect === "rust") return runRustc([cc, ...given], { file, text }, "asm", timeout);
  const flags = [cc, ...(dialect === "c++" ? ["-std=gnu++20"] : []), ...given, "-S", "-w", "-o", "-", "-x", dialect];
  if (file && isOnDisk)
    return withEdits(input, (edits) => runTool([...flags, ...edits, file.replace(/^-/, "./-")], "", timeout));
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
  // Without this, libstdc++ reads both counts of a shared_ptr in one atomic load, to which the IR gives no meaning.
  const forCheckers = dialectOf(source) === "c++" ? ["-D_GLIBCXX_TSAN=1"] : [];
  return {
    file: `${source.file}.ll`,
    text: compile([...cCommand(clang, flags, hardware), ...forCheckers, "-emit-llvm"], source, timeout),
  };
}

/** The triple that a C compiler's command builds for. */
export const tripleOfCompiler = (command: readonly string[]): string =>
  runTool([...command, "-dumpmachine"], "", 10).trim();
