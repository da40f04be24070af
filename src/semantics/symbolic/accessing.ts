/** The part of the symbolic executor that makes a thread's accesses and fences, with their dependencies. */

import { Annotation, type Barrier, type Event } from "../program/event.js";
import { type Extent, isUninitialised } from "../program/image.js";
import { Objects } from "../program/objects.js";
import { empty } from "../program/short-list.js";
import type { Reservation } from "../program/thread.js";
import { DependencyApproximation } from "../reductions/dependency-approximation.js";
import { noteTriedLock } from "../reductions/idle-locks.js";
import { concat, select } from "../values/integer.js";
import { bitOf, constant, dependingOn, picked, resultOfRead, type Value, withMasks } from "../values/value.js";
import { Branching, frontier, nothing } from "./branching.js";
import type { RunContext } from "./context.js";
import type { Decisions } from "./decisions.js";
import { LocalState, noReservation, reservationRegister } from "./local-state.js";

interface HeldReservation extends Reservation {
  readonly at: number;
  readonly reads: readonly Event[];
}

const nowhere: Extent = { address: 0, size: 0 };

/** A memory system's own annotations order nothing. */
const isPlain = (annotations: number): boolean => (annotations & (Annotation.own - 1)) === 0;

export class Accessing extends Branching {
  pc = -1;
  /** How many it has run. */
  instructions = 0;
  overwritten: (Value | undefined)[] = [];
  askedBefore: number[] = [];
  protected notes: readonly string[] = empty;
  /** Carries the dependencies of all earlier addresses. */
  protected addresses = nothing;
  protected objects: Objects;
  protected spawns: readonly number[] = empty;
  /** Whether it is the only thread, and keeps all of memory as its own: see `set-up.ts`. */
  protected isSettingUp: boolean;
  private held: HeldReservation | undefined = undefined;
  private isLocking = false;
  private storedWhileReserved = false;
  private approximation: DependencyApproximation | undefined = undefined;

  constructor(
    context: RunContext,
    readonly index: number,
    decisions: Decisions,
    readonly state = new LocalState(context.executable),
  ) {
    super(context, decisions);
    this.objects = new Objects(index);
    this.isSettingUp = index === 0 && context.setUp?.state === "used";
  }

  protected override takeOver(other: Accessing): void {
    super.takeOver(other);
    this.pc = other.pc;
    this.instructions = other.instructions;
    this.overwritten = other.overwritten.slice();
    this.askedBefore = other.askedBefore.slice();
    this.notes = other.notes;
    this.addresses = other.addresses;
    this.objects = other.objects.copy();
    this.spawns = other.spawns;
    this.isSettingUp = other.isSettingUp;
    this.held = other.held;
    this.storedWhileReserved = other.storedWhileReserved;
    this.approximation = other.approximation?.copy();
  }

  pick(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    const differing = (ifTrue.dependencies ^ ifFalse.dependencies) | (ifTrue.pick ^ ifFalse.pick);
    const chooser = condition.dependencies | condition.pick;
    // Where the alternatives differ only in reads that the condition needs anyway, the choice matters to no write.
    const approximation = differing !== 0n && (differing & ~chooser) === 0n ? this.mayApproximate() : undefined;
    if (condition.bits !== undefined || (differing !== 0n && !approximation))
      return picked(this.decide(condition) ? ifTrue : ifFalse, condition);
    approximation?.weaken(differing);
    return withMasks(
      select(condition, ifTrue, ifFalse),
      ifTrue.dependencies & ifFalse.dependencies,
      ifTrue.pick | ifFalse.pick | chooser,
    );
  }

  private mayApproximate(): DependencyApproximation | undefined {
    const { assumptions, reductions } = this.context;
    if (reductions["dependency-approximation"] && DependencyApproximation.isAllowed(assumptions))
      this.approximation ??= new DependencyApproximation(assumptions);
    return this.approximation;
  }

  private locate(address: Value, size: number): Extent {
    const place = { address: Number(address.bits ?? this.resolve(address)), size };
    const { image, placement } = this.executable;
    if (!image.holds(place, this.context.threads.length, placement?.length ?? 0))
      this.fault(`it accesses 0x${place.address.toString(16)}, which is not memory`);
    const misuse = this.objects.misuseBy(place, this.executable, this.isSettingUp);
    if (misuse) this.fault(misuse);
    return place;
  }

  isLocal(address: number, size: number): boolean {
    return this.executable.image.isConstant({ address, size }) || this.isOwn({ address, size }, 0);
  }

  private isOwn(place: Extent, annotations: number): boolean {
    return this.isSettingUp || this.context.assumptions.localMemory.isOwn(this.index, place, isPlain(annotations));
  }

