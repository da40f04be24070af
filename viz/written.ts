/** A program as its author wrote it, where a front end made the IR that runs. */
import { inDialectOf, withBlocks } from "../src/explorer/check/dialects.js";
import { isCText } from "../src/explorer/check/options.js";
import { readC } from "../src/syntax/c/read.js";
import { InputError, type SourceText } from "../src/syntax/diagnostic.js";
import { programOf, type ReadOptions } from "../src/syntax/header.js";
import type { Instruction, Module } from "../src/syntax/ir.js";
import { instructionsOf, type Program } from "../src/syntax/program.js";
import type { Hardware } from "../src/targets/contract/target.js";
import { cPlatformOf } from "../src/targets/hardware.js";

/** The built-in front end reads it, with these macros of `-D`, so it can be edited. */
interface Readable {
  readonly defines: readonly string[];
  readonly places?: undefined;
}

/** Only its IR can be read. */
interface Compiled {
  readonly defines?: undefined;
  readonly headers: readonly SourceText[];
  /** For each instruction of the IR: its file, where the source is 0 and the headers follow, and its line. */
  readonly places: readonly (readonly [file: number, line: number] | null)[];
}

export type Written = { readonly source: SourceText } & (Readable | Compiled);

/** The texts of C, C++ or Rust that its instructions point into. */
function authorsTexts(program: Program): SourceText[] {
  const { source } = program;
  const texts = instructionsOf(program).flatMap(({ span }) => (span && span.source !== source ? span.source : []));
  return [...new Map(texts.map((text) => [text.file, text])).values()];
}

/** The file that the user gave. A compiler's IR is named after it. */
export function authorsText(program: Program): SourceText | undefined {
  const { source, language } = program;
  if (!source || language === "ir" || isCText(source)) return source;
  return authorsTexts(program).find(({ file }) => `${file}.ll` === source.file) ?? source;
}

/** The page has no files, so a text that includes one cannot be read there. */
function standsAlone(source: SourceText, defines: readonly string[], hardware: Hardware | undefined): boolean {
  try {
    return Boolean(readC(source, { ...cPlatformOf(hardware), defines }));
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

export function writtenOf(program: Program, hardware: Hardware | undefined): Written | undefined {
  const { defines } = program;
  const given = authorsText(program);
  if (!given || (given === program.source && !isCText(given))) return undefined;
  const source = { file: given.file, text: given.text };
  if (defines && standsAlone(source, defines, hardware)) return { source, defines };
  const headers = authorsTexts(program).filter(({ file }) => file !== source.file);
  const files = [source, ...headers].map(({ file }) => file);
  const places = instructionsOf(program).map(({ span }) =>
    span && files.includes(span.source.file) ? ([files.indexOf(span.source.file), span.line] as const) : null,
  );
  return { source, headers, places };
}

/** `compiled` reads the IR, where that is needed. */
export function programOfWritten(
  written: Written,
  compiled: () => Module,
  hardware: Hardware | undefined,
  options: ReadOptions,
): Program {
  if (!written.places) return readC(written.source, { ...options, ...cPlatformOf(hardware), defines: written.defines });
  const texts = [written.source, ...written.headers];
  const places = written.places.values();
  const placed = (instruction: Instruction): Instruction => {
    const [file, line] = places.next().value ?? [];
    if (file === undefined || line === undefined) return { ...instruction, span: undefined };
    const source = texts[file];
    return { ...instruction, span: { source, line, column: 1, length: 1 }, debug: { file: source.file, line } };
  };
  const module = withBlocks(compiled(), ({ instructions }) => instructions.map(placed));
  // The claims and the placement are in the author's comments, which a compiler drops.
  return programOf(written.source, "c", inDialectOf(written.source, module), options);
}
