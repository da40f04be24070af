/** What a search has found so far, and what it has left of its budget. Every search records its runs here. */

import { defaultLimits, type Limits } from "../../syntax/limits.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import type { Call } from "../program/library-state.js";
import type { Budget, Step } from "../program/machine.js";
import type { Path } from "../program/path.js";
import { spawnedThread, taskOf } from "../runtime/threads.js";
import type { Brief, Crew } from "./graph/sharing.js";
import { keyOf, type Values } from "./outcome.js";
import type { Problem, RunResult, Witness } from "./run.js";

export interface FoundProblem extends Problem {
  readonly witness: Witness;
  /** The same problem with other observations, or nothing where there are too many to keep. */
  readonly others: readonly (Problem & { readonly witness: Witness })[] | undefined;
}

export interface Exploration {
  /** That of its paths and witnesses, whose memory may start as a long set-up leaves it. */
  readonly executable: Executable;
  /** By `keyOf` their values. */
  readonly outcomes: ReadonlyMap<string, { readonly values: Values; readonly witness: Witness }>;
  readonly problems: readonly FoundProblem[];
  /** Why outcomes may be missing. */
  readonly cut: string | undefined;
  /** Whether that is only because a run reached a bound on its length. */
  readonly isBounded: boolean;
  /** Whether it is only because a `freeze` of undefined bits was tried with some numbers. */
  readonly isSampled: boolean;
  readonly notes: readonly string[];
  /** Under a `.cat` model, the flags that some run raised. */
  readonly flags: readonly string[] | undefined;
  readonly states: number;
  /** The names of the threads, with those that were spawned. */
  readonly threads: readonly string[];
  /** For each thread, who started it and as which: `0.2` is the third that thread 0 starts. */
  readonly lineages: readonly string[];
  /** Each thread's paths that do not end at a frontier. */
  readonly paths: () => Path[][];
}

export interface Progress {
  readonly executions: number;
  /** An estimate of how many there are in all. */
  readonly estimate: number;
  readonly problems: readonly (Problem & { readonly witness: Witness })[];
}

/** How a caller follows a search, and helps it. */
export interface Watch {
  /** After a problem for which it is true, the search has only a small budget left. */
  readonly windsDownAfter?: (problem: Problem) => boolean;
  /** Called now and then in a long search. */
  readonly onProgress?: (progress: Progress) => void;
  /** Threads that can help with a long search, or in such a thread its brief. */
  readonly crew?: Crew;
  readonly brief?: Brief;
}

export interface ExplorationOptions extends Watch {
  readonly limits?: Limits;
  /** Runs that end with other values are dropped before anything is counted, as by a litmus test's `filter`. */
  readonly keeps?: (values: Values) => boolean;
  /** Ends the search at the first outcome for which it is true. */
  readonly stopsAt?: (values: Values) => boolean;
}

/** Keeping and printing an outcome takes about as long as this many states for each of its values. */
const statesPerValue = 8;
const statesAfterProblem = 80_000;
/** Whatever the budget, these keep the heap under 1 GiB. */
const mostOutcomes = 200_000;
const mostObservations = 500;

const leftWaiting = "a thread can be left waiting when the process ends; join it to see whether that is a hang";

const keyOfObservations = ({ observations = [] }: Problem): string =>
  observations.map(({ thread, reads }) => `${thread}:${reads.map(({ address, bits }) => `${address}=${bits}`)}`).join();

export class Findings {
  readonly limits: Limits;
  /** The threads that the program starts with, then those that any path has spawned. */
  readonly threads: ThreadStart[];
  isStopped = false;
  isUndefined = false;
  /** The widest value in which a `freeze` has fixed undefined bits. */
  frozenWidth = 0;
  private readonly lineages: string[];
  private children: Map<string, number> | undefined = undefined;
  private readonly outcomes = new Map<string, { values: Values; witness: Witness }>();
  private readonly problems = new Map<
    string,
    { first: Problem & { witness: Witness }; all: Map<string, Problem & { witness: Witness }> }
  >();
  /** What has been seen on paths that guess a back-off counter, and which counter. */
  private readonly guessed = new Map<string, string>();
  private readonly notes = new Set<string>();
  private flags: readonly string[] | undefined;
  private cut: string | undefined = undefined;
  private overrun: string | undefined = undefined;
  private withheld = 0;

  constructor(
    readonly executable: Executable,
    readonly options: ExplorationOptions,
    readonly budget: Budget,
  ) {
    this.limits = options.limits ?? defaultLimits;
    this.flags = executable.memorySystem.relaxations && [];
    this.threads = [...executable.threads];
    this.lineages = this.threads.map((_, thread) => String(thread));
  }

  /** The index of a thread that `parent` starts as its `ordinal`th, or nothing past the limit on threads. */
  spawn(parent: number, ordinal: number, calls: readonly Call[]): number | undefined {
    const { threads, lineages } = this;
    const key = `${parent} ${ordinal} ${taskOf(calls)}`;
    this.children ??= new Map();
    if (!this.children.has(key) && threads.length < this.limits.threads) {
      this.children.set(key, threads.length);
      threads.push(spawnedThread(this.executable, threads.length, calls));
      lineages.push(`${lineages[parent]}.${ordinal}`);
    }
    return this.children.get(key);
  }