  /** Whether no other thread has been started. */
  protected isAlone(): boolean {
    return this.index === 0 && this.spawns.length === 0;
  }

  /** Called before a run is cut for its length, which a set-up is spared. */
  protected noteLongRun(): void {
    if (this.isAlone()) this.context.setUp?.request();
  }

  protected emit(
    kind: Event["kind"],
    place: Extent,
    address: Value,
    value: Value,
    annotations: number,
    detail?: unknown,
    barrier?: Barrier,
  ): Event {
    const { events, control, addresses } = this;
    if (events.length >= this.context.limits.events) {
      this.noteLongRun();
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
      isLocking: this.isLocking,
    };
    this.approximation?.watch(event, events);
    events.push(event);
    this.addresses = dependingOn(addresses, address);
    return event;
  }

  read(address: Value, size: number, annotations = 0, detail?: unknown): Value {
    const place = this.locate(address, size);
    const isConstant = isPlain(annotations) && this.executable.image.isConstant(place);
    if (isConstant || this.isOwn(place, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      const { image } = this.executable;
      return dependingOn(
        isConstant ? constant(8 * size, image.load(place.address, size)) : this.state.load(place.address, size),
        address,
      );
    }
    const { results } = this.decisions;
    const index = this.events.length;
    const { racesGiveUndef, racesCount } = this.executable;
    const mayBeUndefined =
      (annotations === Annotation.plain && racesGiveUndef) ||
      (!results && racesCount && isUninitialised(place.address));
    const { value } = this.emit(
      "read",
      place,
      address,
      resultOfRead(index, 8 * size, mayBeUndefined),
      annotations,
      detail,
    );
    if (results && results[index] === undefined) this.end(frontier);
    return value;
  }

  write(address: Value, value: Value, annotations = 0, detail?: unknown): void {
    if (this.held) this.storedWhileReserved = true;
    this.store(address, value, annotations, detail);
  }

  private store(address: Value, value: Value, annotations: number, detail?: unknown): Event | undefined {
    const place = this.locate(address, value.width / 8);
    if (this.executable.image.isConstant(place)) this.fault("it writes to a constant");
    if (this.isOwn(place, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      this.state.store(place.address, dependingOn(value, address));
      return undefined;
    }
    this.requireExact(value);
    this.askedBefore[this.events.length] = this.forks + this.decisionCount;
    return this.emit("write", place, address, value, annotations, detail);
  }

  private pairUp(reads: readonly Event[], old: Value, write: Event | undefined): void {
    if (this.isSettingUp) return;
    if (!write) throw new Error("the write of an atomic pair has no annotation");
    write.pair = reads[0].index;
    // A copy of this executor may share the reads, and go on to another end.
    for (const read of reads) this.events[read.index] = { ...read, pair: write.index };
    this.overwritten[write.index] = old;
  }

  writeBack(address: Value, value: Value, annotations: number, detail?: unknown): void {
    if (this.isSettingUp) {
      this.store(address, value, annotations, detail);
      return;
    }
    const read = this.events[this.events.length - 1];
    const data = withMasks(value, value.dependencies & ~bitOf(read.index), value.pick);
    this.pairUp([read], read.value, this.store(address, data, annotations | Annotation.update, detail));
  }

  mayWriteBack(address: Value, value: Value, annotations: number): void {
    if (this.isSettingUp) return;
    const read = this.events[this.events.length - 1];
    // A barrier that does not order the read itself would order a later one that takes its value early.
    const approximation = read.annotations & Annotation.noReturn ? undefined : this.mayApproximate();
    if (approximation) approximation.omitWriteBack(read);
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
    this.state.set(reservationRegister, constant(64, (this.pc + 1) * 2 ** 32 + at));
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
    this.state.get(reservationRegister);
    return this.held;
  }

  clearReservation(): void {
    this.state.set(reservationRegister, noReservation);
    this.held = undefined;
  }

  lockOperation<Result>(action: () => Result, tried?: Value): Result {
    if (tried) noteTriedLock(Number(this.resolve(tried)), this.context);
    this.isLocking = true;
    const result = action();
    this.isLocking = false;
    return result;
  }

  latestAccess(): Value {
    return this.isSettingUp ? nothing : withMasks(nothing, bitOf(this.events.length - 1), 0n);
  }

  fence(barrier: Barrier, annotations = 0, detail?: unknown): void {
    if (!this.isSettingUp) this.emit("fence", nowhere, nothing, nothing, annotations, detail, barrier);
  }

  note(text: string): void {
    if (!this.notes.includes(text)) this.notes = [...this.notes, text];
  }
}
