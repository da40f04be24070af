/** The steps of the AMDGPU machine, which `docs/models/amdgpu.md` lists: issue, wait, invalidate, perform and write back. */
import { Annotation, has, overlap } from "../../semantics/program/event.js";
import { contains, overlaid, partOf } from "../../semantics/program/fragments.js";
import type { Image } from "../../semantics/program/image.js";
import type { State } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { evaluate, type Value } from "../../semantics/values/value.js";
import { ValueTable } from "../../semantics/values/value-table.js";
import {
  type Access,
  type Cell,
  type Entry,
  type Fence,
  type Floor,
  type GpuPlan,
  type Operation,
  repeats,
  type WriteBack,
} from "./plan.js";

export const isQueued = (state: State, { slot }: Entry): boolean => state[slot] < 0;
export const isPerformed = (state: State, { slot }: Entry): boolean => state[slot] > 0;
const isAhead = (state: State, other: Entry, entry: Entry): boolean =>
  state[other.slot] < 0 && state[other.slot] > state[entry.slot];

function leaveQueue(state: State, { queue, slot }: Entry, result: number): void {
  for (const other of queue.entries) if (state[other.slot] < state[slot]) state[other.slot]++;
  state[slot] = 1 + result;
}

function floorSlot({ floors }: Cell, cache: number): number | undefined {
  for (const floor of floors) if (floor.cache === cache) return floor.slot;
  return undefined;
}

/** The highest floor of some caches. */
function highestFloor(state: State, { floors }: Cell, caches: readonly number[]): number {
  let highest = 0;
  for (const { cache, slot } of floors) if (state[slot] > highest && caches.includes(cache)) highest = state[slot];
  return highest;
}

function raiseFloors(state: State, { floors }: Cell, caches: readonly number[], index: number): void {
  for (const { cache, slot } of floors) if (state[slot] < index && caches.includes(cache)) state[slot] = index;
}

/** The cells of which a cache that a write-back goes through has a newer value than the one that it ends in. */
export const dirtyCells = (state: State, cells: readonly Cell[], { passed }: WriteBack): Cell[] =>
  cells.filter((cell) => highestFloor(state, cell, passed) > highestFloor(state, cell, passed.slice(-1)));

/** An update of a stale value leaves alone the bytes that it does not change, since their write-back comes later. */
function withChangedBytes(last: bigint, old: bigint, written: bigint): bigint {
  let changed = 0n;
  for (let byte = 0xffn, rest = old ^ written; rest > 0n; byte <<= 8n, rest >>= 8n) if (rest & 0xffn) changed |= byte;
  return (last & ~changed) | (written & changed);
}

function isAnyLeft(state: State, loads: readonly Access[]): boolean {
  for (const load of loads) if (!isPerformed(state, load)) return true;
  return false;
}

const matters = (state: State, { isPolled, loads }: Floor): boolean => isPolled || isAnyLeft(state, loads);

/** Drops the values and floors that no load can still see, since they would only tell equal states apart. */
function forgetUnseen(state: State, { slot, floors, cached }: Cell): void {
  const last = state[slot];
  let oldest = cached.some((load) => load.cache === "scalar" && !isPerformed(state, load)) ? 0 : last;
  for (const floor of floors) if (matters(state, floor)) oldest = Math.min(oldest, state[floor.slot]);
  for (const floor of floors) state[floor.slot] = matters(state, floor) ? state[floor.slot] - oldest : 0;
  for (let index = 0; index <= last && oldest > 0; index++)
    state[slot + 1 + index] = index + oldest > last ? 0 : state[slot + 1 + index + oldest];
  state[slot] = last - oldest;
}

export class GpuSteps {
  private readonly values = new ValueTable();

  constructor(
    private readonly plan: GpuPlan,
    private readonly paths: readonly Path[],
    private readonly image: Image,
  ) {}

  initial(): State {
    const state = new Int32Array(this.plan.width);
    for (const { slot, address, size } of this.plan.cells)
      state[slot + 1] = this.values.idOf(this.image.load(address, size));
    return state;
  }

