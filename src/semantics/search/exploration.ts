/** Finds every outcome of an executable: it searches each choice of one path for each thread on the machine. */

import { defaultLimits, type Limits } from "../../syntax/limits.js";
import { isWrite } from "../program/event.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import type { Budget } from "../program/machine.js";
import type { Path } from "../program/path.js";
import { mayAgree } from "../reductions/feasibility.js";
import { spawnedThread } from "../runtime/threads.js";
import { Knowledge, startAgain } from "../symbolic/assumptions.js";
import type { RunContext } from "../symbolic/branching.js";
import { contradicts } from "../symbolic/contradiction.js";
import { isSpent, type Leaf, PathTree } from "../symbolic/path-tree.js";
import { type Problem, RunReader, type RunResult, type Values, valueIn, type Witness } from "./run.js";

export interface Exploration {
  /** By `keyOf` their values. */
  readonly outcomes: ReadonlyMap<string, { readonly values: Values; readonly witness: Witness }>;
  readonly problems: readonly (Problem & { readonly witness: Witness })[];
  /** Why outcomes may be missing. */
  readonly cut: string | undefined;
  /** Whether that is only because a run reached a bound on its length. */
  readonly isBounded: boolean;
  readonly notes: readonly string[];
  readonly states: number;
  /** The bytes to which a loop repeats a non-atomic store. */
  readonly repeatedBytes: ReadonlySet<number>;
  /** The names of the threads, with those that were spawned. */
  readonly threads: readonly string[];
  /** Each thread's paths that do not end at a frontier. */
  readonly paths: () => Path[][];
}

export interface ExplorationOptions {
  readonly limits?: Limits;
  /** Runs that end with other values are dropped before anything is counted, as by a litmus test's `filter`. */
  readonly keeps?: (values: Values) => boolean;
  /** Ends the search at the first outcome for which it is true. */
  readonly stopsAt?: (values: Values) => boolean;
}

const smallKeys = Array.from({ length: 257 }, (_, i) => (i === 0 ? "u," : `${i - 1},`));

export function keyOf(values: Values): string {
  let key = "";
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const number = value === undefined ? -1 : Number(value);
    key += number < 256 ? smallKeys[number + 1] : `${number < 2 ** 31 ? number : value},`;
  }
  return key;
}

export function exploreExecutable(executable: Executable, options: ExplorationOptions = {}): Exploration {
  const knowledge = new Knowledge(executable.image);
  const budget = { states: (options.limits ?? defaultLimits).states };
  for (;;) {
    try {
      return new Attempt(executable, options, knowledge, budget).explore();
    } catch (thrown) {
      if (thrown !== startAgain) throw thrown;
    }
  }
}

/** What a thread does when nothing starts it. */
export const unstartedPath: Path = {
  events: [],
  guards: [],
  ending: { kind: "exit" },
  reported: [],
  results: [],
  observedReads: [],
  spawns: [],
  blocks: [],
  notes: [],
  guessedCounter: undefined,
  derived: [],
};
const unstarted: Leaf = { path: unstartedPath, prefix: [], found: [], followed: 0 };

/** Building a machine takes about as long as this many states for each of its events. */
const statesPerEvent = 4;
/** Keeping and printing an outcome takes about as long as this many for each of its values. */
const statesPerValue = 8;
/** Whatever the budget, these keep the heap under 1 GiB: the events of all paths, those of one run, and the outcomes. */
const mostKeptEvents = 500_000;
const mostEventsInRun = 2048;
const mostOutcomes = 200_000;

/** One exploration, on one set of assumptions. */
class Attempt implements RunContext {
  readonly limits: Limits;
  readonly threads: ThreadStart[];
  private readonly children = new Map<string, number>();
  private readonly trees: PathTree[] = [];
  private readonly outcomes = new Map<string, { values: Values; witness: Witness }>();
  private readonly problems = new Map<string, Problem & { witness: Witness }>();
  /** What has been seen only on paths that guess a back-off counter, and which counter. */
  private readonly guessed = new Map<string, string>();
  private readonly notes = new Set<string>();
  private cut: string | undefined = undefined;
  private overrun: string | undefined = undefined;
  private keptEvents = 0;
  private isStopped = false;

