/** The part of the symbolic executor that answers a thread's questions, and keeps the path condition. */
import type { Event, Instruction } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import type { Ending, Freeze, Path } from "../program/path.js";
import { empty } from "../program/short-list.js";
import { eagerBranches } from "../reductions/lazy-paths.js";
import { eq, not } from "../values/integer.js";
import { constant, dependingOn, evaluate, frozen, indicesIn, maskOf, type Value } from "../values/value.js";
import { frozenBits } from "./assumptions.js";
import type { RunContext } from "./context.js";
import type { Decisions } from "./decisions.js";
import { PathCondition } from "./path-condition.js";

/** Thrown when the run has ended. It is no `Error`, since it needs no stack. */
export const stopped = Symbol("stopped");
export const nothing = constant(1, 0);
export const frontier: Ending = { kind: "frontier" };
const startOfThread: Instruction = { text: () => "start of the thread" };

export class Branching {
  readonly executable: Executable;
  events: Event[] = [];
  /** Where the path ends at a choice with no answer yet, the number of its answers. */
  openChoice = 0;
  protected instruction = startOfThread;
  protected isOver = false;
  protected ending: Ending | undefined = undefined;
  protected condition = new PathCondition();
  /** Carries the dependencies of all earlier branches. */
  protected control = nothing;
  protected optionalFeature: boolean | undefined = undefined;
  /** The questions that have had more than one answer. */
  decisionCount = 0;
  protected forks = 0;
  protected guesses = 0;
  protected spuriousFailures = 0;
  protected guess: Path["guess"] = undefined;
  protected freezes: readonly Freeze[] = empty;
  private branchesSinceFrontier = 0;

  constructor(
    readonly context: RunContext,
    protected readonly decisions: Decisions,
  ) {
    this.executable = context.executable;
  }

  protected takeOver(other: Branching): void {
    this.events = other.events.slice();
    this.instruction = other.instruction;
    this.condition = other.condition.copy();
    this.control = other.control;
    this.optionalFeature = other.optionalFeature;
    this.decisionCount = other.decisionCount;
    this.forks = other.forks;
    this.guesses = other.guesses;
    this.spuriousFailures = other.spuriousFailures;
    this.guess = other.guess;
    this.freezes = other.freezes;
  }

  /** Ends the run after the running instruction. With no ending, no run takes the path. */
  protected stop(ending: Ending | undefined): void {
    this.ending = ending;
    this.isOver = true;
  }

  /** Ends it in mid-instruction. */
  protected end(ending: Ending | undefined): never {
    this.stop(ending);
    throw stopped;
  }

  protected cut(reason: string): never {
    this.end({ kind: "cut", reason });
  }

  /** Stops the run, unless another has got this far. */
  protected reachFrontier(probe?: Value): bigint {
    if (this.decisions.results) return probe ? this.numberOf(probe) : 0n;
    if (!probe && !this.context.reductions["lazy-paths"]) return 0n;
    const bits = this.decisions.passFrontier();
    if (bits === undefined) this.stop({ kind: "frontier", probe });
    this.branchesSinceFrontier = 0;
    this.decisionCount++;
    return bits ?? 0n;
  }

  private passFrontier(probe?: Value): bigint {
    const bits = this.reachFrontier(probe);
    if (this.isOver) throw stopped;
    return bits;
  }

  private numberOf(value: Value): bigint {
    const { results } = this.decisions;
    return evaluate(value, (read) => results?.[read] ?? 0n);
  }

  /** Where the reads' results are given they settle every question, so nothing needs to be inferred. */
  private implied(value: Value): bigint | undefined {
    return this.decisions.results ? undefined : this.condition.bitsOf(value);
  }

  /** With given results, a question is no fork unless it is the first about one of its reads. */
  private countFork({ needs }: Value): void {
    if (!this.decisions.results || (needs & ~this.condition.testedReads) !== 0n) this.forks++;
  }

  private require(condition: Value, steers: boolean): void {
    this.condition.add(condition, steers, this.instruction, !this.decisions.results);
  }

