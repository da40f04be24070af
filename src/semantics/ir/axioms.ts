/**
 * LLVM's memory model, and its variants. Release sequences follow P0982 and seq_cst follows Lahav, Vafeiadis, Kang,
 * Hur and Dreyer (PLDI 2017). The rule against thin air is the machine's own: a write commits after what it depends on.
 */

import type { Relation } from "../axiomatic/relations.js";
import type { AxiomContext, Axioms, History, Node } from "../machines/commit-order/model.js";
import { Annotation, has, isAccess, isRead, isWrite, overlap } from "../program/event.js";
import { isWorkgroupMemory } from "../program/image.js";
import type { Rule } from "../program/machine.js";
import { raceFinder, writes } from "./races.js";
import { areInclusive, scopeOf } from "./scopes.js";

export interface Variant {
  /** C++11: all of happens-before constrains the seq_cst order. */
  readonly ordersSeqCstByAllOfHb?: boolean;
  /** RC11: a thread's later stores extend its release sequence. */
  readonly extendsReleaseSequences?: boolean;
  readonly isSequentiallyConsistent?: boolean;
  /** For histories that the machine has not held to it. */
  readonly checksAtomicity?: boolean;
  /** In C a race is undefined; in IR a racy read gives `undef`. */
  readonly racesAreUndefined: boolean;
}

const source = "LLVM Language Reference, memory model; C++20 [intro.races] and [atomics.order]";
const order: Rule = { name: "happens-before", source, says: "happens-before has no cycle" };
const atomicity: Rule = { name: "atomicity", source, says: "an update reads the write just before its own" };
const coherence: Rule = {
  name: "coherence",
  source,
  says: "no access sees or leaves an older write than one that happens before it",
};
const seqCst: Rule = { name: "seq-cst", source, says: "seq_cst accesses and fences have one total order" };
const interleaving: Rule = {
  name: "sequential-consistency",
  source: "Lamport (1979)",
  says: "all accesses have one total order",
};

const isPerWorkgroup = ({ event }: Node): boolean => isWorkgroupMemory(event.address);

/** What orders the accesses of one address space. Only `-one-as` scopes make more than one such view. */
interface View {
  readonly publish: Relation;
  readonly receive: Relation;
  readonly sequential: Relation;
  readonly sequentialFences: Relation;
  readonly sequentialCount: number;
  /** The accesses that it judges, where that is not all. */
  readonly space: Relation | undefined;
}

function viewOf(
  { relations: r, nodes }: AxiomContext,
  members: readonly Node[],
  variant: Variant,
  perWorkgroup?: boolean,
): View {
  const publish = r.empty();
  const receive = r.empty();
  const sequential = r.empty();
  const sequentialFences = r.empty();
  const space = perWorkgroup === undefined ? undefined : r.empty();
  let sequentialCount = 0;
  const isInside = (access: Node): boolean => perWorkgroup === undefined || isPerWorkgroup(access) === perWorkgroup;
  for (let i = 0; i < members.length; i++) {
    const node = members[i];
    const { id, event } = node;
    const isOneSpace = scopeOf(node)?.isOneSpace ?? false;
    if (space !== undefined && isAccess(event) && isInside(node)) r.add(space, id, id);
    if (isOneSpace && (perWorkgroup === undefined || (isAccess(event) && !isInside(node)))) continue;
    const isFence = event.kind === "fence";
    if (has(event, Annotation.sequential)) {
      r.add(sequential, id, id);
      if (isFence) r.add(sequentialFences, id, id);
      sequentialCount++;
    }
    const releases = has(event.pair < 0 ? event : nodes[id + 1].event, Annotation.release);
    const acquires = has(event, Annotation.acquire);
    if (releases && !isFence) r.add(publish, id, id);
    if (acquires && !isFence) r.add(receive, id, id);
    if (!(isFence || (releases && variant.extendsReleaseSequences))) continue;
    for (const other of members) {
      const links =
        other.thread === node.thread && has(other.event, Annotation.atomic) && !has(other.event, Annotation.unordered);
      if (!links || !isAccess(other.event) || (isOneSpace && !isInside(other))) continue;
      if (releases && other.id > id && writes(other) && (isFence || overlap(event, other.event)))
        r.add(publish, id, other.id);
      if (acquires && other.id < id && isRead(other.event) && isFence) r.add(receive, other.id, id);
    }
  }
  return { publish, receive, sequential, sequentialFences, sequentialCount, space };
}

