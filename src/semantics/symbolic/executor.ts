/** Runs one thread alone, on symbolic values, along one trail of decisions. */
import { InputError } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { Annotation, type Barrier, type Event, type Instruction, overlap } from "../program/event.js";
import { type Extent, heapSize, Plan, threadBase } from "../program/image.js";
import type { Ending, Path } from "../program/path.js";
import type { Deferred, Reservation, Thread } from "../program/thread.js";
import { Blur } from "../reductions/dependency-approximation.js";
import { Turns } from "../reductions/spins.js";
import { announceExit, threadLibrarySize } from "../runtime/threads.js";
import { concat, select } from "../values/integer.js";
import {
  bitOf,
  constant,
  dependingOn,
  indicesIn,
  picked,
  resultOfRead,
  type Value,
  withMasks,
} from "../values/value.js";
import { Course, nothing, type RunContext, stopped } from "./branching.js";
import type { Trail } from "./decisions.js";
import { noReservation, reservationRegister, Slots } from "./local-state.js";

interface HeldReservation extends Reservation {
  readonly at: number;
  readonly reads: readonly Event[];
}

const mostInstructions = 250_000;
const deepestCall = 200;
const exited: Ending = { kind: "exit" };
const nowhere: Extent = { address: 0, size: 0 };

/** A memory system's own annotations order nothing. */
const isPlain = (annotations: number): boolean => (annotations & (Annotation.own - 1)) === 0;

export class ThreadRun extends Course implements Thread {
  pc = -1;
  depth = 0;
  private nextPc = 0;
  /** How many it has run. */
  instructions = 0;
  private reported: Value[] = [];
  private readonly results: (Extent & { value: Value })[] = [];
  private readonly slots: Slots;
  private turns: Turns | undefined = undefined;
  private readonly spawns: number[] = [];
  private readonly blocks: Extent[] = [];
  private readonly notes: string[] = [];
  private readonly overwritten: (Value | undefined)[] = [];
  private backJumps: Map<number, { count: number; decisions: number }> | undefined = undefined;
  /** Carries the dependencies of all earlier addresses. */
  private addresses = nothing;
  private held: HeldReservation | undefined = undefined;
  private storedWhileReserved = false;
  private blur: Blur | undefined = undefined;

  constructor(
    context: RunContext,
    readonly index: number,
    trail: Trail,
  ) {
    super(context, trail);
    this.slots = new Slots(context.executable);
  }

  /** The path, or nothing where no run needs it. */
  run(): Path | undefined {
    try {
      this.context.threads[this.index].start(this);
      while (!this.isOver) this.step();
    } catch (thrown) {
      if (thrown !== stopped) throw thrown instanceof InputError ? thrown.at(this.instruction.span) : thrown;
    }
    return this.ending && this.pathTo(this.ending);
  }

  private step(): void {
    this.pc = this.nextPc++;
    const instruction: Instruction | undefined = this.executable.code[this.pc];
    if (!instruction) this.trap("it runs outside the code");
    this.instruction = instruction;
    if (++this.instructions > mostInstructions) this.cut(`a thread runs more than ${mostInstructions} instructions`);
    if (instruction.loopHead && this.executable.litmus === undefined) this.arriveAtLoopHead();
    if (!this.isOver) instruction.run(this);
  }

  private pathTo(ending: Ending): Path {
    const { events, reported, results, spawns, blocks, notes, guessedCounter } = this;
    let observed = 0n;
    for (const value of reported) observed |= value.needs;
    for (const { value } of results) observed |= value.needs;
    if (ending.kind === "wait") {
      for (const event of events.slice(ending.from)) if (event.kind === "read") observed |= bitOf(event.index);
    }
    let guards = this.guards.list;
    if (ending.kind === "frontier") {
      observed |= ending.probe?.needs ?? 0n;
      // A write beyond the frontier could satisfy a guard that does not hold it back, so such a guard proves nothing.
      const holdsBack =
        this.control.dependencies | this.control.pick | this.addresses.dependencies | this.addresses.pick;
      guards = guards.filter(({ condition }) => (condition.needs & ~holdsBack) === 0n || this.isAcquired(condition));
    }
    return {
      events,
      guards,
      ending,
      reported,
      results,
      observedReads: indicesIn(observed),
      spawns,
      blocks,
      notes,
      guessedCounter,
      optionalFeature: this.optionalFeature,
      derived: [],
    };
  }

