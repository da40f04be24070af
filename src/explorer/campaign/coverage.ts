/** Which combinations of operation, order and width a campaign has checked, and which pairs of neighbours. */
import { legalOrderings } from "../../syntax/orderings.js";
import { operatorsFor, type Profile } from "../generate/profile.js";
import { isFloat, type SpecOperation, type TestSpec } from "../generate/spec.js";

/** How often each combination occurred. A missing barrier lies between two operations, so pairs count too. */
export interface CoverageCounts {
  readonly operations: Record<string, number>;
  readonly pairs: Record<string, number>;
}

export interface Coverage {
  /** Such as `atomicrmw add acquire i16`, with the number of times that each was checked. */
  readonly covered: Readonly<Record<string, number>>;
  readonly uncovered: readonly string[];
  readonly pairs: { readonly covered: number; readonly possible: number };
}

const names = new Map<string, Map<string, Map<string, string>>>();

/** Names are made once: a campaign counts millions of operations. */
function nameOf(operation: string, order: string, type: string): string {
  const byOrder = names.get(operation) ?? new Map<string, Map<string, string>>();
  const byType = byOrder.get(order) ?? new Map<string, string>();
  let name = byType.get(type);
  if (name === undefined) {
    name = `${operation in legalOrderings ? "" : "atomicrmw "}${operation} ${order} ${type}`.trimEnd();
    names.set(operation, byOrder.set(order, byType.set(type, name)));
  }
  return name;
}

export function cover({ operations, pairs }: CoverageCounts, { places, threads }: TestSpec): void {
  for (const steps of threads) {
    let previous: SpecOperation | undefined;
    for (const step of steps) {
      if (step.order) {
        const name = nameOf(step.operator ?? step.kind, step.order, places[step.place]?.type ?? "");
        operations[name] = (operations[name] ?? 0) + 1;
      }
      if (previous?.order && step.order) {
        const name = nameOf(previous.kind, previous.order, nameOf(step.kind, step.order, ""));
        pairs[name] = (pairs[name] ?? 0) + 1;
      }
      previous = step;
    }
  }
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
