/** All that the AMDGPU machine knows before a run: operations, queues, cells of memory, and the layout of a state. */
import { type Event, isAccess, overlap } from "../../semantics/program/event.js";
import { contains } from "../../semantics/program/fragments.js";
import type { Extent } from "../../semantics/program/image.js";
import type { Guard, Path } from "../../semantics/program/path.js";
import { bitOf } from "../../semantics/values/value.js";
import type { Placement } from "../../syntax/program.js";
import { isLds } from "./addresses.js";
import { type AccessDetail, type Cache, type Counter, cacheLevels, type FenceDetail } from "./events.js";
import type { Chip } from "./processors.js";

/** A slot with the index of a cell's oldest value that a cache might still hold. */
export interface Floor {
  readonly cache: number;
  readonly slot: number;
  /** The loads that it can matter to. */
  readonly loads: readonly Access[];
  /** Whether one of them repeats for ever, so that it matters to the end. */
  readonly isPolled: boolean;
}

/** Bytes that overlapping accesses tie together, and that a cache holds as one. */
export interface Cell extends Extent {
  readonly accesses: Access[];
  /** The loads that a cache can answer. */
  readonly cached: Access[];
  /** The slot with the index of its last value. Its values follow, oldest first. */
  slot: number;
  readonly floors: Floor[];
}

/** What waits in a queue until it is performed. */
interface Queued {
  readonly thread: number;
  readonly event: Event;
  /** Zero before it is issued, minus its place in its queue while it is there, and positive once it is performed. */
  readonly slot: number;
  readonly counter: Counter;
  readonly queue: Queue;
  /** The others of its queue that it may not pass. */
  readonly blockers: Entry[];
  /** The caches of its thread that it brings up to date. */
  readonly passed: readonly number[];
}

export interface WriteBack extends Queued {
  readonly kind: "write-back";
  readonly reaches: Cache;
}

export interface Access extends Queued {
  readonly kind: "access";
  readonly reads: boolean;
  readonly write: Event | undefined;
  readonly cache: AccessDetail["cache"];
  /** That cache of its thread, and the nearer ones. */
  readonly sources: readonly number[];
  readonly cell: Cell;
  readonly guards: readonly Guard[];
  /** Unless its result is observed, the accesses that need it. */
  readonly users: Access[];
  /** The reads that it is a user of, whose results may be forgotten after it. */
  readonly lastUses: Access[];
}

export type Entry = Access | WriteBack;

export interface Queue {
  readonly name: string;
  readonly entries: Entry[];
}

export type Fence = Exclude<FenceDetail, { kind: "write-back" }> & {
  readonly thread: number;
  readonly event: Event;
  /** The entries that must have left their queues. */
  readonly awaited: Entry[];
};

export type Operation = Entry | Fence;

export interface GpuThread extends Placement {
  readonly operations: Operation[];
  /** The other threads of its wavefront. */
  readonly siblings: readonly number[];
  /** The access of each event that reads. */
  readonly readers: Access[];
  /** A number for each of its caches. */
  readonly caches: Readonly<Record<Cache, number>>;
}

/** A state starts with each thread's number of operations issued. */
export interface GpuPlan {
  readonly threads: readonly GpuThread[];
  readonly entries: readonly Entry[];
  /** The accesses that a cache can answer. */
  readonly cached: readonly Access[];
  readonly cells: readonly Cell[];
  readonly queues: readonly Queue[];
  readonly width: number;
  /** Whether an entry of a vector queue may pass one of another wavefront. */
  readonly passesOtherWavefronts: boolean;
  /** The caches that the chip has, nearest first. */
  readonly levels: readonly Cache[];
}

/** A cache's number tells its level, and which of that level's it is. */
const cacheNumber = (level: Cache, owner: number): number => cacheLevels.length * owner + cacheLevels.indexOf(level);
export const levelOf = (cache: number): Cache => cacheLevels[cache % cacheLevels.length];
export const ownerOf = (cache: number): number => Math.floor(cache / cacheLevels.length);

/** Whether an operation is in the iteration that its thread ends by repeating. */
export function repeats(paths: readonly Path[], { thread, event }: Operation): boolean {
  const { ending } = paths[thread];
  return ending.kind === "wait" && event.index >= ending.from;
}

function cellsOf(paths: readonly Path[]): Cell[] {
  const cells: Cell[] = [];
  for (const { address, size } of paths
    .flatMap(({ events }) => events.filter(isAccess))
    .sort((a, b) => a.address - b.address)) {
    const last = cells.at(-1);
    const joins = last && address < last.address + last.size;
    if (joins) cells[cells.length - 1] = { ...last, size: Math.max(last.size, address + size - last.address) };
    else cells.push({ address, size, accesses: [], cached: [], slot: 0, floors: [] });
  }
  return cells;
}

function fillUses({ observedReads }: Path, operations: readonly Operation[]): void {
  const accesses = operations.filter((operation) => operation.kind === "access");
  for (const read of accesses) {
    const { index } = read.event;
    if (!read.reads || observedReads.includes(index)) continue;
    for (const user of accesses) {
      const isGuarded = user.guards.some(({ reads }) => reads.includes(index));
      if (user !== read && !isGuarded && ((user.write?.value.needs ?? 0n) & bitOf(index)) === 0n) continue;
      read.users.push(user);
      user.lastUses.push(read);
    }
  }
}