  private isAcquired(condition: Value): boolean {
    return indicesIn(condition.needs).every((read) => this.events[read].annotations & Annotation.acquire);
  }

  private arriveAtLoopHead(): void {
    const { knowledge, limits } = this.context;
    this.turns ??= new Turns(this.index, this.slots, knowledge, this.events, this.overwritten, this.executable);
    const turn = this.turns.arriveAt(this.pc, this.depth, {
      events: this.events.length,
      forks: this.forks,
      spuriousFailures: this.spuriousFailures,
      effects: this.spawns.length + this.blocks.length,
      decisive:
        this.guards.testedReads |
        this.control.dependencies |
        this.control.pick |
        this.addresses.dependencies |
        this.addresses.pick,
    });
    if (!turn) return;
    const decisions = this.trail.length;
    // A spurious failure makes no hang, so an idle turn with one is merely redundant.
    if (turn.failedSpuriously && turn.redundant.bits === 1n) this.stop(undefined);
    else if (this.fork(turn.idle, false)) {
      this.stop(
        turn.failedSpuriously ? undefined : { kind: "wait", from: turn.firstEvent, instruction: this.instruction },
      );
    } else if (this.fork(turn.redundant, false)) this.stop(undefined);
    else if (turn.steered > limits.unroll) this.cut(`a loop takes more than ${limits.unroll} turns (--unroll)`);
    else if (turn.steered > 0 || this.trail.length > decisions) this.reachFrontier();
  }

  get(register: number): Value {
    return this.slots.get(register);
  }

  set(register: number, value: Value | Deferred): void {
    this.slots.set(register, value);
  }

  jump(instruction: number): void {
    const { litmus } = this.executable;
    if (litmus && instruction <= this.pc) {
      this.backJumps ??= new Map();
      const last = this.backJumps.get(instruction) ?? { count: 0, decisions: 0 };
      const isCounted = litmus.countsCertainJumps || this.trail.length > last.decisions;
      const count = last.count + (isCounted ? 1 : 0);
      if (count > litmus.unroll) this.cut(`a loop jumps back more than ${litmus.unroll} times`);
      this.backJumps.set(instruction, { count, decisions: this.trail.length });
    }
    this.nextPc = instruction;
  }

  call(instruction: number): void {
    if (++this.depth > deepestCall) this.cut(`calls nest more than ${deepestCall} deep`);
    this.nextPc = instruction;
  }

  returnTo(instruction: number): void {
    this.depth--;
    this.turns?.leaveFrame(this.depth);
    this.nextPc = instruction;
  }

  exit(result?: Value): never {
    this.finish(result);
    throw stopped;
  }

  finish(result?: Value): void {
    const { slots, index, context } = this;
    if (index >= this.executable.threads.length) announceExit(this, result);
    this.reported = context.threads[index].report?.(this) ?? this.reported;
    const cells = this.executable.image.resultCells;
    for (let i = 0; i < cells.length; i++) {
      if (!context.knowledge.mayOwnCell(index, i) || !slots.hasStored(cells[i])) continue;
      const { address, size } = cells[i];
      this.results.push({ address, size, value: slots.load(address, size) });
    }
    for (const value of this.reported) this.requireExact(value);
    for (const { value } of this.results) this.requireExact(value);
    this.stop(exited);
  }

  pick(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    const differing = (ifTrue.dependencies ^ ifFalse.dependencies) | (ifTrue.pick ^ ifFalse.pick);
    const chooser = condition.dependencies | condition.pick;
    // Where the alternatives differ only in reads that the condition needs anyway, the choice matters to no write.
    const blur = differing !== 0n && (differing & ~chooser) === 0n ? this.mayBlur() : undefined;
    if (condition.bits !== undefined || (differing !== 0n && !blur))
      return picked(this.decide(condition) ? ifTrue : ifFalse, condition);
    blur?.weaken(differing);
    return withMasks(
      select(condition, ifTrue, ifFalse),
      ifTrue.dependencies & ifFalse.dependencies,
      ifTrue.pick | ifFalse.pick | chooser,
    );
  }

