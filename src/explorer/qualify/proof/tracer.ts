/**
 * Runs one call on unknowns. A retry loop is followed until it comes back to its head in a state that some path has
 * had there before, up to the names of what was read: docs/qualify.md gives the argument.
 */

import { Annotation, type Barrier } from "../../../semantics/program/event.js";
import type { Executable } from "../../../semantics/program/executable.js";
import { type Extent, Plan } from "../../../semantics/program/image.js";
import { freshLibrary } from "../../../semantics/program/library-state.js";
import type { Deferred, Reservation, Runnable, Thread } from "../../../semantics/program/thread.js";
import { add, concat, eq, extract, not, or, select, trunc } from "../../../semantics/values/integer.js";
import {
  bitOf,
  constant,
  dependingOn,
  garbage,
  independent,
  picked,
  resultOfRead,
  same,
  type Value,
  withMasks,
} from "../../../semantics/values/value.js";
import { InputError } from "../../../syntax/diagnostic.js";
import { Script } from "./smt.js";
import type { Call, Hazard, Trace, TraceEvent } from "./trace.js";
import { firstInput, type Placed, SymbolicMemory, unknownsIn } from "./unknowns.js";

const [mostPaths, mostInstructions, mostArrivals] = [200, 5000, 6];
const [nothing, always] = [constant(1, 0), constant(1, 1)];
/** Thrown when a path ends early, and when the call is beyond a proof. */
const [ended, beyond] = [Symbol("ended"), Symbol("beyond")];

/** A slot is a byte of the thread's own memory, or below zero a register or the reservation. */
const reservationSlot = -1;
const slotOf = (register: number): number => -2 - register;

/** What the paths of one call share. Loop heads are named by their instruction and the depth of calls. */
interface Survey {
  readonly call: Call;
  readonly executable: Executable;
  /** For each head, the slots that some path reads after it and before writing them. */
  readonly live: Map<string, Set<number>>;
  /** For each state at a head, the decisions of the path that goes on from it. */
  readonly states: Map<string, string>;
  /** Whether a state was described before all its live slots were known. */
  isStale: boolean;
  readonly describedHeads: Set<string>;
}

interface Visit {
  readonly live: Set<number>;
  /** How many events and invariants there were at the first arrival. */
  readonly events: number;
  readonly invariants: number;
  arrivals: number;
  time: number;
}

class Tracer implements Thread {
  library = freshLibrary;
  readonly index = 0;
  readonly executable: Executable;
  pc = -1;
  depth = 0;
  /** The choices made so far, and how many each had. */
  readonly decisions: [choice: number, count: number][] = [];
  private nextPc = 0;
  private time = 0;
  private ending: Trace["ending"] | undefined;
  private readonly registers = new Map<number, Value | Deferred>();
  private readonly memory: SymbolicMemory;
  private readonly writtenAt = new Map<number, number>();
  private readonly visits = new Map<string, Visit>();
  private readonly events: TraceEvent[] = [];
  private readonly repeated = new Map<TraceEvent, readonly Value[]>();
  private readonly guards: Value[] = [];
  private invariants: Value[] = [];
  private readonly hazards: Hazard[] = [];
  private control = nothing;
  private held: (Reservation & { readonly reads: readonly TraceEvent[]; intruder?: Hazard }) | undefined;
  private optionalFeature: boolean | undefined;
  private hasFailedSpuriously = false;
  private atEntry: readonly Value[] = [];

  constructor(
    private readonly survey: Survey,
    private readonly prefix: readonly number[],
  ) {
    const { image, uninitialised } = survey.executable;
    this.executable = survey.executable;
    this.memory = new SymbolicMemory(image.bigEndian, (address) => ({
      address,
      value:
        address < Plan.threads
          ? constant(8, image.load(address, 1))
          : (uninitialised?.(8) ?? survey.call.inputs.named(`stack ${address}`, 8)),
    }));
    for (const { address, value } of survey.call.arguments) this.memory.store(address, value);
  }

  /** Nothing, where an assumption rules the path out. */
  run(): Trace | undefined {
    try {
      this.survey.call.start(this);
      while (!this.ending) this.step();
    } catch (thrown) {
      if (thrown !== ended) throw thrown;
    }
    const { ending, events, guards, invariants, repeated, control, hazards, hasFailedSpuriously } = this;
    const cells = ending === "exit" ? this.survey.call.results : [];
    const results = cells.map(({ address, size }) => this.loadOwn(address, size));
    const failsSpuriously = hasFailedSpuriously;
    return ending && { ending, events, guards, invariants, repeated, control, hazards, results, failsSpuriously };
  }

