/** One run of one thread on concrete values. Each read guesses its value, and each loop is unrolled to a bound. */

import { InputError } from "../../../syntax/diagnostic.js";
import { Annotation, type Barrier, type Event, frameEnd, type Instruction } from "../../program/event.js";
import type { Executable } from "../../program/executable.js";
import { overlaid } from "../../program/fragments.js";
import { type Extent, heapSize, Plan, threadAt, threadBase } from "../../program/image.js";
import { type Call, freshLibrary, isSameLibrary, type LibraryState } from "../../program/library-state.js";
import { Objects } from "../../program/objects.js";
import {
  type BlockKind,
  type Ending,
  type Free,
  type Freeze,
  type Guard,
  type Path,
  unstartedPath,
} from "../../program/path.js";
import type { Deferred, Reservation, Thread } from "../../program/thread.js";
import { enter, nextCall } from "../../runtime/exits.js";
import { announceExit } from "../../runtime/threads.js";
import { concat, eq, extract } from "../../values/integer.js";
import { type OpenBits, withOpenBits } from "../../values/undefined.js";
import {
  apply,
  bitOf,
  constant,
  dependingOn,
  evaluate,
  frozen,
  garbage,
  type Operator,
  picked,
  resultOfRead,
  type Value,
  withMasks,
} from "../../values/value.js";
import type { Findings } from "../findings.js";
import { type Guesses, valuesOfOthers, type Written } from "./guesses.js";

/** A piece of a read, with its guess and what it would hold if no other thread wrote there. */
export interface Guessed extends Extent {
  readonly event: number;
  readonly bits: bigint;
  readonly own: bigint;
}

export interface Run {
  readonly path: Path;
  /** The answer to each question, which gives the same run again. */
  readonly answers: readonly number[];
  readonly reads: readonly Guessed[];
  readonly writes: readonly (Written & { readonly event: number })[];
  readonly refusal: InputError | undefined;
}

export interface RunSetting {
  readonly findings: Findings;
  readonly guesses: Guesses;
  readonly unroll: number;
}

interface Stored {
  readonly address: number;
  readonly value: Value;
}

/** All that a thread's future depends on. */
interface State {
  readonly progress: number;
  readonly library: LibraryState;
  readonly reserved: number | undefined;
  readonly registers: readonly Value[];
  readonly stack: ReadonlyMap<number, Stored>;
}

const mostInstructions = 250_000;
const deepestCall = 200;
const none = constant(1, 0);
const ended = Symbol("ended");
/** Thrown to leave an instruction after which the library makes a call. */
const goesOn = Symbol("goes on");
/** A constant that the machine computes only once an update's own read is done, as it would a sum. */
const afterRead: Operator = { name: "after-read", compute: (a) => a };

const bitsOf = (value: Value): bigint => evaluate(value, () => 0n);

export class ConcreteThread implements Thread {
  readonly executable: Executable;
  pc = -1;
  depth = 0;
  instructions = 0;
  library = freshLibrary;
  private isLocking = false;
  /** For each question so far, how many answers it has. */
  readonly counts: number[] = [];
  private next = 0;
  private instruction: Instruction = { text: () => "start of the thread" };
  private ending: Ending | undefined = undefined;
  private readonly registers: (Value | Deferred | undefined)[] = [];
  /** For each byte, the store that it is part of. */
  private readonly stack = new Map<number, Stored>();
  private readonly events: Event[] = [];
  private readonly guards: Guard[] = [];
  private readonly reads: Guessed[] = [];
  private readonly writes: (Written & { event: number })[] = [];
  private readonly made = {
    spawns: [] as number[],
    frees: [] as Free[],
    freezes: [] as Freeze[],
    notes: [] as string[],
  };
  private readonly objects: Objects;
  private reported: Value[] = [];
  private control = none;
  private addresses = none;
  private held: (Reservation & { readonly at: number; readonly reads: readonly Event[] }) | undefined = undefined;
  private optionalFeature: boolean | undefined = undefined;
  /** The reads that have decided something, and how often a new one has, or a spurious failure. */
  private tested = 0n;
  private steerings = 0;
  private progress = 0;
  private readonly loops: {
    key: string;
    depth: number;
    steerings: number;
    count: number;
    events: number;
    state?: State;
  }[] = [];

  /** `answers` is lengthened with the first answer to each new question. `open` has the undefined bits of reads. */
  constructor(
    private readonly setting: RunSetting,
    readonly index: number,
    private readonly answers: number[],
    private readonly open: readonly (OpenBits | undefined)[] = [],
  ) {
    this.executable = setting.findings.executable;
    this.objects = new Objects(index);
  }

