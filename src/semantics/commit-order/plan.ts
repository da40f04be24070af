/** Everything about one choice of paths that no step changes. An access has a part for each fragment that it covers. */
import { type Event, has, isAccess, isWrite, Mark } from "../event.js";
import { cutIntoFragments, fragmentsOf } from "../fragments.js";
import type { Extent } from "../image.js";
import type { Guard, Path } from "../path.js";
import { indicesIn } from "../value.js";
import type { CommitOrderModel, Node } from "./model.js";

export interface Part {
  readonly id: number;
  readonly thread: number;
  readonly event: Event;
  /** Its event's node in the axioms. */
  readonly node: number;
  readonly fragment: number;
  readonly writes: boolean;
  /** All the parts of its event, itself among them. */
  readonly siblings: Part[];
  /** The parts that must be done first. */
  readonly waits: number[];
  /** The thread's other parts on the fragment, which bound its place in coherence order. */
  readonly neighbours: Part[];
  /** The other half of its update or exclusive pair, on this fragment. */
  partner: Part | undefined;
  /** The write of an update, which goes directly after its source and stays there. */
  readonly isUpdate: boolean;
  readonly isUnordered: boolean;
  /** On the last part of a read, the guards that need the read. */
  readonly guards: Guard[];
}

export interface Location extends Extent {
  readonly parts: Part[];
  readonly writes: Part[];
  /** The writes of exclusive pairs. */
  readonly exclusives: Part[];
  /** Where its list of committed writes starts in a state. The word before holds their number. */
  list: number;
}

export interface CommitPlan {
  readonly parts: readonly Part[];
  readonly locations: readonly Location[];
  readonly nodes: readonly Node[];
  /** For each thread and event, its parts. */
  readonly partsOf: readonly (readonly (readonly Part[])[])[];
  readonly width: number;
}

export function planOf(paths: readonly Path[], model: CommitOrderModel): CommitPlan {
  const locations = cutIntoFragments(paths).map(
    ({ address, size }): Location => ({ address, size, parts: [], writes: [], exclusives: [], list: 0 }),
  );
  const parts: Part[] = [];
  const nodes: Node[] = [];
  const partsOf = paths.map((path, thread) => {
    const base = nodes.length;
    const own: Part[][] = [];
    for (const event of path.events) {
      nodes.push({ id: base + event.index, thread, event });
      const siblings: Part[] = [];
      own.push(siblings);
      if (!isAccess(event)) continue;
      const writes = isWrite(event);
      const isUpdate = writes && has(event, Mark.update);
      for (const fragment of fragmentsOf(event, locations)) {
        const part: Part = {
          id: parts.length,
          thread,
          event,
          node: base + (isUpdate && model.mergesUpdates ? event.pair : event.index),
          fragment,
          writes,
          siblings,
          waits: siblings.length > 0 ? [parts.length - 1] : awaited(event, own, model),
          neighbours: [],
          partner: undefined,
          isUpdate,
          isUnordered: !writes && has(event, Mark.unordered),
          guards: [],
        };
        join(part, locations[fragment]);
        siblings.push(part);
        parts.push(part);
      }
    }
    for (const guard of path.guards) for (const read of guard.reads) own[read].at(-1)?.guards.push(guard);
    return own;
  });
  let width = 2 * parts.length;
  for (const location of locations) {
    location.list = width + 1;
    width += 1 + location.writes.length;
  }
  return { parts, locations, nodes, partsOf, width };
}

/** An access waits for its address and for earlier branches; a write for its value too. */
function awaited(event: Event, own: readonly (readonly Part[])[], model: CommitOrderModel): number[] {
  let mask = event.addressTaint | event.addressPick | event.controlTaint | event.controlPick;
  if (isWrite(event)) mask |= event.dataTaint | event.dataPick | event.value.needs;
  const earlier = model.commitsInProgramOrder
    ? own.slice(0, -1)
    : mask === 0n
      ? []
      : indicesIn(mask).map((index) => own[index]);
  if (isWrite(event) && has(event, Mark.update)) earlier.push(own[event.pair]);
  const waits: number[] = [];
  for (const parts of earlier) if (parts.length > 0) waits.push(parts[parts.length - 1].id);
  return waits.reverse();
}

function join(part: Part, location: Location): void {
  for (const other of location.parts) {
    if (other.thread !== part.thread) continue;
    if (!part.isUnordered && !other.isUnordered) {
      part.neighbours.push(other);
      other.neighbours.push(part);
    }
    if (other.event.pair !== part.event.index) continue;
    other.partner = part;
    part.partner = other;
    if (!part.isUpdate) location.exclusives.push(part);
  }
  location.parts.push(part);
  if (part.writes) location.writes.push(part);
}
