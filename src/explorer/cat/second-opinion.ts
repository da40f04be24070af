/**
 * Holds a violation to the files of `models/`, which state the models again and share no code with the machines: the
 * target's file must allow its execution, and the IR's must forbid its outcome.
 */
import { CatMachine } from "../../semantics/cat/machine.js";
import type { CatModel } from "../../semantics/cat/model.js";
import { scopeOf } from "../../semantics/ir/scopes.js";
import { isAccess, overlap } from "../../semantics/program/event.js";
import type { Path } from "../../semantics/program/path.js";
import type { Specification } from "../../semantics/program/specification.js";
import { InputError } from "../../syntax/diagnostic.js";
import { defaultLimits } from "../../syntax/limits.js";
import { behaviourOf, outcomeOf } from "../check/behaviour.js";
import type { Comparison, Violation } from "../check/compare.js";
import { outcomeText, type SecondOpinion } from "../check/report.js";

export type ModelFinder = (specification: Specification) => CatModel;

/** It should not take longer than the verdict did. */
const limits = { ...defaultLimits, states: 200_000 };

/** The files do not say which accesses of different sizes can tear. */
function hasMixedSizes(paths: readonly Path[]): boolean {
  const accesses = paths.flatMap(({ events }) => events.filter(isAccess));
  return accesses.some((a) => accesses.some((b) => overlap(a, b) && (a.address !== b.address || a.size !== b.size)));
}

const hasScopes = (paths: readonly Path[]): boolean =>
  paths.some(({ events }) => events.some((event) => scopeOf({ event })));

function fileAllowing({ witness: { executable, paths, steps } }: Violation, find: ModelFinder): string | undefined {
  const { specification, machine, name } = executable.memorySystem;
  if (!specification || steps.length === 0 || executable.racesCount) return undefined;
  const model = find(specification).compiledFor(specification.vocabulary);
  if (new CatMachine(model, paths, executable).allows(machine(paths, executable).communication(steps)))
    return specification.file;
  if (hasMixedSizes(paths)) return undefined;
  throw new Error(`the machine for ${name} has made a run that ${specification.file} forbids`);
}

function fileForbidding({ source, target }: Comparison, { values }: Violation, find: ModelFinder): string | undefined {
  const { executable } = source;
  const { specification, name } = executable.memorySystem;
  const paths = source.exploration.paths().flat();
  if (!specification || !values || hasScopes(paths) || hasMixedSizes(paths)) return undefined;
  const memorySystem = find(specification).inPlaceOf(executable.memorySystem);
  const { outcomes, exploration } = behaviourOf(source, { ...executable, memorySystem }, { limits });
  if (![...target.outcomes].some(([key, reached]) => reached.values === values && outcomes.has(key)))
    return exploration.cut ? undefined : specification.file;
  throw new Error(
    `${specification.file} allows ${outcomeText(outcomeOf(target, values))}, which the machine for ${name} does not reach`,
  );
}

/** A run that is beyond a `.cat` model, such as one that frees memory, gets no opinion. */
function unlessRefused(ask: () => string | undefined): string | undefined {
  try {
    return ask();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** On the first violation. A disagreement is a fault of the tool, so it throws. */
export function secondOpinionOn(comparison: Comparison, find: ModelFinder): SecondOpinion | undefined {
  const [violation] = comparison.violations;
  if (!violation) return undefined;
  const allowedBy = unlessRefused(() => fileAllowing(violation, find));
  const forbiddenBy = unlessRefused(() => fileForbidding(comparison, violation, find));
  return allowedBy || forbiddenBy ? { allowedBy, forbiddenBy } : undefined;
}
