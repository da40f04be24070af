/**
 * The search over execution graphs. A thread advances as its reads get their sources, and one graph is built up and
 * taken down again, so memory does not grow with the number of executions.
 *
 * In each graph one thread is chosen to go on. A write takes each place in coherence order. A read takes each write
 * that is there, or is deferred, and may then take only a write that has come since. So an execution in which program
 * order and reads-from make no cycle is built in exactly one way. `promises.ts` adds those with a cycle.
 */

import type { Limits } from "../../../syntax/limits.js";
import { Annotation, type Event } from "../../program/event.js";
import type { Executable, ThreadStart } from "../../program/executable.js";
import type { Action, GraphEvent, GraphRules, Location } from "../../program/graph.js";
import type { Extent } from "../../program/image.js";
import type { Call } from "../../program/library-state.js";
import type { Path } from "../../program/path.js";
import { onlyWaits, waitIn } from "../../reductions/awaits.js";
import { type Evidence, isUpdate, noteLaterWrite } from "../../reductions/deferral.js";
import { PrivateStores } from "../../reductions/private-stores.js";
import { isAdmitted } from "../../reductions/pruning.js";
import { KeptRepeats } from "../../reductions/repeated-stores.js";
import type { SetUp } from "../../reductions/set-up.js";
import type { Reductions } from "../../reductions/switches.js";
import { Symmetry } from "../../reductions/symmetry.js";
import { threadStartedBy } from "../../runtime/threads.js";
import type { Assumptions } from "../../symbolic/assumptions.js";
import type { RunContext } from "../../symbolic/context.js";
import { restart } from "../../symbolic/restart.js";
import type { Findings } from "../findings.js";
import { Dependencies } from "./dependencies.js";
import { Execution, notDeferred, stuck } from "./execution.js";
import type { GraphFacts } from "./facts.js";
import { Faults } from "./faults.js";
import { Memory } from "./memory.js";
import { Odometer } from "./odometer.js";
import { Promises } from "./promises.js";
import { partsPerThread, Sharing } from "./sharing.js";
import { type Node, optionsOf, type Read, type ReadNode, type StepNode, ThreadTree } from "./thread-tree.js";
import { Verdicts } from "./verdicts.js";

/** Starting helpers takes about as long as this. */
const visitsBeforeSharing = 200_000;

export class GraphSearch implements RunContext {
  readonly executable: Executable;
  readonly limits: Limits;
  readonly threads: readonly ThreadStart[];
  readonly setUp: SetUp;
  private readonly symmetry: Symmetry;
  private readonly privateStores: PrivateStores;
  private readonly odometer = new Odometer();
  private readonly rules: GraphRules;
  private readonly memory: Memory;
  private readonly execution: Execution;
  private readonly faults: Faults;
  private readonly repeats: KeptRepeats;
  private tree!: ThreadTree;
  private dependencies: Dependencies | undefined;
  private promises!: Promises;
  private verdicts!: Verdicts;
  /** For each read in the graph, by its stamp. */
  private readonly evidence: Evidence[] = [];
  private readonly ended: Path[][] = [];
  private sharing: Sharing | undefined = undefined;
  private visits = 0;
  private mayShare: boolean;
  private hasFeature = true;
  private wasAskedForFeature = false;

  constructor(
    private readonly findings: Findings,
    readonly reductions: Reductions,
    readonly assumptions: Assumptions,
    private readonly facts: GraphFacts,
  ) {
    const { executable } = findings;
    this.executable = executable;
    this.limits = findings.limits;
    this.threads = findings.threads;
    this.rules = executable.memorySystem.graphRules as GraphRules;
    this.memory = new Memory(executable.image, facts, executable.racesCount ?? false);
    this.execution = new Execution(executable, this.rules);
    this.setUp = facts.setUp;
    this.mayShare = findings.options.crew !== undefined && executable.racesCount === true && !facts.isShared;
    this.symmetry = new Symmetry(this.execution, this.threads, facts, reductions.symmetry);
    this.privateStores = new PrivateStores(executable.code, facts);
    this.repeats = new KeptRepeats(facts, findings);
    this.faults = new Faults(this.execution, this.memory, facts, executable.racesCount ?? false);
  }

  search(): void {
    const { findings, execution, memory, faults, executable } = this;
    for (const hasFeature of [true, false]) {
      this.hasFeature = hasFeature;
      this.tree = new ThreadTree(this, memory, findings.budget, this.ended);
      this.dependencies = executable.memorySystem.hasSemanticDependencies ? new Dependencies(this.tree) : undefined;
      this.promises = new Promises(execution, this.rules, this.dependencies);
      this.verdicts = new Verdicts(
        findings,
        execution,
        this.tree,
        memory,
        faults,
        this.repeats,
        this.symmetry,
        this.dependencies,
      );
      for (const thread of executable.threads.keys()) execution.start(thread, this.tree.rootOf(thread));
      if (this.facts.isShared) this.share();
      else this.visit();
      if (findings.options.brief) return;
      this.mayShare = false;
      while (!findings.isStopped && this.promises.endRound()) {
        this.symmetry.withdraw();
        this.visit();
      }
      if (findings.isStopped || !this.wasAskedForFeature) break;
    }
    if (!findings.isStopped) faults.verifyDropped();
  }