  branch(condition: Value): boolean {
    const { forks } = this;
    this.dependOn(condition);
    const taken = this.decide(condition);
    const isLazy = this.forks > forks && ++this.branchesSinceFrontier > eagerBranches;
    if (isLazy && this.executable.litmus === undefined) this.passFrontier();
    return taken;
  }

  dependOn(value: Value): void {
    this.control = dependingOn(this.control, value);
  }

  decide(condition: Value): boolean {
    return this.fork(condition, true);
  }

  protected fork(condition: Value, steers: boolean): boolean {
    if (condition.bits !== undefined) return condition.bits !== 0n;
    if (condition.counter !== undefined) {
      const taken = this.choose(2) === 0;
      this.guess ??= { counter: condition.counter, at: this.events.length };
      this.guesses++;
      this.forks++;
      return taken;
    }
    const known = this.implied(condition);
    const bits = known ?? (this.decisions.results && this.numberOf(condition));
    const taken = bits === undefined ? this.choose(2) === 0 : bits !== 0n;
    if (known === undefined) this.countFork(condition);
    // A known answer needs no guard, except to show that poison steered the path.
    if (known === undefined || condition.mayBeUndefined) this.require(taken ? condition : not(condition), steers);
    return taken;
  }

  assume(condition: Value): void {
    this.requireExact(condition);
    const known = condition.bits ?? this.implied(condition);
    if ((known ?? (this.decisions.results && this.numberOf(condition))) === 0n) this.end(undefined);
    if (known === undefined) this.countFork(condition);
    if (known === undefined || condition.mayBeUndefined) this.require(condition, true);
  }

  choose(count: number): number {
    const answer = this.decisions.choose(count);
    this.decisionCount++;
    if (answer !== undefined) return answer;
    this.openChoice = count;
    this.end(frontier);
  }

  hasOptionalFeature(): boolean {
    this.optionalFeature ??= this.context.optionalFeature?.() ?? this.choose(2) === 0;
    return this.optionalFeature;
  }

  failsSpuriously(): boolean {
    if (this.choose(2) === 0) return false;
    this.spuriousFailures++;
    this.forks++;
    return true;
  }

  resolve(value: Value): bigint {
    if (value.bits !== undefined) return value.bits;
    this.requireExact(value);
    const known = this.implied(value);
    if (known !== undefined) {
      if (value.mayBeUndefined) this.require(eq(value, constant(value.width, known)), true);
      return known;
    }
    // Where it comes from one pointer, the pointer is guessed, so that its other fields need no guess.
    const reads = this.decisions.results ? empty : indicesIn(value.needs & ~this.condition.fixedReads);
    const probe = reads.length === 1 ? this.events[reads[0]].value : value;
    const bits = this.passFrontier(probe);
    this.countFork(value);
    this.require(eq(probe, constant(probe.width, bits)), true);
    return probe === value ? bits : this.resolve(value);
  }

  /** At first each `freeze` is taken to have a defined operand. Once one has not, each tries some numbers too. */
  freeze(value: Value): Value {
    const { frozenValues } = this.executable;
    if (!frozenValues || value.bits !== undefined || value.counter !== undefined) return value;
    const tried = this.context.assumptions.exact.has(frozenBits) ? frozenValues() : undefined;
    const numbers = [...new Set(tried?.map((bits) => bits & maskOf(value.width)))];
    const as: bigint | undefined = tried && numbers[this.choose(numbers.length + 1)];
    this.freezes = [...this.freezes, { value, as }];
    return as === undefined ? frozen(value) : dependingOn(constant(value.width, as), value);
  }

  protected requireExact(value: Value): void {
    if (value.counter !== undefined) this.context.assumptions.needExactly(value.counter);
  }

  trap(cause: string, kind: "trap" | "assertion" = "trap"): never {
    this.end({ kind, cause, instruction: this.instruction });
  }

  fault(cause: string): never {
    this.end({ kind: "trap", cause, instruction: this.instruction, isUndefined: true });
  }
}
