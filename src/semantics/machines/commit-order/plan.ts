/** Everything about one choice of paths that no step changes. An access has a part for each fragment that it covers. */

import { Annotation, type Event, has, isAccess, isWrite } from "../../program/event.js";
import { cutIntoFragments, fragmentsOf } from "../../program/fragments.js";
import type { Extent } from "../../program/image.js";
import type { Guard, Path } from "../../program/path.js";
import type { Setting } from "../../program/setting.js";
import { empty, plus } from "../../program/short-list.js";
import { indicesIn } from "../../values/value.js";
import type { CommitOrderModel, Node } from "./model.js";

export interface SubAccess {
  readonly id: number;
  readonly thread: number;
  readonly event: Event;
  /** Its event's node in the axioms. */
  readonly node: number;
  readonly fragment: number;
  readonly writes: boolean;
  /** All the parts of its event, itself among them. */
  readonly siblings: SubAccess[];
  /** The parts that must be done first. */
  readonly waits: readonly number[];
  /** The thread's other parts on the fragment, which bound its place in coherence order. */
  neighbours: readonly SubAccess[];
  /** The other half of its update or exclusive pair, on this fragment. */
  partner: SubAccess | undefined;
  /** The write of an update, which goes directly after its source and stays there. */
  isUpdate: boolean;
  readonly isUnordered: boolean;
  /** On the last part of a read, the guards that need the read. */
  guards: readonly Guard[];
}

export interface Location extends Extent {
  parts: readonly SubAccess[];
  writes: readonly SubAccess[];
  /** The writes of exclusive pairs. */
  exclusives: readonly SubAccess[];
  /** Where its list of committed writes starts in a state. The word before holds their number. */
  list: number;
}

export interface CommitPlan {
  readonly parts: readonly SubAccess[];
  readonly locations: readonly Location[];
  readonly nodes: readonly Node[];
  /** For each thread and event, its parts. */
  readonly partsOf: readonly (readonly (readonly SubAccess[])[])[];
  readonly width: number;
}

export function planOf(paths: readonly Path[], model: CommitOrderModel, placement?: Setting["placement"]): CommitPlan {
  const locations = cutIntoFragments(paths).map(
    ({ address, size }): Location => ({ address, size, parts: empty, writes: empty, exclusives: empty, list: 0 }),
  );
  const parts: SubAccess[] = [];
  const nodes: Node[] = [];
  const partsOf = paths.map(({ events, guards }, thread) => {
    const base = nodes.length;
    const own = new Array<readonly SubAccess[]>(events.length).fill(empty);
    for (let index = 0; index < events.length; index++) {
      const event = events[index];
      nodes.push({ id: base + index, thread, event });
      if (!isAccess(event)) continue;
      const writes = isWrite(event);
      const isUpdate = writes && has(event, Annotation.update);
      const fragments = fragmentsOf(event, locations);
      const siblings = new Array<SubAccess>(fragments.length);
      for (let i = 0; i < fragments.length; i++) {
        siblings[i] = {
          id: parts.length,
          thread,
          event,
          node: base + (isUpdate && model.mergesUpdates ? event.pair : index),
          fragment: fragments[i],
          writes,
          siblings,
          waits: i > 0 ? [parts.length - 1] : awaited(event, own, model),
          neighbours: empty,
          partner: undefined,
          isUpdate,
          isUnordered: !writes && has(event, Annotation.unordered),
          guards: empty,
        };
        join(siblings[i], locations[fragments[i]]);
        parts.push(siblings[i]);
      }
      own[index] = siblings;
    }
    for (const guard of guards) {
      for (const read of guard.reads) {
        const last = own[read].at(-1);
        if (last) last.guards = plus(last.guards, guard);
      }
    }
    return own;
  });
  const { areCoherent } = model;
  if (areCoherent) for (const location of locations) loosen(location, (a, b) => areCoherent(a, b, placement));
  let width = 2 * parts.length;
  for (let i = 0; i < locations.length; i++) {
    locations[i].list = width + 1;
    width += 1 + locations[i].writes.length;
  }
  return { parts, locations, nodes, partsOf, width };
}

const andLastOf = (waits: readonly number[], parts: readonly SubAccess[]): readonly number[] =>
  parts.length > 0 ? plus(waits, parts[parts.length - 1].id) : waits;

/** An access waits for its address and for earlier branches; a write for its value too. The latest is first. */
function awaited(event: Event, own: readonly (readonly SubAccess[])[], model: CommitOrderModel): readonly number[] {
  let waits = isWrite(event) && has(event, Annotation.update) ? andLastOf(empty, own[event.pair]) : empty;
  if (model.commitsInProgramOrder) {
    for (let i = event.index - 1; i >= 0; i--) waits = andLastOf(waits, own[i]);
    return waits;
  }
  let mask = event.addressDependencies | event.addressPick | event.controlDependencies | event.controlPick;
  if (isWrite(event)) mask |= event.dataDependencies | event.dataPick | event.value.needs;
  const earlier = indicesIn(mask);
  for (let i = earlier.length - 1; i >= 0; i--) waits = andLastOf(waits, own[earlier[i]]);
  return waits;
}

function join(part: SubAccess, location: Location): void {
  // The thread's own parts are the last ones.
  for (let i = location.parts.length - 1; i >= 0 && location.parts[i].thread === part.thread; i--) {
    const other = location.parts[i];
    if (!part.isUnordered && !other.isUnordered) {
      part.neighbours = plus(part.neighbours, other);
      other.neighbours = plus(other.neighbours, part);
    }
    if (other.event.pair !== part.event.index) continue;
    other.partner = part;
    part.partner = other;
    if (!part.isUpdate) location.exclusives = plus(location.exclusives, part);
  }
  location.parts = plus(location.parts, part);
  if (part.writes) location.writes = plus(location.writes, part);
}

/** Frees the parts that partial coherence does not bind. A thread's own writes keep their order in any case. */
function loosen({ parts, writes }: Location, areCoherent: (a: SubAccess, b: SubAccess) => boolean): void {
  const isCoherent = (part: SubAccess): boolean => writes.every((write) => areCoherent(part, write));
  const isTotal = writes.every(isCoherent);
  const loose = parts.filter((part) => !isTotal || !isCoherent(part));
  if (loose.length === 0) return;
  for (const part of parts) {
    const isLoose = loose.includes(part);
    part.isUpdate &&= !isLoose;
    part.neighbours = part.neighbours.filter(
      (other) => (part.writes && other.writes) || !(isLoose || loose.includes(other)),
    );
  }
}
