/** The symbolic executor: it runs one thread alone, on symbolic values, along one series of decisions. */

import { InputError } from "../../syntax/diagnostic.js";
import { frameEnd, type Instruction } from "../program/event.js";
import { type Extent, heapSize, type InitialByte, Plan, threadAt, threadBase } from "../program/image.js";
import { type Call, freshLibrary } from "../program/library-state.js";
import type { BlockKind, Ending, Free, Path } from "../program/path.js";
import { empty } from "../program/short-list.js";
import type { Deferred, Runnable, Thread } from "../program/thread.js";
import { guardsBeforeFrontier } from "../reductions/lazy-paths.js";
import { shortSetUp } from "../reductions/set-up.js";
import { type Iteration, Loops, type Progress } from "../reductions/spins.js";
import { enter, nextCall } from "../runtime/exits.js";
import { announceExit } from "../runtime/threads.js";
import { openBitsOf } from "../values/undefined.js";
import { bitOf, evaluate, garbage, indicesIn, type Value } from "../values/value.js";
import { Accessing } from "./accessing.js";
import { nothing, stopped } from "./branching.js";
import type { Decisions } from "./decisions.js";

const mostInstructions = 250_000;
const longestSetUp = 4_750_000;
const deepestCall = 200;
const exited: Ending = { kind: "exit" };
const endedProcess: Ending = { kind: "exit", endsProcess: true };
const dropped: Ending = { kind: "dropped" };

export class SymbolicExecutor extends Accessing implements Thread {
  depth = 0;
  library = freshLibrary;
  private nextPc = 0;
  /** For each call that has not returned, the instruction of the program's own that led to it. */
  private callers: Instruction[] = [];
  private reported: Value[] = [];
  private readonly results: (Extent & { value: Value })[] = [];
  private loops: Loops | undefined = undefined;
  /** The same for the way from one sleep to the next. */
  private sleeps: Loops | undefined = undefined;
  /** The number of instructions that the set-up has taken. */
  setUpLength = 0;
  private frees: readonly Free[] = empty;
  private effects = 0;
  private backJumps: Map<number, { count: number; decisions: number }> | undefined = undefined;

  /** The path, or nothing where no run takes it. */
  run(): Path | undefined {
    this.runUntil(Number.POSITIVE_INFINITY);
    return this.ending && this.pathTo(this.ending);
  }

  /** Goes on until the thread has run this many instructions. */
  runUntil(instructions: number): void {
    try {
      if (this.instructions === 0) this.context.threads[this.index].start(this);
      while (!this.isOver && this.instructions < instructions) this.step();
    } catch (thrown) {
      if (thrown !== stopped) throw thrown instanceof InputError ? thrown.at(this.instruction.span) : thrown;
      if (!this.isOver) this.runUntil(instructions);
    }
  }

  /** An executor that goes on from here with other decisions. This one must be between two instructions. */
  copy(decisions: Decisions): SymbolicExecutor {
    const copy = new SymbolicExecutor(this.context, this.index, decisions, this.state.copy());
    copy.takeOver(this);
    copy.depth = this.depth;
    copy.nextPc = this.nextPc;
    copy.library = this.library;
    copy.callers = this.callers.slice();
    copy.sleeps = this.sleeps?.copyFor(copy);
    copy.loops = this.loops?.copyFor(copy);
    copy.setUpLength = this.setUpLength;
    copy.frees = this.frees;
    copy.effects = this.effects;
    return copy;
  }

  private step(): void {
    this.pc = this.nextPc++;
    const instruction: Runnable | undefined = this.executable.code[this.pc];
    if (!instruction) this.trap("it runs outside the code");
    this.instruction = (instruction.isLibrary && this.callers[this.depth - 1]) || instruction;
    if (this.isSettingUp && this.setUpLength < longestSetUp) this.setUpLength++;
    if (++this.instructions - this.setUpLength > mostInstructions) {
      this.noteLongRun();
      this.cut(`a thread runs more than ${mostInstructions + this.setUpLength} instructions`);
    }
    if (instruction.loopHead && this.executable.litmus === undefined) this.arriveAtLoopHead();
    if (!this.isOver) instruction.run(this);
  }