  nextOf(state: State, thread: number): Operation | undefined {
    return this.plan.threads[thread].operations[state[thread]];
  }

  resultOf(state: State, { slot }: Access): bigint {
    return this.values.bitsOf(Math.max(0, state[slot] - 1));
  }

  valueIn(state: State, thread: number, value: Value): bigint {
    return value.bits ?? evaluate(value, (event) => this.resultOf(state, this.plan.threads[thread].readers[event]));
  }

  /** One of a cell's values; by default the last, which is that in L2 or LDS. */
  valueAt(state: State, { slot }: Cell, index = state[slot]): bigint {
    return this.values.bitsOf(state[slot + 1 + index]);
  }

  /** The threads of a wavefront run one after another, and change places only at a barrier. */
  isRunning(state: State, thread: number): boolean {
    const next = this.nextOf(state, thread);
    return state[thread] > 0 && next !== undefined && !(next.kind === "barrier" && next.waits);
  }

  canIssue(state: State, operation: Operation): boolean {
    for (const other of this.plan.threads[operation.thread].siblings) if (this.isRunning(state, other)) return false;
    if (operation.kind === "wait") for (const access of operation.awaited) if (isQueued(state, access)) return false;
    return operation.kind !== "barrier" || !operation.waits || this.haveAllArrived(state, operation);
  }

  /** A thread that has ended holds no one back. One that spins for ever does, unless the other would just end too. */
  private haveAllArrived(state: State, { thread }: Fence): boolean {
    const { threads } = this.plan;
    const arrivals = (of: number): number =>
      threads[of].operations.filter(
        (each, i) => each.kind === "barrier" && each.arrives && i < state[of] + (each.waits ? 1 : 0),
      ).length;
    const hasEnded = (other: number): boolean =>
      !this.nextOf(state, other) &&
      (this.paths[other].ending.kind !== "wait" || this.paths[thread].ending.kind === "exit");
    const { workgroup, wavefront } = threads[thread];
    return threads.every(
      (place, other) =>
        place.workgroup !== workgroup ||
        place.wavefront === wavefront ||
        arrivals(other) >= arrivals(thread) ||
        hasEnded(other),
    );
  }

  /** Changes the state in place. */
  issue(state: State, operation: Operation): State {
    state[operation.thread]++;
    if (operation.kind === "access" || operation.kind === "write-back") {
      let place = 1;
      for (const other of operation.queue.entries) if (isQueued(state, other)) place++;
      state[operation.slot] = -place;
    } else if (operation.kind === "invalidate") {
      const { caches } = this.plan.threads[operation.thread];
      const invalidated = operation.caches.map((level) => caches[level]);
      const refills = operation.refill && [...invalidated, caches[operation.refill]];
      for (const cell of this.plan.cells) {
        if (cell.floors.length === 0) continue;
        raiseFloors(state, cell, invalidated, refills ? highestFloor(state, cell, refills) : state[cell.slot]);
        forgetUnseen(state, cell);
      }
    }
    return state;
  }

  isBlocked(state: State, entry: Entry): boolean {
    for (const other of entry.blockers) if (isAhead(state, other, entry)) return true;
    return false;
  }

  /** Changes the state in place. */
  writeBack(state: State, entry: WriteBack): State {
    leaveQueue(state, entry, 0);
    const outer = entry.passed.slice(this.plan.levels.indexOf("agent"));
    for (const cell of dirtyCells(state, this.plan.cells, entry)) {
      raiseFloors(state, cell, outer, highestFloor(state, cell, entry.passed));
      forgetUnseen(state, cell);
    }
    return state;
  }

