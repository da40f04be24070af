/** Everything about one choice of paths that no step changes, in the form that the steps need. */
import { Annotation, type Event, has, isAccess, isWrite, overlap } from "../../program/event.js";
import { cutIntoFragments, fragmentsOf } from "../../program/fragments.js";
import type { Extent } from "../../program/image.js";
import { derivedFrom, type Guard, type Path } from "../../program/path.js";
import { empty, plus } from "../../program/short-list.js";
import { indicesIn } from "../../values/value.js";
import type { GlobalOrderModel } from "./rules.js";
import { waitsOf } from "./waits.js";

/** From when `read` and `store` are done until `until` is, no other thread may write the fragment. */
export interface LocationLock {
  readonly thread: number;
  readonly fragment: number;
  readonly read: number;
  readonly store: number;
  readonly until: number;
}

/** Events are numbered across threads, and a state has a slot for each. */
export interface Access {
  readonly slot: number;
  readonly thread: number;
  /** The slot of its thread's first event. */
  readonly base: number;
  readonly event: Event;
  readonly writes: boolean;
  readonly fragments: readonly number[];
  /** For each fragment of a read, the slot of the thread's last earlier store to it, or -1. */
  readonly stores: readonly number[];
  waits: readonly number[];
  /** The write that takes effect in this read's step. */
  writeHalf: Access | undefined;
  blockedBy: readonly LocationLock[];
  /** The steps of other threads that do not commute with it. */
  conflicts: readonly number[];
  /** The slots of the reads that a write's value needs. */
  readonly inputs: readonly number[];
  guards: readonly Guard[];
  /** A read's result is needed until these slots are final. */
  neededBy: readonly number[];
  readonly isObserved: boolean;
}

export interface GlobalPlan {
  readonly fragments: readonly Extent[];
  /** By slot. A fence has none. */
  readonly accesses: readonly (Access | undefined)[];
  /** The accesses that are steps: all but the second halves of one-step updates. */
  readonly steps: readonly Access[];
  /** For each thread, its reads and the slot of its first event. */
  readonly reads: readonly (readonly Access[])[];
  readonly bases: readonly number[];
}

export function planOf(paths: readonly Path[], model: GlobalOrderModel): GlobalPlan {
  const plan: OpenPlan = { fragments: cutIntoFragments(paths), accesses: [], steps: [], reads: [], bases: [] };
  const locks: LocationLock[] = [];
  for (let thread = 0; thread < paths.length; thread++) addThread(plan, paths[thread], thread, model, locks);
  const { steps } = plan;
  for (let i = 0; i < steps.length; i++) {
    const step = steps[i];
    const writes = step.writes || step.writeHalf !== undefined;
    for (let j = 0; j < steps.length; j++) {
      const other = steps[j];
      const clashes = other.thread !== step.thread && (writes || other.writes || other.writeHalf !== undefined);
      if (clashes && overlap(step.event, other.event)) step.conflicts = plus(step.conflicts, other.slot);
    }
    for (let j = 0; writes && j < locks.length; j++) {
      const lock = locks[j];
      if (lock.thread !== step.thread && step.fragments.includes(lock.fragment))
        step.blockedBy = plus(step.blockedBy, lock);
    }
  }
  return plan;
}

interface OpenPlan extends GlobalPlan {
  readonly accesses: (Access | undefined)[];
  readonly steps: Access[];
  readonly reads: Access[][];
  readonly bases: number[];
}

function addThread(plan: OpenPlan, path: Path, thread: number, model: GlobalOrderModel, locks: LocationLock[]): void {
  const { accesses, steps, fragments } = plan;
  const { events, guards } = path;
  const base = accesses.length;
  const waits = derivedFrom(path, model, waitsOf);
  const own: Access[] = [];
  const reads: Access[] = [];
  for (let i = 0; i < events.length; i++) {
    const event = events[i];
    const access = isAccess(event) ? accessOf(event, thread, base, path, waits[i], fragments, own) : undefined;
    accesses.push(access);
    if (!access) continue;
    if (model.updatesInOneStep && access.writes && has(event, Annotation.update) && own.length > 0) {
      const previous = own[own.length - 1];
      previous.writeHalf = access;
      for (const slot of access.waits) if (slot !== previous.slot) previous.waits = plus(previous.waits, slot);
    } else steps.push(access);
    for (let j = 0; j < access.inputs.length; j++) needs(accesses[access.inputs[j]], access.slot);
    if (!access.writes) reads.push(access);
    own.push(access);
  }
  for (const guard of guards) {
    for (const index of guard.reads) {
      const read = accesses[base + index];
      if (read) read.guards = plus(read.guards, guard);
      for (const other of guard.reads) needs(read, base + other);
    }
  }
  addLocks(reads, own, model, locks);
  plan.bases.push(base);
  plan.reads.push(reads);
}

function needs(read: Access | undefined, slot: number): void {
  if (read) read.neededBy = plus(read.neededBy, slot);
}

function shifted(indices: readonly number[], base: number): readonly number[] {
  let slots: readonly number[] = empty;
  for (let i = 0; i < indices.length; i++) slots = plus(slots, base + indices[i]);
  return slots;
}

function accessOf(
  event: Event,
  thread: number,
  base: number,
  path: Path,
  waits: readonly number[],
  all: readonly Extent[],
  earlier: readonly Access[],
): Access {
  const writes = isWrite(event);
  const fragments = fragmentsOf(event, all);
  let stores: readonly number[] = empty;
  for (let i = 0; !writes && i < fragments.length; i++) stores = plus(stores, lastStoreTo(fragments[i], earlier));
  return {
    slot: base + event.index,
    thread,
    base,
    event,
    writes,
    fragments,
    stores,
    waits: shifted(waits, base),
    writeHalf: undefined,
    blockedBy: empty,
    conflicts: empty,
    inputs: writes && event.value.bits === undefined ? shifted(indicesIn(event.value.needs), base) : empty,
    guards: empty,
    neededBy: empty,
    isObserved: !writes && path.observedReads.includes(event.index),
  };
}

function lastStoreTo(fragment: number, earlier: readonly Access[]): number {
  for (let i = earlier.length - 1; i >= 0; i--) {
    if (earlier[i].writes && earlier[i].fragments.includes(fragment)) return earlier[i].slot;
  }
  return -1;
}

function addLocks(
  reads: readonly Access[],
  own: readonly Access[],
  model: GlobalOrderModel,
  locks: LocationLock[],
): void {
  for (let i = 0; i < reads.length; i++) {
    const read = reads[i];
    const { thread, slot, event } = read;
    for (let part = 0; part < read.fragments.length; part++) {
      const fragment = read.fragments[part];
      const store = read.stores[part];
      // Coherence: two reads may swap only if they see the same write.
      for (let j = 0; j < i; j++) {
        const earlier = reads[j];
        const isUnordered =
          earlier.stores[earlier.fragments.indexOf(fragment)] === store && !read.waits.includes(earlier.slot);
        if (isUnordered && !model.letsReadsSwap?.(earlier.event, event))
          locks.push({ thread, fragment, read: slot, store, until: earlier.slot });
      }
      // Atomicity: no other thread's write comes between the halves of a pair.
      if (event.pair < 0 || read.writeHalf) continue;
      const until = read.base + event.pair;
      const isLifted =
        model.ownStoreLiftsLock &&
        own.some(
          (other) => other.writes && other.slot > slot && other.slot < until && other.fragments.includes(fragment),
        );
      if (!isLifted) locks.push({ thread, fragment, read: slot, store, until });
    }
  }
}
