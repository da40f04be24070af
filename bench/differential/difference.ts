/** Holds the search to the reference explorer on one program, as IR or as a CPU's instructions. */
import fc from "fast-check";
import { type Behaviour, behaviourOf, sourceBehaviour } from "../../src/explorer/check/behaviour.js";
import { loadAssembly, lowerByTable } from "../../src/explorer/check/lowered.js";
import { readInput } from "../../src/explorer/check/node/input.js";
import { type IrModel, irModels } from "../../src/semantics/ir/models.js";
import { keyOf } from "../../src/semantics/search/outcome.js";
import { replay } from "../../src/semantics/search/replay.js";
import { resultOfRun } from "../../src/semantics/search/run.js";
import { defaultLimits, type Limits } from "../../src/syntax/limits.js";
import type { Program } from "../../src/syntax/program.js";
import { standardLowering } from "../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../src/targets/hardware.js";
import { targets } from "../../src/targets/registry.js";
import { hasCounter, type Sketch, textOf } from "./programs.js";

export interface Trial {
  readonly sketch: Sketch;
  /** A model of the IR, or a target. */
  readonly side: { readonly model: IrModel } | { readonly target: string };
  /** The shortcuts that the search may not take. */
  readonly without: readonly string[];
}

/** `"skipped"` where the program is too large for the reference. */
export type Difference = readonly string[] | "skipped";

const limits: Limits = { ...defaultLimits, unroll: 2, states: 30_000 };
/** No generated program needs more turns of a loop than this to show all that it can do. */
const enoughTurns = 5;

const cpus = targets.filter(({ gpu, memory }) => !gpu && !memory).map(({ name }) => name);

/** Half of them are models of the IR, and most of those `llvm`. */
export const sides: fc.Arbitrary<Trial["side"]> = fc.oneof(
  fc.constantFrom<IrModel>("llvm", "llvm", "llvm", ...irModels).map((model) => ({ model })),
  fc.constantFrom(...cpus).map((target) => ({ target })),
);

export function programOf(sketch: Sketch, target?: string): Program {
  const { program } = readInput({ file: "generated.c", text: textOf(sketch), language: "c" }, { target });
  return { ...program, language: sketch.language };
}

function explorerOf({ sketch, side }: Trial): (limits: Limits) => Behaviour {
  if ("model" in side) {
    const program = programOf(sketch);
    return (limits) => sourceBehaviour(program, { ...side, limits });
  }
  const program = programOf(sketch, side.target);
  const hardware = hardwareOf(side);
  const like = sourceBehaviour(program, { hardware, limits: { ...limits, states: 0 } });
  const executable = loadAssembly(program, lowerByTable(program, hardware, standardLowering(hardware)), like.cells);
  return (limits) => behaviourOf(like, executable, { limits });
}

/** An undefined program has no outcomes to speak of, and which of two threads is blamed for a race is a matter of chance. */
export function factsOf({ outcomes, exploration: { problems, lineages } }: Behaviour): Set<string> {
  const faults = problems.filter(({ isUndefined }) => isUndefined);
  if (faults.length > 0) return new Set(faults.map(({ kind }) => `undefined: ${kind}`));
  return new Set([
    ...[...outcomes.keys()].map((key) => `outcome ${key}`),
    ...problems.map(({ kind, thread }) => (kind === "hang" ? kind : `${kind} in ${lineages[thread]}`)),
  ]);
}

const isUndefined = (facts: Set<string>): boolean => [...facts].some((fact) => fact.startsWith("undefined"));
const lacking = (facts: Set<string>, other: Set<string>): string[] =>
  isUndefined(other) && !isUndefined(facts) ? [] : [...facts].filter((fact) => !other.has(fact));

function unreplayable({ executable, exploration }: Behaviour): string[] {
  return [...exploration.outcomes].flatMap(([key, { witness }]) => {
    const { machine, states } = replay(witness);
    const { values } = resultOfRun(executable, witness.paths, machine, states[states.length - 1]);
    return values && keyOf(values) === key ? [] : `the witness of ${key} does not replay`;
  });
}

export function differenceOf(trial: Trial): Difference {
  const explore = explorerOf(trial);
  const reference = explore({ ...limits, noReductions: true });
  if (!reference.exploration.isBounded) return "skipped";
  const search = explore({ ...limits, unroll: enoughTurns - 1, states: 10 * limits.states, without: trial.without });
  if (!search.exploration.isBounded) return "skipped";
  const [expected, found] = [factsOf(reference), factsOf(search)];
  const { cut } = search.exploration;
  const needsNoWait = (fact: string): boolean => fact !== "hang" && trial.sketch.start !== "left running";
  // A search that is cut must still find what lies within its bound, which a wait for ever does not.
  const missed = lacking(expected, found).filter((fact) => !cut || (cut.includes("loop") && needsNoWait(fact)));
  // The reference sees such a wait only where a thread's state comes round again.
  const inventedBeside = (facts: Set<string>): string[] =>
    lacking(found, facts).filter((fact) => !hasCounter(trial.sketch) || needsNoWait(fact));
  let invented = inventedBeside(expected);
  if (invented.length > 0 && reference.exploration.cut) {
    const deeper = explore({ ...limits, unroll: enoughTurns, states: 10 * limits.states, noReductions: true });
    invented = deeper.exploration.isBounded ? inventedBeside(factsOf(deeper)) : [];
  }
  return [
    ...missed.map((fact) => `the search misses ${fact}`),
    ...invented.map((fact) => `the search invents ${fact}`),
    ...unreplayable(search),
  ];
}