  private get instruction(): Runnable {
    return this.executable.code[this.pc];
  }

  private step(): void {
    this.pc = this.nextPc++;
    const { instruction, depth } = this;
    if (!instruction || ++this.time > mostInstructions) throw beyond;
    if (instruction.loopHead) this.arrive(`${this.pc} ${depth}`);
    instruction.run(this);
    if (depth === 0 && this.depth === 1) this.atEntry = this.survey.call.kept.map(({ number }) => this.get(number));
    if (depth === 1 && this.depth === 0) this.checkKeptRegisters();
  }

  private checkKeptRegisters(): void {
    for (const [i, { name, number, popped, isWide }] of this.survey.call.kept.entries()) {
      const now = this.get(number);
      const before = popped ? add(this.atEntry[i], constant(now.width, popped)) : this.atEntry[i];
      if (same(now, before)) continue;
      // An ABI may keep only the half of a register that holds a scalar.
      const half = now.width / 2;
      const isKept = isWide
        ? or(eq(trunc(now, half), trunc(before, half)), eq(extract(now, half, half), extract(before, half, half)))
        : eq(now, before);
      const cause = `does not restore ${name}`;
      this.hazards.push({ kind: "abi", cause, condition: not(isKept), instruction: this.instruction });
    }
  }

  private arrive(head: string): void {
    const { survey, events, time } = this;
    const visit = this.visits.get(head);
    if (!visit) {
      const live = survey.live.get(head) ?? new Set<number>();
      survey.live.set(head, live);
      this.visits.set(head, { live, events: events.length, invariants: this.invariants.length, arrivals: 1, time });
      return;
    }
    if (++visit.arrivals > mostArrivals) throw beyond;
    visit.time = time;
    for (const event of events.slice(visit.events))
      if (!this.repeated.has(event)) this.repeated.set(event, [...this.invariants]);
    survey.describedHeads.add(head);
    const state = `${head}\n${this.generalise(visit)}`;
    const path = `${this.decisions.join(" ")} ${time}`;
    if ((survey.states.get(state) ?? path) !== path) this.end("retry");
    survey.states.set(state, path);
  }

  /** Forgets what earlier iterations tested of reads that no longer matter, and describes all that is left. */
  private generalise(visit: Visit): string {
    const script = new Script((unknown) => unknown >= firstInput);
    const parts: unknown[] = [this.optionalFeature];
    for (const slot of [...visit.live].sort((a, b) => a - b)) {
      if (slot !== reservationSlot)
        parts.push(script.term(slot < 0 ? this.peek(slotOf(slot)) : this.memory.load(slot, 1)));
      else if (this.held) parts.push(this.held.address.bits, script.term(this.held.value), this.held.intruder?.cause);
    }
    for (const guard of this.invariants.slice(0, visit.invariants)) script.term(guard);
    const isEffect = (event: TraceEvent): boolean => event.kind === "write" && !this.repeated.has(event);
    for (const { value, reads = [] } of this.events.filter(isEffect))
      for (const part of [value, ...reads.map((read) => read.value)]) script.term(part);
    const matters = (unknown: number): boolean => unknown >= firstInput || script.unknowns.has(unknown);
    this.invariants = this.invariants.filter((guard) => [...unknownsIn([guard])].every(matters));
    const guards = new Set(this.invariants.map((guard) => script.term(guard)));
    for (const [index, event] of this.events.entries()) {
      if (isEffect(event) || (event.kind === "read" && matters(index)))
        parts.push(event.kind, event.address, script.term(event.value));
    }
    return [...parts, ...guards, ...script.lines].join("\n");
  }

  private noteRead(slot: number): void {
    const written = this.writtenAt.get(slot) ?? 0;
    for (const [head, { live, time }] of this.visits) {
      if (written >= time || live.has(slot)) continue;
      live.add(slot);
      this.survey.isStale ||= this.survey.describedHeads.has(head);
    }
  }

  private peek(register: number): Value {
    const held = this.registers.get(register) ?? this.executable.initialRegister(register);
    return typeof held === "function" ? held(register) : held;
  }

  get(register: number): Value {
    this.noteRead(slotOf(register));
    return this.peek(register);
  }

  set(register: number, value: Value | Deferred): void {
    this.writtenAt.set(slotOf(register), this.time);
    this.registers.set(register, value);
  }