  /** Nothing where the guesses contradict the choices. */
  run(): Run | undefined {
    let refusal: InputError | undefined;
    try {
      this.setting.findings.threads[this.index].start(this);
      for (;;) this.step();
    } catch (thrown) {
      if (thrown instanceof InputError)
        [refusal, this.ending] = [thrown.at(this.instruction.span), { kind: "frontier" }];
      else if (thrown !== ended) throw thrown;
    }
    const { events, guards, ending, reported, optionalFeature, reads, writes } = this;
    if (!ending) return undefined;
    const observedReads = [...new Set(reads.map(({ event }) => event))];
    const { blocks, locals } = this.objects;
    const path = {
      ...unstartedPath,
      ...this.made,
      blocks,
      locals,
      events,
      guards,
      ending,
      reported,
      observedReads,
      optionalFeature,
    };
    return { path, answers: [...this.answers], reads, writes, refusal };
  }

  private end(ending: Ending | undefined): never {
    this.ending = ending;
    throw ended;
  }

  private step(): void {
    this.pc = this.next++;
    const instruction = this.executable.code[this.pc] ?? this.trap("it runs outside the code");
    this.instruction = instruction;
    if (++this.instructions > mostInstructions)
      this.end({ kind: "cut", reason: `a thread runs more than ${mostInstructions} instructions` });
    if (this.instruction.loopHead && !this.executable.litmus) this.arriveAtLoopHead();
    try {
      instruction.run(this);
    } catch (thrown) {
      if (thrown !== goesOn) throw thrown;
    }
  }

  /** An iteration that leaves the whole state as it was may be repeated for ever, so the run may also end in it. */
  private arriveAtLoopHead(): void {
    const { loops, steerings, depth, instruction } = this;
    const key = `${this.pc} ${depth}`;
    const registers = this.registers.map((_, register) => this.get(register));
    const state = {
      progress: this.progress,
      library: this.library,
      reserved: this.held?.at,
      registers,
      stack: new Map(this.stack),
    };
    const [last] = loops.splice(loops.findLastIndex((loop) => loop.key === key) >>> 0);
    const isRepeat = last?.state !== undefined && this.isSame(last.state, state);
    // A strong machine need not track dependencies, so a read may steer a loop unseen.
    const hasRead = isRepeat && (this.reads.at(-1)?.event ?? -1) >= last.events;
    const isSteered = last !== undefined && (steerings > last.steerings || hasRead);
    const count = (last?.count ?? 0) + (isSteered ? 1 : 0);
    if (isRepeat && (!isSteered || this.choose(2) === 1)) this.end({ kind: "wait", from: last.events, instruction });
    if (count > this.setting.unroll)
      this.end({ kind: "cut", reason: `a loop takes more than ${this.setting.unroll} turns (--unroll)` });
    loops.push({ key, depth, steerings, count, events: this.events.length, state });
  }

  private isSame(old: State, now: State): boolean {
    const areEqual = (a: Value | undefined, b: Value): boolean => a === b || (!!a && bitsOf(a) === bitsOf(b));
    return (
      old.progress === now.progress &&
      isSameLibrary(old.library, now.library) &&
      old.reserved === now.reserved &&
      old.stack.size === now.stack.size &&
      now.registers.every((value, register) => areEqual(old.registers[register], value)) &&
      [...now.stack].every(([at, stored]) => {
        const before = old.stack.get(at);
        return before === stored || areEqual(before && this.byteOf(before, at), this.byteOf(stored, at));
      })
    );
  }

  get(register: number): Value {
    const held = this.registers[register] ?? this.executable.initialRegister(register);
    return typeof held === "function" ? held(register) : held;
  }

  set(register: number, value: Value | Deferred): void {
    this.registers[register] = value;
  }

  jump(instruction: number): void {
    const { litmus } = this.executable;
    if (litmus && instruction <= this.pc) {
      const key = String(instruction);
      const last = this.loops.findLast((loop) => loop.key === key);
      const count = (last?.count ?? 0) + (litmus.countsCertainJumps || this.steerings > (last?.steerings ?? 0) ? 1 : 0);
      if (count > litmus.unroll)
        this.end({ kind: "cut", reason: `a loop jumps back more than ${litmus.unroll} times` });
      this.loops.push({ key, depth: 0, steerings: this.steerings, count, events: 0 });
    }
    this.next = instruction;
  }