  constructor(
    readonly executable: Executable,
    private readonly options: ExplorationOptions,
    readonly knowledge: Knowledge,
    private readonly budget: Budget,
  ) {
    this.limits = options.limits ?? defaultLimits;
    this.threads = [...executable.threads];
  }

  spawn(parent: number, ordinal: number, entry: number, argument: bigint): number | undefined {
    const key = `${parent} ${ordinal} ${entry} ${argument}`;
    if (!this.children.has(key) && this.threads.length < this.limits.threads) {
      this.children.set(
        key,
        this.threads.push(spawnedThread(this.executable, this.threads.length, entry, argument)) - 1,
      );
    }
    return this.children.get(key);
  }

  explore(): Exploration {
    const { trees, budget, limits } = this;
    try {
      while (this.growPaths() && !this.isStopped) {
        this.choosePaths([], false);
        for (const tree of trees) tree.searched = tree.leaves.length;
      }
    } catch (error) {
      if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
      this.giveUp("a value or a run is nested too deeply");
    }
    for (const [key, counter] of this.guessed) {
      if (!this.outcomes.has(key) && !this.problems.has(key) && !this.isStopped) this.knowledge.needExactly(counter);
    }
    const overrun =
      this.overrun ??
      (budget.states < 0 ? `the search takes more than ${limits.states} states (--max-states)` : undefined);
    return {
      outcomes: this.outcomes,
      problems: [...this.problems.values()],
      cut: overrun ?? this.cut,
      isBounded: overrun === undefined,
      notes: [...this.notes],
      states: limits.states - budget.states,
      repeatedBytes: this.knowledge.repeatedBytes,
      threads: this.threads.map(({ name }) => name),
      paths: () =>
        trees.map(({ leaves }) => leaves.map(({ path }) => path).filter((path) => path.ending.kind !== "frontier")),
    };
  }

  private giveUp(reason: string): void {
    this.overrun ??= reason;
    this.isStopped = true;
  }

  spend(instructions: number, events: number): boolean {
    this.budget.states -= instructions >> 2;
    this.keptEvents += events + 8;
    if (this.keptEvents > mostKeptEvents) this.giveUp("the threads have too many paths");
    this.isStopped ||= this.budget.states < 0;
    return !this.isStopped;
  }

  /** Whether there are paths that have not been searched. */
  private growPaths(): boolean {
    const { trees, threads } = this;
    if (this.executable.memorySystem.writesPassAddresses && this.children.size === 0) this.tryStoredPointers();
    for (const tree of trees) tree.follow();
    while (trees.length < threads.length) trees.push(new PathTree(this, trees.length));
    return trees.some((tree) => tree.searched < tree.leaves.length);
  }

  /** A write past an unknown address may be what leads another thread to store that address, so no run shows it. */
  private tryStoredPointers(): void {
    for (const tree of this.trees) {
      for (const { path, found } of tree.leaves) {
        const probe = path.ending.kind === "frontier" && found.length > 0 ? path.ending.probe : undefined;
        const read = probe && path.events[probe.read];
        if (!read) continue;
        const writes = this.trees.flatMap((other) =>
          other === tree ? [] : other.leaves.flatMap((leaf) => leaf.path.events.filter(isWrite)),
        );
        for (const { address, size, value } of writes) {
          if (address === read.address && size === read.size && value.bits !== undefined && !found.includes(value.bits))
            found.push(value.bits);
        }
      }
    }
  }

  private choosePaths(chosen: Leaf[], isNew: boolean): void {
    const thread = chosen.length;
    if (thread === this.trees.length) {
      if (isNew) this.search(chosen);
      this.isStopped ||= --this.budget.states < 0;
      return;
    }
    const tree = this.trees[thread];
    const isStarted =
      thread < this.executable.threads.length || chosen.some(({ path }) => path.spawns.includes(thread));
    const leaves = isStarted ? tree.leaves : [unstarted];
    for (let i = 0; i < leaves.length && !this.isStopped; i++) {
      if (leaves[i].followed > 0 && isSpent(leaves[i])) continue;
      const { optionalFeature } = leaves[i].path;
      if (optionalFeature !== undefined && chosen.some(({ path }) => path.optionalFeature === !optionalFeature))
        continue;
      chosen.push(leaves[i]);
      this.choosePaths(chosen, isNew || (isStarted && i >= tree.searched));
      chosen.pop();
    }
  }