  private share(): void {
    const { findings, facts, assumptions, odometer } = this;
    const { crew, brief } = findings.options;
    const learners = [assumptions, this.faults, this.promises, this.repeats, this.privateStores];
    const sharing = new Sharing(
      {
        visit: () => {
          this.visit();
          this.verifyDeferrals();
        },
        knowledge: () =>
          learners.reduce(
            (sum, { knowledge }) => sum + knowledge,
            this.verdicts.runs + this.memory.locations.length + this.threads.length,
          ),
        executions: () => odometer.executions,
        isStopped: () => findings.isStopped,
      },
      brief === undefined,
    );
    this.sharing = sharing;
    const leastParts = brief?.leastParts ?? partsPerThread * (1 + (crew?.helpers ?? 0));
    const parts = sharing.survey(leastParts);
    const marks = brief?.marks ?? new Int32Array(new SharedArrayBuffer(4 * (parts + 1)));
    const dismiss =
      parts > 0
        ? crew?.hire({ lessons: assumptions.lessons, facts, annexed: this.executable.image.annexed, leastParts, marks })
        : undefined;
    try {
      if (marks.length === parts + 1) sharing.work(marks);
    } finally {
      dismiss?.();
    }
    this.sharing = undefined;
  }

  /** Above the parts, every thread must defer the same reads, whichever parts it has searched. */
  private verifyDeferrals(): void {
    for (const { location, writes, stamp } of this.execution.threads.flat())
      if (location && !writes && this.evidence[stamp].hasLaterSource) this.noteDeferral(location);
  }

  private noteDeferral({ address }: Location): void {
    const { deferred } = this.facts;
    if (deferred.size < deferred.add(address).size && this.sharing) throw restart;
  }

  private showProgress(): void {
    const { findings, odometer } = this;
    findings.showProgress(...(this.sharing?.progress ?? [odometer.executions, odometer.estimate]));
    if (!this.mayShare || this.visits < visitsBeforeSharing || findings.isWindingDown) return;
    this.facts.isShared = true;
    throw restart;
  }

  paths(): Path[][] {
    return this.threads.map((_, thread) => this.ended[thread] ?? []);
  }

  spawn(parent: number, ordinal: number, calls: readonly Call[]): number | undefined {
    return this.findings.spawn(parent, ordinal, calls);
  }

  mayFault(thread: number, access: Event, isTelling: boolean): boolean {
    return this.faults.mayFault(thread, access, isTelling);
  }

  repeatsToKeep(): number {
    return this.repeats.count();
  }

  isPrivate(store: Event): boolean {
    return this.privateStores.isPrivate(store);
  }

  optionalFeature(): boolean {
    this.wasAskedForFeature = true;
    return this.hasFeature;
  }

  freedBy(address: number): readonly Extent[] {
    return this.memory.accessedIn(address);
  }

  private shrinkTo(size: number): void {
    this.execution.shrinkTo(size);
    this.faults.shrink();
  }

  /** A thread that has no read to make goes first, so that few reads need to be deferred. -1 where none can go on. */
  private nextThread(): number {
    const { cursors, since } = this.execution;
    let reader = -1;
    for (let thread = 0; thread < cursors.length; thread++) {
      const cursor = cursors[thread];
      if (cursor === undefined || cursor.kind === "end" || since[thread] === stuck) continue;
      if (cursor.kind !== "read") return thread;
      if (reader < 0 && (since[thread] === notDeferred || hasWriteSince(cursor.location, since[thread])))
        reader = thread;
    }
    return reader;
  }

  /** Visits every execution that extends the graph, and leaves it as it was. */
  private visit(): void {
    const { execution, findings } = this;
    const { size } = execution;
    for (let goesOn = true; goesOn; ) {
      findings.isStopped ||= --findings.budget.states < 0;
      if ((++this.visits & 0x3fff) === 0) this.showProgress();
      if (findings.isStopped || this.hasBrokenPromise()) break;
      if (this.sharing?.isInPart === false && execution.size >= this.sharing.edge) {
        this.sharing.meetPart();
        break;
      }
      const thread = this.nextThread();
      const node = execution.cursors[thread];
      goesOn = false;
      if (node?.kind === "step") goesOn = this.visitStep(thread, node);
      else if (node?.kind === "read") this.visitRead(thread, node);
      else if (node?.kind === "choice") this.visitOptions(thread, node);
      else {
        if (this.verdicts.judge()) this.odometer.executions++;
        if (this.promises.areMade) this.visitPromises();
      }
    }
    this.shrinkTo(size);
  }