  call(instruction: number): void {
    if (++this.depth > deepestCall) this.end({ kind: "cut", reason: `calls nest more than ${deepestCall} deep` });
    this.next = instruction;
  }

  returnTo(instruction: number): void {
    this.leaveFrames(this.depth);
    this.depth--;
    while ((this.loops.at(-1)?.depth ?? -1) > this.depth) this.loops.pop();
    this.next = instruction;
  }

  private leaveFrames(depth: number): void {
    const escaped = [...this.setting.guesses.escaped];
    for (const { address, size } of this.objects.leaveFrames(depth, this.instructions, false))
      if (escaped.some((byte) => byte >= address && byte < address + size))
        this.emit("free", { address, size: 0 }, none, none, 0, frameEnd);
  }

  exit(result?: Value): never {
    this.terminate(this.setting.findings.threads[this.index].name === "main" ? "process" : "thread", result);
  }

  finish(result?: Value): void {
    this.exit(result);
  }

  terminate(what: "thread" | "process", returned?: Value): never {
    const call = nextCall(this, returned);
    if (call) {
      this.leaveFrames(0);
      this.depth = this.loops.length = 0;
      enter(this, call);
      throw goesOn;
    }
    const result = this.library.result ? this.library.result.value : returned;
    if (what === "thread") this.leaveFrames(0);
    if (what === "thread" && this.index >= this.executable.threads.length) announceExit(this, result);
    this.reported = this.setting.findings.threads[this.index].report?.(this) ?? [];
    this.end({ kind: "exit", endsProcess: what === "process" });
  }

  choose(count: number): number {
    const question = this.counts.push(count) - 1;
    this.answers[question] ??= 0;
    return this.answers[question];
  }

  resolve(value: Value): bigint {
    const bits = bitsOf(value);
    const reads = value.dependencies | value.pick;
    if (reads & ~this.tested) this.steerings++;
    this.tested |= reads;
    if (value.mayBeUndefined) this.guard(eq(value, constant(value.width, bits)), [], true);
    return bits;
  }

  private guard(condition: Value, reads: readonly number[], steers: boolean): void {
    this.guards.push({ condition, reads, steers, instruction: this.instruction });
  }

  decide(condition: Value): boolean {
    return this.resolve(condition) !== 0n;
  }

  dependOn(value: Value): void {
    this.control = dependingOn(this.control, value);
  }

  branch(condition: Value): boolean {
    this.dependOn(condition);
    return this.decide(condition);
  }

  pick(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    return picked(bitsOf(condition) ? ifTrue : ifFalse, condition);
  }

  assume(condition: Value): void {
    if (!this.decide(condition)) this.end(undefined);
  }

  hasOptionalFeature(): boolean {
    this.optionalFeature ??= this.choose(2) === 0;
    return this.optionalFeature;
  }

  failsSpuriously(): boolean {
    if (this.choose(2) === 0) return false;
    this.steerings++;
    this.progress++;
    return true;
  }

  freeze(value: Value): Value {
    const numbers = this.executable.frozenValues?.();
    if (!numbers || !(value.depends || value.mayBeUndefined)) return value;
    const number: bigint | undefined = numbers[this.choose(numbers.length + 1)];
    const as = number === undefined ? undefined : constant(value.width, number);
    this.made.freezes.push({ value, as: as?.bits });
    return as ? dependingOn(as, value) : frozen(value);
  }

  /** Whether these bytes are the thread's own stack, which no other run has touched. */
  isLocal(address: number, size: number, annotations = 0): boolean {
    if (address < Plan.threads || address - threadBase(threadAt(address)) < heapSize) return false;
    const { escaped } = this.setting.guesses;
    let isOwn = threadAt(address) === this.index && annotations === 0;
    for (let at = address; at < address + size; at++) isOwn &&= !escaped.has(at);
    for (let at = address; at < address + size && !isOwn; at++) escaped.add(at);
    return isOwn;
  }

  private locate(address: Value, size: number): Extent {
    const place = { address: Number(this.resolve(address)), size };
    const { image, placement } = this.executable;
    if (!image.holds(place, this.setting.findings.threads.length, placement?.length ?? 0))
      this.fault(`it accesses 0x${place.address.toString(16)}, which is not memory`);
    const misuse = this.objects.misuseBy(place, this.executable, false);
    if (misuse) this.fault(misuse);
    return place;
  }