  private search(leaves: readonly Leaf[]): void {
    const { executable, budget } = this;
    const paths = leaves.map(({ path }) => path);
    const atFrontier = paths.some(({ ending }) => ending.kind === "frontier");
    const isSettled = (): boolean => leaves.every((leaf) => leaf.path.ending.kind !== "frontier" || isSpent(leaf));
    if (atFrontier && isSettled()) return;
    if (!mayAgree(paths, executable)) return;
    const events = paths.reduce((sum, path) => sum + path.events.length, 0);
    budget.states -= statesPerEvent * events + ((events * events) >> 6);
    if (events > mostEventsInRun) {
      this.giveUp(`a run makes more than ${mostEventsInRun} accesses`);
      return;
    }
    const machine = executable.memorySystem.machine(paths, executable);
    if (!atFrontier) {
      let reader: RunReader | undefined;
      machine.search(budget, (state, steps) => {
        reader ??= new RunReader(executable, paths, machine);
        return this.record(paths, reader.resultOf(state), steps);
      });
      return;
    }
    machine.search(budget, (state) => {
      for (const [
        thread,
        {
          path: { ending },
          found,
        },
      ] of leaves.entries()) {
        if (ending.kind !== "frontier") continue;
        const bits = ending.probe ? valueIn(machine, state, thread, ending.probe) : 0n;
        if (!found.includes(bits)) found.push(bits);
      }
      return isSettled();
    });
  }

  private record(paths: readonly Path[], { values, problems, cut }: RunResult, steps: () => number[]): boolean {
    const { executable, options } = this;
    if (values && options.keeps && !options.keeps(values)) return false;
    let counter: string | undefined;
    for (let i = 0; i < paths.length; i++) {
      const { guessedCounter, notes } = paths[i];
      counter ??= guessedCounter;
      if (notes.length > 0) for (const note of notes) this.notes.add(note);
    }
    if (cut !== undefined && counter !== undefined) this.guessed.set("cut", counter);
    else this.cut ??= cut;
    for (let i = 0; i < problems.length; i++) this.recordProblem(problems[i], paths, counter, steps);
    if (!values) return false;
    const key = keyOf(values);
    if (counter !== undefined) this.guessed.set(key, counter);
    else if (!this.outcomes.has(key)) {
      this.outcomes.set(key, { values, witness: { executable, paths, steps: steps() } });
      this.budget.states -= values.length * statesPerValue;
      this.isStopped ||= options.stopsAt?.(values) ?? false;
      if (this.outcomes.size > mostOutcomes) this.giveUp(`there are more than ${mostOutcomes} outcomes`);
    }
    return this.isStopped;
  }

  private recordProblem(
    problem: Problem,
    paths: readonly Path[],
    counter: string | undefined,
    steps: () => number[],
  ): void {
    const key = `${problem.kind} ${problem.thread} ${problem.kind === "hang" ? "" : problem.cause}`;
    const isCertain = counter === undefined || (problem.kind === "hang" && this.waitsWhateverTheCounter(paths));
    if (!isCertain && counter !== undefined) this.guessed.set(key, counter);
    else if (!this.problems.has(key))
      this.problems.set(key, { ...problem, witness: { executable: this.executable, paths, steps: steps() } });
  }

  /** Whether each guess was in a waiting thread, and every other guess with the same reads would wait too. */
  private waitsWhateverTheCounter(paths: readonly Path[]): boolean {
    return paths.every(
      (path, thread) =>
        path.guessedCounter === undefined ||
        this.trees[thread].leaves.every(
          (leaf) => leaf.path.ending.kind === "wait" || isSpent(leaf) || contradicts(leaf.path, path),
        ),
    );
  }
}
