/**
 * Watches a growing graph for races and misuse of the heap. What it finds is only a suspicion, which the machine then
 * judges. It also verifies what the shortcuts for loops have assumed of the accesses that they drop.
 */
import { needsLife } from "../../ir/lifetimes.js";
import { Annotation, type Event, type Instruction, needsValue } from "../../program/event.js";
import { contains } from "../../program/fragments.js";
import { type GraphEvent, includes, isSystemAtomic, type Location, noEvents } from "../../program/graph.js";
import { type Extent, isOnHeap, Plan, threadAt } from "../../program/image.js";
import type { Allocation, Path } from "../../program/path.js";
import { empty } from "../../program/short-list.js";
import { restart } from "../../symbolic/restart.js";
import { isMadeByFree, reachOf } from "../target-heap.js";
import type { Execution } from "./execution.js";
import type { GraphFacts } from "./facts.js";
import { Lifetimes } from "./lifetimes.js";
import type { Memory } from "./memory.js";
import type { StepNode } from "./thread-tree.js";

/** Kinds of access. The first four have a bit for a write and one for being non-atomic. */
const [writing, plain, freeing, repeating, telling] = [1, 2, 4, 5, 6];

/** What one location has met in all executions so far. Each number is a set of threads, and is indexed by a kind. */
interface Usage {
  /** The threads that have dropped an iteration with such an access. */
  readonly dropped: number[];
  /** The threads with an event that such an access has followed from, without happening after it. */
  readonly unordered: number[];
  mayRace: boolean;
  hasRaced: boolean;
  /** The sizes of the atomic accesses, which are powers of two. */
  atomicSizes: number;
}

/** The instructions to blame. One that two threads run can be at fault alone, and with itself too. */
export type Suspicion = readonly [Instruction, Instruction?];

const kindOf = (event: Event): number => (event.kind === "write" ? writing : 0) | (isSystemAtomic(event) ? 0 : plain);

export class Faults {
  private readonly usages: Usage[] = [];
  private readonly repeated: Location[] = [];
  private readonly heap: Location[] = [];
  /** As `Usage.unordered`, for the blocks that the IR has freed in any execution. */
  private readonly freed = new Map<string, { readonly block: Extent; readonly unordered: number }>();
  /** The latest additions last, as in the graph. */
  private readonly suspected: { readonly size: number; readonly suspicion: Suspicion }[] = [];
  private readonly lifetimes: Lifetimes;

  constructor(
    private readonly execution: Execution,
    private readonly memory: Memory,
    private readonly facts: GraphFacts,
    private readonly racesCount: boolean,
  ) {
    this.lifetimes = new Lifetimes(execution);
  }

  private usageOf(location: Location): Usage {
    const { usages } = this;
    while (usages.length <= location.id) {
      const next = this.memory.locations[usages.length];
      usages.push({
        dropped: [0, 0, 0, 0, 0, 0, 0],
        unordered: [0, 0, 0, 0, 0],
        mayRace: false,
        hasRaced: false,
        atomicSizes: 0,
      });
      if (isOnHeap(next.address)) this.heap.push(next);
    }
    return usages[location.id];
  }

  /** A number that grows with what all executions so far have shown. */
  get knowledge(): number {
    const sets = [
      ...this.usages.flatMap(({ dropped, unordered, hasRaced }) => [...dropped, ...unordered, +hasRaced]),
      ...[...this.freed.values()].map(({ unordered }) => unordered),
    ];
    return sets.reduce((sum, threads) => sum + (threads >>> 0), 0);
  }

  /** Forgets what the graph has lost. */
  shrink(): void {
    const { suspected, execution } = this;
    while (suspected.length > 0 && suspected[suspected.length - 1].size > execution.size) suspected.pop();
    this.lifetimes.shrink();
  }

  private suspect(first: GraphEvent, second?: GraphEvent): void {
    const suspicion = [first.action.event.instruction, second?.action.event.instruction] as const;
    this.suspected.push({ size: this.execution.size, suspicion });
  }

  private isUnwritten(read: Event, thread: number, source: GraphEvent): boolean {
    return (
      source.thread < 0 &&
      !this.execution.executable.racesGiveUndef &&
      needsValue(read, thread) &&
      !!this.memory.data[source.value].open
    );
  }

