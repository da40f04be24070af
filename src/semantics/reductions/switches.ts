/** Every shortcut of a search, by the name that `--without` takes. Each has a file of that name, with its argument. */
import type { Limits } from "../../syntax/limits.js";
import { unknownName } from "../../syntax/unknown-name.js";

export const reductionNames = [
  "spins",
  "retries",
  "repeated-stores",
  "private-stores",
  "idle-locks",
  "counters",
  "dead-state",
  "local-memory",
  "dependency-approximation",
  "lazy-paths",
  "feasibility",
  "machine-search",
  "syntactic-dependencies",
  "execution-graphs",
  "pruning",
  "deferral",
  "awaits",
  "set-up",
  "symmetry",
] as const;

export type Reduction = (typeof reductionNames)[number];

/** Which of them are on. */
export type Reductions = Readonly<Record<Reduction, boolean>>;

const allBut = (off: readonly string[]): Reductions =>
  Object.fromEntries(reductionNames.map((name) => [name, !off.includes(name)])) as Reductions;

const all = allBut([]);

export function reductionsOf({ without }: Limits, unsound?: readonly string[]): Reductions {
  const unknown = without?.find((name) => !Object.hasOwn(all, name));
  if (unknown !== undefined) throw unknownName("reduction", unknown, reductionNames);
  return without?.length || unsound ? allBut([...(without ?? []), ...(unsound ?? [])]) : all;
}
