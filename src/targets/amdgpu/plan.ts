/** All that the AMDGPU machine knows before a run: operations, queues, cells of memory, and the layout of a state. */
import { type Event, isAccess, overlap } from "../../semantics/program/event.js";
import { contains } from "../../semantics/program/fragments.js";
import type { Extent } from "../../semantics/program/image.js";
import type { Guard, Path } from "../../semantics/program/path.js";
import { bitOf } from "../../semantics/values/value.js";
import type { Placement } from "../../syntax/program.js";
import { isLds } from "./addresses.js";
import type { AccessDetail, Cache, Counter, FenceDetail } from "./events.js";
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

export interface Access {
  readonly kind: "access";
  readonly thread: number;
  readonly event: Event;
  /** Zero before it is issued, minus its place in its queue while it is there, and positive once it is performed. */
  readonly slot: number;
  readonly reads: boolean;
  readonly write: Event | undefined;
  readonly counter: Counter;
  readonly cache: Cache | undefined;
  readonly cell: Cell;
  readonly queue: Queue;
  /** The others of its queue that it may not pass. */
  readonly blockers: Access[];
  readonly guards: readonly Guard[];
  /** Unless its result is observed, the accesses that need it. */
  readonly users: Access[];
  /** The reads that it is a user of, whose results may be forgotten after it. */
  readonly lastUses: Access[];
}

export interface Queue {
  readonly name: string;
  readonly accesses: Access[];
}

export type Fence = FenceDetail & {
  readonly thread: number;
  readonly event: Event;
  /** The accesses that must have left their queues. */
  readonly awaited: Access[];
};

export type Operation = Access | Fence;

export interface GpuThread extends Placement {
  readonly operations: Operation[];
  /** The other threads of its wavefront. */
  readonly siblings: readonly number[];
  /** The access of each event that reads. */
  readonly readers: Access[];
  /** A number for each of its caches. */
  readonly caches: { readonly unit: number; readonly array: number };
}

/** A state starts with each thread's number of operations issued. */
export interface GpuPlan {
  readonly threads: readonly GpuThread[];
  readonly accesses: readonly Access[];
  readonly cells: readonly Cell[];
  readonly queues: readonly Queue[];
  readonly width: number;
  /** Whether an entry of a vector queue may pass one of another wavefront. */
  readonly passesOtherWavefronts: boolean;
}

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

function fillWaits(threads: readonly GpuThread[], accesses: readonly Access[]): void {
  for (const { operations, wavefront } of threads) {
    for (const wait of operations) {
      if (wait.kind !== "wait") continue;
      for (const [counter, remaining] of Object.entries(wait.remaining)) {
        const counted = accesses.filter(
          (access) => access.counter === counter && threads[access.thread].wavefront === wavefront,
        );
        const own = counted.filter(({ thread, event }) => thread === wait.thread && event.index < wait.event.index);
        const inOrder = remaining > 0 ? own.filter(({ cache }) => cache !== "scalar") : own;
        wait.awaited.push(
          ...inOrder.slice(0, inOrder.length - remaining),
          ...counted.filter(({ thread }) => thread !== wait.thread),
        );
      }
    }
  }
}

export function planOf(paths: readonly Path[], placement: readonly Placement[], chip: Chip): GpuPlan {
  const cells = cellsOf(paths);
  const queues = new Map<string, Queue>();
  const accesses: Access[] = [];
  const threads = paths.map((path, thread): GpuThread => {
    const place = placement[thread] ?? { wavefront: thread, workgroup: thread, agent: 0 };
    const unit = chip.isCuMode ? place.workgroup : place.wavefront;
    const operations: Operation[] = [];
    const readers: Access[] = [];
    for (const event of path.events) {
      if (event.kind === "fence") operations.push({ thread, event, awaited: [], ...(event.detail as FenceDetail) });
      const cell = isAccess(event) && cells.find((each) => contains(each, event));
      const reads = event.kind === "read";
      if (!cell || (!reads && event.pair >= 0)) continue;
      const name = isLds(event.address) ? `LDS queue of wavefront ${place.wavefront}` : `vector queue of CU ${unit}`;
      const queue = queues.get(name) ?? { name, accesses: [] };
      const { counter, cache } = event.detail as AccessDetail;
      const access: Access = {
        kind: "access",
        thread,
        event,
        slot: paths.length + accesses.length,
        reads,
        write: reads ? path.events[event.pair] : event,
        counter,
        cache,
        cell,
        queue,
        blockers: [],
        guards: path.guards.filter((guard) => guard.reads.includes(event.index)),
        users: [],
        lastUses: [],
      };
      queues.set(name, queue);
      readers[event.index] = access;
      for (const list of [accesses, operations, queue.accesses, cell.accesses]) list.push(access);
      if (cache) cell.cached.push(access);
    }
    fillUses(path, operations);
    const siblings = [...paths.keys()].filter(
      (other) => other !== thread && placement[other]?.wavefront === place.wavefront,
    );
    const { wavefront, workgroup, agent } = place;
    return {
      wavefront,
      workgroup,
      agent,
      operations,
      siblings,
      readers,
      caches: { unit: 2 * unit, array: 2 * place.workgroup + 1 },
    };
  });
  fillWaits(threads, accesses);
  const passesOtherWavefronts = chip.generation >= 10;
  for (const access of accesses) {
    const isForeign = ({ thread }: Access): boolean => threads[thread].wavefront !== threads[access.thread].wavefront;
    const blocks = (other: Access): boolean =>
      isLds(access.event.address) || overlap(access.event, other.event) || (!passesOtherWavefronts && isForeign(other));
    access.blockers.push(...access.queue.accesses.filter((other) => other !== access && blocks(other)));
  }
  let width = paths.length + accesses.length;
  for (const cell of cells) {
    cell.slot = width;
    width += 2 + (cell.cached.length > 0 ? cell.accesses.filter(({ write }) => write).length : 0);
    const cachesOf = ({ thread }: Access): number[] => {
      const { unit, array } = threads[thread].caches;
      return chip.generation >= 10 ? [unit, array] : [unit];
    };
    for (const cache of new Set(cell.cached.flatMap(cachesOf))) {
      const loads = cell.cached.filter((load) => cachesOf(load).includes(cache));
      cell.floors.push({ cache, slot: width++, loads, isPolled: loads.some((load) => repeats(paths, load)) });
    }
  }
  return { threads, accesses, cells, queues: [...queues.values()], width, passesOtherWavefronts };
}
