/** The one execution graph that a search builds up and takes down again, with each thread's place in its tree. */
import { Annotation } from "../../program/event.js";
import {
  type Action,
  type Clock,
  type Graph,
  GraphEvent,
  type GraphRules,
  includes,
  including,
  joined,
  type Location,
  noEvents,
} from "../../program/graph.js";
import type { Node } from "./thread-tree.js";

/** What an addition replaced. */
interface Undo {
  readonly event: GraphEvent;
  readonly cursor: Node | undefined;
  readonly since: number;
  readonly reach: Clock | undefined;
  readonly kind: "event" | "promise" | "fulfilment";
}

export const notDeferred = -1;
/** The `since` of a thread that goes no further. */
export const stuck = 2 ** 30;

export class Execution implements Graph {
  readonly threads: GraphEvent[][] = [];
  /** What followed each of those events in its thread's tree. */
  readonly sequels: Node[][] = [];
  /** What each thread does next, or nothing where it has not started. */
  readonly cursors: (Node | undefined)[] = [];
  /** For a thread whose read waits for a later write, the size of the graph when it last looked. */
  readonly since: number[] = [];
  /** The writes that are in coherence order before their threads have got to them. */
  readonly promises: GraphEvent[] = [];
  /** How many writes have been promised, whether or not they have been made since. */
  promised = 0;
  hasSequentialEvents = false;
  private readonly trail: Undo[] = [];
  private walks = 0;

  constructor(
    readonly executable: Graph["executable"],
    private readonly rules: GraphRules,
  ) {}

  get size(): number {
    return this.trail.length;
  }

  newWalk(): number {
    return ++this.walks;
  }

  start(thread: number, root: Node): void {
    while (this.threads.length <= thread) {
      this.threads.push([]);
      this.sequels.push([]);
      this.cursors.push(undefined);
      this.since.push(notDeferred);
    }
    this.cursors[thread] = root;
  }

  lastOf(thread: number): GraphEvent | undefined {
    const own = this.threads[thread];
    return own.length > 0 ? own[own.length - 1] : undefined;
  }

  /** By coherence, the position of the oldest write that a thread may read, or write after. */
  lowest(thread: number, { accesses }: Location): number {
    const hb = this.lastOf(thread)?.hb ?? noEvents;
    let lowest = 0;
    for (let i = 0; i < accesses.length; i++) {
      const access = accesses[i];
      if (access.index < 0 || (access.thread !== thread && !includes(hb, access))) continue;
      const { rank } = access;
      if (rank > lowest && (access.writes || (access.annotations & Annotation.unordered) === 0)) lowest = rank;
    }
    return lowest;
  }

  /** That of the newest, which comes before any that the thread has promised. */
  highest(thread: number, location: Location): number {
    let highest = location.writes.length - 1;
    for (const promise of this.promises)
      if (promise.thread === thread && promise.location === location) highest = Math.min(highest, promise.position - 1);
    return highest;
  }

  /** Whether a thread has yet to make a write that it has promised. */
  owes(thread: number): boolean {
    return this.promises.length > 0 && this.promises.some((promise) => promise.thread === thread);
  }

  /** Whether a write may go directly after this position: no other thread's update has read the write there. */
  isOpen(thread: number, { writes }: Location, position: number): boolean {
    if (position === writes.length - 1) return true;
    const next = writes[position + 1];
    return next.thread === thread || next.source?.source !== writes[position];
  }

  /** Whether some thread has deferred a read of a location. */
  isAwaited(location: Location, except = -1): boolean {
    return this.cursors.some(
      (at, thread) =>
        thread !== except && this.since[thread] !== notDeferred && at?.kind === "read" && at.location === location,
    );
  }

  /** A fence, or the IR's `free`. */
  addFence(thread: number, action: Action, next: Node): GraphEvent {
    const event = new GraphEvent(thread, -1, action, undefined, false, -1, this.size);
    this.append(event, next, "event");
    return event;
  }

