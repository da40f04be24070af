/** Everything about one choice of paths that no step changes, in the form that the steps need. */
import { type Event, has, isAccess, isWrite, Mark } from "../event.js";
import { cutIntoFragments, fragmentsOf } from "../fragments.js";
import type { Extent } from "../image.js";
import { derivedFrom, type Guard, type Path } from "../path.js";
import { indicesIn } from "../value.js";
import type { GlobalOrderModel } from "./rules.js";
import { waitsOf } from "./waits.js";

/** From when `read` and `store` are done until `until` is, no other thread may write the fragment. */
export interface Pin {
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
  readonly stores: number[];
  waits: number[];
  /** The write that takes effect in this read's step. */
  writeHalf: Access | undefined;
  readonly blockedBy: Pin[];
  /** The steps of other threads that do not commute with it. */
  readonly conflicts: number[];
  /** The slots of the reads that a write's value needs. */
  readonly inputs: readonly number[];
  readonly guards: Guard[];
  /** A read's result is needed until these slots are final. */
  readonly neededBy: number[];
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
  const fragments = cutIntoFragments(paths);
  const accesses: (Access | undefined)[] = [];
  const steps: Access[] = [];
  const pins: Pin[] = [];
  const bases: number[] = [];
  const reads = paths.map((path, thread) => {
    const base = accesses.length;
    const waits = derivedFrom(path, model, () => waitsOf(path, model));
    bases.push(base);
    const own: Access[] = [];
    for (const event of path.events) {
      const access = isAccess(event) ? accessOf(event, thread, base, path, waits[event.index], fragments) : undefined;
      accesses.push(access);
      if (!access) continue;
      const previous = own.at(-1);
      if (model.updatesInOneStep && access.writes && has(event, Mark.update) && previous) {
        previous.writeHalf = access;
        previous.waits = [...previous.waits, ...access.waits.filter((slot) => slot !== previous.slot)];
      } else steps.push(access);
      if (!access.writes) for (const fragment of access.fragments) access.stores.push(lastStoreTo(fragment, own));
      own.push(access);
    }
    for (const { inputs, slot } of own) for (const input of inputs) accesses[input]?.neededBy.push(slot);
    for (const guard of path.guards) {
      for (const read of guard.reads) {
        accesses[base + read]?.guards.push(guard);
        for (const other of guard.reads) accesses[base + read]?.neededBy.push(base + other);
      }
    }
    const ownReads = own.filter((access) => !access.writes);
    addPins(ownReads, own, model, pins);
    return ownReads;
  });
  for (const step of steps) {
    const writes = step.writes || step.writeHalf !== undefined;
    for (const other of steps) {
      const clashes = other.thread !== step.thread && (writes || other.writes || other.writeHalf !== undefined);
      if (clashes && sharesFragment(step, other)) step.conflicts.push(other.slot);
    }
    for (const pin of pins) {
      if (writes && pin.thread !== step.thread && step.fragments.includes(pin.fragment)) step.blockedBy.push(pin);
    }
  }
  return { fragments, accesses, steps, reads, bases };
}

const nothing: readonly number[] = [];

function accessOf(
  event: Event,
  thread: number,
  base: number,
  path: Path,
  waits: readonly number[],
  fragments: readonly Extent[],
): Access {
  const writes = isWrite(event);
  const inputs =
    writes && event.value.needs !== 0n ? indicesIn(event.value.needs).map((index) => base + index) : nothing;
  return {
    slot: base + event.index,
    thread,
    base,
    event,
    writes,
    fragments: fragmentsOf(event, fragments),
    stores: [],
    waits: waits.map((index) => base + index),
    writeHalf: undefined,
    blockedBy: [],
    conflicts: [],
    inputs,
    guards: [],
    neededBy: [],
    isObserved: path.observedReads.includes(event.index),
  };
}

function sharesFragment(a: Access, b: Access): boolean {
  for (const fragment of a.fragments) if (b.fragments.includes(fragment)) return true;
  return false;
}

function lastStoreTo(fragment: number, earlier: readonly Access[]): number {
  for (let i = earlier.length - 1; i >= 0; i--) {
    if (earlier[i].writes && earlier[i].fragments.includes(fragment)) return earlier[i].slot;
  }
  return -1;
}

function addPins(reads: readonly Access[], own: readonly Access[], model: GlobalOrderModel, pins: Pin[]): void {
  for (const read of reads) {
    const { thread, slot, event } = read;
    for (let part = 0; part < read.fragments.length; part++) {
      const fragment = read.fragments[part];
      const store = read.stores[part];
      // Coherence: two reads may swap only if they see the same write.
      for (const earlier of reads) {
        if (earlier === read) break;
        const isUnordered =
          earlier.stores[earlier.fragments.indexOf(fragment)] === store && !read.waits.includes(earlier.slot);
        if (isUnordered) pins.push({ thread, fragment, read: slot, store, until: earlier.slot });
      }
      // Atomicity: no other thread's write comes between the halves of a pair.
      if (event.pair < 0 || read.writeHalf) continue;
      const until = read.base + event.pair;
      const isLifted =
        model.ownStoreLiftsPin &&
        own.some(
          (other) => other.writes && other.slot > slot && other.slot < until && other.fragments.includes(fragment),
        );
      if (!isLifted) pins.push({ thread, fragment, read: slot, store, until });
    }
  }
}
