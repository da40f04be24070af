/** A program as its author wrote it, where a front end made the IR that runs. */
import { isCText } from "../src/explorer/check/options.js";
import type { SourceText } from "../src/syntax/diagnostic.js";
import type { Instruction, Module } from "../src/syntax/ir.js";
import type { Program } from "../src/syntax/program.js";

export interface Written {
  readonly source: SourceText;
  /** For each instruction of the IR its line, or 0. Without them the built-in front end reads the text. */
  readonly lines?: readonly number[];
  /** The macros of `-D`, where the built-in front end can read an edit of the text. */
  readonly defines?: readonly string[];
}

export const instructionsOf = ({ module }: Program): Instruction[] =>
  module.functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions));

/** The text of C, C++ or Rust that its instructions point into, or else the program's own. */
export function authorsText(program: Program): SourceText | undefined {
  const { source, language } = program;
  if (!source || language === "ir" || isCText(source)) return source;
  return instructionsOf(program).find(({ span }) => span && span.source !== source)?.span?.source ?? source;
}

export function writtenOf(program: Program): Written | undefined {
  const source = authorsText(program);
  if (!source || (source === program.source && !isCText(source))) return undefined;
  return {
    source: { file: source.file, text: source.text },
    lines: instructionsOf(program).map(({ span }) => (span?.source.file === source.file ? span.line : 0)),
    defines: program.defines,
  };
}

/** The module with each instruction at its line of the written text. */
export function placedAt({ source, lines = [] }: Written, module: Module): Module {
  let position = 0;
  const placed = (instruction: Instruction): Instruction => {
    const line = lines[position++];
    return { ...instruction, span: line ? { source, line, column: 1, length: 1 } : undefined };
  };
  const functions = module.functions.map((found) => ({
    ...found,
    blocks: found.blocks.map((block) => ({ ...block, instructions: block.instructions.map(placed) })),
  }));
  return { ...module, functions };
}