  /** Looks at an event that has just been added. */
  watch(added: GraphEvent): void {
    const { location, thread, action } = added;
    const { event } = action;
    if (!location) {
      if (event.kind === "free") this.watchFree(added);
      return;
    }
    const usage = this.usageOf(location);
    const kind = kindOf(event);
    if ((action as StepNode).isRepeat && !this.repeated.includes(location)) this.repeated.push(location);
    usage.unordered[!this.racesCount && isFreeing(added) ? freeing : kind] |= unorderedThreads(added);
    if (this.racesCount && location.address >= Plan.threads) {
      const isStray = needsLife(location.address, thread) && !this.lifetimes.objectAt(event, added);
      if (isStray || (!added.writes && this.isUnwritten(event, thread, added.source as GraphEvent)))
        this.suspect(added);
    }
    if (this.racesCount && event.annotations & Annotation.atomic) {
      usage.atomicSizes |= event.size;
      if (usage.atomicSizes !== event.size && location.accesses.some((other) => differInSize(other, event)))
        this.suspect(added);
    }
    usage.mayRace ||= this.racesCount && (kind & plain) !== 0;
    if (!usage.mayRace) return;
    if (kind & plain) this.disturb(location);
    const { accesses } = location;
    for (let i = 0; i < accesses.length; i++) {
      const other = accesses[i];
      if (other.thread === thread || other.index < 0 || includes(added.hb, other)) continue;
      const both = kind | kindOf(other.action.event);
      if (both !== (writing | plain)) continue;
      usage.hasRaced = true;
      this.suspect(other, added);
    }
  }

  private watchFree(free: GraphEvent): void {
    const block = this.lifetimes.end(free);
    if (!block) {
      this.suspect(free);
      return;
    }
    for (const use of this.lifetimes.lateFor(free, this.memory.within(block))) this.suspect(use, free);
    const key = `${block.address} ${block.size}`;
    this.freed.set(key, { block, unordered: (this.freed.get(key)?.unordered ?? 0) | unorderedThreads(free) });
    for (const cursor of this.execution.cursors)
      if (cursor?.kind === "read" && contains(block, cursor.location)) this.disturb(cursor.location);
  }

  /** A read that waits here, and is left out of the graph, could be in a fault with what has just been added. */
  private disturb(location: Location): void {
    const { contended } = this.facts;
    if (this.execution.isAwaited(location) && contended.size < contended.add(location.address).size) throw restart;
  }

  /** Whether a read that only waits may be left out, since it can be in no fault. */
  mayWait(thread: number, read: Event, location: Location): boolean {
    if (!this.racesCount) {
      const block = isOnHeap(location.address) && this.blockOf(location, read);
      return block === false || (block !== undefined && !this.isFreed(block));
    }
    const hb = this.execution.lastOf(thread)?.hb ?? noEvents;
    if (location.address >= Plan.threads) {
      if (needsLife(location.address, thread) && !this.lifetimes.objectAt(read, { thread, hb })) return false;
      if (this.isUnwritten(read, thread, location.writes[0]) && this.execution.lowest(thread, location) === 0)
        return false;
    }
    if (!isSystemAtomic(read) || read.annotations & Annotation.unordered) return false;
    const { contended } = this.facts;
    if (contended.size > 0 && contended.has(location.address)) return false;
    return (
      !this.usageOf(location).mayRace ||
      location.accesses.every(
        (other) =>
          other.thread === thread || isSystemAtomic(other.action.event) || (other.index >= 0 && includes(hb, other)),
      )
    );
  }

  private pathOf(thread: number): Path | undefined {
    return this.execution.cursors[thread]?.segment.path;
  }

  private blockAt(address: number): Allocation | undefined {
    return isOnHeap(address)
      ? this.pathOf(threadAt(address))?.blocks.find((block) => block.address === address)
      : undefined;
  }

  private blockOf(location: Location, access: Event): Allocation | undefined {
    const blocks = this.pathOf(threadAt(location.address))?.blocks ?? empty;
    for (let i = 0; i < blocks.length; i++) if (contains(reachOf(blocks[i], access), access)) return blocks[i];
    return undefined;
  }

  private isFreed({ address, isGone }: Allocation): boolean {
    return (
      isGone ||
      this.execution.cursors.some((cursor) => cursor?.segment.path.frees.some((free) => free.address === address))
    );
  }