  /** The queued store that a blocked load from its own unit's cache may take its value from. */
  forwarder(state: State, load: Access): Access | undefined {
    const { threads } = this.plan;
    const ahead =
      load.cache === "unit" && !has(load.event, Annotation.update)
        ? load.blockers.filter((other) => isAhead(state, other, load))
        : [];
    const isPassable = (other: Entry): other is Access =>
      other.kind === "access" &&
      !other.reads &&
      overlap(other.event, load.event) &&
      (this.plan.passesOtherWavefronts || threads[other.thread].wavefront === threads[load.thread].wavefront);
    const youngest = ahead.every(isPassable) ? ahead.sort((a, b) => state[a.slot] - state[b.slot]).at(0) : undefined;
    return youngest && contains(youngest.event, load.event) ? youngest : undefined;
  }

  /** The index of the oldest value that an access can see. */
  private floorOf(state: State, { cell, cache, sources }: Access): number {
    return cache ? highestFloor(state, cell, sources) : state[cell.slot];
  }

  /** At the end of a run: whether a cache that no waiting loop refreshes still has what a repeated load read. */
  staysStale(state: State, load: Access): boolean {
    const { cell, cache, event } = load;
    if (!cache || cache === "scalar") return cache === "scalar";
    const { threads, levels } = this.plan;
    const repeated = threads.flatMap(({ operations }) => operations.filter((each) => repeats(this.paths, each)));
    const { caches } = threads[load.thread];
    for (const level of levels.slice(levels.indexOf(cache))) {
      const floor = floorSlot(cell, caches[level]);
      // A store does not stay in a write-back cache for ever.
      if (floor === undefined || level === "memory") return false;
      const sharers = repeated.filter(({ thread }) => threads[thread].caches[level] === caches[level]);
      const refreshes = (each: Operation): boolean =>
        each.kind === "access"
          ? each.cell === cell && each.sources.length > levels.indexOf(level) + 1
          : each.kind === "invalidate" && each.caches.includes(level);
      if (sharers.some((each) => each.kind === "access" && each.cell === cell && !each.cache)) return false;
      if (sharers.some(refreshes)) continue;
      return partOf(this.valueAt(state, cell, state[floor]), cell, event, false) === this.resultOf(state, load);
    }
    return false;
  }

  /** The states after a queued access. Choice `n` of a load reads the value that is `n` writes old. */
  perform(state: State, access: Access, mayReuse: boolean): (State | undefined)[] {
    const { cell, event } = access;
    if (this.isBlocked(state, access)) {
      const store = this.forwarder(state, access);
      if (!store) return [];
      const stored = this.valueIn(state, store.thread, store.event.value);
      return [this.complete(state.slice(), access, partOf(stored, store.event, event, false), 0)];
    }
    const results: (State | undefined)[] = [];
    for (let index = state[cell.slot], floor = this.floorOf(state, access); index >= floor; index--) {
      const result = access.reads ? partOf(this.valueAt(state, cell, index), cell, event, false) : 0n;
      results.push(this.complete(mayReuse && index === floor ? state : state.slice(), access, result, index));
    }
    return results;
  }

  /** Changes the state in place. `seen` is the index of the value that the access read. */
  private complete(state: State, access: Access, result: bigint, seen: number): State | undefined {
    const { cell, thread, write } = access;
    const { readers } = this.plan.threads[thread];
    leaveQueue(state, access, this.values.idOf(result));
    for (const { condition, reads } of access.guards) {
      const isKnown = reads.every((read) => isPerformed(state, readers[read]));
      if (isKnown && this.valueIn(state, thread, condition) === 0n) return undefined;
    }
    if (write) {
      const [last, old] = [this.valueAt(state, cell), this.valueAt(state, cell, seen)];
      const written = overlaid(old, cell, this.valueIn(state, thread, write.value), write, false);
      const bits = last === old ? written : withChangedBytes(last, old, written);
      if (cell.cached.length > 0) state[cell.slot]++;
      state[cell.slot + 1 + state[cell.slot]] = this.values.idOf(bits);
    }
    for (const read of access.lastUses) {
      if (isPerformed(state, read) && !isAnyLeft(state, read.users)) state[read.slot] = 1;
    }
    raiseFloors(state, cell, access.passed, write ? state[cell.slot] : seen);
    if (cell.cached.length > 0) forgetUnseen(state, cell);
    return state;
  }
}
