/** The rule of `ir/lifetimes.ts`, for a graph that grows one event at a time. */

import { needsLife } from "../../ir/lifetimes.js";
import { frameEnd } from "../../program/event.js";
import { type GraphEvent, happensBefore, type Location } from "../../program/graph.js";
import { type Extent, isOnHeap, threadAt } from "../../program/image.js";
import { isWithin } from "../../program/objects.js";
import type { Allocation } from "../../program/path.js";
import { empty } from "../../program/short-list.js";
import type { Execution } from "./execution.js";

/** A thread at some point of its run: just after an event, or at its start. */
type Point = Pick<GraphEvent, "thread" | "hb">;

export class Lifetimes {
  /** The latest additions last, as in the graph. */
  private readonly frees: GraphEvent[] = [];

  constructor(private readonly execution: Execution) {}

  shrink(): void {
    const { frees, execution } = this;
    while (frees.length > 0 && frees[frees.length - 1].stamp >= execution.size) frees.pop();
  }

  private objectsOf(thread: number, address: number): readonly Allocation[] {
    const path = this.execution.cursors[thread]?.segment.path;
    return (isOnHeap(address) ? path?.blocks : path?.locals) ?? empty;
  }

  /** Only a block that has been freed can be another thread's than the one in whose heap it lies. */
  private ownersOf(address: number): Iterable<number> {
    return this.frees.length > 0 && isOnHeap(address) ? this.execution.cursors.keys() : [threadAt(address)];
  }

  /** The object that a thread may access here, if its life has begun and no end of it is in the graph. */
  objectAt(access: Extent, { thread, hb }: Point): Allocation | undefined {
    const { threads, executable } = this.execution;
    for (const owner of this.ownersOf(access.address)) {
      const objects = this.objectsOf(owner, access.address);
      const seen =
        owner === thread ? Number.POSITIVE_INFINITY : (threads[owner]?.[hb[owner] - 1]?.action.event.index ?? -1);
      for (let i = objects.length - 1; i >= 0; i--) {
        const object = objects[i];
        if (isWithin(object, access, executable) && object.from <= seen && !this.hasEnded(object, owner)) return object;
      }
    }
    return undefined;
  }

  private hasEnded({ address, from, isGone }: Allocation, owner: number): boolean {
    const { frees } = this;
    for (let i = 0; i < frees.length && !isGone; i++) {
      if (frees[i].action.event.address !== address) continue;
      const last = this.execution.threads[owner].findLast(({ action }) => action.event.index < from);
      if (!last || !(last === frees[i] || happensBefore(frees[i], last))) return true;
    }
    return isGone === true;
  }

  /** Notes a free that has just been added, and gives the object whose life it ends, unless it has none to end. */
  end(free: GraphEvent): Allocation | undefined {
    const { address, index } = free.action.event;
    const local = this.objectsOf(free.thread, address).findLast((own) => own.address === address && own.from <= index);
    const object = isOnHeap(address) ? this.objectAt({ address, size: 0 }, free) : local;
    this.frees.push(free);
    return object?.address === address && (isOnHeap(address) || free.action.event.detail === frameEnd)
      ? object
      : undefined;
  }

  /** The accesses that a free should have waited for. */
  lateFor(free: GraphEvent, locations: readonly Location[]): GraphEvent[] {
    return locations.flatMap(({ accesses, address }) =>
      accesses.filter((use) => use.index >= 0 && needsLife(address, use.thread) && !happensBefore(use, free)),
    );
  }
}
