/** The search over paths: each thread's paths are built alone, and each choice of one for each is run on the machine. */

import type { Limits } from "../../syntax/limits.js";
import { Annotation, type Event, has, isAccess, isWrite } from "../program/event.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import { intersects } from "../program/fragments.js";
import { type Extent, Plan } from "../program/image.js";
import type { Call } from "../program/library-state.js";
import type { Machine, Visitor } from "../program/machine.js";
import { type Path, unstartedPath } from "../program/path.js";
import { empty } from "../program/short-list.js";
import { isFeasible } from "../reductions/feasibility.js";
import { searchEveryStep } from "../reductions/machine-search.js";
import type { Writers } from "../reductions/repeated-stores.js";
import type { Reductions } from "../reductions/switches.js";
import { mayCloseCycle } from "../reductions/syntactic-dependencies.js";
import type { Assumptions } from "../symbolic/assumptions.js";
import { isSpent, type Leaf, type PathContext, PathTree } from "../symbolic/path-tree.js";
import { restart } from "../symbolic/restart.js";
import type { Findings } from "./findings.js";
import { RunReader, valueIn } from "./run.js";

/** Thrown at the first sign that a program is one for the search over execution graphs. */
export const handOver = Symbol("hand over");

/** What a search over paths has learnt, which outlasts a restart. */
export interface PathFacts {
  readonly writers: Writers;
  /** Where races count, the bytes that are accessed without atomics. */
  readonly racy: Extent[];
  /** The atomic accesses of dropped iterations, which were taken not to overlap those. */
  readonly dropped: Extent[];
}

const unstarted: Leaf = { path: unstartedPath, prefix: [], found: [], followed: 0 };

/** Building a machine takes about as long as this many states for each of its events. */
const statesPerEvent = 4;
/** Whatever the budget, these keep the heap under 1 GiB: the events of all paths, and those of one run. */
const mostKeptEvents = 500_000;
export const mostEventsInRun = 2048;

const mayRace = (access: Event): boolean => !has(access, Annotation.atomic) || access.detail !== undefined;

export class PathSearch implements PathContext {
  readonly executable: Executable;
  readonly limits: Limits;
  readonly threads: readonly ThreadStart[];
  private readonly trees: PathTree[] = [];
  private keptEvents = 0;

  constructor(
    private readonly findings: Findings,
    readonly reductions: Reductions,
    readonly assumptions: Assumptions,
    private readonly facts: PathFacts,
    private readonly mayHandOver: boolean,
  ) {
    this.executable = findings.executable;
    this.limits = findings.limits;
    this.threads = findings.threads;
  }

  search(): void {
    const { trees, findings } = this;
    while (this.growPaths() && !findings.isStopped) {
      this.choosePaths([], false);
      for (const tree of trees) tree.searched = tree.leaves.length;
    }
    if (!this.executable.memorySystem.hasSemanticDependencies || findings.isStopped) return;
    if (!mayCloseCycle(trees.map(({ leaves }) => leaves.map(({ path }) => path)))) return;
    if (this.mayHandOver) throw handOver;
    findings.doubt("a write may not really depend on a read, which only execution-graphs can tell");
  }

  paths(): Path[][] {
    return this.trees.map(({ leaves }) =>
      leaves.map(({ path }) => path).filter((path) => path.ending.kind !== "frontier"),
    );
  }

  spawn(parent: number, ordinal: number, calls: readonly Call[]): number | undefined {
    if (this.mayHandOver) throw handOver;
    return this.findings.spawn(parent, ordinal, calls);
  }

  mayFault(_: number, access: Event, isTelling: boolean): boolean {
    if (isTelling && this.mayHandOver && this.executable.memorySystem.hasSemanticDependencies) throw handOver;
    if (access.address >= Plan.threads) return true;
    if (!this.executable.racesCount) return false;
    const { racy, dropped } = this.facts;
    if (mayRace(access) || racy.some((place) => intersects(place, access))) return true;
    if (!dropped.some(({ address }) => address === access.address)) dropped.push(access);
    return false;
  }

  repeatsToKeep(thread: number, store: Event): number {
    if (this.mayHandOver) throw handOver;
    return this.facts.writers.isOnly(thread, store) ? 0 : Number.POSITIVE_INFINITY;
  }