  addRead(thread: number, action: Action, location: Location, source: GraphEvent, next: Node): GraphEvent {
    const event = new GraphEvent(thread, -1, action, location, false, source.value, this.size);
    event.source = source;
    this.append(event, next, "event");
    location.accesses.push(event);
    if (source.thread === thread || source.thread < 0) return event;
    source.readers++;
    source.reach ??= including(source.porf, source.thread, source.index + 1);
    event.porf = joined(event.porf, source.reach);
    return event;
  }

  /** The write goes directly after the one at `position`. */
  addWrite(
    thread: number,
    action: Action,
    location: Location,
    value: number,
    position: number,
    read: GraphEvent | undefined,
    next: Node,
  ): GraphEvent {
    const event = new GraphEvent(thread, -1, action, location, true, value, this.size);
    event.source = read;
    this.append(event, next, "event");
    this.insert(event, location, position);
    return event;
  }

  /** Whoever reads a promise follows the read at which its thread stands. */
  promise(thread: number, action: Action, location: Location, value: number, position: number): GraphEvent {
    const event = new GraphEvent(thread, -1, action, location, true, value, this.size);
    event.porf = this.porfOf(thread);
    event.reach = including(event.porf, thread, this.threads[thread].length + 1);
    event.wasPromised = true;
    this.trail.push({
      event,
      cursor: this.cursors[thread],
      since: this.since[thread],
      reach: undefined,
      kind: "promise",
    });
    this.insert(event, location, position);
    this.promises.push(event);
    this.promised++;
    return event;
  }

  fulfil(promise: GraphEvent, action: Action, read: GraphEvent | undefined, next: Node): void {
    promise.action = action;
    promise.source = read;
    this.promises.splice(this.promises.indexOf(promise), 1);
    this.append(promise, next, "fulfilment");
  }

  porfOf(thread: number): Clock {
    return this.lastOf(thread)?.porf ?? noEvents;
  }

  private append(event: GraphEvent, next: Node, kind: Undo["kind"]): void {
    const { thread } = event;
    const previous = this.lastOf(thread);
    this.trail.push({ event, cursor: this.cursors[thread], since: this.since[thread], reach: event.reach, kind });
    event.index = this.threads[thread].push(event) - 1;
    this.sequels[thread][event.index] = next;
    event.reach = undefined;
    event.porf = previous?.porf ?? noEvents;
    this.cursors[thread] = next;
    this.since[thread] = notDeferred;
    this.hasSequentialEvents ||= (event.annotations & Annotation.sequential) !== 0;
    this.rules.synchronise?.(event, previous);
  }

  private insert(write: GraphEvent, { writes, accesses }: Location, after: number): void {
    for (let i = writes.length; i > after + 1; i--) {
      writes[i] = writes[i - 1];
      writes[i].position = i;
    }
    writes[after + 1] = write;
    write.position = after + 1;
    accesses.push(write);
  }

  /** Takes back the latest additions, until this many are left. */
  shrinkTo(size: number): void {
    while (this.trail.length > size) {
      const { event, cursor, since, reach, kind } = this.trail.pop() as Undo;
      const { thread, location, source } = event;
      this.cursors[thread] = cursor;
      this.since[thread] = since;
      if (kind === "promise") {
        this.promises.splice(this.promises.indexOf(event), 1);
        this.promised--;
      } else this.threads[thread].pop();
      if (event.starts >= 0) this.cursors[event.starts] = undefined;
      if (kind === "fulfilment") {
        event.index = -1;
        event.source = undefined;
        event.released = noEvents;
        event.reach = reach;
        this.promises.push(event);
      } else if (location) {
        location.accesses.pop();
        if (event.writes) this.remove(event, location);
        else if (source && source.thread !== thread && source.thread >= 0) source.readers--;
      }
    }
  }

  private remove({ position }: GraphEvent, { writes }: Location): void {
    for (let i = position; i < writes.length - 1; i++) {
      writes[i] = writes[i + 1];
      writes[i].position = i;
    }
    writes.pop();
  }
}
