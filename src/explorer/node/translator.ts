/** Lowers programs by any lowering source. A real compiler gets many programs in one call. */
import { printC } from "../../syntax/c/print.js";
import { InputError, notModelled, type SourceText } from "../../syntax/diagnostic.js";
import { printModule } from "../../syntax/llvm/print.js";
import { readIr } from "../../syntax/llvm/read.js";
import type { Program } from "../../syntax/program.js";
import type { Hardware } from "../../targets/contract/target.js";
import { hardwareOf } from "../../targets/hardware.js";
import { layoutOf } from "../check/behaviour.js";
import {
  type CheckConfig,
  type CodeGenerator,
  type Compiler,
  CompilerGivenUp,
  type LoweringRequest,
  type ModuleCrashListener,
  partsOf,
  pathOf,
  refusal,
  type Translator,
  tableTranslator,
} from "../check/config.js";
import { type Lowered, lowerByTable, pinned } from "../check/lowered.js";
import { isCText } from "../check/options.js";
import { outlined } from "../toolchain/outlining.js";
import { merged, partOfMerged, prefixOf } from "../toolchain/renaming.js";
import { runC, runLlc, runOpt } from "./compilers.js";
import { CompilerFailure, type Probe, probeOnce, type Tool } from "./tools.js";

/** A file that the user wrote goes to the compiler as it is, with its attributes and metadata. */
function irText(program: Program, hardware: Hardware | undefined): string {
  const ready = pinned(program, hardware);
  const original = ready === program && !isCText(program.source) ? program.source?.text : undefined;
  return original && !original.includes("llvm.nacl.") ? original : printModule(ready.module, layoutOf({ hardware }));
}

/** A configuration whose compilers have each been asked what they are. */
interface Probed extends CheckConfig {
  readonly toolOf: (compiler: Compiler) => Tool;
}

function assemblyOf(by: CodeGenerator, hardware: Hardware, program: Program, { toolOf, timeout }: Probed): SourceText {
  if (by.kind === "table") return lowerByTable(program, hardware, by.lowering).sources[0];
  const tool = toolOf(by);
  if (by.kind === "llc") {
    hardware.target.vetForLlc?.(program.module, tool.llvmVersion, by.flags);
    return runLlc(tool, by.flags, hardware, irText(program, hardware), timeout);
  }
  const input = isCText(program.source) ? program.source : { text: printC(program, hardware.layout) };
  return runC(tool, by.command.slice(1), hardware, input, timeout);
}

function together(programs: readonly Program[], hardware: Hardware | undefined): Program {
  if (programs.length === 1) return programs[0];
  return { module: merged(programs.map((program) => pinned(program, hardware).module)), threads: [], language: "ir" };
}

function lowerTogether(config: Probed, requests: readonly LoweringRequest[]): (() => Lowered)[] {
  const { loweringSource, machine, limits, timeout } = config;
  const programs = requests.map(({ program }) => program);
  const isAlone = programs.length === 1;
  if (loweringSource.kind === "opt") {
    const hardware = machine && hardwareOf(machine);
    const after = readIr(
      runOpt(
        config.toolOf(loweringSource),
        loweringSource.passes,
        hardware,
        irText(together(programs, hardware), hardware),
        timeout,
      ),
      { limits },
    );
    return programs.map((_, i) => () => ({
      kind: "ir",
      program: isAlone ? after : { ...after, source: undefined, module: partOfMerged(after.module, i) },
    }));
  }
  const hardware = hardwareOf(machine ?? {});
  const sources: SourceText[] = [];
  if (loweringSource.kind === "mix") {
    const split = requests.map(({ program, isSecond }, i) => outlined(program, isSecond ?? (() => false), String(i)));
    const library: Program = {
      module: { globals: [], functions: split.flatMap(({ callees }) => callees) },
      threads: [],
      language: "ir",
    };
    sources.push(
      assemblyOf(
        loweringSource.sides[0],
        hardware,
        together(
          split.map(({ caller }) => caller),
          hardware,
        ),
        config,
      ),
    );
    sources.push({ ...assemblyOf(loweringSource.sides[1], hardware, library, config), file: "lowered-second.s" });
  } else sources.push(assemblyOf(loweringSource, hardware, together(programs, hardware), config));
  const isOptimised = loweringSource.kind === "cc" || loweringSource.kind === "mix";
  return programs.map((_, i) => () => ({
    kind: "assembly",
    hardware,
    sources,
    prefix: isAlone ? undefined : prefixOf(i),
    isOptimised,
  }));
}