  freedBy(): readonly Extent[] {
    return empty;
  }

  spend(thread: number, instructions: number, path: Path | undefined): boolean {
    const { findings } = this;
    findings.budget.states -= instructions >> 2;
    if (path) this.inspect(thread, path);
    this.keptEvents += (path?.events.length ?? 0) + 8;
    if (this.keptEvents > mostKeptEvents) findings.giveUp("the threads have too many paths");
    findings.isStopped ||= findings.budget.states < 0;
    return !findings.isStopped;
  }

  private inspect(thread: number, { events, ending, blocks, frees, guess }: Path): void {
    const followsPointer = ending.kind === "frontier" && ending.probe !== undefined;
    if (this.mayHandOver && (followsPointer || guess || blocks.length > 0 || frees.length > 0)) throw handOver;
    const { writers, racy, dropped } = this.facts;
    for (let i = 0; i < events.length; i++) {
      const event = events[i];
      if (isWrite(event)) writers.note(thread, event);
      if (!this.executable.racesCount || !isAccess(event) || !mayRace(event)) continue;
      if (racy.some(({ address, size }) => address === event.address && size === event.size)) continue;
      racy.push(event);
      if (dropped.some((place) => intersects(place, event))) throw restart;
    }
  }

  /** Whether there are paths that have not been searched. */
  private growPaths(): boolean {
    const { trees, threads } = this;
    for (const tree of trees) tree.follow();
    while (trees.length < threads.length) trees.push(new PathTree(this, trees.length));
    return trees.some((tree) => tree.searched < tree.leaves.length);
  }

  private choosePaths(chosen: Leaf[], isNew: boolean): void {
    const { findings } = this;
    const thread = chosen.length;
    if (thread === this.trees.length) {
      if (isNew) this.searchChoice(chosen);
      findings.isStopped ||= --findings.budget.states < 0;
      return;
    }
    const tree = this.trees[thread];
    const isStarted =
      thread < this.executable.threads.length || chosen.some(({ path }) => path.spawns.includes(thread));
    const leaves = isStarted ? tree.leaves : [unstarted];
    for (let i = 0; i < leaves.length && !findings.isStopped; i++) {
      if (leaves[i].followed > 0 && isSpent(leaves[i])) continue;
      const { optionalFeature } = leaves[i].path;
      if (optionalFeature !== undefined && chosen.some(({ path }) => path.optionalFeature === !optionalFeature))
        continue;
      chosen.push(leaves[i]);
      this.choosePaths(chosen, isNew || (isStarted && i >= tree.searched));
      chosen.pop();
    }
  }

  private searchChoice(leaves: readonly Leaf[]): void {
    const { executable, findings } = this;
    const paths = leaves.map(({ path }) => path);
    const atFrontier = paths.some(({ ending }) => ending.kind === "frontier");
    const isSettled = (): boolean => leaves.every((leaf) => leaf.path.ending.kind !== "frontier" || isSpent(leaf));
    if (atFrontier && isSettled()) return;
    if (this.reductions.feasibility && !isFeasible(paths, executable)) return;
    const events = paths.reduce((sum, path) => sum + path.events.length, 0);
    findings.budget.states -= statesPerEvent * events + ((events * events) >> 6);
    if (events > mostEventsInRun) {
      findings.giveUp(`a run makes more than ${mostEventsInRun} accesses`);
      return;
    }
    const machine = executable.memorySystem.machine(paths, executable);
    if (!atFrontier) {
      let reader: RunReader | undefined;
      this.searchMachine(machine, (state, steps) => {
        reader ??= new RunReader(executable, paths, machine);
        return findings.record(paths, reader.resultOf(state, steps), steps);
      });
      return;
    }
    this.searchMachine(machine, (state) => {
      for (const [thread, { path, found }] of leaves.entries()) {
        if (path.ending.kind !== "frontier") continue;
        const bits = path.ending.probe ? valueIn(machine, state, thread, path.ending.probe) : 0n;
        if (!found.includes(bits)) found.push(bits);
      }
      return isSettled();
    });
  }

  private searchMachine(machine: Machine, visit: Visitor): void {
    if (this.reductions["machine-search"]) machine.search(this.findings.budget, visit);
    else searchEveryStep(machine, this.findings.budget, visit);
  }
}
