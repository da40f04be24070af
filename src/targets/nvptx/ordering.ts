/**
 * The PTX memory model, after Lustig, Sahasrabuddhe and Giroux (ASPLOS 2019), on the commit-order machine.
 *
 * PTX's coherence order is partial, and the machine's lists are total. A list stands for the least coherence order that
 * it extends: more order only forbids more, and each last write of a partial order is the last of some list. The rule
 * against thin air is the machine's own.
 */
import type { Relation } from "../../semantics/axiomatic/relations.js";
import { areInclusive } from "../../semantics/ir/scopes.js";
import { commitOrder } from "../../semantics/machines/commit-order/machine.js";
import type { AxiomContext, Axioms, History, Located, Node } from "../../semantics/machines/commit-order/model.js";
import { Annotation, has, isAccess, isRead, isWrite, overlap } from "../../semantics/program/event.js";
import type { KeptOrder, MemorySystem, Rule } from "../../semantics/program/machine.js";
import type { Placement } from "../../syntax/program.js";

const source = "PTX ISA, Memory Consistency Model, axioms";
const rule = (name: string, says: string): Rule => ({ name, source, says });
const coherence = rule("coherence", "a write that precedes another in causality order precedes it in coherence order");
const fenceSc = rule(
  "fence-sc",
  "each two fence.sc whose scopes include each other have an order that causality keeps",
);
const atomicity = rule("atomicity", "no morally strong write comes between the read and the write of an atom");
const perLocation = rule("sc-per-location", "morally strong accesses of one location are sequentially consistent");
const causality = rule("causality", "no read sees a write that it precedes, or misses one that precedes it");

type Threads = readonly Placement[] | undefined;

const isStrong = ({ event }: Located): boolean => has(event, Annotation.atomic);
const isSameExtent = ({ event: a }: Located, { event: b }: Located): boolean =>
  a.address === b.address && a.size === b.size;

/** Of one thread, or both strong and each in the other's scope. */
const areMorallyStrong = (a: Located, b: Located, placement: Threads): boolean =>
  a.thread === b.thread || (isStrong(a) && isStrong(b) && areInclusive(a, b, placement));

/** The ISA leaves accesses of different sizes open. Compilers update a byte through its word, so they are taken to cohere. */
const areCoherent = (a: Located, b: Located, placement: Threads): boolean =>
  !isSameExtent(a, b) || areMorallyStrong(a, b, placement);

/** What the paths alone decide. */
function patternsOf({ relations: r, nodes, executable: { placement } }: AxiomContext) {
  const [po, poLoc, strong, coherent, rmw] = [r.empty(), r.empty(), r.empty(), r.empty(), r.empty()];
  const [release, acquire, scPairs] = [r.empty(), r.empty(), r.empty()];
  const scFences = nodes.filter(({ event }) => has(event, Annotation.sequential));
  for (const a of nodes) {
    if (isRead(a.event) && a.event.pair >= 0) r.add(rmw, a.id, a.id + 1);
    for (let j = a.id; j < nodes.length; j++) {
      const b = nodes[j];
      const areAccesses = isAccess(a.event) && isAccess(b.event);
      if (a !== b && areMorallyStrong(a, b, placement)) {
        if (!areAccesses || overlap(a.event, b.event)) r.addBothWays(strong, a.id, b.id);
        if (has(a.event, Annotation.sequential) && has(b.event, Annotation.sequential))
          r.addBothWays(scPairs, a.id, b.id);
      }
      if (a !== b && areAccesses && overlap(a.event, b.event) && areCoherent(a, b, placement))
        r.addBothWays(coherent, a.id, b.id);
      if (a.thread !== b.thread) continue;
      if (a !== b) r.add(po, a.id, b.id);
      if (areAccesses && !isSameExtent(a, b)) continue;
      if (a !== b && areAccesses) r.add(poLoc, a.id, b.id);
      if (has(a.event, Annotation.release) && isWrite(b.event) && isStrong(b)) r.add(release, a.id, b.id);
      // The read of a `red` acquires nothing.
      const observes = isRead(a.event) && isStrong(a) && !has(a.event, Annotation.noReturn);
      if (observes && has(b.event, Annotation.acquire)) r.add(acquire, a.id, b.id);
    }
  }
  return { po, poLoc, strong, coherent, rmw, release, acquire, scFences, scPairs };
}