  private mayBlur(): Blur | undefined {
    const { knowledge } = this.context;
    if (Blur.isAllowed(knowledge)) this.blur ??= new Blur(knowledge);
    return this.blur;
  }

  private isMemory(address: number, size: number): boolean {
    const { image, placement } = this.executable;
    if (image.options.open !== undefined) return address + size <= image.options.open;
    if (address >= Plan.threads) return address + size <= threadBase(this.context.threads.length);
    if (address >= Plan.workgroups)
      return address + size <= Plan.workgroups + Plan.workgroupSize * (placement?.length ?? 0);
    return image.regionAt(address, size) !== undefined;
  }

  private locate(address: Value, size: number): Extent {
    const at = Number(address.bits ?? this.resolve(address));
    if (!this.isMemory(at, size)) this.fault(`it accesses 0x${at.toString(16)}, which is not memory`);
    return { address: at, size };
  }

  isLocal(address: number, size: number): boolean {
    return this.isConstant({ address, size }) || this.context.knowledge.isOwn(this.index, { address, size }, true);
  }

  private isConstant({ address, size }: Extent): boolean {
    return address < Plan.workgroups && (this.executable.image.regionAt(address, size)?.constant ?? false);
  }

  private isOwn(place: Extent, annotations: number): boolean {
    return this.context.knowledge.isOwn(this.index, place, isPlain(annotations));
  }

  private emit(
    kind: Event["kind"],
    place: Extent,
    address: Value,
    value: Value,
    annotations: number,
    detail: unknown,
    barrier?: Barrier,
  ): Event {
    const { events, control, addresses } = this;
    if (events.length >= this.context.limits.events) {
      this.cut(`a thread makes more than ${this.context.limits.events} accesses (--max-events)`);
    }
    const event: Event = {
      index: events.length,
      kind,
      address: place.address,
      size: place.size,
      annotations,
      value,
      pair: -1,
      barrier,
      detail,
      addressDependencies: address.dependencies,
      addressPick: address.pick,
      dataDependencies: kind === "write" ? value.dependencies : 0n,
      dataPick: kind === "write" ? value.pick : 0n,
      controlDependencies: control.dependencies,
      controlPick: control.pick,
      earlierAddressDependencies: addresses.dependencies,
      earlierAddressPick: addresses.pick,
      instruction: this.instruction,
      instance: this.instructions,
    };
    this.blur?.watch(event, events);
    events.push(event);
    this.addresses = dependingOn(addresses, address);
    return event;
  }

