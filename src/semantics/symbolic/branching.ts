import type { Limits } from "../../syntax/limits.js";
import type { Event, Instruction } from "../program/event.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import type { Ending } from "../program/path.js";
import { eq, not } from "../values/integer.js";
import { constant, dependingOn, indicesIn, type Value } from "../values/value.js";
import type { Knowledge } from "./assumptions.js";
import type { Trail } from "./decisions.js";
import { Guards } from "./path-condition.js";

/** What the runs of all threads share. */
export interface RunContext {
  readonly executable: Executable;
  readonly limits: Limits;
  readonly knowledge: Knowledge;
  /** The threads that the program starts with, then those that any path has spawned. */
  readonly threads: readonly ThreadStart[];
  /** Counts one run of a thread against the limits, and tells whether there may be more. */
  readonly spend: (instructions: number, events: number) => boolean;
  /** The index of a thread that `parent` starts as its `ordinal`th, or nothing past the limit on threads. */
  readonly spawn: (parent: number, ordinal: number, entry: number, argument: bigint) => number | undefined;
}

/** Thrown when the run has ended. It is no `Error`, since it needs no stack. */
export const stopped = Symbol("stopped");
export const nothing = constant(1, 0);
/** Past this many forks, a path waits until some run gets that far. */
const eagerBranches = 4;
const startOfThread: Instruction = { run: () => {}, text: () => "start of the thread" };

export class Course {
  readonly executable: Executable;
  protected instruction = startOfThread;
  protected isOver = false;
  protected ending: Ending | undefined = undefined;
  protected readonly events: Event[] = [];
  protected readonly guards = new Guards();
  /** Carries the dependencies of all earlier branches. */
  protected control = nothing;
  protected optionalFeature: boolean | undefined = undefined;
  protected forks = 0;
  private branchesSinceFrontier = 0;
  protected spuriousFailures = 0;
  protected guessedCounter: string | undefined = undefined;

  constructor(
    protected readonly context: RunContext,
    protected readonly trail: Trail,
  ) {
    this.executable = context.executable;
  }

  /** Ends the run after the running instruction. With no ending, no run needs the path. */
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
    const decision = this.trail.passFrontier();
    if (!decision) this.stop({ kind: "frontier", probe });
    this.branchesSinceFrontier = 0;
    return decision?.resolved ?? 0n;
  }

  private passFrontier(probe?: Value): bigint {
    const bits = this.reachFrontier(probe);
    if (this.isOver) throw stopped;
    return bits;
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
      this.guessedCounter = condition.counter;
      return this.trail.choose(2) === 0;
    }
    const known = this.guards.bitsOf(condition);
    const taken = known === undefined ? this.trail.choose(2) === 0 : known !== 0n;
    if (known === undefined) this.forks++;
    // A known answer needs no guard, except to show that poison steered the path.
    if (known === undefined || condition.mayBeUndefined) {
      this.guards.add(taken ? condition : not(condition), steers, this.instruction);
    }
    return taken;
  }

  assume(condition: Value): void {
    this.requireExact(condition);
    const known = this.guards.bitsOf(condition);
    if (known === 0n) this.end(undefined);
    if (known !== undefined) return;
    this.guards.add(condition, true, this.instruction);
    this.forks++;
  }

  choose(count: number): number {
    return this.trail.choose(count);
  }

  hasOptionalFeature(): boolean {
    this.optionalFeature ??= this.trail.choose(2) === 0;
    return this.optionalFeature;
  }

  failsSpuriously(): boolean {
    if (this.trail.choose(2) === 0) return false;
    this.spuriousFailures++;
    this.forks++;
    return true;
  }

  resolve(value: Value): bigint {
    if (value.bits !== undefined) return value.bits;
    this.requireExact(value);
    const known = this.guards.bitsOf(value);
    if (known !== undefined) {
      if (value.mayBeUndefined) this.guards.add(eq(value, constant(value.width, known)), true, this.instruction);
      return known;
    }
    // Where it comes from one pointer, the pointer is guessed, so that its other fields need no guess.
    const reads = indicesIn(value.needs & ~this.guards.fixedReads);
    const probe = reads.length === 1 ? this.events[reads[0]].value : value;
    const bits = this.passFrontier(probe);
    this.guards.add(eq(probe, constant(probe.width, bits)), true, this.instruction);
    this.forks++;
    return probe === value ? bits : this.resolve(value);
  }

  protected requireExact(value: Value): void {
    if (value.counter !== undefined) this.context.knowledge.needExactly(value.counter);
  }

  trap(cause: string, kind: "trap" | "assertion" = "trap"): never {
    this.end({ kind, cause, instruction: this.instruction });
  }

  fault(cause: string): never {
    this.end({ kind: "trap", cause, instruction: this.instruction, isUndefined: true });
  }
}
