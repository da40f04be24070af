/** Which combinations of operation, order and width a campaign has checked, and which pairs of neighbours. */

import { legalOrderings } from "../../syntax/orderings.js";
import { operatorsFor, type Profile } from "../generate/profile.js";
import { isFloat, type TestSpec } from "../generate/spec.js";
import { type Fate, keyOfTile, sumOfTiles, type Tile, type Tiles } from "../qualify/tiles.js";

/** How often each combination occurred. A missing barrier lies between two operations, so pairs count too. */
export interface CoverageCounts {
  readonly operations: Readonly<Record<string, number>>;
  readonly pairs: Readonly<Record<string, number>>;
  /** With failure orders, and with the programs that were not checked. They name no target. The first release has none. */
  readonly tiles?: Tiles;
}

export interface Coverage {
  /** Such as `atomicrmw add acquire i16`, with the number of times that each was checked. */
  readonly covered: Readonly<Record<string, number>>;
  readonly uncovered: readonly string[];
  readonly pairs: { readonly covered: number; readonly possible: number };
}

const nameOf = (operation: string, order: string, type: string): string =>
  `${operation in legalOrderings ? "" : "atomicrmw "}${operation} ${order}${type && ` ${type}`}`;

/** The counts with those of more programs. */
export function covering(counts: CoverageCounts, specs: readonly TestSpec[]): CoverageCounts {
  const [operations, pairs] = [{ ...counts.operations }, { ...counts.pairs }];
  for (const { places, threads } of specs) {
    for (const steps of threads) {
      for (const [i, { kind, operator, order, place }] of steps.entries()) {
        if (!order) continue;
        const name = nameOf(operator ?? kind, order, places[place]?.type ?? "");
        operations[name] = (operations[name] ?? 0) + 1;
        const previous = i > 0 ? steps[i - 1] : undefined;
        const pair = previous?.order && nameOf(previous.kind, previous.order, nameOf(kind, order, ""));
        if (pair) pairs[pair] = (pairs[pair] ?? 0) + 1;
      }
    }
  }
  return { operations, pairs, tiles: counts.tiles };
}

export const isCrash = (cause: string): boolean => / crashes \(|LLVM ERROR|internal compiler error/.test(cause);

/** The counts with what became of more programs. */
export function withFates(counts: CoverageCounts, programs: readonly (readonly [TestSpec, Fate])[]): CoverageCounts {
  const met = programs.flatMap(([{ places, threads }, fate]) =>
    threads.flat().flatMap(({ kind, operator, order, failureOrder, place }) => {
      const operation = operator ? `${kind} ${operator}` : kind;
      return order
        ? [[keyOfTile({ target: "", operation, type: places[place]?.type, order, failureOrder }), fate, 1] as const]
        : [];
    }),
  );
  return { ...counts, tiles: sumOfTiles(counts.tiles ?? {}, met) };
}

/** A tile for all that can be drawn. An operation counts as refused only if no program with it was checked. */
export function tilesOf(counts: CoverageCounts, profile: Profile, target: string): Tiles {
  const { covered, uncovered } = coverageOf(counts, profile);
  const tiles = [...Object.keys(covered), ...uncovered].flatMap((name) => {
    const [, operation, order, type] = /^((?:atomicrmw )?\S+) (\S+)(?: (\S+))?$/.exec(name) ?? [];
    const failures = operation === "cmpxchg" && counts.tiles ? ["monotonic", "acquire", "seq_cst"] : [undefined];
    return failures.map((failureOrder) => {
      const key = keyOfTile({ target: "", operation, type, order, failureOrder } as Tile);
      const own = counts.tiles ? counts.tiles[key] : { sampled: covered[name] };
      return [target + key, own?.sampled ? { sampled: own.sampled } : (own ?? {})];
    });
  });
  return Object.fromEntries(tiles);
}

export function coverageOf({ operations, pairs }: CoverageCounts, profile: Profile): Coverage {
  const orders = (kind: keyof typeof legalOrderings): readonly string[] =>
    legalOrderings[kind].filter((order) => order !== "unordered" || !(profile.isC || profile.hasScopes));
  const possible = [
    ...profile.types.flatMap((type) => [
      ...(["load", "store", ...(isFloat(type) ? [] : ["cmpxchg" as const])] as const).flatMap((kind) =>
        orders(kind).map((order) => nameOf(kind, order, type)),
      ),
      ...operatorsFor(profile, type).flatMap((operator) =>
        orders("atomicrmw").map((order) => nameOf(operator, order, type)),
      ),
    ]),
    ...orders("fence").map((order) => nameOf("fence", order, "")),
  ];
  const kinds = (["load", "store", "atomicrmw", "cmpxchg", "fence"] as const).reduce(
    (sum, kind) => sum + orders(kind).length,
    0,
  );
  return {
    covered: operations,
    uncovered: possible.filter((name) => !operations[name]),
    pairs: { covered: Object.keys(pairs).length, possible: kinds ** 2 },
  };
}
