/** One explored program on one machine, whether it came as IR, C, assembly or a litmus test. */

import { irModels } from "../../semantics/ir/models.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { Exploration } from "../../semantics/search/findings.js";
import type { Values } from "../../semantics/search/outcome.js";
import type { Problem, RunResult } from "../../semantics/search/run.js";
import { namesIn, type Proposition } from "../../syntax/condition.js";
import { type Behaviour, type Outcome, outcomeOf, satisfiesClaim } from "../check/behaviour.js";
import { outcomeText } from "../check/report.js";
import { type LitmusResult, satisfies } from "../litmus/result.js";

export interface ExploredProgram {
  /** As a sentence names it: `the IR`, `aarch64`. */
  readonly name: string;
  readonly executable: Executable;
  readonly exploration: Exploration;
  /** Nothing for a run that a litmus test's filter drops. */
  readonly outcomeOf: (values: Values) => Outcome | undefined;
  readonly satisfies: (proposition: Proposition, values: Values) => boolean;
}

const nameOf = ({ memorySystem: { name } }: Executable, otherwise = name): string =>
  name === irModels[0] ? "the IR" : irModels.some((model) => model === name) ? `the ${name} model` : otherwise;

export function exploredBehaviour(behaviour: Behaviour, name = nameOf(behaviour.executable)): ExploredProgram {
  return {
    name,
    executable: behaviour.executable,
    exploration: behaviour.exploration,
    outcomeOf: (values) => outcomeOf(behaviour, values),
    satisfies: (proposition, values) => satisfiesClaim(proposition, behaviour, values),
  };
}

export function exploredLitmus({ test, loaded, exploration, items, states }: LitmusResult): ExploredProgram {
  const isKept = (values: Values): boolean => !test.filter || satisfies(test.filter, values, loaded);
  const keyOf = (values: Values): string =>
    items
      .flatMap(({ positions, bits }) => positions.map((position) => BigInt.asUintN(bits, values[position] ?? 0n)))
      .join();
  const valuesOf = new Map([...exploration.outcomes.values()].map(({ witness, values }) => [witness, values]));
  const outcomes = new Map(
    states.map(({ witness, values }) => [
      keyOf(valuesOf.get(witness) ?? []),
      Object.fromEntries(items.map(({ name }, i) => [name, values[i]])),
    ]),
  );
  return {
    name: nameOf(loaded.executable, test.architecture),
    executable: loaded.executable,
    exploration,
    outcomeOf: (values) => (isKept(values) ? outcomes.get(keyOf(values)) : undefined),
    satisfies: (proposition, values) => isKept(values) && satisfies(proposition, values, loaded),
  };
}

/** Refuses a name that is no part of an outcome, even where the proposition would be decided without it. */
export function checkNames(side: ExploredProgram, proposition: Proposition): void {
  for (const name of namesIn(proposition))
    side.satisfies({ kind: "equals", name, term: { kind: "number", value: 0n } }, []);
}

/** Such as `race in P1`, with the cause too where the thread has several problems of that kind. */
export function problemLabel({ exploration }: ExploredProgram, { kind, thread, cause }: Problem): string {
  const hasTwin = exploration.problems.some(
    (other) => other.kind === kind && other.thread === thread && other.cause !== cause,
  );
  return `${kind} in P${thread}${hasTwin ? `: ${cause}` : ""}`;
}

/** A finished run's problems and its outcome. One that counts for nothing, such as an idle turn of a spin, has none. */
export function endingsOf(side: ExploredProgram, { values, problems }: RunResult): string[] {
  const outcome = values && side.outcomeOf(values);
  return [...problems.map((problem) => problemLabel(side, problem)), ...(outcome ? [outcomeText(outcome)] : [])];
}
