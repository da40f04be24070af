/** The work of a qualification. A job names its cells and configurations by number, so it can make a worker run nothing else. */

import type { Filing } from "./filing/filing.js";
import type { Sighting } from "./rows.js";
import type { FateCount } from "./tiles.js";

/** What the user has fixed, and the matrix therefore does not vary. */
export interface Fixed {
  readonly machine: boolean;
  readonly level: boolean;
}

export type MatrixJob =
  | { readonly kind: "part"; readonly fixed: Fixed; readonly part: number }
  | {
      readonly kind: "filing";
      readonly fixed: Fixed;
      readonly cell: number;
      readonly configuration: number;
      readonly key: string;
    };

export const countNames = ["functions", "sequences", "proved", "refused", "inconclusive", "gaps"] as const;

/** `sequences` and `proved` count distinct sequences. The others count a cell once for each configuration. */
export type Counts = Readonly<Record<(typeof countNames)[number], number>>;

export const noCounts: Counts = { functions: 0, sequences: 0, proved: 0, refused: 0, inconclusive: 0, gaps: 0 };

export const sumOf = (a: Counts, b: Partial<Counts>): Counts =>
  Object.fromEntries(countNames.map((name) => [name, a[name] + (b[name] ?? 0)])) as Counts;

/** Cells that got no verdict, for one cause. */
export interface Unchecked {
  readonly kind: "refused" | "inconclusive";
  readonly cause: string;
  readonly count: number;
  /** One of them, and its configuration. */
  readonly example: string;
}

export function withUnchecked(list: readonly Unchecked[], found: Unchecked): Unchecked[] {
  const index = list.findIndex(({ kind, cause }) => kind === found.kind && cause === found.cause);
  return index < 0 ? [...list, found] : list.with(index, { ...list[index], count: list[index].count + found.count });
}

export interface PartResult {
  readonly counts: Counts;
  readonly sightings: readonly Sighting[];
  readonly unchecked: readonly Unchecked[];
  readonly fates: readonly FateCount[];
}

export interface MatrixResult {
  readonly part?: PartResult;
  readonly filing?: Filing;
}

/** A compiler gets this many cells in one call. */
export const partSize = 250;

export const partOf = <Item>(cells: readonly Item[], part: number): Item[] =>
  cells.slice(part * partSize, (part + 1) * partSize);