function fillWaits(threads: readonly GpuThread[], entries: readonly Entry[]): void {
  for (const { operations, wavefront } of threads) {
    for (const wait of operations) {
      if (wait.kind !== "wait") continue;
      for (const [counter, remaining] of Object.entries(wait.remaining)) {
        const counted = entries.filter(
          (entry) => entry.counter === counter && threads[entry.thread].wavefront === wavefront,
        );
        const own = counted.filter(({ thread, event }) => thread === wait.thread && event.index < wait.event.index);
        const inOrder =
          remaining > 0 ? own.filter((entry) => entry.kind !== "access" || entry.cache !== "scalar") : own;
        wait.awaited.push(
          ...inOrder.slice(0, inOrder.length - remaining),
          ...counted.filter(({ thread }) => thread !== wait.thread),
        );
      }
    }
  }
}

/** Whether an entry must wait for another that is ahead of it in their queue. */
function waitsFor({ threads, passesOtherWavefronts }: GpuPlan, entry: Entry, other: Entry): boolean {
  if (
    entry.kind === "access" &&
    other.kind === "access" &&
    (isLds(entry.event.address) || overlap(entry.event, other.event))
  )
    return true;
  const isForeign = threads[other.thread].wavefront !== threads[entry.thread].wavefront;
  return isForeign ? !passesOtherWavefronts : entry.kind === "write-back";
}

/** Gives each cell its slots after the first `start`, and returns the width of a state. */
function layOut(
  cells: readonly Cell[],
  start: number,
  cachesOf: (thread: number) => readonly number[],
  paths: readonly Path[],
  chip: Chip,
): number {
  let width = start;
  const firstKeeper = chip.keepsStores ? cacheLevels.indexOf(chip.keepsStores) : cacheLevels.length;
  // What such a cache holds can reach any load, by a write-back.
  const keepsStores = (cache: number): boolean => cacheLevels.indexOf(levelOf(cache)) >= firstKeeper;
  for (const cell of cells) {
    const { cached, accesses } = cell;
    cell.slot = width;
    width += 2;
    if (cached.length === 0) continue;
    width += accesses.filter(({ write }) => write).length;
    const caches = new Set<number>();
    for (const { thread, cache } of accesses)
      for (const each of cachesOf(thread)) if (cache || keepsStores(each)) caches.add(each);
    for (const cache of caches) {
      const loads = keepsStores(cache) ? cached : cached.filter(({ thread }) => cachesOf(thread).includes(cache));
      cell.floors.push({ cache, slot: width++, loads, isPolled: loads.some((load) => repeats(paths, load)) });
    }
  }
  return width;
}

export function planOf(paths: readonly Path[], placement: readonly Placement[], chip: Chip): GpuPlan {
  const cells = cellsOf(paths);
  const levels = cacheLevels.filter((level) => chip.caches[level]);
  const queues = new Map<string, Queue>();
  const queueNamed = (name: string): Queue => {
    const queue = queues.get(name) ?? { name, entries: [] };
    queues.set(name, queue);
    return queue;
  };
  const entries: Entry[] = [];
  const chains: number[][] = [];
  const threads = paths.map((path, thread): GpuThread => {
    const { wavefront, workgroup, agent } = placement[thread] ?? { wavefront: thread, workgroup: thread, agent: 0 };
    const unit = chip.isCuMode ? workgroup : wavefront;
    const caches = {
      unit: cacheNumber("unit", unit),
      array: cacheNumber("array", workgroup),
      agent: cacheNumber("agent", agent),
      memory: cacheNumber("memory", 0),
    };
    const chain = levels.map((level) => caches[level]);
    chains.push(chain);
    const upTo = (level: AccessDetail["cache"]): readonly number[] =>
      level === "scalar" ? [] : level ? chain.slice(0, levels.indexOf(level) + 1) : chain;
    const vectorQueue = `vector queue of CU ${unit}`;
    const operations: Operation[] = [];
    const readers: Access[] = [];
    const add = (entry: Entry): void => {
      for (const list of [entries, operations, entry.queue.entries]) list.push(entry);
    };
    for (const event of path.events) {
      const slot = paths.length + entries.length;
      if (event.kind === "fence") {
        const detail = event.detail as FenceDetail;
        if (detail.kind !== "write-back") operations.push({ thread, event, awaited: [], ...detail });
        else
          add({
            thread,
            event,
            slot,
            queue: queueNamed(vectorQueue),
            blockers: [],
            passed: upTo(detail.reaches),
            ...detail,
          });
      }
      const cell = isAccess(event) && cells.find((each) => contains(each, event));
      const reads = event.kind === "read";
      if (!cell || (!reads && event.pair >= 0)) continue;
      const { counter, cache, reaches } = event.detail as AccessDetail;
      const access: Access = {
        kind: "access",
        thread,
        event,
        slot,
        reads,
        write: reads ? path.events[event.pair] : event,
        counter,
        cache,
        sources: upTo(cache),
        passed: upTo(cache === "scalar" ? cache : reaches),
        cell,
        queue: queueNamed(isLds(event.address) ? `LDS queue of wavefront ${wavefront}` : vectorQueue),
        blockers: [],
        guards: path.guards.filter((guard) => guard.reads.includes(event.index)),
        users: [],
        lastUses: [],
      };
      add(access);
      readers[event.index] = access;
      cell.accesses.push(access);
      if (cache) cell.cached.push(access);
    }
    fillUses(path, operations);
    const siblings = [...paths.keys()].filter((other) => other !== thread && placement[other]?.wavefront === wavefront);
    return { wavefront, workgroup, agent, operations, siblings, readers, caches };
  });
  fillWaits(threads, entries);
  const plan = {
    threads,
    entries,
    cached: cells.flatMap(({ cached }) => cached),
    cells,
    queues: [...queues.values()],
    width: layOut(cells, paths.length + entries.length, (thread) => chains[thread], paths, chip),
    passesOtherWavefronts: chip.generation >= 10,
    levels,
  };
  for (const entry of entries)
    for (const other of entry.queue.entries)
      if (other !== entry && waitsFor(plan, entry, other)) entry.blockers.push(other);
  return plan;
}