function ptxAxioms(context: AxiomContext): Axioms {
  const { relations: r, nodes } = context;
  const { po, poLoc, strong, coherent, rmw, release, acquire, scFences, scPairs } = patternsOf(context);
  const writes = r.empty();
  for (const { id, event } of nodes) if (isWrite(event)) r.add(writes, id, id);
  const hasUpdates = !r.isEmpty(rmw);
  const synchronises = !r.isEmpty(release) && !r.isEmpty(acquire);
  // The paper has an atom as two events, and a fence before it releases neither. It is one operation in the ISA, so
  // here its read cannot take a write that follows an acquire of its own.
  const releasingUpdates = r.intersection(rmw, r.sequence(r.optional(r.inverse(po)), release));
  const isScTotal = scFences.every((a) => scFences.every((b) => a === b || r.has(scPairs, a.id, b.id)));

  const observationOf = (rf: Relation): Relation => {
    const direct = r.intersection(rf, strong);
    return hasUpdates ? r.sequence(direct, r.star(r.sequence(rmw, direct))) : direct;
  };

  /** `base` is base causality order, with the part of the Fence-SC order that has been chosen. */
  const brokenWith = (history: History, observation: Relation, base: Relation): Rule | undefined => {
    const { rf, co: list } = history;
    if (!r.irreflexive(base)) return causality;
    const cause = r.union(base, r.sequence(observation, base));
    if (!r.neverReturns(r.union(list, writes), cause)) return coherence;
    const required = r.intersection(list, r.union(coherent, cause));
    const isTotal = r.isEmpty(r.difference(list, required));
    const co = isTotal ? list : r.plus(required);
    const fr = isTotal ? history.fr : r.difference(history.fr, r.sequence(r.inverse(rf), r.difference(list, co)));
    if (!r.neverReturns(r.union(rf, fr), cause)) return causality;
    if (!r.acyclic(r.union(r.intersection(r.union(rf, co, fr), coherent), poLoc))) return perLocation;
    if (
      hasUpdates &&
      !r.isEmpty(r.intersection(rmw, r.sequence(r.intersection(fr, coherent), r.intersection(co, coherent))))
    )
      return atomicity;
    if (scFences.length < 2) return undefined;

    // A fence must come before another if the other order would close a cycle of the axioms above.
    const forced = r.sequence(base, r.sequence(r.union(rf, list, fr, writes), r.optional(observation)), base);
    const added = r.difference(r.intersection(forced, scPairs), base);
    if (!r.isEmpty(added)) return brokenWith(history, observation, r.plusWith(base, added)) && fenceSc;
    // Here any total order that extends what is forced will do.
    if (isScTotal && isTotal) return undefined;
    const open = unorderedPair(base);
    const isBrokenBy = (first: Node, second: Node): boolean => {
      const mark = r.mark();
      const edge = r.empty();
      r.add(edge, first.id, second.id);
      const broken = brokenWith(history, observation, r.plusWith(base, edge));
      r.release(mark);
      return broken !== undefined;
    };
    return open && isBrokenBy(open[0], open[1]) && isBrokenBy(open[1], open[0]) ? fenceSc : undefined;
  };

  const unorderedPair = (base: Relation): [Node, Node] | undefined => {
    for (const a of scFences)
      for (const b of scFences)
        if (r.has(scPairs, a.id, b.id) && !r.has(base, a.id, b.id) && !r.has(base, b.id, a.id)) return [a, b];
    return undefined;
  };

  return {
    broken(history) {
      const observation = observationOf(history.rf);
      const sync = synchronises && r.intersection(r.sequence(release, observation, acquire), strong);
      const base = sync === false ? po : r.plusWith(po, sync);
      if (hasUpdates && synchronises) {
        const acquired = r.sequence(releasingUpdates, observation, acquire);
        if (!r.neverReturns(history.rf, r.sequence(acquired, base))) return causality;
      }
      return brokenWith(history, observation, base);
    },
    keptOrders: () => keptOrdersOf(nodes),
  };
}

/** For a finding's graph: the pairs of accesses that a fence or an annotation puts in a synchronisation. */
function keptOrdersOf(nodes: readonly Node[]): KeptOrder[] {
  const accesses = nodes.filter(({ event }) => isAccess(event));
  return accesses.flatMap((a) =>
    accesses.flatMap((b) => {
      if (a.thread !== b.thread || a.id >= b.id) return [];
      const fences = nodes.slice(a.id + 1, b.id).filter(({ event }) => event.kind === "fence");
      const isAny = (own: Node[], annotation: number): boolean => own.some(({ event }) => has(event, annotation));
      const [name, says] = isAny(fences, Annotation.sequential)
        ? ["fence-sc", "fence.sc orders all accesses, for the threads in its scope that have one too"]
        : isWrite(b.event) && isStrong(b) && isAny([b, ...fences], Annotation.release)
          ? ["release-pattern", "a release publishes every earlier access to the threads in its scope"]
          : isRead(a.event) && isStrong(a) && isAny([a, ...fences], Annotation.acquire)
            ? ["acquire-pattern", "every later access follows an acquire from a thread in its scope"]
            : [];
      return name && says ? [{ thread: a.thread, earlier: a.event.index, later: b.event.index, rule: name, says }] : [];
    }),
  );
}

export const ptxMemory: MemorySystem = commitOrder({ name: "PTX", axioms: ptxAxioms, areCoherent });