  /** In the IR no dependency orders by itself: `grounding.ts` judges each execution instead. */
  private emit(
    kind: Event["kind"],
    place: Extent,
    address: Value,
    value: Value,
    annotations: number,
    detail?: unknown,
    barrier?: Barrier,
  ): Event {
    const { events, instruction, executable, setting } = this;
    const most = setting.findings.limits.events;
    if (events.length >= most)
      this.end({ kind: "cut", reason: `a thread makes more than ${most} accesses (--max-events)` });
    const [at, data, control, earlier] = [address, kind === "write" ? value : none, this.control, this.addresses].map(
      (source) => (executable.memorySystem.hasSemanticDependencies ? none : source),
    );
    events.push({
      index: events.length,
      kind,
      address: place.address,
      size: place.size,
      annotations,
      value,
      pair: -1,
      barrier,
      detail,
      addressDependencies: at.dependencies,
      addressPick: at.pick,
      dataDependencies: data.dependencies,
      dataPick: data.pick,
      controlDependencies: control.dependencies,
      controlPick: control.pick,
      earlierAddressDependencies: earlier.dependencies,
      earlierAddressPick: earlier.pick,
      instruction,
      instance: this.instructions,
      isLocking: this.isLocking,
    });
    this.addresses = dependingOn(this.addresses, address);
    if (place.size > 0) setting.guesses.accessed.set(`${place.address} ${place.size}`, place);
    return events[events.length - 1];
  }

  private byteOf({ address, value }: Stored, at: number): Value {
    return extract(
      value,
      this.executable.image.bigEndian ? value.width - 8 * (at - address + 1) : 8 * (at - address),
      8,
    );
  }

  private loadLocal({ address, size }: Extent): Value {
    const { image, uninitialised = garbage } = this.executable;
    const stores: (Stored | undefined)[] = [];
    for (let at = address; at < address + size; at++) stores.push(this.stack.get(at));
    if (stores[0]?.value.width === 8 * size && stores.every((stored) => stored === stores[0])) return stores[0].value;
    const bytes = stores.map((stored, i) => {
      if (stored) return this.byteOf(stored, address + i);
      return address - threadBase(this.index) >= 2 * heapSize
        ? uninitialised(8)
        : constant(8, image.load(address + i, 1));
    });
    return (image.bigEndian ? bytes : bytes.reverse()).reduce((high, low) => concat(high, low));
  }

