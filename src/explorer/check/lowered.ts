/** The one path after a lowering: load what it made, explore both sides, and compare. */

import { irExecutable, placesOf } from "../../semantics/ir/executable.js";
import {
  type Cell,
  cellsOf,
  markResultCells,
  resultGlobalsOf,
  supplyInitialValues,
} from "../../semantics/ir/globals.js";
import { hasOpaqueAddresses, usesAddresses } from "../../semantics/ir/uses.js";
import { declareWorkgroupMemory, pinWorkgroupMemory } from "../../semantics/ir/workgroup-memory.js";
import type { Executable } from "../../semantics/program/executable.js";
import { callbackFile, callbacksOf } from "../../semantics/runtime/callbacks.js";
import type { Problem } from "../../semantics/search/run.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Instruction } from "../../syntax/ir.js";
import { sizeOf, workgroupSpace } from "../../syntax/layout.js";
import { type Program, placementOf } from "../../syntax/program.js";
import { lowerProgram } from "../../targets/codegen/lower.js";
import { standardLowering } from "../../targets/codegen/lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware, Variable } from "../../targets/contract/target.js";
import {
  type Behaviour,
  behaviourOf,
  layoutOf,
  requireThreads,
  type SourceOptions,
  sourceBehaviour,
  systemOf,
} from "./behaviour.js";
import { type Comparison, compare } from "./compare.js";
import { inLockstep, type Stages } from "./stages.js";

export interface Assembly {
  readonly kind: "assembly";
  readonly hardware: Hardware;
  readonly sources: readonly SourceText[];
  /** For each line of the first source, the IR instruction that it comes from, where the lowering says. */
  readonly origins?: readonly (Instruction | undefined)[];
  /** What the assembly puts before each of the program's names, when it holds many programs. */
  readonly prefix?: string;
  /** A C compiler may split or delete a global that only its file sees. */
  readonly isOptimised?: boolean;
}

/** What a lowering or an optimiser makes of a program. */
export type Lowered = Assembly | { readonly kind: "ir"; readonly program: Program };

/** A program with its workgroup memory where both sides will have it. */
export function pinned(program: Program, hardware: Hardware | undefined): Program {
  const module = pinWorkgroupMemory(program.module, layoutOf({ hardware }));
  return module === program.module ? program : { ...program, module };
}

/** The name of each file of assembly that a harness adds to a function's own. */
export const harnessFile = "harness.s";

export function lowerByTable(
  program: Program,
  hardware: Hardware,
  lowering: Lowering | ((instruction: Instruction) => Lowering),
): Assembly {
  const { text, origins } = lowerProgram(pinned(program, hardware), hardware, lowering);
  return { kind: "assembly", hardware, sources: [{ file: "lowered.s", text }], origins };
}

export function loadAssembly(
  program: Program,
  { hardware, sources, prefix = "" }: Assembly,
  cells: readonly Cell[],
): Executable {
  const { module } = pinned(program, hardware);
  const { layout } = hardware;
  const variables = (isDefined: boolean): Variable[] =>
    module.globals
      .filter(({ initial, space }) => Boolean(initial) === isDefined && space !== workgroupSpace)
      .map(({ name, type }) => ({ name: prefix + name, size: sizeOf(type, layout) }));
  const callbacks = callbacksOf(module, layout);
  const library =
    callbacks && lowerByTable({ module: callbacks, threads: [], language: "c" }, hardware, standardLowering(hardware));
  const loaded = hardware.target.load({
    sources: library ? [...sources, { ...library.sources[0], file: callbackFile }] : sources,
    constructors: module.constructors,
    hardware,
    threads: program.threads.map((name) => prefix + name),
    placement: placementOf(program),
    workgroupOffsets: module.globals.flatMap(({ name, space, pinnedAt = 0 }) =>
      space === workgroupSpace ? [[prefix + name, pinnedAt] as const] : [],
    ),
    externals: variables(false),
    variables: () => variables(true),
    declaredFunctions: () => module.functions.flatMap(({ name, blocks }) => (blocks.length === 0 ? name : [])),
  });
  const { image } = loaded;
  for (const { name, type } of module.globals) {
    const found = image.symbols.get(prefix + name) ?? image.symbols.get(`.L${prefix}${name}`);
    image.symbols.delete(prefix + name);
    if (found) image.symbols.set(name, { address: found.address, size: sizeOf(type, layout) });
  }
  declareWorkgroupMemory(module, layout, image);
  supplyInitialValues(loaded.valueless ?? [], module, layout, image);
  const observed = placesOf(cells, (name) => image.symbols.get(name)?.address);
  markResultCells(cells, resultGlobalsOf(module), observed, image);
  // With the spread first, V8 would make a new hidden class for each program.
  const executable = { observed, hasOpaqueAddresses: () => hasOpaqueAddresses(module), ...loaded };
  return hardware.model ? { ...executable, memorySystem: hardware.model.inPlaceOf(loaded.memorySystem) } : executable;
}

