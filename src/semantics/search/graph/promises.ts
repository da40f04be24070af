/**
 * Load buffering. A read's source may follow from a later write of the read's own thread, if that write does not depend
 * on the read. Where every thread has ended or has deferred a read, one may promise a write that another waits for: the
 * write takes its place in coherence order early.
 *
 * A write is a candidate for a thread's reads of a location once some graph has a cycle in the making: such a read, then
 * that write, and following from it another thread's write to the location. A candidate is tried wherever the thread
 * reads there, not only below the graph that showed it. The search is repeated until a round shows no new one.
 *
 * Argument. The writes of an execution can be committed one by one, each once it is certain whatever the reads of
 * uncommitted writes return. Let the nth stage be a run in which only the first n are read by other threads. The first
 * stage has no cycle of program order and reads-from. Each stage makes the next write, and the stage after it differs in
 * the reads that take that write. If one of those closes a cycle, this stage has it in the making, and the cycle leaves
 * the read's thread by a committed write, which so does not depend on the read. Hence once a round has visited a stage,
 * candidates cut every cycle of the next. The next round visits that: it defers each read on such a cycle, and where all threads wait for
 * their sources, some of them wait in a cycle, which a candidate cuts. A promise counts only once the thread has made it
 * good, and the machine has the last word; in the IR, so does `Dependencies.isGrounded`.
 *
 * In the IR a non-atomic write is promised only with an atomic one. Without it, a thread that read the write would race
 * with it, and would do so just as well by reading an older one.
 */
import { Annotation, has } from "../../program/event.js";
import {
  type Action,
  type Clock,
  type GraphEvent,
  type GraphRules,
  includes,
  type Location,
  noEvents,
} from "../../program/graph.js";
import { areOrderedByLibrary, type Claim, type Dependencies } from "./dependencies.js";
import type { Execution } from "./execution.js";

export interface Candidate {
  readonly action: Action;
  readonly location: Location;
  readonly value: number;
  readonly needsAnother: boolean;
}

/** A thread that is about to write, with the oldest write of that location which it may come after. */
interface Writer {
  readonly thread: number;
  readonly porf: Clock;
  readonly lowest: number;
}

const noCandidates: readonly Candidate[] = [];

export class Promises {
  /** In the IR, no promise is made until the values that reads could return are known. */
  isLearning: boolean;
  /** Whether this round makes promises. */
  areMade = false;
  /** For each write that may turn out to be a candidate, what has to hold of it. */
  private readonly hopeful: Claim[][] = [];
  /** By the location and the thread of each read that has been on a cycle in the making. */
  private readonly candidates: (Candidate[] | undefined)[][] = [];
  private hasNews = false;
  /** For a write, by an earlier read of its thread and whether a fence orders the two, whether it may take effect first. */
  private passes = new WeakMap<Action, (boolean | undefined)[]>();

  constructor(
    private readonly execution: Execution,
    private readonly rules: GraphRules,
    private readonly dependencies: Dependencies | undefined,
  ) {
    this.isLearning = dependencies !== undefined;
  }

  get knowledge(): number {
    return this.hopeful.length + (this.dependencies?.knowledge ?? 0);
  }

  candidatesAt(thread: number, { id }: Location): readonly Candidate[] {
    return this.candidates[id]?.[thread] ?? noCandidates;
  }

  /** Whether a read's source may follow from the read itself, or from a write that is owed. */
  mayBeOnCycle(thread: number, { id }: Location): boolean {
    return this.areMade && (this.candidates[id]?.[thread] !== undefined || this.execution.promises.length > 0);
  }

  /** Ends a round of the search, and tells whether another could make a promise that this one has not. */
  endRound(): boolean {
    const { hasNews } = this;
    this.hasNews = false;
    this.areMade ||= hasNews;
    if (!this.isLearning) return hasNews;
    this.isLearning = false;
    this.passes = new WeakMap();
    return this.hopeful.some((claims) => claims.every((claim) => this.dependencies?.holds(claim) !== false));
  }

  /** Notes that a thread is about to write, or to attempt an update, for the reads that it follows from. */
  noteWrite(thread: number, location: Location): void {
    const last = this.execution.lastOf(thread);
    const [porf, hb] = [last?.porf ?? noEvents, last?.hb ?? noEvents];
    const { accesses } = location;
    let lowest: number | undefined;
    for (let i = 0; i < accesses.length; i++) {
      const read = accesses[i];
      if (read.writes || read.thread === thread || !includes(porf, read)) continue;
      const isOrdered = includes(hb, read);
      if (isOrdered && !this.mayAvoidFence(read, thread, hb)) continue;
      lowest ??= this.execution.lowest(thread, location);
      this.findCandidates(read, { thread, porf, lowest }, isOrdered);
    }
  }

