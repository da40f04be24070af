/**
 * An iteration is effect-free if it writes nothing, or only what was there, and leaves the thread's live state as it
 * was. A thread is not followed past one, so a spin needs no bound.
 *
 * Argument. Remove the iteration from a run, and let whoever read one of its writes read the write before that. The
 * thread goes on from the same state, and only orderings are lost, so the rest of the run is still allowed.
 *
 * The iteration's own accesses go with it, and one of them may race or touch freed memory. Any one such fault needs at
 * most one effect-free iteration of a loop, since the others can be removed. So the first with an access that
 * `mayFault` is kept. In the IR a read that races gives `undef`, so a slot that comes to depend on such a read has
 * changed, even if it holds the same number.
 *
 * So is one with a read that another value would give an effect, if a write of that value may follow from the thread's
 * going on. The search meets load buffering only below a read's other values, so the thread must get past them.
 */

import { type Event, isAccess, overlap } from "../program/event.js";
import { isSameLibrary, type LibraryState } from "../program/library-state.js";
import type { RunContext } from "../symbolic/context.js";
import type { Change, LocalState } from "../symbolic/local-state.js";
import { and, eq } from "../values/integer.js";
import { bitOf, constant, indicesIn, same, type Value } from "../values/value.js";
import { forgetCounters, isForgotten, staysPut } from "./counters.js";
import type { LoopLiveness } from "./dead-state.js";
import { isIdleLocking } from "./idle-locks.js";
import { opensIteration } from "./private-stores.js";
import { storeRepeatedBy } from "./repeated-stores.js";
import { openingReads } from "./retries.js";

/** How far a thread had got, by counts that only grow. */
export interface Progress {
  readonly events: number;
  /** Forks on shared memory, guesses and spurious failures. */
  readonly forks: number;
  /** Those and all other questions. */
  readonly questions: number;
  readonly guesses: number;
  readonly spuriousFailures: number;
  /** Threads started, and blocks taken from the heap or freed. */
  readonly effects: number;
  readonly library: LibraryState;
  /** The reads that a guard, a branch or an address has depended on. */
  readonly decisive: bigint;
}

/** An arrival at a loop's head. */
interface Visit {
  readonly head: number;
  readonly depth: number;
  readonly time: number;
  readonly progress: Progress;
  /** The iterations so far whose course shared memory decided. */
  readonly steered: number;
  readonly hasKeptOne: boolean;
  /** The iterations so far that have repeated a store. */
  readonly repeats: number;
}

export interface Iteration {
  /** One bit. */
  readonly isEffectFree: Value;
  /** One bit: whether it only read again what the loop was entered with. */
  readonly isRetry: Value;
  readonly firstEvent: number;
  /** Whether repeating it for ever is no hang: it failed spuriously, or it is a delay. */
  readonly isPassing: boolean;
  /** Its number among the loop's steered iterations, or 0 where its course was certain. */
  readonly steered: number;
  /** Its reads with which the loop could go on in another state. */
  readonly telling: bigint;
}

/** What the judge of a thread's loops needs to know of it. */
export interface LoopingThread {
  readonly index: number;
  readonly context: RunContext;
  readonly state: LocalState;
  readonly events: readonly Event[];
  /** What the write of each update or exclusive pair overwrote. */
  readonly overwritten: readonly (Value | undefined)[];
  /** For each write, how many questions had been asked before it. */
  readonly askedBefore: readonly number[];
}

const no = constant(1, 0);
const yes = constant(1, 1);

export class Loops {
  constructor(
    private readonly thread: LoopingThread,
    private readonly visits: Visit[] = [],
  ) {}

  copyFor(thread: LoopingThread): Loops {
    return new Loops(thread, this.visits.slice());
  }

  leaveFrame(depth: number): void {
    while (this.visits.length > 0 && this.visits[this.visits.length - 1].depth > depth) this.visits.pop();
  }

  /** The iteration that ends by this arrival at a loop's head, if it is not the first. */
  arriveAt(head: number, depth: number, progress: Progress): Iteration | undefined {
    const { visits } = this;
    const { state, context } = this.thread;
    const position = visits.findLastIndex((visit) => visit.head === head && visit.depth === depth);
    const last = position < 0 ? undefined : visits[position];
    const isSteered = last !== undefined && progress.forks > last.progress.forks;
    const steered = (last?.steered ?? 0) + (isSteered ? 1 : 0);
    const repeats: Event[] = [];
    const iteration = last && this.judge(last, progress, isSteered ? steered : 0, repeats);
    // Inner loops start afresh in each iteration of an outer one.
    if (last) visits.length = position;
    const time = state.arriveAt(context.assumptions.loopAt(head));
    visits.push({
      head,
      depth,
      time,
      progress,
      steered,
      hasKeptOne: last?.hasKeptOne ?? false,
      repeats: (last?.repeats ?? 0) + Math.min(repeats.length, 1),
    });
    return iteration;
  }

  /** Whether the iteration that has just ended is the one that is kept, although it could be dropped. */
  keeps({ firstEvent, telling }: Iteration): boolean {
    const { visits } = this;
    const { index, context, events } = this.thread;
    const visit = visits[visits.length - 1];
    if (visit.hasKeptOne) return false;
    for (let i = firstEvent; i < events.length; i++) {
      if (!isAccess(events[i]) || !context.mayFault(index, events[i], (telling & bitOf(i)) !== 0n)) continue;
      visits[visits.length - 1] = { ...visit, hasKeptOne: true };
      return true;
    }
    return false;
  }