  private hasBrokenPromise(): boolean {
    const { promises, cursors } = this.execution;
    return promises.length > 0 && promises.some(({ thread }) => cursors[thread]?.kind === "end");
  }

  private visitOptions(thread: number, node: Node): void {
    const { cursors } = this.execution;
    for (const option of optionsOf(node)) {
      cursors[thread] = option;
      this.visit();
    }
    cursors[thread] = node;
  }

  private visitDeferred(thread: number, from: number): void {
    const { since } = this.execution;
    const before = since[thread];
    since[thread] = from;
    this.visit();
    since[thread] = before;
  }

  /** True where there was only one way to take the step, and the caller is to go on. */
  private visitStep(thread: number, node: StepNode): boolean {
    const { execution } = this;
    const { location, event } = node;
    if (!location) {
      this.faults.watch(execution.addFence(thread, node, node.next));
      return true;
    }
    const read =
      event.pair < 0
        ? undefined
        : execution.threads[thread].findLast(
            (own) => own.location === location && !own.writes && own.action.event.index >= event.pair,
          );
    if (!read) this.promises.noteWrite(thread, location);
    const lowest = execution.lowest(thread, location);
    if (!read && lowest === location.writes.length - 1 && execution.promises.length === 0)
      return this.noteWrite(execution.addWrite(thread, node, location, node.value, lowest, undefined, node.next));
    this.visitWrite(thread, node, location, read, lowest);
    // Another thread may yet take the place that this pair needs.
    if (read && execution.lastOf(thread)?.action.event !== event) this.visitDeferred(thread, stuck);
    return false;
  }

  /** Tries a write in each of its places, and as each promise that it makes good. Tells whether it had any. */
  private visitWrite(
    thread: number,
    node: StepNode,
    location: Location,
    read: GraphEvent | undefined,
    lowest: number,
  ): boolean {
    const { execution } = this;
    const { size } = execution;
    // A pair's write directly follows its read's source, unless the thread itself has written in between.
    const isGlued = read !== undefined && read.rank === lowest;
    let isPlaced = false;
    const highest = execution.highest(thread, location);
    const choice = this.odometer.enter(isGlued ? 1 : highest - lowest + 1);
    for (let position = isGlued ? Math.min(lowest, highest) : highest; position >= lowest; position--) {
      this.odometer.begin(choice);
      if (!execution.isOpen(thread, location, position)) continue;
      if (this.noteWrite(execution.addWrite(thread, node, location, node.value, position, read, node.next))) {
        isPlaced = true;
        this.visit();
      }
      this.shrinkTo(size);
    }
    this.odometer.leave();
    const promise: GraphEvent | undefined = location.writes[highest + 1];
    if (promise?.value === node.value && (isGlued ? highest === lowest : highest >= lowest)) {
      execution.fulfil(promise, node, read, node.next);
      if (this.noteWrite(promise)) this.visit();
      this.shrinkTo(size);
    }
    return isPlaced;
  }

  /** Whether the graph is still allowed, with a write that has just been added. */
  private noteWrite(write: GraphEvent): boolean {
    const { thread, value } = write;
    const location = write.location as Location;
    if (!this.isAdmitted(write)) return false;
    this.faults.watch(write);
    this.privateStores.noteWrite(write, location, () => this.execution.isAwaited(location));
    if (this.promises.isLearning) this.dependencies?.noteWrite(thread, location, value);
    noteLaterWrite(thread, location, write.porf, false, this.evidence);
    write.starts = threadStartedBy(location.address) ?? -1;
    if (write.starts < 0) return true;
    this.execution.start(write.starts, this.tree.rootOf(write.starts));
    this.symmetry.noteStart(write);
    return true;
  }

  private isAdmitted(access: GraphEvent): boolean {
    const disorder = this.symmetry.disorderOf(access);
    // What lay below could have been the evidence for deferring either of the two.
    if (disorder) for (const { writes, stamp } of disorder) if (!writes) this.evidence[stamp].hasLaterSource = true;
    if (disorder) return false;
    return !this.reductions.pruning || isAdmitted(this.execution, access, this.rules);
  }

