/** An execution graph: events in program order, each read with its source, and each location's writes in coherence order. */

import { Annotation, type Event } from "./event.js";
import type { Extent } from "./image.js";
import type { Setting } from "./setting.js";

/** For each thread, how many of its events are included. A short one includes none of the later threads'. */
export type Clock = readonly number[];

export const noEvents: Clock = [];

export const includes = (clock: Clock, { thread, index }: GraphEvent): boolean =>
  thread < clock.length && clock[thread] > index;

/** It is one of the two where that includes the other. */
export function joined(a: Clock, b: Clock): Clock {
  let result: number[] | undefined;
  for (let i = 0; i < b.length && a !== b; i++) {
    if (b[i] <= (i < a.length ? a[i] : 0)) continue;
    result ??= a.slice();
    while (result.length < i) result.push(0);
    result[i] = b[i];
  }
  return result ?? a;
}

export function including(clock: Clock, thread: number, count: number): Clock {
  const result = clock.slice();
  while (result.length < thread) result.push(0);
  result[thread] = count;
  return result;
}

/** What a thread does in one step of the graph: a fence, or an access to one location. */
export interface Action {
  readonly event: Event;
  /** The events of a path that has it. */
  readonly events: readonly Event[];
  /** The indices of the earlier events that it waits for, once a model has worked them out. */
  waits: readonly number[] | undefined;
}

/** Bytes that every access covers whole or not at all. */
export class Location implements Extent {
  /** In coherence order, from the initial value on. */
  readonly writes: GraphEvent[] = [];
  /** In the order that they were added. */
  readonly accesses: GraphEvent[] = [];

  constructor(
    readonly address: number,
    readonly size: number,
    readonly id: number,
  ) {}
}

export class GraphEvent {
  /** A write's place in its location's list. */
  position = 0;
  /** A read's source, or the read of an update or exclusive pair. */
  source: GraphEvent | undefined = undefined;
  /** The other threads' events that happen before it, where the model has that order. */
  hb = noEvents;
  /** Those that it follows through program order and reads-from. */
  porf = noEvents;
  /** The same with itself, once another thread has read it. */
  reach: Clock | undefined = undefined;
  /** What a thread that acquires from this write comes to happen after. */
  released = noEvents;
  /** The same for the thread's last release fence, and what its next acquire fence would gain. */
  fenced = noEvents;
  acquirable = noEvents;
  /** How many reads of other threads take this write. */
  readers = 0;
  wasPromised = false;
  /** The thread that this write starts, or -1. */
  starts = -1;
  /** For a walk over the graph, the last one that met it. */
  metIn = 0;

  constructor(
    /** -1 for an initial value. */
    readonly thread: number,
    /** Its place in its thread, or -1 while it is only promised. */
    public index: number,
    public action: Action,
    readonly location: Location | undefined,
    readonly writes: boolean,
    /** The number of what it reads or writes. */
    readonly value: number,
    /** How many events had been added before it. */
    readonly stamp: number,
  ) {}

  get annotations(): number {
    return this.action.event.annotations;
  }

  /** The position of the write, or of the read's source. */
  get rank(): number {
    return this.writes ? this.position : (this.source?.position ?? 0);
  }
}

export const happensBefore = (a: GraphEvent, b: GraphEvent): boolean =>
  a.thread === b.thread ? a.index < b.index : includes(b.hb, a);

/** In the IR, whether an event synchronises with every thread, and so cannot race with another that does. */
export const isSystemAtomic = ({ annotations, detail }: Event): boolean =>
  (annotations & Annotation.atomic) !== 0 && detail === undefined;

export interface Graph {
  readonly threads: readonly (readonly GraphEvent[])[];
  readonly executable: Setting & { readonly threads: readonly unknown[] };
  /** False only if no event is annotated as sequential. */
  readonly hasSequentialEvents: boolean;
  /** A number that no event has been met in. */
  newWalk(): number;
}

/**
 * What a memory system tells the search over execution graphs, which itself keeps only coherence and atomicity. The
 * machine has the last word on each execution, so these may allow too much, which costs time, but never too little.
 */
export interface GraphRules {
  /** Sets the clocks of an event that has just been added after `previous`, where the model has happens-before. */
  readonly synchronise?: (event: GraphEvent, previous: GraphEvent | undefined) => void;
  /** False if the graph is forbidden, given that it was not before an access that is not last in coherence order. */
  readonly admits: (graph: Graph, latest: GraphEvent) => boolean;
  /** True if a write cannot take effect before an earlier read of its thread, so that the two make no load buffering. */
  readonly keepsOrder: (read: Action, write: Action) => boolean;
}