  pathTo(ending: Ending): Path {
    const { events, reported, results, freezes } = this;
    let observed = 0n;
    for (const value of reported) observed |= value.needs;
    for (const { value } of results) observed |= value.needs;
    for (const { value } of freezes) observed |= value.needs;
    // What a thread has read tells one hang or trap from another.
    if (ending.kind === "wait" || "cause" in ending) {
      for (let i = ending.kind === "wait" ? ending.from : 0; i < events.length; i++)
        if (events[i].kind === "read") observed |= bitOf(i);
    }
    let { guards } = this.condition;
    if (ending.kind === "frontier" && !this.decisions.results) {
      observed |= ending.probe?.needs ?? 0n;
      guards = guardsBeforeFrontier(guards, events, this.awaited);
    }
    return {
      events,
      guards,
      ending,
      reported,
      results,
      observedReads: indicesIn(observed),
      spawns: this.spawns,
      blocks: this.objects.blocks,
      locals: this.objects.locals,
      frees: this.frees,
      freezes,
      notes: this.notes,
      guess: this.guess,
      optionalFeature: this.optionalFeature,
      derived: empty,
    };
  }

  /** The reads that every later write waits for, through a branch or an address. */
  private get awaited(): bigint {
    return this.control.dependencies | this.control.pick | this.addresses.dependencies | this.addresses.pick;
  }

  private get progress(): Progress {
    return {
      events: this.events.length,
      forks: this.forks,
      questions: this.forks + this.decisionCount,
      guesses: this.guesses,
      spuriousFailures: this.spuriousFailures,
      effects: this.effects,
      library: this.library,
      decisive: this.condition.testedReads | this.awaited,
    };
  }

  wakesSpuriously(): boolean {
    this.sleeps ??= new Loops(this);
    const iteration = this.sleeps.arriveAt(this.executable.code.length + this.pc, this.depth, this.progress);
    const ending = iteration && this.endingAfter(iteration);
    if (ending && !this.sleeps.keeps(iteration)) this.end(ending);
    return this.failsSpuriously();
  }

  private arriveAtLoopHead(): void {
    const { unroll } = this.context.limits;
    this.loops ??= new Loops(this);
    const iteration = this.loops.arriveAt(this.pc, this.depth, this.progress);
    if (!iteration) return;
    const { decisionCount } = this;
    const ending = this.endingAfter(iteration);
    if (ending && !this.loops.keeps(iteration)) this.stop(ending);
    else if (!ending && iteration.steered > unroll) this.cut(`a loop takes more than ${unroll} turns (--unroll)`);
    else if (iteration.steered > 0 || this.decisionCount > decisionCount) this.reachFrontier();
  }

  /** How the path ends if the iteration is not followed, or nothing where it must be. */
  private endingAfter({ isEffectFree, isRetry, isPassing, firstEvent }: Iteration): Ending | undefined {
    if (isPassing && isRetry.bits === 1n) return dropped;
    if (this.fork(isEffectFree, false))
      return isPassing ? dropped : { kind: "wait", from: firstEvent, instruction: this.instruction };
    return this.fork(isRetry, false) ? dropped : undefined;
  }

  get(register: number): Value {
    return this.state.get(register);
  }

  set(register: number, value: Value | Deferred): void {
    this.state.set(register, value);
  }

  jump(instruction: number): void {
    const { litmus } = this.executable;
    if (litmus && instruction <= this.pc) {
      this.backJumps ??= new Map();
      const last = this.backJumps.get(instruction) ?? { count: 0, decisions: 0 };
      const isCounted = litmus.countsCertainJumps || this.decisionCount > last.decisions;
      const count = last.count + (isCounted ? 1 : 0);
      if (count > litmus.unroll) this.cut(`a loop jumps back more than ${litmus.unroll} times`);
      this.backJumps.set(instruction, { count, decisions: this.decisionCount });
    }
    this.nextPc = instruction;
  }

  call(instruction: number): void {
    this.callers[this.depth] = this.instruction;
    if (++this.depth > deepestCall) this.cut(`calls nest more than ${deepestCall} deep`);
    this.nextPc = instruction;
  }

  returnTo(instruction: number): void {
    this.leaveFrames(this.depth);
    this.depth--;
    this.loops?.leaveFrame(this.depth);
    this.nextPc = instruction;
  }

  private leaveFrames(depth: number): void {
    for (const local of this.objects.leaveFrames(depth, this.instructions, this.isSettingUp))
      if (!this.isSettingUp && this.context.assumptions.localMemory.hasEscaped(local))
        this.emit("free", { address: local.address, size: 0 }, nothing, nothing, 0, frameEnd);
  }

