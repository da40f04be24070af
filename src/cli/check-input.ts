/** Gets the lowering that `fenceline check` is asked about, and compares it with its source. */
import type { SourceOptions } from "../explorer/check/behaviour.js";
import type { Comparison } from "../explorer/check/compare.js";
import { type LoweringRequest, type LoweringSource, nameOfLowering } from "../explorer/check/config.js";
import { checkLowered, type Lowered } from "../explorer/check/lowered.js";
import { readSource } from "../explorer/node/files.js";
import { translatorOf } from "../explorer/node/translator.js";
import { isAtomic } from "../explorer/toolchain/outlining.js";
import { irModelNamed } from "../semantics/ir/models.js";
import { InputError } from "../syntax/diagnostic.js";
import type { Instruction } from "../syntax/ir.js";
import type { Program } from "../syntax/program.js";
import type { Hardware } from "../targets/contract/target.js";
import { hardwareOf } from "../targets/hardware.js";
import { type Input, readByClang, readByFrontEnd, readInput } from "./input.js";
import { limitsOf, type Options } from "./options.js";
import { configOf } from "./subject.js";

export interface Checked {
  readonly comparison: Comparison;
  readonly lowered: Lowered;
  /** What made the lowering. */
  readonly by: string;
  readonly notes: readonly string[];
}

const mostMixedOperations = 10;

const instructionsOf = ({ module }: Program): Instruction[] =>
  module.functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions));

/** Every way to share a program's atomics between two lowerings. */
function mixes(program: Program): LoweringRequest[] {
  const atomics: Instruction[] = instructionsOf(program).filter(isAtomic);
  if (atomics.length > mostMixedOperations) {
    throw new InputError(
      atomics[mostMixedOperations].span,
      `--mix tries every choice, so it takes at most ${mostMixedOperations} atomic operations`,
    );
  }
  return Array.from({ length: 2 ** atomics.length }, (_, choice) => ({
    program,
    isSecond: (instruction) => (choice & (1 << atomics.indexOf(instruction))) > 0,
  }));
}

/** Holds clang's own IR to the built-in meaning of the file, where the built-in front end reads it. */
function checkClang(
  input: Input,
  clang: string,
  options: Options,
  source: SourceOptions,
  notes: string[],
): Checked | undefined {
  try {
    const meaning = readByFrontEnd(input.source, source.hardware, input.flags, options);
    const lowered = { kind: "ir", program: input.program } as const;
    const comparison = checkLowered(meaning, lowered, source);
    if (comparison.verdict === "violated") return { comparison, lowered, by: `${clang}'s front end`, notes };
    if (comparison.reason) notes.push(`clang's IR is not compared with the built-in meaning: ${comparison.reason}`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    notes.push(`clang's IR is not compared with the built-in meaning: ${error.message}`);
  }
  return undefined;
}

/** A compiler gets what it would get in a build: the C file itself, or the IR that the flags make of it. */
function forCompiler(
  loweringSource: LoweringSource,
  input: Input,
  clang: string,
  hardware: Hardware | undefined,
  options: Options,
): Program {
  const { program, source, flags } = input;
  if (loweringSource.kind === "cc") return { ...program, source };
  if (loweringSource.kind === "llc") return readByClang(clang, source, hardware, flags, options);
  // clang writes some builtins as inline assembly, which a table cannot lower.
  const hasAssembly = instructionsOf(program).some((found) => found.op === "asm" && found.type.kind !== "void");
  return loweringSource.kind === "table" && hasAssembly ? readByFrontEnd(source, hardware, flags, options) : program;
}

export async function checkInput(input: Input, options: Options): Promise<Checked> {
  const { program } = input;
  const limits = limitsOf(options);
  const source = { model: irModelNamed(options.model), limits, hardware: input.machine && hardwareOf(input.machine) };
  const notes: string[] = [];
  const checked = (lowered: Lowered, by: string): Checked => ({
    comparison: checkLowered(program, lowered, source),
    lowered,
    by,
    notes,
  });
  const clang = program.language === "c" ? options.clang : undefined;
  const frontEnd = clang && checkClang(input, clang, options, source, notes);
  if (frontEnd) return frontEnd;
  if (options.against)
    return checked({ kind: "ir", program: readInput(options.against, options).program }, options.against);
  if (options.asm) {
    const sources = options.asm.map((file) => readSource(file, limits));
    return checked(
      { kind: "assembly", hardware: hardwareOf(input.machine ?? {}), sources, isOptimised: program.language === "c" },
      options.asm.join(" and "),
    );
  }
  const config = await configOf(options, input);
  const { loweringSource } = config;
  const given = clang ? forCompiler(loweringSource, input, clang, source.hardware, options) : program;
  let result: Checked | undefined;
  for (const lower of translatorOf(config).lower(
    loweringSource.kind === "mix" ? mixes(program) : [{ program: given }],
  )) {
    const lowered = lower();
    const next = checked(
      lowered.kind === "assembly" && given !== program ? { ...lowered, isOptimised: true } : lowered,
      nameOfLowering(loweringSource),
    );
    if (next.comparison.verdict === "violated") return next;
    if (result?.comparison.verdict !== "inconclusive") result = next;
  }
  if (!result) throw new Error("a translator gave no lowering");
  return result;
}