  /** What may be wrong with the graph as it stands. */
  suspicions(): readonly Suspicion[] {
    if (!this.racesCount) return this.onTargetHeap();
    return this.suspected.length === 0 ? empty : this.suspected.map(({ suspicion }) => suspicion);
  }

  private onTargetHeap(): Suspicion[] {
    const found: Instruction[] = [];
    for (const location of this.heap) {
      for (const access of location.accesses) {
        const block = this.blockOf(location, access.action.event);
        const before = access.writes ? location.writes[access.position - 1] : access.source;
        if (!isFreeing(access) && (!block || block.isGone || (before && before.thread >= 0 && isFreeing(before))))
          found.push(access.action.event.instruction);
      }
    }
    const frees = this.execution.cursors.flatMap((cursor) => cursor?.segment.path.frees ?? empty);
    for (const [i, { address, instruction }] of frees.entries()) {
      const block = this.blockAt(address);
      if (!block || block.isGone || frees.findIndex((free) => free.address === address) < i) found.push(instruction);
    }
    return found.map((instruction) => [instruction]);
  }

  /** Notes an access of an iteration that would be dropped, and tells whether one such iteration must be kept. */
  mayFault(thread: number, access: Event, isTelling: boolean): boolean {
    const locations = this.memory.locationsOf(access);
    const isRepeat = access.kind === "write" && access.pair < 0 && !access.isLocking;
    for (const location of locations) {
      const { dropped } = this.usageOf(location);
      dropped[kindOf(access)] |= 1 << thread;
      if (isRepeat) dropped[repeating] |= 1 << thread;
      if (isTelling) dropped[telling] |= 1 << thread;
    }
    return locations.some(({ address }) => this.facts.exposed.has(address));
  }

  /** The most repeated stores of one thread that directly follow another thread's write. */
  countInterleavedRepeats(): number {
    const counts: number[] = [];
    let most = 0;
    for (const { writes } of this.repeated) {
      for (let position = 3; position < writes.length; position++) {
        const { thread, action } = writes[position];
        if (writes[position - 1].thread === thread || !(action as StepNode).isRepeat) continue;
        counts[thread] = (counts[thread] ?? 0) + 1;
        most = Math.max(most, counts[thread]);
      }
    }
    return most;
  }

  /**
   * An access of a dropped iteration is in the graph while its thread stands still, so it meets whatever does not follow
   * from the thread's going on. This restarts the search if it could be in a fault with something that does, or
   * if it could read `undef`, which shows only once the thread goes on.
   */
  verifyDropped(): void {
    const { exposed } = this.facts;
    const before = exposed.size;
    for (const [id, { dropped, unordered, hasRaced }] of this.usages.entries()) {
      for (const free of this.freed.values())
        if (contains(free.block, this.memory.locations[id])) unordered[freeing] |= free.unordered;
      const meets = (own: number, other: number): boolean => (dropped[own] & unordered[other]) !== 0;
      const kinds = [0, writing, plain, writing | plain];
      const isExposed = kinds.some(
        (own) =>
          meets(own, freeing) ||
          ((own & writing) !== 0 && (meets(repeating, own) || meets(telling, own))) ||
          (this.racesCount && kinds.some((other) => (own | other) === (writing | plain) && meets(own, other))),
      );
      const readsUndef = hasRaced && this.execution.executable.racesGiveUndef && (dropped[0] | dropped[plain]) !== 0;
      if (isExposed || readsUndef) exposed.add(this.memory.locations[id].address);
    }
    if (exposed.size > before) throw restart;
  }
}

/** The IR gives that no meaning, and the machine says so. */
const differInSize = ({ action: { event } }: GraphEvent, atomic: Event): boolean =>
  (event.annotations & Annotation.atomic) !== 0 && event.size !== atomic.size;

const isFreeing = ({ writes, action }: GraphEvent): boolean =>
  writes && isMadeByFree((action as StepNode).segment.path, action.event.index);

/** The other threads that have an event which this one follows from, but does not happen after. */
function unorderedThreads({ porf, hb, thread }: GraphEvent): number {
  let threads = 0;
  for (let other = 0; other < porf.length; other++)
    if (other !== thread && porf[other] > (other < hb.length ? hb[other] : 0)) threads |= 1 << other;
  return threads;
}
