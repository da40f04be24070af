/** Every cycle shape up to a number of memory events, with every choice of operations and orders that the IR forbids. */
import type { Ordering } from "../../syntax/ir.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { type Canonical, canonical } from "./canonical.js";
import { type Cycle, type CycleEvent, cycleOf, edges, type Role, rolesOf, withJudge } from "./cycle.js";
import { ordersOf } from "./directed.js";
import type { Profile } from "./profile.js";
import { operationOf, type SpecOperation, type TestSpec } from "./spec.js";

export const exhaustiveScope = (events: number, { model, hasScopes, isMixed }: Profile): string =>
  `every ring of 2 to 4 threads joined by rf, fr and co, with at most ${events} accesses and fences, that ${model} forbids: ` +
  "a thread is one access, or two on different locations with at most one fence between; " +
  "a read is a load, an exchange or a failing cmpxchg, and a write is a store or an exchange; " +
  `each has every order from monotonic up${isMixed ? " and either lowering" : ""}; all are i32, with their results used and no dependencies` +
  (hasScopes ? ", at system scope in global memory, with each thread in a workgroup of its own" : "");

function* product<Item>(choices: readonly (readonly Item[])[], chosen: Item[] = []): Generator<Item[]> {
  if (chosen.length === choices.length) yield [...chosen];
  else for (const choice of choices[chosen.length]) yield* product(choices, [...chosen, choice]);
}

function eventsFor({ access, chain }: Role): CycleEvent[] {
  const kinds = { read: ["load", "atomicrmw", "cmpxchg"], write: ["store", "atomicrmw"], both: ["atomicrmw"] } as const;
  return kinds[access].flatMap((kind) => {
    const event: CycleEvent = { kind, chain, writes: kind === "store" || kind === "atomicrmw", order: undefined };
    return ordersOf(event).map((order) => ({ ...event, order }));
  });
}

function specOf({ threads, chains }: Cycle, hasScopes: boolean): TestSpec {
  const step = (event: CycleEvent): SpecOperation => {
    const { kind, chain, order } = event;
    const value = kind === "load" || kind === "fence" ? undefined : BigInt(1 + chains[chain].indexOf(event));
    const failing = kind === "cmpxchg" && { expected: 9n, order: "monotonic" as const, failureOrder: order };
    return operationOf({
      kind,
      place: chain,
      lane: 0,
      order,
      value,
      operator: kind === "atomicrmw" ? "xchg" : undefined,
      ...failing,
    });
  };
  return {
    places: chains.map(() => ({ type: "i32", initial: [0n] })),
    threads: threads.map((events) => events.map(step)),
    placement: hasScopes ? threads.map((_, thread) => ({ wavefront: thread, workgroup: thread, agent: 0 })) : undefined,
  };
}

function* cyclesOf(roles: readonly Role[], spare: number): Generator<Cycle> {
  const pairs = new Set(roles.map(({ chain }) => chain)).size;
  const fences: readonly (Ordering | undefined)[] = [undefined, ...legalOrderings.fence];
  for (const orders of product(Array.from({ length: pairs }, () => fences))) {
    if (orders.filter(Boolean).length > spare) continue;
    for (const events of product(roles.map(eventsFor))) {
      const cycle = cycleOf(roles, events);
      for (const [i, pair] of cycle.threads.filter(({ length }) => length === 2).entries()) {
        if (orders[i]) pair.splice(1, 0, { kind: "fence", chain: -1, writes: false, order: orders[i] });
      }
      yield cycle;
    }
  }
}

function* sidesOf(spec: TestSpec): Generator<TestSpec> {
  const choices = spec.threads.map((steps) => [
    ...product(steps.map((step) => [step, operationOf(step, { isSecond: true })])),
  ]);
  for (const threads of product(choices)) yield { ...spec, threads };
}

/** Smaller rings come first. A ring arises once in each of its rotations, which the search's table of programs drops. */
export function* everyCycle(events: number, profile: Profile): Generator<Canonical> {
  const { brokenBy } = withJudge(profile);
  for (let size = 2; size <= profile.mostThreads; size++) {
    for (const isSingle of product(Array.from({ length: size }, () => [false, true]))) {
      const accesses = isSingle.reduce((sum, single) => sum + (single ? 1 : 2), 0);
      if (isSingle[0] || accesses - size < 2 || accesses > events) continue;
      for (const ring of product(isSingle.map(() => edges))) {
        for (const cycle of cyclesOf(rolesOf(ring, isSingle), events - accesses)) {
          if (!brokenBy(cycle)) continue;
          const spec = specOf(cycle, profile.hasScopes);
          for (const variant of profile.isMixed ? sidesOf(spec) : [spec]) yield canonical(variant);
        }
      }
    }
  }
}