  jump(instruction: number): void {
    this.nextPc = instruction;
  }

  call(instruction: number): void {
    this.intrude("a call");
    this.depth++;
    this.nextPc = instruction;
  }

  returnTo(instruction: number): void {
    this.depth--;
    this.nextPc = instruction;
  }

  private end(ending: Trace["ending"] | undefined): never {
    this.ending = ending;
    throw ended;
  }

  exit(): never {
    this.end("exit");
  }

  finish(): void {
    this.ending = "exit";
  }

  terminate(): never {
    throw beyond;
  }

  /** What the IR leaves open may have any value, and so the one that it has. */
  freeze(value: Value): Value {
    return value;
  }

  declareLocal(): void {}

  lockOperation(): never {
    throw beyond;
  }

  wakesSpuriously(): never {
    throw beyond;
  }

  trap(): never {
    this.end("trap");
  }

  fault(): never {
    this.end("trap");
  }

  choose(count: number): number {
    const choice = this.prefix[this.decisions.length] ?? 0;
    this.decisions.push([choice, count]);
    return choice;
  }

  branch(condition: Value): boolean {
    this.dependOn(condition);
    return this.decide(condition);
  }

  dependOn(value: Value): void {
    this.control = dependingOn(this.control, value);
  }

  decide(condition: Value): boolean {
    if (condition.bits !== undefined) return condition.bits !== 0n;
    const opposite = not(condition);
    if (this.invariants.some((guard) => same(guard, condition))) return true;
    if (this.invariants.some((guard) => same(guard, opposite))) return false;
    const holds = this.choose(2) === 0;
    this.assume(holds ? condition : opposite);
    return holds;
  }

  assume(condition: Value): void {
    if (condition.bits === 0n) this.end(undefined);
    if (condition.bits !== undefined) return;
    this.guards.push(condition);
    this.invariants.push(condition);
  }

  pick(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    if (condition.bits !== undefined) return picked(condition.bits ? ifTrue : ifFalse, condition);
    return picked(select(independent(condition), ifTrue, ifFalse), condition);
  }

  hasOptionalFeature(): boolean {
    this.optionalFeature ??= this.choose(2) === 0;
    return this.optionalFeature;
  }

  failsSpuriously(): boolean {
    const fails = this.choose(2) === 1;
    this.hasFailedSpuriously ||= fails;
    return fails;
  }

  resolve({ bits }: Value): bigint {
    if (bits === undefined) throw beyond;
    return bits;
  }

  isLocal(address: number, size: number): boolean {
    return !this.survey.call.shared.some(
      (other) => address < other.address + other.size && other.address < address + size,
    );
  }

  private emit(kind: TraceEvent["kind"], placed: Placed, addressing: Value, rest: Partial<TraceEvent>): void {
    const { events, control, instruction } = this;
    if (events.length === firstInput) throw beyond;
    events.push({ kind, addressing, control, instruction, annotations: 0, detail: undefined, ...placed, ...rest });
  }

  private loadOwn(address: number, size: number): Value {
    for (let byte = address; byte < address + size; byte++) this.noteRead(byte);
    return this.memory.load(address, size);
  }

  /** An access of the thread's own memory matters to others only if it orders, as x86's `lock or` of the stack does. */
  private orderOwn(kind: string, annotations: number): void {
    if (annotations & (Annotation.own - 1)) this.fence({ name: `${kind} of the stack`, orders: 0 }, annotations);
  }

  read(pointer: Value, size: number, annotations = 0, detail?: unknown): Value {
    const address = Number(this.resolve(pointer));
    if (this.isLocal(address, size)) {
      if (address < Plan.threads && !this.executable.image.regionAt(address, size)) this.fault();
      this.orderOwn("read", annotations);
      return dependingOn(this.loadOwn(address, size), pointer);
    }
    const value = resultOfRead(this.events.length, 8 * size);
    this.emit("read", { address, value }, pointer, { annotations, detail });
    return value;
  }

  write(pointer: Value, value: Value, annotations = 0, detail?: unknown): void {
    this.intrude("a store");
    this.store(pointer, value, { annotations, detail });
  }

  private store(pointer: Value, value: Value, rest: Pick<TraceEvent, "annotations" | "detail" | "reads">): void {
    const address = Number(this.resolve(pointer));
    const size = value.width / 8;
    if (!this.isLocal(address, size)) {
      this.emit("write", { address, value }, pointer, rest);
      return;
    }
    const isWithin = (cell: Extent): boolean => address >= cell.address && address + size <= cell.address + cell.size;
    if (address < Plan.threads && !this.survey.call.results.some(isWithin)) this.fault();
    this.orderOwn("write", rest.annotations);
    for (let byte = address; byte < address + size; byte++) this.writtenAt.set(byte, this.time);
    this.memory.store(address, dependingOn(value, pointer));
  }