  private judge(last: Visit, now: Progress, steered: number, repeats: Event[]): Iteration {
    const { state, context, events } = this.thread;
    const { assumptions, executable, reductions } = context;
    const before = last.progress;
    const firstEvent = before.events;
    let isPassing = now.spuriousFailures > before.spuriousFailures;
    const liveness = assumptions.loopAt(last.head);
    const moves =
      now.effects !== before.effects ||
      !isSameLibrary(before.library, now.library) ||
      (steered === 0 && this.counts(last.time, liveness));
    const keepsMemory = moves ? no : this.keepsMemory(last, repeats);
    if (keepsMemory.bits === 0n) return { isEffectFree: no, isRetry: no, firstEvent, isPassing, steered, telling: 0n };
    const written = state.changesSince(last.time, (slot) => liveness.isLive(slot));
    const changed = written.filter((change) => !same(change.before, change.after));
    const changes = changed.filter((change) => !isForgotten(change));
    isPassing ||= now.events === firstEvent && now.guesses > before.guesses && changes.length < changed.length;
    let isEffectFree = reductions.spins && written.every((change) => this.keepsOrder(change)) ? keepsMemory : no;
    for (const { before, after } of changes) {
      const isComparable = before.width === after.width && before.counter === undefined && after.counter === undefined;
      isEffectFree = isComparable ? and(isEffectFree, eq(before, after)) : no;
    }
    if (executable.racesGiveUndef && isEffectFree.bits !== 0n && changes.some((change) => this.mayTurnUndef(change)))
      isEffectFree = no;
    const opening = reductions.retries ? openingReads(events, before, changes, executable) : 0n;
    const isRetry = opening !== 0n && !state.stillHolds(opening, last.time, liveness) ? keepsMemory : no;
    const waits = steered > 0 && staysPut(events, firstEvent);
    if (reductions.counters) forgetCounters(last.head, changed, waits ? steered : 0, state, assumptions);
    const telling = this.tellingReads(changes, firstEvent, now.decisive);
    return { isEffectFree, isRetry, firstEvent, isPassing, steered, telling };
  }

  private mayTurnUndef({ before, after }: Change): boolean {
    const { index, context, events } = this.thread;
    const earlier = indicesIn(before.needs).map((read) => events[read].address);
    return indicesIn(after.needs).some(
      (read) => !earlier.includes(events[read].address) && context.mayFault(index, events[read], false),
    );
  }

  /** A branch orders all later writes on a target. In the IR, one that rejoins does not, and any but the loop's own may. */
  private tellingReads(changes: readonly Change[], firstEvent: number, decisive: bigint): bigint {
    const { context, events } = this.thread;
    let telling = 0n;
    for (const { after } of changes) telling |= after.needs & ~decisive;
    if (!context.executable.racesCount) return telling;
    const tested = indicesIn(decisive).filter((index) => index >= firstEvent);
    return tested.some((index) => events[index].address !== events[tested[0]].address) ? telling | decisive : telling;
  }

  /** Whether a slot that is surely live holds another number than it did. Then nothing need be assumed of the others. */
  private counts(time: number, liveness: LoopLiveness): boolean {
    return this.thread.state
      .changesSince(time, (slot) => liveness.isKnownToBeLive(slot))
      .some(({ before, after }) => before.bits !== undefined && after.bits !== undefined && before.bits !== after.bits);
  }

  /** On a target, a slot that loses a dependency frees later accesses, unless it depends on a newer read of the same bytes. */
  private keepsOrder({ before, after }: Change): boolean {
    const { context, events } = this.thread;
    if (!before.depends || context.executable.racesCount) return true;
    const kept = indicesIn(after.dependencies | after.pick);
    return indicesIn(before.dependencies | before.pick).every((lost) =>
      kept.some((access) => overlap(events[lost], events[access])),
    );
  }

  /** One bit: whether each write of the iteration stores what was there. `repeats` gets the stores that it repeats. */
  private keepsMemory(last: Visit, repeats: Event[]): Value {
    const { index, context, events, overwritten, askedBefore } = this.thread;
    const opening: Event[] = [];
    let keeps = yes;
    for (let i = last.progress.events; i < events.length; i++) {
      const event = events[i];
      if (event.kind !== "write" || isIdleLocking(event, context)) continue;
      const opens =
        askedBefore[i] === last.progress.questions &&
        opensIteration(event, events.slice(last.progress.events, i), opening);
      if (opens && context.reductions["private-stores"] && context.isPrivate?.(event)) {
        opening.push(event);
        continue;
      }
      const repeated = context.reductions["repeated-stores"] ? storeRepeatedBy(event, events) : undefined;
      const old = overwritten[i] ?? repeated?.value;
      keeps = old ? and(keeps, eq(event.value, old)) : no;
      if (keeps.bits === 0n) return no;
      if (repeated) repeats.push(event);
    }
    return repeats.every((write) => context.repeatsToKeep(index, write) <= last.repeats) ? keeps : no;
  }
}
