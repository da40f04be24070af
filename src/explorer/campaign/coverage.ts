/** Which combinations of operation, order and width a campaign has checked, and which pairs of neighbours. */
import { legalOrderings } from "../../syntax/orderings.js";
import { operatorsFor, type Profile } from "../generate/profile.js";
import { isFloat, type TestSpec } from "../generate/spec.js";

/** How often each combination occurred. A missing barrier lies between two operations, so pairs count too. */
export interface CoverageCounts {
  readonly operations: Readonly<Record<string, number>>;
  readonly pairs: Readonly<Record<string, number>>;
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
  return { operations, pairs };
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
