/** What a graph is about, as explored and as the plain data from which the page explores it again. */

import { type Behaviour, layoutOf, sourceBehaviour } from "../src/explorer/check/behaviour.js";
import type { Comparison } from "../src/explorer/check/compare.js";
import { type Assembly, type Lowered, lowerByTable } from "../src/explorer/check/lowered.js";
import { isCText } from "../src/explorer/check/options.js";
import { check } from "../src/explorer/check/pipeline.js";
import { observing } from "../src/explorer/explain/why.js";
import type { LitmusOptions, LitmusResult } from "../src/explorer/litmus/result.js";
import { runLitmus } from "../src/explorer/litmus/run.js";
import { CatModel } from "../src/semantics/cat/model.js";
import { irModelNamed } from "../src/semantics/ir/models.js";
import type { ModelFiles } from "../src/syntax/cat/model-files.js";
import type { SourceText } from "../src/syntax/diagnostic.js";
import { defaultLimits, type Limits } from "../src/syntax/limits.js";
import { readLitmus } from "../src/syntax/litmus/read.js";
import { expandNaclIntrinsics } from "../src/syntax/llvm/nacl.js";
import { printProgram } from "../src/syntax/llvm/print.js";
import { readIr } from "../src/syntax/llvm/read.js";
import { instructionsOf, type Program } from "../src/syntax/program.js";
import { findLowering } from "../src/targets/codegen/lowering.js";
import type { Hardware } from "../src/targets/contract/target.js";
import { hardwareOf, type MachineChoice } from "../src/targets/hardware.js";
import { programOfWritten, type Written, writtenOf } from "./written.js";

interface Titled {
  /** By default the name of its file. */
  readonly title?: string;
}

export interface ExploredCheck extends Titled {
  readonly comparison: Comparison;
  readonly lowered: Lowered;
  /** The name of the lowering or the compiler. */
  readonly by: string;
  readonly limits?: Limits;
}

export interface ExploredSource extends Titled {
  readonly behaviour: Behaviour;
  readonly hardware?: Hardware;
  readonly limits?: Limits;
  readonly model?: CatModel;
  /** An outcome to explain, as `run --why` takes it. */
  readonly why?: string;
}

export interface ExploredLitmus extends LitmusOptions, Titled {
  readonly litmus: LitmusResult;
  readonly why?: string;
}

export type Explored = ExploredCheck | ExploredSource | ExploredLitmus;

/** Text that a compiler or a user's table made, neither of which runs in the page. */
export interface GivenLowering extends Pick<Assembly, "sources" | "prefix" | "isOptimised"> {
  readonly kind: Lowered["kind"];
  readonly by: string;
  /** For each line, the position of its IR instruction in the module, or -1. */
  readonly origins?: readonly number[];
}

export interface Case extends Omit<LitmusOptions, "model">, Titled {
  readonly model?: string | ModelFiles;
  /** IR that was made from C keeps C's rule for races. */
  readonly language: Program["language"] | "litmus";
  readonly source: SourceText;
  readonly written?: Written;
  /** Only where they are not those that the text implies. */
  readonly threads?: readonly string[];
  readonly machine?: MachineChoice;
  /** The name of a built-in lowering, or the lowered text. With none, the program only runs. */
  readonly lowering?: string | GivenLowering;
  readonly why?: string;
}

function irText(program: Program, hardware: Hardware | undefined): SourceText {
  const { source } = program;
  if (source && !isCText(source)) return source;
  return { file: `${source?.file ?? "program"}.ll`, text: printProgram(program, layoutOf({ hardware })) };
}

function programCase({ program, executable }: Behaviour, hardware: Hardware | undefined): Case {
  const { threads, language } = program;
  return {
    language,
    source: irText(program, hardware),
    written: writtenOf(program, hardware),
    threads: threads.every((name, i) => name === `P${i}`) ? undefined : threads,
    model: executable.memorySystem.name,
    machine: hardware && {
      target: hardware.target.name,
      triple: hardware.triple,
      cpu: hardware.cpu,
      features: hardware.flags,
      model: hardware.model?.files,
    },
  };
}

function loweringOf({ comparison: { source }, lowered, by }: ExploredCheck): string | GivenLowering {
  if (lowered.kind === "ir") return { kind: "ir", by, sources: [irText(lowered.program, undefined)] };
  const { hardware, sources, prefix, isOptimised, origins } = lowered;
  const builtIn = hardware.target.lowerings.find(({ name }) => name === by);
  if (builtIn && lowerByTable(source.program, hardware, builtIn).sources[0].text === sources[0].text) return by;
  const positions = new Map(instructionsOf(source.program).map((instruction, i) => [instruction, i]));
  const numbered = origins?.map((origin) => (origin && positions.get(origin)) ?? -1);
  return { kind: "assembly", by, sources, prefix, isOptimised, origins: numbered };
}

export function caseOf(explored: Explored): Case {
  const { limits, title } = explored;
  if ("litmus" in explored) {
    const { litmus, model, unroll, why } = explored;
    return {
      language: "litmus",
      source: litmus.test.source,
      model: typeof model === "object" ? model.files : model,
      unroll,
      limits,
      why,
      title,
    };
  }
  if ("behaviour" in explored) {
    const { behaviour, hardware, model, why } = explored;
    return { ...programCase(behaviour, hardware), ...(model && { model: model.files }), limits, why, title };
  }
  const { comparison, lowered } = explored;
  const hardware = lowered.kind === "assembly" ? lowered.hardware : undefined;
  return { ...programCase(comparison.source, hardware), limits, lowering: loweringOf(explored), title };
}

function readProgram(source: SourceText, { threads, limits }: Case): Program {
  const program = readIr(source, { threads, limits });
  return { ...program, module: expandNaclIntrinsics(program.module) };
}

function programIn(given: Case, hardware: Hardware | undefined): Program {
  const { source, written, threads, limits } = given;
  if (!written) return readProgram(source, given);
  return programOfWritten(written, () => readProgram(source, given).module, hardware, { threads, limits });
}

function loweredOf(program: Program, lowering: string | GivenLowering, given: Case): Lowered {
  if (typeof lowering !== "string" && lowering.kind === "ir")
    return { kind: "ir", program: readProgram(lowering.sources[0], given) };
  const hardware = hardwareOf(given.machine ?? {});
  if (typeof lowering === "string") return lowerByTable(program, hardware, findLowering(hardware.target, lowering));
  const instructions = instructionsOf(program);
  return { ...lowering, kind: "assembly", hardware, origins: lowering.origins?.map((i) => instructions[i]) };
}

export function exploreCase(given: Case): Explored {
  const { language, source, machine, lowering, unroll, why, limits = defaultLimits } = given;
  const model = typeof given.model === "object" ? new CatModel(given.model) : given.model;
  if (language === "litmus") {
    const options = { model, unroll, limits };
    const test = readLitmus(source, limits);
    return { litmus: runLitmus(why ? observing(test, why, limits) : test, options), ...options, why };
  }
  const options = {
    model: typeof model === "object" ? model : irModelNamed(model),
    limits,
    hardware: machine && hardwareOf(machine),
  };
  const program = { ...programIn(given, options.hardware), language };
  if (!lowering) return { behaviour: sourceBehaviour(program, options), hardware: options.hardware, limits, why };
  const by = typeof lowering === "string" ? lowering : lowering.by;
  return check({ program, by, lower: () => [loweredOf(program, lowering, given)], ...options });
}