  read(address: Value, size: number, annotations = 0, detail?: unknown): Value {
    const place = this.locate(address, size);
    const { image } = this.executable;
    const isConstant = annotations === 0 && image.isConstant(place);
    if (isConstant || this.isLocal(place.address, size, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      return dependingOn(
        isConstant ? constant(8 * size, image.load(place.address, size)) : this.loadLocal(place),
        address,
      );
    }
    const { index, value } = this.emit(
      "read",
      place,
      address,
      resultOfRead(this.events.length, 8 * size),
      annotations,
      detail,
    );
    let bits = 0n;
    for (const piece of this.setting.guesses.piecesOf(place)) {
      const own = this.writes.reduce(
        (held, write) => overlaid(held, piece, write.bits, write, image.bigEndian),
        image.load(piece.address, piece.size),
      );
      const others = valuesOfOthers(this.setting.guesses.writes.values(), this.index, piece, image.bigEndian);
      const values = [own, ...others.filter((bits) => bits !== own)];
      const guess = values[this.choose(values.length)];
      this.reads.push({ ...piece, event: index, bits: guess, own });
      bits = overlaid(bits, place, guess, piece, image.bigEndian);
    }
    this.guard(eq(value, constant(8 * size, bits)), [index], false);
    return withMasks(withOpenBits(constant(8 * size, bits), this.open[index]), bitOf(index), 0n);
  }

  write(address: Value, value: Value, annotations = 0, detail?: unknown): void {
    const place = this.locate(address, value.width / 8);
    const { image } = this.executable;
    if (image.isConstant(place)) this.fault("it writes to a constant");
    if (this.isLocal(place.address, place.size, annotations)) {
      this.addresses = dependingOn(this.addresses, address);
      const stored = { address: place.address, value: dependingOn(value, address) };
      for (let i = 0; i < place.size; i++) this.stack.set(place.address + i, stored);
      return;
    }
    const { index } = this.emit("write", place, address, value, annotations, detail);
    this.writes.push({ ...place, thread: this.index, event: index, bits: bitsOf(value) });
  }

  private pairWith(reads: readonly Event[]): void {
    const write = this.events[this.events.length - 1];
    write.pair = reads[0].index;
    for (const read of reads) read.pair = write.index;
  }

  writeBack(address: Value, value: Value, annotations: number, detail?: unknown): void {
    const read = this.events[this.events.length - 1];
    const own = bitOf(read.index);
    const isSum = !this.executable.racesCount && (value.dependencies & own) !== 0n;
    const stored = isSum ? apply(afterRead, value.width, value, read.value) : value;
    this.write(
      address,
      withMasks(stored, value.dependencies & ~own, value.pick),
      annotations | Annotation.update,
      detail,
    );
    this.pairWith([read]);
  }

  mayWriteBack(address: Value, value: Value, annotations: number): void {
    if (this.choose(2) === 1) this.writeBack(address, value, annotations);
  }

  loadReserved(address: Value, size: number, annotations = 0, pieces = 1): Value {
    const at = this.locate(address, size).address;
    const parts = Array.from({ length: pieces }, (_, i) =>
      this.read(
        dependingOn(constant(address.width, at + (i * size) / pieces), address),
        size / pieces,
        annotations | Annotation.exclusive,
      ),
    );
    const value = (this.executable.image.bigEndian ? parts : parts.reverse()).reduce((high, low) => concat(high, low));
    this.held = { address, at, value, reads: this.events.slice(-pieces) };
    return value;
  }

  storeConditional(address: Value, value: Value, annotations = 0): boolean {
    const { held } = this;
    this.clearReservation();
    if (held?.at !== this.locate(address, value.width / 8).address || this.failsSpuriously()) return false;
    this.write(address, value, annotations | Annotation.exclusive);
    this.pairWith(held.reads);
    return true;
  }

  reservation(): Reservation | undefined {
    return this.held;
  }

  clearReservation(): void {
    this.held = undefined;
  }

  latestAccess(): Value {
    return withMasks(none, bitOf(this.events.length - 1), 0n);
  }

  fence(barrier: Barrier, annotations = 0, detail?: unknown): void {
    this.emit("fence", { address: 0, size: 0 }, none, none, annotations, detail, barrier);
  }

  trap(cause: string, kind: "trap" | "assertion" = "trap"): never {
    this.end({ kind, cause, instruction: this.instruction });
  }

  fault(cause: string): never {
    this.end({ kind: "trap", cause, instruction: this.instruction, isUndefined: true });
  }

  lockOperation<Result>(action: () => Result): Result {
    this.isLocking = true;
    const result = action();
    this.isLocking = false;
    return result;
  }

  wakesSpuriously(): boolean {
    return this.failsSpuriously();
  }

  block(): never {
    this.end({ kind: "wait", from: this.reads[this.reads.length - 1].event, instruction: this.instruction });
  }

  spawn(calls: readonly Call[]): number {
    const { findings } = this.setting;
    const child = findings.spawn(this.index, this.made.spawns.length, calls);
    if (child === undefined)
      this.end({ kind: "cut", reason: `it starts more than ${findings.limits.threads} threads (--max-threads)` });
    this.made.spawns.push(child);
    this.progress++;
    return child;
  }

  declareLocal({ address, size }: Extent): void {
    const { instruction, depth, instructions: born, events } = this;
    for (let i = 0; i < size; i++) this.stack.delete(address + i);
    this.objects.declare({ address, size, from: events.length, instruction, depth, born });
  }

  allocate(size: number, kind: BlockKind = {}): number {
    const address =
      this.objects.allocate(size, kind, this.events.length, this.instruction) ??
      this.end({ kind: "cut", reason: `a thread allocates more than ${heapSize >> 11} KiB` });
    const { blocks } = this.setting.guesses;
    blocks.set(address, Math.max(size, blocks.get(address) ?? 0));
    this.progress++;
    return address;
  }

  free(pointer: Value): void {
    const address = Number(this.resolve(pointer));
    if (address === 0) return;
    this.progress++;
    const from = this.events.length;
    if (this.executable.racesCount) {
      this.emit("free", { address, size: 0 }, pointer, none, 0);
      return;
    }
    for (const piece of this.setting.guesses.accessedIn(address))
      this.write(dependingOn(constant(pointer.width, piece.address), pointer), garbage(8 * piece.size));
    this.made.frees.push({ address, from, until: this.events.length, instruction: this.instruction });
  }

  note(text: string): void {
    this.made.notes.push(text);
  }
}
