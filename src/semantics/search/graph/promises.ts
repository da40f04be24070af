/**
 * Load buffering. A read's source may follow from a later write of the read's own thread, if that write does not depend
 * on the read. The search then defers the read and promises the write: it takes its place in coherence order early.
 *
 * Argument. An execution with a cycle of program order and reads-from has, on each cycle, a write that does not depend
 * on the read before it. That write is made whatever the read returns, so the search meets it below the read's other
 * sources, and meets what follows from it as far as the next write to the read's location. Each write on the way that
 * leaves the thread is a candidate. A promise counts only once the thread has made it good, and the machine has the
 * last word; in the IR, so does `Dependencies.isGrounded`.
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
import type { Evidence } from "../../reductions/deferral.js";
import { areOrderedByLibrary, type Claim, type Dependencies } from "./dependencies.js";
import type { Execution } from "./execution.js";

export interface Candidate {
  readonly action: Action;
  readonly location: Location;
  readonly value: number;
  readonly needsAnother: boolean;
}

export interface ReadEvidence extends Evidence {
  candidates: Candidate[] | undefined;
}

export class Promises {
  /** In the IR, no promise is made until the values that reads could return are known. */
  isLearning: boolean;
  private readonly hopeful: Claim[] = [];
  /** For a write, by the index of an earlier read of its thread, whether it may take effect first. */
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

  /** Ends the learning, and tells whether any promise could be made. */
  finishLearning(): boolean {
    if (!this.isLearning) return false;
    this.isLearning = false;
    this.passes = new WeakMap();
    return this.hopeful.some((claim) => this.dependencies?.holds(claim) !== false);
  }

  /** Notes that a thread is about to write, or to attempt an update, for the reads that it follows from. */
  noteWrite(thread: number, location: Location, evidence: readonly ReadEvidence[]): void {
    const last = this.execution.lastOf(thread);
    const [porf, hb] = [last?.porf ?? noEvents, last?.hb ?? noEvents];
    const { accesses } = location;
    for (let i = 0; i < accesses.length; i++) {
      const read = accesses[i];
      if (!read.writes && read.thread !== thread && includes(porf, read) && !includes(hb, read))
        this.findCandidates(read, thread, porf, evidence[read.stamp]);
    }
  }

  private findCandidates(read: GraphEvent, writer: number, porf: Clock, evidence: ReadEvidence): void {
    const own = this.execution.threads[read.thread];
    let hasAtomic = false;
    for (let index = Math.min(porf[read.thread], own.length) - 1; index > read.index; index--) {
      const write = own[index];
      const { action, location, value } = write;
      const needsAnother = this.dependencies !== undefined && !has(action.event, Annotation.atomic);
      if (needsAnother && !hasAtomic) continue;
      if (write.readers === 0 || !location || write.source === read || write.stamp < read.stamp) continue;
      // The source would come before this write in coherence order, which a thread that has seen it cannot give.
      if (location === read.location && this.execution.lowest(writer, location) >= write.position) continue;
      if (!this.mayPass(read, write)) continue;
      hasAtomic = true;
      evidence.candidates ??= [];
      const isKnown = evidence.candidates.some(
        (other) =>
          other.location === location &&
          other.value === value &&
          other.action.event.instruction === action.event.instruction,
      );
      if (!isKnown) evidence.candidates.push({ action, location, value, needsAnother });
    }
  }

  private mayPass(read: GraphEvent, write: GraphEvent): boolean {
    const known = this.passes.get(write.action) ?? [];
    if (known.length === 0) this.passes.set(write.action, known);
    known[read.index] ??= !this.rules.keepsOrder(read.action, write.action) && this.isIndependent(read, write);
    return known[read.index] === true;
  }

  /** More values only make more dependencies, so one that is found while they are being learnt stands. */
  private isIndependent(read: GraphEvent, write: GraphEvent): boolean {
    const { dependencies } = this;
    if (!dependencies) return true;
    if (areOrderedByLibrary(read, write)) return false;
    const earlier = this.execution.threads[read.thread].slice(0, write.index);
    // The write that is made in the end may be another than this one, and a release.
    const claim = {
      ...dependencies.claimFor(write, earlier, 1, (other) => other !== read),
      isHopeful: true,
      isRelease: true,
    };
    if (dependencies.holds(claim, this.isLearning) === false) return false;
    if (this.isLearning) this.hopeful.push(claim);
    return !this.isLearning;
  }
}