  private visitRead(thread: number, node: ReadNode): void {
    const { execution, reductions, odometer } = this;
    const { location, reads } = node;
    const { size } = execution;
    const mayUpdate = reads.some(({ event }) => isUpdate(event.annotations));
    if (mayUpdate) {
      noteLaterWrite(thread, location, execution.porfOf(thread), true, this.evidence);
      this.promises.noteWrite(thread, location);
    }
    const isAboveParts = this.sharing?.isInPart === false;
    const hasLaterSource =
      !reductions.deferral ||
      this.promises.mayBeOnCycle(thread, location) ||
      (isAboveParts && this.facts.deferred.has(location.address));
    const evidence: Evidence = { mayUpdate, hasLaterSource };
    const { writes } = location;
    const since = execution.since[thread];
    const lowest = reads[0].event.annotations & Annotation.unordered ? 0 : execution.lowest(thread, location);
    let hasTriedLatest = false;
    const highest = execution.highest(thread, location);
    const choice = odometer.enter(since === notDeferred ? highest - lowest + 1 : 1, evidence);
    for (let position = highest; position >= lowest; position--) {
      const source = writes[position];
      if (source.stamp < since) continue;
      odometer.begin(choice);
      for (let i = 0; i < reads.length; i++) {
        this.evidence[size] = evidence;
        if (this.visitSource(thread, reads[i], location, source, lowest))
          hasTriedLatest ||= position === writes.length - 1;
      }
    }
    if (evidence.hasLaterSource) odometer.begin(choice);
    if (evidence.hasLaterSource && (this.mayShare || isAboveParts)) this.noteDeferral(location);
    if (evidence.hasLaterSource || !hasTriedLatest) this.visitDeferred(thread, size);
    odometer.leave();
  }

  /** Tries a read with one source, and each way that its thread can go on from there. Tells whether it had any. */
  private visitSource(thread: number, read: Read, location: Location, source: GraphEvent, lowest: number): boolean {
    const { execution } = this;
    const { size } = execution;
    if (read.sofar && isTorn(execution.threads[thread], read, source)) return false;
    let isTried = false;
    for (const next of optionsOf(this.tree.after(read, location, source.value))) {
      if (this.reductions.awaits && onlyWaits(read, next) && this.faults.mayWait(thread, read.event, location)) {
        this.privateStores.noteRead(thread, location, source.position);
        // The thread may wait here for ever, even if it could also go on.
        if (source.position === location.writes.length - 1 && waitIn(next)) this.evidence[size].hasLaterSource = true;
        continue;
      }
      const isPair = next.kind === "step" && next.event.pair === read.event.index && read.event.size === location.size;
      if (isPair && !execution.isOpen(thread, location, source.position)) continue;
      const added = execution.addRead(thread, read, location, source, next);
      if (this.isAdmitted(added)) {
        this.faults.watch(added);
        this.privateStores.noteRead(thread, location, source.position);
        if (isPair && next.location === location)
          isTried = this.visitWrite(thread, next, location, added, Math.max(lowest, source.position)) || isTried;
        else {
          isTried = true;
          this.visit();
        }
      }
      this.shrinkTo(size);
    }
    return isTried;
  }

  /** Where no thread can go on, tries each promise of a write that another thread waits for, in each of its places. */
  private visitPromises(): void {
    const { execution } = this;
    const { size, cursors } = execution;
    if (execution.promises.some(({ readers }) => readers === 0)) return;
    for (const [thread, at] of cursors.entries()) {
      if (at?.kind !== "read") continue;
      for (const { action, location, value, needsAnother } of this.promises.candidatesAt(thread, at.location)) {
        if (!execution.isAwaited(location, thread) || (needsAnother && !execution.owes(thread))) continue;
        const lowest = execution.lowest(thread, location);
        for (let position = location.writes.length - 1; position >= lowest; position--) {
          if (!execution.isOpen(thread, location, position)) continue;
          execution.promise(thread, action, location, value, position);
          this.visit();
          this.shrinkTo(size);
        }
      }
    }
  }
}

function hasWriteSince({ accesses }: Location, since: number): boolean {
  for (let i = accesses.length - 1; i >= 0 && accesses[i].stamp >= since; i--) if (accesses[i].writes) return true;
  return false;
}

/** Whether a read of several locations would see one write in some of them, and what is older than it in another. */
function isTorn(own: readonly GraphEvent[], read: Action, source: GraphEvent): boolean {
  const isSameAccess = (a: GraphEvent, b: GraphEvent): boolean =>
    a.thread >= 0 &&
    a.thread === b.thread &&
    a.index >= 0 &&
    b.index >= 0 &&
    a.action.event.index === b.action.event.index;
  const misses = (older: GraphEvent, seen: GraphEvent): boolean =>
    older.location?.writes.some((write) => write.position > older.position && isSameAccess(write, seen)) ?? false;
  for (let i = own.length - 1; i >= 0 && own[i].action.event.index === read.event.index; i--) {
    const earlier = own[i].source;
    if (earlier && (misses(earlier, source) || misses(source, earlier))) return true;
  }
  return false;
}
