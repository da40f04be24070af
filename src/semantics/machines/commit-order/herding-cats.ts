/**
 * The axioms of POWER and ARMv7, after Alglave, Maranget and Tautschnig, "Herding Cats" (TOPLAS 2014). The two differ
 * in their barriers, which the decoders describe, and in whether commits to one location keep their order.
 */

import type { Relation } from "../../axiomatic/relations.js";
import { Annotation, type Event, has, isAccess, isRead, isWrite, overlap, pairOf } from "../../program/event.js";
import type { KeptOrder, MemorySystem, Rule } from "../../program/machine.js";
import { isIn } from "../global-order/rules.js";
import { axiomaticRules } from "./graph-rules.js";
import { commitOrder } from "./machine.js";
import type { AxiomContext, Axioms, History } from "./model.js";

const source = "Herding Cats, figure 5";
const noThinAir: Rule = {
  name: "no-thin-air",
  source,
  says: "dependencies, barriers and reads from other threads form no cycle",
};
const propagation: Rule = {
  name: "propagation",
  source,
  says: "barriers make writes propagate in an order that agrees with coherence",
};
const observation: Rule = {
  name: "observation",
  source,
  says: "a read cannot miss a write that a barrier has propagated to it",
};
const exclusives: Rule = {
  name: "exclusives",
  source: "herd7's ppc-checks.cat",
  says: "exclusive accesses keep their program order in coherence",
};

export function herdingCats(name: string, options: { readonly ordersCommitsToOneLocation: boolean }): MemorySystem {
  const axioms = (context: AxiomContext): Axioms => axiomsOf(context, options.ordersCommitsToOneLocation);
  return commitOrder({
    name,
    showsPropagation: true,
    axioms,
    graphRules: axiomaticRules(axioms, { isFenced, isPreserved }),
  });
}

const isFenced = (earlier: Event, later: Event, events: readonly Event[]): boolean =>
  isAcquireRelease(earlier, later) ||
  events.slice(earlier.index, later.index).some(({ barrier }) => (barrier?.orders ?? 0) & pairOf(earlier, later));

/** The part of the preserved program order that single dependencies give. */
function isPreserved(earlier: Event, later: Event, events: readonly Event[]): boolean {
  const { addressDependencies, dataDependencies, controlDependencies, earlierAddressDependencies } = later;
  if (!isRead(earlier)) return false;
  if (isWrite(later))
    return isIn(earlier, addressDependencies | dataDependencies | controlDependencies | earlierAddressDependencies);
  return (
    isIn(earlier, addressDependencies) ||
    events
      .slice(earlier.index, later.index)
      .some((fence) => fence.barrier?.synchronisesContext && isIn(earlier, fence.controlDependencies))
  );
}

/** The relations that the paths alone decide. */
function staticRelations({ relations: r, nodes, paths }: AxiomContext) {
  const [internal, sameLocation, dependency, control, controlSync] = [
    r.empty(),
    r.empty(),
    r.empty(),
    r.empty(),
    r.empty(),
  ];
  const [strong, light, exclusive, reads, writes] = [r.empty(), r.empty(), r.empty(), r.empty(), r.empty()];
  for (const { id, thread, event: later } of nodes) {
    if (!isAccess(later)) continue;
    r.add(isRead(later) ? reads : writes, id, id);
    const { events } = paths[thread];
    let [strongPairs, lightPairs, synchronised] = [0, 0, 0n];
    for (let i = later.index - 1; i >= 0; i--) {
      const earlier = events[i];
      const from = id - later.index + i;
      const { barrier } = earlier;
      if (barrier?.lightweight) lightPairs |= barrier.orders;
      else if (barrier) strongPairs |= barrier.orders;
      if (barrier?.synchronisesContext) synchronised |= earlier.controlDependencies | earlier.controlPick;
      if (!isAccess(earlier)) continue;
      r.addBothWays(internal, from, id);
      if (overlap(earlier, later)) r.add(sameLocation, from, id);
      if (isIn(earlier, later.addressDependencies | later.addressPick | later.dataDependencies | later.dataPick))
        r.add(dependency, from, id);
      if (earlier.pair === later.index && has(later, Annotation.update)) r.add(dependency, from, id);
      if (isIn(earlier, later.controlDependencies | later.controlPick | later.earlierAddressDependencies))
        r.add(control, from, id);
      if (isIn(earlier, synchronised)) r.add(controlSync, from, id);
      if (strongPairs & pairOf(earlier, later) || isAcquireRelease(earlier, later)) r.add(strong, from, id);
      if (lightPairs & pairOf(earlier, later)) r.add(light, from, id);
      if (has(earlier, Annotation.exclusive) && has(later, Annotation.exclusive)) r.add(exclusive, from, id);
    }
  }
  return { internal, sameLocation, dependency, control, controlSync, strong, light, exclusive, reads, writes };
}