  /**
   * A read cannot take a write that it happens before. If only a fence under a branch orders the two, though, another
   * path may lack it.
   */
  private mayAvoidFence({ thread, index }: GraphEvent, writer: number, hb: Clock): boolean {
    const own = this.execution.threads[thread];
    let hasFence = false;
    for (let i = Math.min(hb[thread], own.length) - 1; i > index; i--) {
      const release = own[i];
      if (!(release.annotations & Annotation.release)) continue;
      const acquires = (read: GraphEvent): boolean =>
        read.source === release &&
        (read.annotations & Annotation.acquire) !== 0 &&
        (read.thread === writer || includes(hb, read));
      if (release.writes && release.location?.accesses.some(acquires)) return false;
      hasFence ||= !release.location && release.action.event.controlDependencies !== 0n;
    }
    return hasFence;
  }

  private findCandidates(read: GraphEvent, { thread: writer, porf, lowest }: Writer, isOrdered: boolean): void {
    const own = this.execution.threads[read.thread];
    let hasAtomic = false;
    for (let index = Math.min(porf[read.thread], own.length) - 1; index > read.index; index--) {
      const write = own[index];
      const { action, location, value } = write;
      const needsAnother = this.dependencies !== undefined && !has(action.event, Annotation.atomic);
      if (needsAnother && !hasAtomic) continue;
      if (write.readers === 0 || !location || write.source === read) continue;
      // The source would come before this write in coherence order, which a thread that has seen it cannot give.
      if (location === read.location && lowest >= write.position) continue;
      if (!this.mayPass(read, write, isOrdered)) continue;
      hasAtomic = true;
      this.add(read, { action, location, value, needsAnother });
    }
    if (!hasAtomic) return;
    for (const event of this.execution.threads.flat()) {
      const isOnTheWay = includes(event.porf, read) && (event.thread === writer || includes(porf, event));
      if (isOnTheWay && !event.writes && event.source && event.source.thread !== event.thread) this.entryOf(event);
    }
  }

  private entryOf({ thread, location }: GraphEvent): Candidate[] {
    const { id } = location as Location;
    this.candidates[id] ??= [];
    this.hasNews ||= this.candidates[id][thread] === undefined;
    this.candidates[id][thread] ??= [];
    return this.candidates[id][thread];
  }

  private add(read: GraphEvent, candidate: Candidate): void {
    const known = this.entryOf(read);
    const isSame = ({ location, value, needsAnother }: Candidate): boolean =>
      location === candidate.location && value === candidate.value && needsAnother === candidate.needsAnother;
    if (known.some(isSame)) return;
    known.push(candidate);
    this.hasNews = true;
  }

  private mayPass(read: GraphEvent, write: GraphEvent, isOrdered: boolean): boolean {
    const known = this.passes.get(write.action) ?? [];
    if (known.length === 0) this.passes.set(write.action, known);
    const key = 2 * read.index + Number(isOrdered);
    known[key] ??= !this.rules.keepsOrder(read.action, write.action) && this.isIndependent(read, write, isOrdered);
    return known[key] === true;
  }

  /** More values only make more dependencies, so one that is found while they are being learnt stands. */
  private isIndependent(read: GraphEvent, write: GraphEvent, isOrdered: boolean): boolean {
    const { dependencies } = this;
    if (!dependencies) return true;
    if (areOrderedByLibrary(read, write)) return false;
    const claimAfter = (last: GraphEvent): Claim => ({
      ...dependencies.claimFor(
        write,
        this.execution.threads[read.thread].slice(0, last.index),
        1,
        (own) => own !== read,
      ),
      isHopeful: true,
    });
    // The write that is made in the end may be another than this one, and a release.
    const claims: Claim[] = [{ ...claimAfter(write), isRelease: true }];
    if (isOrdered) claims.push({ ...claimAfter(read), isRelease: false, isUnfenced: true });
    if (claims.some((claim) => dependencies.holds(claim, this.isLearning) === false)) return false;
    if (this.isLearning) this.hopeful.push(claims);
    return !this.isLearning;
  }
}