export function irAxioms(context: AxiomContext, variant: Variant): Axioms {
  const { relations: r, nodes, executable } = context;
  // An update is one event, in the place of its read.
  const members = nodes.filter(({ event }) => !(isWrite(event) && event.pair >= 0));
  const [sb, sameLocation, updates, unordered] = [r.empty(), r.empty(), r.empty(), r.empty()];
  const inclusive = members.some(scopeOf) ? r.empty() : undefined;
  for (let i = 0; i < members.length; i++) {
    const a = members[i];
    if (a.event.pair >= 0) r.add(updates, a.id, a.id);
    if (isRead(a.event) && has(a.event, Annotation.unordered)) r.add(unordered, a.id, a.id);
    for (let j = i; j < members.length; j++) {
      const b = members[j];
      if (a.thread === b.thread && a !== b) r.add(sb, a.id, b.id);
      if (overlap(a.event, b.event)) r.addBothWays(sameLocation, a.id, b.id);
      if (inclusive !== undefined && areInclusive(a, b, executable.placement)) r.addBothWays(inclusive, a.id, b.id);
    }
  }
  const sbApart = r.difference(sb, sameLocation);
  const [hasUpdates, hasUnordered] = [!r.isEmpty(updates), !r.isEmpty(unordered)];
  const hasOneSpace = members.some((node) => scopeOf(node)?.isOneSpace);
  // In the view of all memory, a `-one-as` operation orders nothing.
  const views = (hasOneSpace ? [false, true, undefined] : [undefined]).map((perWorkgroup) =>
    viewOf(context, members, variant, perWorkgroup),
  );
  const scoped = (relation: Relation): Relation =>
    inclusive === undefined ? relation : r.intersection(relation, inclusive);

  const within = ({ space }: View, relation: Relation): Relation =>
    space === undefined ? relation : r.sequence(space, relation);

  const happensBefore = ({ publish, receive }: View, rf: Relation): Relation => {
    if (r.isEmpty(publish) || r.isEmpty(receive)) return sb;
    const link = scoped(rf);
    const releaseSequence = hasUpdates ? r.sequence(publish, r.star(r.sequence(link, updates))) : publish;
    return r.plusWith(sb, scoped(r.sequence(releaseSequence, link, receive)));
  };

  const hasSeqCstOrder = (view: View, hb: Relation, overwritten: Relation, seenOrder: Relation): boolean => {
    const { sequential, sequentialFences: fences } = view;
    const step = variant.ordersSeqCstByAllOfHb
      ? r.union(hb, overwritten)
      : r.union(sb, r.intersection(hb, sameLocation), overwritten, r.sequence(sbApart, hb, sbApart));
    if (r.isEmpty(fences)) return r.acyclic(scoped(r.sequence(sequential, step, sequential)));
    const [fromFence, toFence] = [r.sequence(fences, hb), r.sequence(hb, fences)];
    const byAccess = r.sequence(r.union(sequential, fromFence), step, r.union(sequential, toFence));
    const byFence = r.union(r.sequence(fromFence, fences), r.sequence(fromFence, seenOrder, toFence));
    return r.acyclic(scoped(r.union(byAccess, byFence)));
  };

  const broken = ({ rf, co, fr }: History): Rule | undefined => {
    if (variant.isSequentiallyConsistent) return r.acyclic(r.union(sb, rf, co, fr)) ? undefined : interleaving;
    // An unordered read has no place in coherence order. It only may not read a write that happens-before hides.
    const stale = hasUnordered ? r.difference(fr, r.sequence(unordered, fr)) : fr;
    const overwritten = r.union(co, stale);
    const ordered = hasUnordered ? r.difference(rf, r.sequence(rf, unordered)) : rf;
    // Where each update follows its source directly, as the machine has it, this is already transitive.
    const seenOrder = r.union(ordered, overwritten, r.sequence(overwritten, ordered));
    if (variant.checksAtomicity && !r.acyclic(seenOrder)) return atomicity;
    for (let i = 0; i < views.length; i++) {
      const view = views[i];
      const hb = happensBefore(view, rf);
      if (!r.irreflexive(hb)) return order;
      if (!r.neverReturns(within(view, seenOrder), hb)) return coherence;
      if (
        hasUnordered &&
        hidesSource(hb, within(view, r.sequence(rf, unordered)), within(view, r.sequence(unordered, fr)), co)
      )
        return coherence;
      if (view.sequentialCount > 1 && !hasSeqCstOrder(view, hb, within(view, overwritten), within(view, seenOrder)))
        return seqCst;
    }
    return undefined;
  };

  const hidesSource = (hb: Relation, rf: Relation, fr: Relation, co: Relation): boolean => {
    if (!r.neverReturns(rf, hb)) return true;
    if (!r.isEmpty(r.intersection(rf, r.sequence(r.intersection(hb, co), hb)))) return true;
    // Every write hides the initial value.
    const readsInitial = (read: Node): boolean => !members.some(({ id }) => r.has(rf, id, read.id));
    const missed = r.sequence(fr, hb);
    return members.some((read) => r.has(missed, read.id, read.id) && readsInitial(read));
  };

  const findRaces = raceFinder(context, members, variant.racesAreUndefined);
  const races: Axioms["races"] =
    findRaces &&
    (({ rf }) => {
      const hb = views.map((view) => happensBefore(view, rf));
      return findRaces((a, b) => r.has(hb[hasOneSpace && isPerWorkgroup(a) ? 1 : 0], a.id, b.id));
    });
  return { broken, races };
}