  writeBack(pointer: Value, value: Value, annotations: number, detail?: unknown): void {
    const data = withMasks(value, value.dependencies & ~bitOf(this.events.length - 1), value.pick);
    this.store(pointer, data, { annotations: annotations | Annotation.update, detail, reads: this.events.slice(-1) });
  }

  mayWriteBack(pointer: Value, value: Value, annotations: number): void {
    if (this.choose(2) === 1) this.writeBack(pointer, value, annotations);
  }

  loadReserved(address: Value, size: number, annotations = 0, pieces = 1): Value {
    const first = this.events.length;
    const value = Array.from({ length: pieces }, (_, i) =>
      this.read(
        add(address, constant(address.width, (i * size) / pieces)),
        size / pieces,
        annotations | Annotation.exclusive,
      ),
    ).reduce((low, high) => (this.executable.image.bigEndian ? concat(low, high) : concat(high, low)));
    this.clearReservation();
    this.held = { address, value, reads: this.events.slice(first) };
    return value;
  }

  private intrude(what: string): void {
    const cause = `has ${what} between a load-reserve and its store-conditional, which may then fail for ever`;
    if (this.held) this.held.intruder ??= { kind: "progress", cause, condition: always, instruction: this.instruction };
  }

  storeConditional(address: Value, value: Value, annotations = 0): boolean {
    const { held } = this;
    this.noteRead(reservationSlot);
    this.clearReservation();
    if (held?.address.bits !== this.resolve(address)) return false;
    if (held.intruder) this.hazards.push(held.intruder);
    if (this.failsSpuriously()) return false;
    this.store(address, value, {
      annotations: annotations | Annotation.exclusive,
      detail: undefined,
      reads: held.reads,
    });
    return true;
  }

  reservation(): Reservation | undefined {
    this.noteRead(reservationSlot);
    return this.held;
  }

  clearReservation(): void {
    this.writtenAt.set(reservationSlot, this.time);
    this.held = undefined;
  }

  latestAccess(): Value {
    return this.events.length > 0 ? withMasks(nothing, bitOf(this.events.length - 1), 0n) : nothing;
  }

  fence(barrier: Barrier, annotations = 0, detail?: unknown): void {
    this.emit("fence", { address: 0, value: nothing }, nothing, { barrier, annotations, detail });
  }

  note(): void {}

  block(): never {
    throw beyond;
  }

  spawn(): never {
    throw beyond;
  }

  allocate(): never {
    throw beyond;
  }

  free(): never {
    throw beyond;
  }
}

function pathsOf(survey: Survey): Trace[] {
  const traces: Trace[] = [];
  const pending: number[][] = [[]];
  for (const prefix of pending) {
    if (pending.length > mostPaths) throw beyond;
    const tracer = new Tracer(survey, prefix);
    const trace = tracer.run();
    if (trace) traces.push(trace);
    const choices = tracer.decisions.map(([choice]) => choice);
    for (let i = prefix.length; i < choices.length; i++)
      for (let other = 1; other < tracer.decisions[i][1]; other++) pending.push([...choices.slice(0, i), other]);
  }
  return traces;
}

/** All paths of a call, or nothing if they are too many, or one has an unknown address or something not modelled. */
export function tracesOf(call: Call, live = new Map<string, Set<number>>()): Trace[] | undefined {
  const registers = new Map<number, Value>();
  const initialRegister = (register: number): Value => {
    const known = registers.get(register);
    if (known) return known;
    const fixed = call.executable.initialRegister(register);
    const isUnknown = call.hasUnknownRegisters && fixed.bits === garbage(fixed.width).bits;
    registers.set(register, isUnknown ? call.inputs.named(`register ${register}`, fixed.width) : fixed);
    return initialRegister(register);
  };
  const executable = { ...call.executable, initialRegister };
  try {
    for (;;) {
      const survey: Survey = { call, executable, live, states: new Map(), isStale: false, describedHeads: new Set() };
      const traces = pathsOf(survey);
      if (!survey.isStale) return traces;
    }
  } catch (thrown) {
    if (thrown === beyond || thrown instanceof InputError) return undefined;
    throw thrown;
  }
}