/** Nothing can be said of a lowering once its source is undefined. */
const windsDownAfter = ({ isUndefined }: Problem): boolean => isUndefined === true;

/** A lowering that tears can have thousands of outcomes too many. A search needs only one, so it first tries these. */
const surplusOutcomes = 8;

/** The comparison, if the first outcomes of the target are all that it has or already hold a violation. */
function hurriedComparison(source: Behaviour, executable: Executable, options: SourceOptions): Comparison | undefined {
  let room = source.outcomes.size + surplusOutcomes;
  const target = behaviourOf(source, executable, {
    limits: options.limits,
    stopsAt: () => --room === 0,
  });
  const comparison = compare(source, target, options);
  return room > 0 || comparison.verdict === "violated" ? comparison : undefined;
}

/** `checkLowered`, with a pause after each stage. With `isHurried`, a violated target's outcomes may be incomplete. */
export function* checkInStages(
  program: Program,
  lowered: Lowered,
  given: SourceOptions = {},
  isHurried = false,
  known?: Behaviour,
): Stages<Comparison> {
  requireThreads(program);
  const options =
    lowered.kind === "assembly" ? { model: given.model, limits: given.limits, hardware: lowered.hardware } : given;
  const mayLoseInternals =
    (lowered.kind === "ir" || lowered.isOptimised) && program.module.globals.some(({ internal }) => internal);
  const shared =
    mayLoseInternals || usesAddresses(program.module)
      ? undefined
      : (known ?? sourceBehaviour(program, { ...options, windsDownAfter }));
  yield;
  const cells =
    shared?.cells ?? cellsOf(program, layoutOf(options)).filter(({ global }) => !(mayLoseInternals && global.internal));
  const executable = executableOf(program, lowered, cells, options);
  yield;
  const source = shared ?? sourceAtAddressesOf(executable, program, cells, options);
  const hurried = isHurried ? hurriedComparison(source, executable, options) : undefined;
  return hurried ?? compare(source, behaviourOf(source, executable, options), options);
}

/** `known` is the source of an earlier comparison of this program, with these options. It saves a search. */
export const checkLowered = (
  program: Program,
  lowered: Lowered,
  options?: SourceOptions,
  known?: Behaviour,
): Comparison => inLockstep([checkInStages(program, lowered, options, false, known)])[0];

function executableOf(program: Program, lowered: Lowered, cells: readonly Cell[], options: SourceOptions): Executable {
  if (lowered.kind === "assembly") return loadAssembly(program, lowered, cells);
  return irExecutable({ ...lowered.program, threads: program.threads, placement: program.placement }, cells, {
    layout: layoutOf(options),
    memorySystem: systemOf(options, "ir"),
    memory: options.hardware?.target.memory,
  });
}

/** With the same addresses on both sides, arithmetic on them gives the same numbers. */
function sourceAtAddressesOf(
  { image }: Executable,
  program: Program,
  cells: readonly Cell[],
  options: SourceOptions,
): Behaviour {
  const adopted = new Set(cells.map(({ global }) => global.name));
  return sourceBehaviour(program, { ...options, windsDownAfter }, cells, (name) =>
    adopted.has(name) ? image.symbols.get(name)?.address : undefined,
  );
}
