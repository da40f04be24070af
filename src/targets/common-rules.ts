/** Ordering rules that several architectures have, each by its own source. */
import {
  dependencyRules,
  isAnyBetween,
  isFenced,
  isIn,
  type OrderingRule,
} from "../semantics/machines/global-order/rules.js";
import { Annotation, has, isRead, isWrite, Pair } from "../semantics/program/event.js";

/** A rule with the name and the words of one architecture still to come. */
type Orders = OrderingRule["orders"];

/** A store buffer lets a load pass an earlier store, and nothing else pass anything. */
export const storeBuffer = (source: string): OrderingRule => ({
  name: "program-order",
  source,
  says: "accesses keep their order, but for a store and a later load",
  orders: (earlier, later) => isRead(earlier) || isWrite(later),
});

/** An access with `Annotation.atomic` drains the store buffer, and does not wait there itself. */
export const isDrainedByAtomic: Orders = (earlier, later, path) =>
  has(earlier, Annotation.atomic) ||
  has(later, Annotation.atomic) ||
  isAnyBetween(earlier, later, path, (event) => has(event, Annotation.atomic));

export const noForwardingFromAtomics = (source: string): OrderingRule => ({
  name: "no-forwarding-from-atomics",
  source,
  says: "a load waits for an AMO or sc whose value it returns",
  orders: (earlier, later, path) =>
    isRead(later) && isWrite(earlier) && earlier.pair >= 0 && path.lastStores(later).includes(earlier),
});

export const forwardedDependency = (source: string): OrderingRule => ({
  name: "forwarded-dependency",
  source,
  says: "a load waits for the accesses that decide the address and value of the store that it returns",
  orders: (earlier, later, path) =>
    isRead(later) &&
    path.lastStores(later).some((store) => isIn(earlier, store.addressDependencies | store.dataDependencies)),
});

/** For a weakly ordered architecture whose manual defines its barrier and has no formal model. */
export function weakOrdering(barrier: string, source: string): OrderingRule[] {
  const assumed = "assumed, as in RVWMO";
  return [
    ...dependencyRules(assumed),
    noForwardingFromAtomics(assumed),
    { name: barrier, source, says: `${barrier} orders the accesses that its kind names`, orders: isFenced },
    forwardedDependency(assumed),
  ];
}

/** The `Pair`s of a barrier between two sets of accesses, each written with `r` and `w`. */
export function pairsBetween(before: string, after: string): number {
  const pair = (earlier: string, later: string, order: number): number =>
    before.includes(earlier) && after.includes(later) ? order : Pair.none;
  return (
    pair("r", "r", Pair.readRead) |
    pair("r", "w", Pair.readWrite) |
    pair("w", "r", Pair.writeRead) |
    pair("w", "w", Pair.writeWrite)
  );
}