/** Armv8's 32-bit `lda` and `stl` order what a `dmb` would, for just these pairs. */
const isAcquireRelease = (earlier: Event, later: Event): boolean =>
  (isRead(earlier) && has(earlier, Annotation.acquire)) ||
  (isWrite(later) && has(later, Annotation.release)) ||
  (isWrite(earlier) && has(earlier, Annotation.release) && isRead(later) && has(later, Annotation.acquire));

function axiomsOf(context: AxiomContext, ordersCommitsToOneLocation: boolean): Axioms {
  const { relations: r, nodes } = context;
  const { internal, sameLocation, dependency, control, controlSync, strong, light, exclusive, reads, writes } =
    staticRelations(context);
  const fence = r.union(strong, light);
  const cc0 = r.union(dependency, control, ordersCommitsToOneLocation ? sameLocation : control);

  /**
   * The least solution of the four equations over *initiate* and *commit* points: the paths through a graph with both
   * points of each access, where an access initiates before it commits.
   */
  const preservedOrder = (ii0: Relation, ci0: Relation): Relation => {
    const cc = r.star(cc0);
    const ii = r.plus(r.union(ii0, r.sequence(cc, ci0)));
    const ic = r.union(r.sequence(ii, cc), r.plus(cc0));
    return r.sequence(reads, r.union(r.sequence(ii, reads), r.sequence(ic, writes)));
  };
  // The history matters to it only where a thread touches a location twice.
  const fixedOrder = r.isEmpty(sameLocation) ? preservedOrder(dependency, controlSync) : undefined;
  const ppoOf = ({ rf, co, fr }: History): Relation => {
    if (fixedOrder !== undefined) return fixedOrder;
    const rfe = r.difference(rf, internal);
    const rdw = r.intersection(sameLocation, r.sequence(r.difference(fr, internal), rfe));
    const detour = r.intersection(sameLocation, r.sequence(r.difference(co, internal), rfe));
    return preservedOrder(r.union(dependency, r.intersection(rf, internal), rdw), r.union(controlSync, detour));
  };
  const hasBarriers = !r.isEmpty(fence);
  const hasExclusives = !r.isEmpty(exclusive);

  const broken = (history: History): Rule | undefined => {
    const { rf, co, fr } = history;
    const rfe = r.difference(rf, internal);
    const hbPlus = r.plus(r.union(ppoOf(history), fence, rfe));
    if (!r.irreflexive(hbPlus)) return noThinAir;
    if (hasExclusives && !r.acyclic(r.union(co, exclusive))) return exclusives;
    if (!hasBarriers) return undefined;
    const hbStar = r.optional(hbPlus);
    const maybeRfe = r.optional(rfe);
    const fre = r.difference(fr, internal);
    const propBase = r.sequence(maybeRfe, fence, hbStar);
    const chapo = r.sequence(r.optional(r.union(fre, r.difference(co, internal))), maybeRfe);
    const prop = r.union(
      r.sequence(writes, propBase, writes),
      r.sequence(r.sequence(chapo, r.star(propBase), strong), hbStar),
    );
    if (!r.acyclic(r.union(co, prop))) return propagation;
    return r.neverReturns(r.sequence(fre, prop), hbStar) ? undefined : observation;
  };

  const keptOrders = (history: History): KeptOrder[] => {
    const kinds = [
      {
        relation: strong,
        rule: "full-barrier",
        says: "a full barrier orders them, and waits for earlier writes to reach every thread",
      },
      {
        relation: light,
        rule: "lightweight-barrier",
        says: "a lightweight barrier orders them, with no wait for propagation",
      },
      { relation: ppoOf(history), rule: "preserved-program-order", says: "dependencies keep them in order" },
    ];
    return nodes.flatMap(({ id, thread, event }) =>
      nodes.flatMap((later) => {
        const kind = kinds.find(({ relation }) => r.has(relation, id, later.id));
        return kind
          ? [{ thread, earlier: event.index, later: later.event.index, rule: kind.rule, says: kind.says }]
          : [];
      }),
    );
  };
  return { broken, keptOrders };
}