  read(address: Value, size: number, annotations = 0, detail?: unknown): Value {
    const place = this.locate(address, size);
    const isConstant = isPlain(annotations) && this.isConstant(place);
    if (isConstant || this.isOwn(place, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      const { image } = this.executable;
      return dependingOn(
        isConstant ? constant(8 * size, image.load(place.address, size)) : this.slots.load(place.address, size),
        address,
      );
    }
    const read = this.emit("read", place, address, resultOfRead(this.events.length, 8 * size), annotations, detail);
    return isPlain(annotations) && place.address >= Plan.threads ? this.forwarded(read) : read.value;
  }

  /** The result of a read, which is known if no other thread writes there. */
  private forwarded(read: Event): Value {
    const last = this.events.findLast((event) => event.kind === "write" && overlap(event, read));
    const isKnown =
      last?.address === read.address &&
      last.size === read.size &&
      this.context.knowledge.isOnlyWriter(this.index, read);
    return isKnown ? dependingOn(last.value, read.value) : read.value;
  }

  write(address: Value, value: Value, annotations = 0, detail?: unknown): void {
    if (this.held) this.storedWhileReserved = true;
    this.store(address, value, annotations, detail);
  }

  private store(address: Value, value: Value, annotations: number, detail?: unknown): Event | undefined {
    const place = this.locate(address, value.width / 8);
    if (this.isConstant(place)) this.fault("it writes to a constant");
    if (this.isOwn(place, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      this.slots.store(place.address, dependingOn(value, address));
      return undefined;
    }
    this.requireExact(value);
    this.context.knowledge.noteWrite(this.index, place);
    return this.emit("write", place, address, value, annotations, detail);
  }

  private pairUp(reads: readonly Event[], old: Value, write: Event | undefined): void {
    if (!write) throw new Error("the write of an atomic pair has no annotation");
    write.pair = reads[0].index;
    for (const read of reads) read.pair = write.index;
    this.overwritten[write.index] = old;
  }

  writeBack(address: Value, value: Value, annotations: number, detail?: unknown): void {
    const read = this.events[this.events.length - 1];
    const data = withMasks(value, value.dependencies & ~bitOf(read.index), value.pick);
    this.pairUp([read], read.value, this.store(address, data, annotations | Annotation.update, detail));
  }

  mayWriteBack(address: Value, value: Value, annotations: number): void {
    const read = this.events[this.events.length - 1];
    // A barrier that does not order the read itself would order a later one that takes its value early.
    const blur = read.annotations & Annotation.noReturn ? undefined : this.mayBlur();
    if (blur) blur.omitWriteBack(read);
    else if (this.choose(2) === 1) this.writeBack(address, value, annotations);
  }

  loadReserved(address: Value, size: number, annotations = 0, pieces = 1): Value {
    const at = this.locate(address, size).address;
    const first = this.events.length;
    let value: Value | undefined;
    for (let offset = 0; offset < size; offset += size / pieces) {
      const piece = this.read(
        dependingOn(constant(address.width, at + offset), address),
        size / pieces,
        annotations | Annotation.exclusive,
      );
      value = !value ? piece : this.executable.image.bigEndian ? concat(value, piece) : concat(piece, value);
    }
    this.held = { address, at, value: value ?? nothing, reads: this.events.slice(first) };
    this.slots.set(reservationRegister, constant(64, (this.pc + 1) * 2 ** 32 + at));
    this.storedWhileReserved = false;
    return this.held.value;
  }

  storeConditional(address: Value, value: Value, annotations = 0): boolean {
    const held = this.reservation();
    const at = this.locate(address, value.width / 8).address;
    this.clearReservation();
    if (held?.at !== at) return false;
    if (this.storedWhileReserved) {
      this.note("a store between a load-reserve and its store-conditional can clear the reservation for ever");
    }
    if (this.failsSpuriously()) return false;
    this.pairUp(held.reads, held.value, this.store(address, value, annotations | Annotation.exclusive));
    if (held.value.width !== value.width) this.overwritten[this.events.length - 1] = undefined;
    return true;
  }

  reservation(): HeldReservation | undefined {
    this.slots.get(reservationRegister);
    return this.held;
  }

  clearReservation(): void {
    this.slots.set(reservationRegister, noReservation);
    this.held = undefined;
  }

  latestAccess(): Value {
    return withMasks(nothing, bitOf(this.events.length - 1), 0n);
  }

  fence(barrier: Barrier, annotations = 0, detail?: unknown): void {
    this.emit("fence", nowhere, nothing, nothing, annotations, detail, barrier);
  }

  block(): never {
    const from = this.events.findLastIndex((event) => event.kind === "read");
    this.end({ kind: "wait", from, instruction: this.instruction });
  }

  spawn(entry: number, argument: bigint): number {
    const child = this.context.spawn(this.index, this.spawns.length, entry, argument);
    if (child === undefined) this.cut(`it starts more than ${this.context.limits.threads} threads (--max-threads)`);
    this.spawns.push(child);
    return child;
  }

  allocate(size: number): number {
    const last = this.blocks.at(-1);
    // The start of the heap belongs to the thread library, and a gap after each block makes an overrun show.
    const address = last ? alignUp(last.address + last.size + 16, 64) : threadBase(this.index) + threadLibrarySize;
    if (address + size > threadBase(this.index) + heapSize)
      this.cut(`a thread allocates more than ${heapSize >> 10} KiB`);
    this.blocks.push({ address, size });
    return address;
  }

  free(address: Value): void {
    const at = Number(this.resolve(address));
    if (at !== 0 && this.executable.racesCount)
      this.emit("free", { address: at, size: 0 }, address, nothing, 0, undefined);
  }

  note(text: string): void {
    if (!this.notes.includes(text)) this.notes.push(text);
  }
}