  get isWindingDown(): boolean {
    return this.withheld > 0;
  }

  showProgress(executions: number, estimate: number): void {
    this.options.onProgress?.({
      executions,
      estimate,
      problems: [...this.problems.values()].map(({ first }) => first),
    });
  }

  giveUp(reason: string): void {
    this.overrun ??= reason;
    this.isStopped = true;
  }

  /** Notes that outcomes may be missing, though the search goes on. */
  doubt(reason: string): void {
    this.cut ??= reason;
  }

  /** `isCertain` says that a path's guess of a counter makes no difference to the run's end. True stops the search. */
  record(paths: readonly Path[], result: RunResult, steps: () => Step[], isCertain = false): boolean {
    const { executable, options } = this;
    const { values, problems, cut, frozenWidth = 0 } = result;
    if (values && options.keeps && !options.keeps(values)) return false;
    if (result.flags?.length) this.flags = [...new Set([...(this.flags ?? []), ...result.flags])].sort();
    let counter: string | undefined;
    for (let i = 0; i < paths.length; i++) {
      const { guess, notes, ending } = paths[i];
      if (values && ending.kind === "wait") this.notes.add(leftWaiting);
      counter ??= guess?.counter;
      if (notes.length > 0) for (const note of notes) this.notes.add(note);
    }
    this.frozenWidth = Math.max(this.frozenWidth, frozenWidth);
    if (cut !== undefined && counter !== undefined) this.guessed.set("cut", counter);
    else this.cut ??= cut;
    for (let i = 0; i < problems.length; i++) {
      const problem = problems[i];
      const key = `${problem.kind} ${problem.thread} ${problem.cause}`;
      if (counter !== undefined && !(isCertain && problem.kind === "hang")) this.guessed.set(key, counter);
      else this.recordProblem(key, problem, paths, steps);
    }
    if (!values) return false;
    const key = keyOf(values);
    if (counter !== undefined && !isCertain) this.guessed.set(key, counter);
    else if (!this.outcomes.has(key)) {
      this.outcomes.set(key, { values, witness: { executable, paths, steps: steps() } });
      this.budget.states -= values.length * statesPerValue;
      this.isStopped ||= options.stopsAt?.(values) ?? false;
      if (this.outcomes.size > mostOutcomes) this.giveUp(`there are more than ${mostOutcomes} outcomes`);
    }
    return this.isStopped;
  }

  private recordProblem(key: string, problem: Problem, paths: readonly Path[], steps: () => Step[]): void {
    const { executable, budget } = this;
    const known = this.problems.get(key);
    const observed = keyOfObservations(problem);
    if (known && (known.all.has(observed) || known.all.size > mostObservations)) return;
    const found = { ...problem, witness: { executable, paths, steps: steps() } };
    if (known) known.all.set(observed, found);
    else this.problems.set(key, { first: found, all: new Map([[observed, found]]) });
    this.isUndefined ||= problem.isUndefined ?? false;
    if (budget.states > statesAfterProblem && this.options.windsDownAfter?.(problem)) {
      this.withheld = budget.states - statesAfterProblem;
      budget.states = statesAfterProblem;
    }
  }

  /** Gives back the budget that was withheld after a problem, for a search that starts again. */
  abandon(): void {
    this.budget.states += this.withheld;
  }

  /** A counter whose guess has shown something that no exact run has, if the search has gone to its end. */
  get doubtfulCounter(): string | undefined {
    if (this.isStopped) return undefined;
    for (const [key, counter] of this.guessed) if (!this.outcomes.has(key) && !this.problems.has(key)) return counter;
    return undefined;
  }

  exploration(paths: () => Path[][]): Exploration {
    const { budget, limits, withheld } = this;
    const spent =
      withheld > 0
        ? "the search stopped soon after the first problem (--all-problems goes on)"
        : `the search takes more than ${limits.states} states (--max-states)`;
    const overrun = this.overrun ?? (budget.states < 0 ? spent : undefined);
    const sampled = this.frozenWidth > 1 ? "a freeze of undef is tried with only some of its values" : undefined;
    return {
      executable: this.executable,
      outcomes: this.outcomes,
      problems: [...this.problems.values()].map(({ first, all }) => ({
        ...first,
        others: all.size > mostObservations ? undefined : [...all.values()].slice(1),
      })),
      cut: overrun ?? this.cut ?? sampled,
      isBounded: overrun === undefined,
      isSampled: sampled !== undefined && (overrun ?? this.cut) === undefined,
      notes: [...this.notes],
      flags: this.flags,
      states: limits.states - withheld - budget.states,
      threads: this.threads.map(({ name }) => name),
      lineages: this.lineages,
      paths,
    };
  }
}
