/**
 * Judges the turns of loops. A turn is idle if it writes nothing, or only writes back what it read, and leaves the
 * live slots as they were. Removing such a turn from a run only removes constraints, so no run needs to go past one.
 */
import { type Event, has, isAccess, Mark } from "../event.js";
import { and, eq } from "../integer.js";
import { constant, forgotten, same, untainted, type Value } from "../value.js";
import type { Knowledge } from "./knowledge.js";
import type { Change, Slots } from "./slots.js";

/** How far a thread had got, by counts that only grow. */
export interface Progress {
  readonly events: number;
  /** Forks on shared memory, and spurious failures. */
  readonly forks: number;
  readonly spuriousFailures: number;
  /** Threads started, and blocks taken from the heap. */
  readonly effects: number;
  /** The instruction and address of the reservation that is held. */
  readonly reservation: string | undefined;
}

interface Visit {
  readonly head: number;
  readonly depth: number;
  readonly time: number;
  readonly progress: Progress;
  /** Turns before this visit whose course shared memory decided. */
  readonly steeredTurns: number;
}

export interface Turn {
  /** One bit: whether it was idle. */
  readonly idle: Value;
  readonly firstEvent: number;
  readonly failedSpuriously: boolean;
  /** Its number among the loop's steered turns, or 0 where its course was certain. */
  readonly steered: number;
}

const no = constant(1, 0);
const yes = constant(1, 1);

export class Turns {
  private readonly visits: Visit[] = [];

  constructor(
    private readonly slots: Slots,
    private readonly knowledge: Knowledge,
    private readonly events: readonly Event[],
    /** What the write of each update or exclusive pair overwrote. */
    private readonly overwritten: ReadonlyMap<number, Value>,
    private readonly racesCount: boolean,
  ) {}

  leaveFrame(depth: number): void {
    while (this.visits.length > 0 && this.visits[this.visits.length - 1].depth > depth) this.visits.pop();
  }

  /** The turn that ends by this arrival at a loop's head, if it is not the first. */
  arriveAt(head: number, depth: number, progress: Progress): Turn | undefined {
    const position = this.visits.findLastIndex((visit) => visit.head === head && visit.depth === depth);
    const last = position < 0 ? undefined : this.visits[position];
    const isSteered = last !== undefined && progress.forks > last.progress.forks;
    const steeredTurns = (last?.steeredTurns ?? 0) + (isSteered ? 1 : 0);
    const turn = last && {
      idle: this.idleness(last, progress, steeredTurns),
      firstEvent: last.progress.events,
      failedSpuriously: progress.spuriousFailures > last.progress.spuriousFailures,
      steered: isSteered ? steeredTurns : 0,
    };
    // Inner loops start afresh in each turn of an outer one.
    if (last) this.visits.length = position;
    this.visits.push({ head, depth, progress, steeredTurns, time: this.slots.arriveAt(this.knowledge.loopAt(head)) });
    return turn;
  }

  private idleness(last: Visit, now: Progress, steeredTurns: number): Value {
    if (now.effects !== last.progress.effects || now.reservation !== last.progress.reservation) return no;
    let idle = yes;
    for (const event of this.events.slice(last.progress.events)) {
      // A non-atomic access in the first turn may be the program's only race.
      if (this.racesCount && steeredTurns === 1 && isAccess(event) && !has(event, Mark.atomic)) return no;
      if (event.kind === "free") return no;
      if (event.kind !== "write") continue;
      const old = this.overwritten.get(event.index);
      if (!old) return no;
      idle = and(idle, eq(event.value, old));
    }
    if (idle.bits === 0n) return no;
    const changes = this.slots.changesSince(last.time, this.knowledge.loopAt(last.head));
    for (const change of changes) {
      const { before, after } = change;
      if (same(before, after) || (before.counter !== undefined && after.counter !== undefined)) continue;
      if (before.width !== after.width || before.counter !== undefined || after.counter !== undefined) idle = no;
      else idle = and(idle, eq(before, after));
    }
    if (steeredTurns >= 2) this.forgetCounters(last.head, changes);
    return untainted(idle);
  }

  /**
   * A constant that still changes while a thread only waits is taken for a back-off counter. Its value is forgotten,
   * and a branch on it goes both ways. The exploration takes this back if the guess shows in any outcome.
   */
  private forgetCounters(head: number, changes: readonly Change[]): void {
    for (const { slot, before, after } of changes) {
      if (after.bits === undefined || before.bits === undefined || before.bits === after.bits) continue;
      const counter = `${head}:${slot}`;
      if (!this.knowledge.exactCounters.has(counter)) this.slots.replace(slot, forgotten(after.width, counter));
    }
  }
}
