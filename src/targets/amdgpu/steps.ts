/** The steps of the AMDGPU machine, which `docs/models/amdgpu.md` lists: issue, wait, invalidate and perform. */
import { overlap } from "../../semantics/event.js";
import { contains, overlaid, partOf } from "../../semantics/fragments.js";
import type { Image } from "../../semantics/image.js";
import type { State } from "../../semantics/machine.js";
import type { Path } from "../../semantics/path.js";
import { evaluate, type Value } from "../../semantics/value.js";
import { ValueTable } from "../../semantics/value-table.js";
import type { Access, Cell, Fence, GpuPlan, Operation } from "./plan.js";

export const isQueued = (state: State, { slot }: Access): boolean => state[slot] < 0;
export const isPerformed = (state: State, { slot }: Access): boolean => state[slot] > 0;
const isAhead = (state: State, other: Access, access: Access): boolean =>
  state[other.slot] < 0 && state[other.slot] > state[access.slot];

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
    return state[thread] > 0 && next !== undefined && next.kind !== "barrier";
  }

  canIssue(state: State, operation: Operation): boolean {
    const { threads } = this.plan;
    const { wavefront } = threads[operation.thread];
    for (let other = 0; other < threads.length; other++) {
      if (other !== operation.thread && threads[other].wavefront === wavefront && this.isRunning(state, other))
        return false;
    }
    if (operation.kind === "wait") return !operation.awaited.some((access) => isQueued(state, access));
    return operation.kind !== "barrier" || this.haveAllArrived(state, operation);
  }

  /** A thread that has ended holds no one back. One that spins for ever does, unless the other would just end too. */
  private haveAllArrived(state: State, { thread }: Fence): boolean {
    const { threads } = this.plan;
    const arrivals = (of: number): number =>
      threads[of].operations.filter(({ kind }, i) => kind === "barrier" && i <= state[of]).length;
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

  issue(state: State, operation: Operation): State {
    const next = state.slice();
    next[operation.thread]++;
    if (operation.kind === "access") {
      let place = 1;
      for (const other of operation.queue.accesses) if (isQueued(state, other)) place++;
      next[operation.slot] = -place;
    } else if (operation.kind === "invalidate") {
      const { caches } = this.plan.threads[operation.thread];
      for (const cell of this.plan.cells) {
        const floor = cell.floors.get(operation.cache === "unit" ? caches.unit : caches.array);
        const fresh = operation.refill ? cell.floors.get(caches.array) : cell.slot;
        if (floor !== undefined && fresh !== undefined) next[floor] = Math.max(state[floor], state[fresh]);
      }
    }
    return next;
  }

  isBlocked(state: State, access: Access): boolean {
    return access.blockers.some((other) => isAhead(state, other, access));
  }

  /** The queued store that a blocked load without `glc` may take its value from. */
  forwarder(state: State, load: Access): Access | undefined {
    const { threads } = this.plan;
    const ahead = load.cache === "unit" ? load.blockers.filter((other) => isAhead(state, other, load)) : [];
    const isPassable = (other: Access): boolean =>
      !other.reads &&
      overlap(other.event, load.event) &&
      (this.plan.passesOtherWavefronts || threads[other.thread].wavefront === threads[load.thread].wavefront);
    const youngest = ahead.every(isPassable) ? ahead.sort((a, b) => state[a.slot] - state[b.slot]).at(0) : undefined;
    return youngest && contains(youngest.event, load.event) ? youngest : undefined;
  }

  /** The index of the oldest value that an access can see. */
  floorOf(state: State, { cell, cache, thread }: Access): number {
    if (!cache) return state[cell.slot];
    const { unit, array } = this.plan.threads[thread].caches;
    const floorIn = (which: number): number => state[cell.floors.get(which) ?? cell.slot];
    return cache === "scalar" ? 0 : cache === "unit" ? floorIn(unit) : Math.max(floorIn(unit), floorIn(array));
  }

  /** The states after a queued access. Choice `n` of a load reads the value that is `n` writes old. */
  perform(state: State, access: Access): (State | undefined)[] {
    const { cell, event } = access;
    if (this.isBlocked(state, access)) {
      const store = this.forwarder(state, access);
      if (!store) return [];
      const stored = this.valueIn(state, store.thread, store.event.value);
      return [this.complete(state, access, partOf(stored, store.event, event, false), 0)];
    }
    const results: (State | undefined)[] = [];
    for (let index = state[cell.slot], floor = this.floorOf(state, access); index >= floor; index--) {
      results.push(
        this.complete(
          state,
          access,
          access.reads ? partOf(this.valueAt(state, cell, index), cell, event, false) : 0n,
          index,
        ),
      );
    }
    return results;
  }

  private complete(state: State, access: Access, result: bigint, seen: number): State | undefined {
    const { cell, slot, thread, write } = access;
    const { readers, caches } = this.plan.threads[thread];
    const next = state.slice();
    for (const other of access.queue.accesses) if (next[other.slot] < state[slot]) next[other.slot]++;
    next[slot] = 1 + this.values.idOf(result);
    for (const { condition, reads } of access.guards) {
      const isKnown = reads.every((read) => isPerformed(next, readers[read]));
      if (isKnown && this.valueIn(next, thread, condition) === 0n) return undefined;
    }
    if (write) {
      const bits = overlaid(this.valueAt(state, cell), cell, this.valueIn(next, thread, write.value), write, false);
      if (cell.cached.length > 0) next[cell.slot]++;
      next[cell.slot + 1 + next[cell.slot]] = this.values.idOf(bits);
    }
    if (!access.isKept) next[slot] = 1;
    for (const [cache, floor] of cell.floors) {
      const isOwn = access.cache !== "scalar" && (cache === caches.unit || cache === caches.array);
      if (isOwn) next[floor] = Math.max(next[floor], write ? next[cell.slot] : seen);
    }
    if (next[cell.slot] > 0 && cell.cached.every((load) => isPerformed(next, load))) this.forgetOldValues(next, cell);
    return next;
  }

  /** Once no load can see them, old values only tell states apart. */
  private forgetOldValues(state: State, { slot, floors }: Cell): void {
    const last = slot + 1 + state[slot];
    state[slot + 1] = state[last];
    state.fill(0, slot + 2, last + 1);
    state[slot] = 0;
    for (const floor of floors.values()) state[floor] = 0;
  }
}
