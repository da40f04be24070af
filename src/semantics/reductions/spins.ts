/**
 * Judges the turns of loops. A turn is idle if it writes nothing, or only writes back what it read, and leaves the
 * live slots as they were. Removing such a turn from a run only removes constraints, so no run needs to go past one.
 */
import { Annotation, type Event, has, isAccess, isWrite, overlap } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import type { Knowledge } from "../symbolic/assumptions.js";
import { type Change, reservationSlot, type Slots } from "../symbolic/local-state.js";
import { and, eq } from "../values/integer.js";
import { constant, forgotten, same, type Value } from "../values/value.js";
import { openingReads } from "./retries.js";

/** How far a thread had got, by counts that only grow. */
export interface Progress {
  readonly events: number;
  /** Forks on shared memory, and spurious failures. */
  readonly forks: number;
  readonly spuriousFailures: number;
  /** Threads started, and blocks taken from the heap. */
  readonly effects: number;
  /** The reads that a guard, a branch or an address has depended on. */
  readonly decisive: bigint;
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
  /** One bit: whether it only read again what the loop was entered with, so that a run with one turn less does the same. */
  readonly redundant: Value;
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
    private readonly thread: number,
    private readonly slots: Slots,
    private readonly knowledge: Knowledge,
    private readonly events: readonly Event[],
    /** What the write of each update or exclusive pair overwrote. */
    private readonly overwritten: readonly (Value | undefined)[],
    private readonly executable: Executable,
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
    const judged = last && this.judge(last, progress, steeredTurns);
    const turn = judged && {
      idle: judged.idle,
      redundant: judged.redundant,
      firstEvent: last.progress.events,
      failedSpuriously: progress.spuriousFailures > last.progress.spuriousFailures,
      steered: isSteered ? steeredTurns : 0,
    };
    // Inner loops start afresh in each turn of an outer one.
    if (last) this.visits.length = position;
    this.visits.push({ head, depth, progress, steeredTurns, time: this.slots.arriveAt(this.knowledge.loopAt(head)) });
    return turn;
  }

  private judge(last: Visit, now: Progress, steeredTurns: number): Pick<Turn, "idle" | "redundant"> {
    const hasEffects = now.effects !== last.progress.effects;
    const keepsMemory = hasEffects ? no : this.keepsMemory(last.progress.events, steeredTurns);
    if (keepsMemory.bits === 0n) return { idle: no, redundant: no };
    const facts = this.knowledge.loopAt(last.head);
    const changes = this.slots
      .changesSince(last.time, facts)
      .filter(
        ({ before, after }) => !same(before, after) && (before.counter === undefined || after.counter === undefined),
      );
    let idle = keepsMemory;
    for (const { before, after } of changes) {
      const isComparable = before.width === after.width && before.counter === undefined && after.counter === undefined;
      idle = isComparable ? and(idle, eq(before, after)) : no;
    }
    const opening = openingReads(this.events, last.progress, changes, this.executable);
    const isRedundant = opening !== 0n && !this.slots.stillHolds(opening, last.time, facts);
    if (steeredTurns >= 2) this.forgetCounters(last.head, changes);
    return { idle, redundant: isRedundant ? keepsMemory : no };
  }

  /** One bit: whether each write of the turn stores what was there. */
  private keepsMemory(firstEvent: number, steeredTurns: number): Value {
    const { events } = this;
    let keeps = yes;
    for (const event of events.slice(firstEvent)) {
      // A non-atomic access in the first turn may be the program's only race.
      if (this.executable.racesCount && steeredTurns === 1 && isAccess(event) && !has(event, Annotation.atomic))
        return no;
      if (event.kind === "free") return no;
      if (event.kind !== "write") continue;
      const old = this.overwritten[event.index] ?? (steeredTurns >= 2 ? this.repeated(event) : undefined);
      if (!old) return no;
      keeps = and(keeps, eq(event.value, old));
    }
    return keeps;
  }

  /** The value of the thread's last write to the same place, if no other thread's write can come between the two. */
  private repeated(write: Event): Value | undefined {
    const last = this.events.findLast((other) => other.index < write.index && isWrite(other) && overlap(other, write));
    if (last?.address !== write.address || last.size !== write.size) return undefined;
    const isPlain = write.annotations === Annotation.plain;
    if (isPlain && this.isRaceFree(write)) return last.value;
    const ordersNoMore = isPlain || (last.instruction === write.instruction && last.annotations === write.annotations);
    return ordersNoMore && this.knowledge.isOnlyWriter(this.thread, write) ? last.value : undefined;
  }

  /** Where races count, a write between two plain ones is a race, which the first turn shows. */
  private isRaceFree({ address, size }: Event): boolean {
    if (!this.executable.racesCount) return this.executable.isRaceFree?.(address) ?? false;
    for (let byte = address; byte < address + size; byte++) this.knowledge.repeatedBytes.add(byte);
    return true;
  }

  /**
   * A constant that still changes while a thread only waits is taken for a back-off counter. Its value is forgotten,
   * and a branch on it goes both ways. The exploration takes this back if the guess shows in any outcome.
   */
  private forgetCounters(head: number, changes: readonly Change[]): void {
    for (const { slot, before, after } of changes) {
      if (
        slot === reservationSlot ||
        after.bits === undefined ||
        before.bits === undefined ||
        before.bits === after.bits
      )
        continue;
      const counter = `${head}:${slot}`;
      if (!this.knowledge.exact.has(counter)) this.slots.replace(slot, forgotten(after.width, counter));
    }
  }
}
