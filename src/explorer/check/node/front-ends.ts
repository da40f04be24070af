/** The three ways to read C, C++ and Rust: the built-in front end, clang and rustc. */
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { needsClang } from "../../../syntax/c/headers.js";
import { readC } from "../../../syntax/c/read.js";
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { programOf } from "../../../syntax/header.js";
import type { Instruction, Module } from "../../../syntax/ir.js";
import type { Limits } from "../../../syntax/limits.js";
import { readModule } from "../../../syntax/llvm/read.js";
import type { Program } from "../../../syntax/program.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { cPlatformOf } from "../../../targets/hardware.js";
import { clangIr } from "../../node/compilers.js";
import { readSource } from "../../node/files.js";
import { runRustc, unoptimisedRust } from "../../node/rustc.js";
import type { Tool } from "../../node/tools.js";
import { inDialectOf, withBlocks } from "../dialects.js";
import { dialectOf, type ProgramText } from "../options.js";

export interface FrontEndInput {
  readonly source: ProgramText;
  readonly limits: Limits;
  readonly hardware: Hardware | undefined;
  /** The file's own flags that still apply, with the options' after them. */
  readonly flags: readonly string[];
  readonly timeout?: number;
}

const valuesOf = (flags: readonly string[], option: string): string[] =>
  flags.flatMap((flag, i) => (flag === option ? [flags[i + 1] ?? ""] : flag.startsWith(option) ? [flag.slice(2)] : []));

export function readByFrontEnd({ source, hardware, flags, limits }: FrontEndInput): Program {
  const include = (name: string, from: string | undefined): SourceText | undefined => {
    const folders = [...(from !== undefined && source.isOnDisk ? [dirname(from)] : []), ...valuesOf(flags, "-I")];
    const path = folders.map((folder) => (isAbsolute(name) ? name : join(folder, name))).find(existsSync);
    return path === undefined
      ? undefined
      : (source.edited?.find(({ file }) => file === path) ?? readSource(path, limits));
  };
  try {
    return readC(source, {
      threads: source.threads,
      limits,
      ...cPlatformOf(hardware),
      defines: valuesOf(flags, "-D"),
      include,
    });
  } catch (error) {
    if (
      !(error instanceof InputError) ||
      error.help ||
      !error.span ||
      !/^expected|not (declared|defined|known)|^unknown/.test(error.message)
    )
      throw error;
    throw new InputError(error.span, error.message, { help: `if this is right C, ${needsClang}` });
  }
}

/** The user never sees a compiler's IR, so each instruction is placed at its line of the source. */
function placedIn(main: ProgramText, module: Module, limits: Limits): Module {
  const files = new Map<string, { source: SourceText; lines: string[] } | undefined>();
  const open = (file: string, directory = ""): SourceText | undefined => {
    if (file === "<anon>" || resolve(directory, file) === resolve(main.file)) return main;
    const path = [file, join(directory, file)].find(existsSync);
    return path === undefined ? undefined : readSource(path, limits);
  };
  const placed = (instruction: Instruction): Instruction => {
    const { debug } = instruction;
    if (!debug || debug.isLibrary) return instruction;
    if (!files.has(debug.file)) {
      const source = open(debug.file, debug.directory);
      files.set(debug.file, source && { source, lines: source.text.split("\n") });
    }
    const { source, lines } = files.get(debug.file) ?? {};
    const text = lines?.[debug.line - 1];
    if (!source || !text) return instruction;
    const span = {
      source,
      line: debug.line,
      column: text.length - text.trimStart().length + 1,
      length: text.trim().length,
    };
    return { ...instruction, span, debug: { file: source.file, line: debug.line } };
  };
  return withBlocks(module, ({ instructions }) => instructions.map(placed));
}

/** With `isUnoptimised`, the IR is what races and assertions are judged on: no load is speculated, and no global deleted. */
export function readByCompiler(compiler: Tool, input: FrontEndInput, isUnoptimised: boolean): Program {
  const { source, hardware, limits, timeout } = input;
  const dialect = dialectOf(source);
  const flags = [
    ...input.flags,
    ...(isUnoptimised ? (dialect === "rust" ? unoptimisedRust : ["-O0", "-g", "-fno-discard-value-names"]) : []),
  ];
  const ir =
    dialect === "rust"
      ? { file: `${source.file}.ll`, text: runRustc([compiler.path, ...flags], source, "llvm-ir", timeout) }
      : clangIr(compiler, flags, hardware, source, timeout);
  const module = inDialectOf(source, placedIn(source, readModule(ir, limits), limits));
  return { ...programOf(source, "c", module, { threads: source.threads, limits }), source: ir };
}
