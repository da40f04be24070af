/** The door to the pipeline: a program and a caller's options become one request. */

import type { Progress } from "../../../semantics/search/findings.js";
import { InputError } from "../../../syntax/diagnostic.js";
import type { Instruction } from "../../../syntax/ir.js";
import { instructionsOf, type Program } from "../../../syntax/program.js";
import { hardwareOf } from "../../../targets/hardware.js";
import { secondOpinion } from "../../cat/node/specifications.js";
import { translatorOf } from "../../node/translator.js";
import { isAtomic } from "../../toolchain/outlining.js";
import { type Behaviour, type SourceOptions, sourceBehaviour } from "../behaviour.js";
import { type CheckConfig, type LoweringRequest, type LoweringSource, nameOfLowering } from "../config.js";
import type { Lowered } from "../lowered.js";
import {
  dialectOf,
  type LoweringOptions,
  type MachineOptions,
  type ProgramText,
  type RunOptions,
  requireOneSource,
  sourcesNamedIn,
} from "../options.js";
import { type Checked, type CheckRequest, check } from "../pipeline.js";
import { compiledBehaviour } from "./compiled.js";
import { crewFor } from "./crew.js";
import { readByCompiler, readByFrontEnd } from "./front-ends.js";
import { givenCode } from "./given-code.js";
import { type Input, readInput, readingOf } from "./input.js";
import { configOf } from "./resolve.js";

const mostMixedOperations = 10;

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

/** A compiler gets what it would get in a build: the C file itself, or the IR that clang's flags make of it. */
function forCompiler({ kind }: LoweringSource, input: Input): Program {
  const { program, source, compiler } = input;
  if (!compiler) return program;
  if (kind === "cc") return { ...program, source };
  if (kind === "llc") return readByCompiler(compiler, input, false);
  // clang writes some builtins as inline assembly, which a table cannot lower.
  const hasAssembly = instructionsOf(program).some((found) => found.op === "asm" && found.type.kind !== "void");
  return kind === "table" && hasAssembly && dialectOf(source) === "c" ? readByFrontEnd(input) : program;
}

function* translations(config: CheckConfig, input: Input): Generator<Lowered> {
  const { program } = input;
  const given = forCompiler(config.loweringSource, input);
  const requests = config.loweringSource.kind === "mix" ? mixes(program) : [{ program: given }];
  for (const lower of translatorOf(config).lower(requests)) {
    const lowered = lower();
    yield lowered.kind === "assembly" && given !== program ? { ...lowered, isOptimised: true } : lowered;
  }
}

function loweringOf(input: Input, options: LoweringOptions): Pick<CheckRequest, "by" | "lower"> {
  const { against, asm } = options;
  requireOneSource(options);
  if (against) return { by: against.file, lower: () => [{ kind: "ir", program: readInput(against, options).program }] };
  if (asm !== undefined) {
    const hardware = hardwareOf(input.machine ?? {});
    const { sources, by } = givenCode(asm, hardware);
    return { by, lower: () => [{ kind: "assembly", hardware, sources, isOptimised: input.program.language === "c" }] };
  }
  const config = configOf(options, input);
  return { by: nameOfLowering(config.loweringSource), lower: () => translations(config, input) };
}

function checkRequestOf(input: Input, options: LoweringOptions): CheckRequest {
  const { program, model, limits, hardware, compiler, warnings } = input;
  const clang = dialectOf(input.source) === "c" ? compiler : undefined;
  const frontEnd = clang && { by: `${clang.path}'s front end`, meaning: () => readByFrontEnd(input) };
  return { program, model, limits, hardware, frontEnd, warnings, secondOpinion, ...loweringOf(input, options) };
}

function checkInput(input: Input, options: LoweringOptions): Checked {
  try {
    return check(checkRequestOf(input, options));
  } catch (error) {
    // The built-in front end needs no headers and knows every compiler's builtins, so a test's text may be no compiler's C.
    const { source, program, compiler } = input;
    if (!(error instanceof InputError && options.cc && source.language === "c") || source.isOnDisk || compiler)
      throw error;
    const warning = `the compiler was given the program as it was read, since its text is refused: ${error.message}`;
    return check(
      checkRequestOf({ ...input, program: { ...program, source: undefined }, warnings: [warning] }, options),
    );
  }
}

export const checkProgram = (source: ProgramText, options: LoweringOptions): Checked =>
  checkInput(readInput(source, options), options);

export interface Ran extends Pick<Input, "hardware" | "limits"> {
  readonly behaviour: Behaviour;
}

/** How to search, and a `.cat` model in place of the one that is named. */
type Overrides = RunOptions & Pick<SourceOptions, "model">;

function runInput(input: Input, { jobs = 1, onProgress: show, ...watch }: Overrides = {}): Ran {
  const { program, model, limits, hardware } = input;
  const onProgress = show && ((progress: Progress) => show(progress, program));
  const crew = jobs > 1 && !watch.model ? crewFor({ ...input, reusesHeap: watch.reusesHeap }, jobs) : undefined;
  return {
    behaviour: sourceBehaviour(program, { model, limits, hardware, crew, onProgress, ...watch }),
    hardware,
    limits,
  };
}

/** Runs a program on the IR machine alone. */
export const runProgram = (source: ProgramText, options: MachineOptions, how?: Overrides): Ran =>
  runInput(readInput(source, options), how);

/** Runs what a compiler makes of a file on the target's machine alone. */
export function runCompiled(
  source: ProgramText,
  options: LoweringOptions,
  cc: readonly string[],
  watch: RunOptions,
): Ran {
  if (source.language !== "c")
    throw new InputError(undefined, `--cc compiles C, C++ or Rust, and ${source.file} is IR`);
  const reading = readingOf(source, options);
  const hardware = hardwareOf(reading.machine ?? {});
  return { behaviour: compiledBehaviour(reading, hardware, cc, watch), hardware, limits: reading.limits };
}

/** The check of a lowering where the options or the program name one or a target, and otherwise the program's runs. */
export function checkOrRun(source: ProgramText, options: LoweringOptions): Checked | Ran {
  const input = readInput(source, options);
  return input.machine || sourcesNamedIn(options).length > 0 ? checkInput(input, options) : runInput(input);
}

/** The lowering alone, with no search. */
export function lowerText(source: ProgramText, options: LoweringOptions): string {
  const input = readInput(source, options);
  const lowered = translatorOf(configOf(options, input)).lower([{ program: input.program }])[0]();
  return lowered.kind === "ir" ? (lowered.program.source?.text ?? "") : lowered.sources[0].text;
}