/** Each hang costs a whole timeout, so after this many in a row the compiler is given up. */
const mostHangs = 5;

/** The parts into which a failed batch is cut. */
function partsAfter(failure: InputError, requests: readonly LoweringRequest[]): (readonly LoweringRequest[])[] {
  const { culprit, kind } = failure instanceof CompilerFailure ? failure : { culprit: undefined, kind: undefined };
  if (culprit !== undefined && culprit < requests.length)
    return [requests.slice(0, culprit), [requests[culprit]], requests.slice(culprit + 1)];
  // Each half that holds a hang would wait for the whole time limit again.
  const size = kind === "hang" || requests.length <= 8 ? 1 : Math.ceil(requests.length / 4);
  return Array.from({ length: Math.ceil(requests.length / size) }, (_, i) => requests.slice(i * size, (i + 1) * size));
}

class CompilerTranslator implements Translator {
  readonly prefersBatches = true;
  private failures = 0;
  private hangsInRow = 0;

  constructor(
    private readonly config: Probed,
    readonly hardware: Hardware | undefined,
  ) {}

  /** One program that a compiler cannot take must not cost the others, so a failed batch is cut up. */
  lower(requests: readonly LoweringRequest[], onModuleCrash?: ModuleCrashListener): (() => Lowered)[] {
    if (requests.length === 0) return [];
    try {
      const lowered = lowerTogether(this.config, requests);
      this.hangsInRow = 0;
      return lowered;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const kind = error instanceof CompilerFailure ? error.kind : undefined;
      const failures = ++this.failures;
      this.hangsInRow = kind === "hang" ? this.hangsInRow + 1 : 0;
      if (this.hangsInRow >= mostHangs)
        throw new CompilerGivenUp(
          undefined,
          `the compiler was given up after ${mostHangs} hangs in a row: ${error.message}`,
        );
      if (requests.length === 1) return [refusal(error)];
      const lowered = partsAfter(error, requests).flatMap((part) => this.lower(part, onModuleCrash));
      if (kind === "crash" && this.failures === failures) {
        const module = together(
          requests.map(({ program }) => program),
          this.hardware,
        );
        onModuleCrash?.(`only in a module of many programs, ${error.message}`, irText(module, this.hardware));
      }
      return lowered;
    }
  }
}

/** XCOFF has directives, relocations and calling conventions of its own. */
function requireReadableAssembly({ triple, target }: Hardware): void {
  if (/-aix/.test(triple))
    throw notModelled(`assembly for AIX (${triple})`, undefined, `give --triple ${target.triple}`);
}

export function translatorOf(config: CheckConfig, toolAt: Probe = probeOnce()): Translator {
  const { loweringSource, machine } = config;
  const sides = partsOf(loweringSource);
  const [first, second] = sides;
  if (first.kind === "table" && (!second || second.kind === "table"))
    return tableTranslator(hardwareOf(machine ?? {}), first.lowering, second?.lowering);
  // A compiler that is missing is bad usage, not a refusal of each program.
  for (const side of sides) if (side.kind !== "table") toolAt(pathOf(side));
  const probed = { ...config, toolOf: (compiler: Compiler): Tool => toolAt(pathOf(compiler)) };
  if (loweringSource.kind !== "opt") requireReadableAssembly(hardwareOf(machine ?? {}));
  return new CompilerTranslator(probed, machine && hardwareOf(machine));
}