  /** Hands over to the machine all that the thread has written, but for what stays its own. */
  private endSetUp(): void {
    const { state, context, executable } = this;
    if (!this.isSettingUp) return;
    this.isSettingUp = false;
    const bytes = new Map<number, InitialByte>();
    for (const address of state.storedBytes()) {
      const place = { address, size: 1 };
      const isOwn = address >= Plan.threads && address - threadBase(threadAt(address)) >= heapSize;
      if (isOwn && !context.assumptions.localMemory.hasEscaped(place)) continue;
      const value = state.load(address, 1);
      this.requireExact(value);
      const open = executable.racesCount
        ? openBitsOf(
            value,
            () => 0n,
            () => undefined,
          )
        : undefined;
      bytes.set(address, { bits: evaluate(value, () => 0n), open });
    }
    this.loops = this.sleeps = undefined;
    state.startAfresh(bytes.keys());
    context.setUp?.publish(executable.image, bytes);
  }

  exit(result?: Value): never {
    this.finish(result);
    throw stopped;
  }

  finish(result?: Value): void {
    this.leave(this.context.threads[this.index].name === "main" ? "process" : "thread", result);
  }

  terminate(what: "thread" | "process", result?: Value): never {
    this.leave(what, result);
    throw stopped;
  }

  private leave(what: "thread" | "process", returned: Value | undefined): void {
    const { state, index, context } = this;
    const call = this.library === freshLibrary ? undefined : nextCall(this, returned);
    if (call) {
      this.leaveFrames(0);
      this.depth = 0;
      this.loops = undefined;
      enter(this, call);
      return;
    }
    const result = this.library.result ? this.library.result.value : returned;
    this.endSetUp();
    if (what === "thread") this.leaveFrames(0);
    if (what === "thread" && index >= this.executable.threads.length) announceExit(this, result);
    this.reported = context.threads[index].report?.(this) ?? this.reported;
    const cells = this.executable.image.resultCells;
    for (let i = 0; i < cells.length; i++) {
      if (!context.assumptions.localMemory.mayOwnCell(index, i) || !state.hasStored(cells[i])) continue;
      const { address, size } = cells[i];
      this.results.push({ address, size, value: state.load(address, size) });
    }
    for (const value of this.reported) this.requireExact(value);
    for (const { value } of this.results) this.requireExact(value);
    this.stop(what === "process" ? endedProcess : exited);
  }

  block(): never {
    const from = Math.max(
      0,
      this.events.findLastIndex((event) => event.kind === "read"),
    );
    this.end({ kind: "wait", from, instruction: this.instruction });
  }

  spawn(calls: readonly Call[]): number {
    if (this.events.length > shortSetUp) this.noteLongRun();
    this.endSetUp();
    const child = this.context.spawn(this.index, this.spawns.length, calls);
    if (child === undefined) this.cut(`it starts more than ${this.context.limits.threads} threads (--max-threads)`);
    this.spawns = [...this.spawns, child];
    this.effects++;
    return child;
  }

  declareLocal(local: Extent): void {
    const { instruction, depth, instructions: born } = this;
    this.state.clear(local);
    this.objects.declare({ ...local, from: this.events.length, instruction, depth, born });
  }

  allocate(size: number, kind: BlockKind = {}): number {
    this.effects++;
    const address = this.objects.allocate(size, kind, this.events.length, this.instruction);
    return address ?? this.cut(`a thread allocates more than ${heapSize >> 11} KiB`);
  }

  /** A target has no happens-before. There a block is overwritten as it is freed, as a real allocator may do. */
  free(pointer: Value): void {
    const address = Number(this.resolve(pointer));
    if (address === 0) return;
    this.effects++;
    if (this.isSettingUp) {
      const misuse = this.objects.freeAlone(address);
      if (misuse) this.fault(misuse);
      return;
    }
    if (this.executable.racesCount) {
      this.emit("free", { address, size: 0 }, pointer, nothing, 0, undefined);
      return;
    }
    const from = this.events.length;
    for (const place of this.context.freedBy(address)) this.emit("write", place, pointer, garbage(8 * place.size), 0);
    this.frees = [...this.frees, { address, from, until: this.events.length, instruction: this.instruction }];
  }
}
