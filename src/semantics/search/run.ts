/** What a run amounts to: the values that it leaves, or the problem that it meets. */
import type { Instruction } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import { intersects, overlaid } from "../program/fragments.js";
import { type Extent, Plan } from "../program/image.js";
import type { EventId, Fault, Machine, State, Step, Undefinedness } from "../program/machine.js";
import type { Path } from "../program/path.js";
import { openBitsOf } from "../values/undefined.js";
import { evaluate, type Value } from "../values/value.js";
import { type Meaning, pointerIn, type Values } from "./outcome.js";
import { heapFaults, usesHeap } from "./target-heap.js";

/** An outcome's replayable evidence: a path for each thread, and the machine's steps. */
export interface Witness {
  readonly executable: Executable;
  readonly paths: readonly Path[];
  readonly steps: readonly Step[];
}

/** What a thread that traps has read, or what one that hangs waits on. */
export interface Observation {
  readonly thread: number;
  readonly reads: readonly (Extent & { readonly bits: bigint })[];
}

export interface Problem {
  /** `undefined`: `undef` or poison reaches a branch or an address. */
  readonly kind: "assertion" | "hang" | "race" | "trap" | "undefined";
  readonly thread: number;
  readonly cause: string;
  readonly instruction: Instruction | undefined;
  /** Whether the source language promises nothing about a program that can do this. */
  readonly isUndefined?: boolean;
  /** For a race, its two accesses. */
  readonly events: readonly EventId[];
  /** A lowering has no source positions, so these tell where in its thread a problem is. */
  readonly observations?: readonly Observation[];
}

export interface RunResult {
  /** Absent where the program does not end. */
  readonly values?: Values;
  readonly problems: readonly Problem[];
  /** The limit that ended a thread, or another reason why the run stands for some that are not tried. */
  readonly cut?: string;
  /** The widest value in which a `freeze` fixes undefined bits, or 0. */
  readonly frozenWidth?: number;
  readonly flags?: readonly string[];
}

export const valueIn = (machine: Machine, state: State, thread: number, value: Value): bigint =>
  value.bits ??
  (value.read >= 0 ? machine.resultOf(state, thread, value.read) : computedIn(machine, state, thread, value));

const computedIn = (machine: Machine, state: State, thread: number, value: Value): bigint =>
  evaluate(value, (event) => machine.resultOf(state, thread, event));

/** For a finished state. Without its steps, one thread's use of what another has freed is not seen on a target. */
export const resultOfRun = (
  executable: Executable,
  paths: readonly Path[],
  machine: Machine,
  state: State,
  steps?: readonly Step[],
): RunResult => new RunReader(executable, paths, machine).resultOf(state, steps && (() => steps));

const noResult: RunResult = { problems: [] };
const leastPointer = BigInt(Plan.threads);

/** Reads the finished states of one machine. What its paths alone decide is worked out once. */
export class RunReader {
  private cut: string | undefined = undefined;
  private readonly trapped: number[] = [];
  private readonly waiting: number[] = [];
  /** Whether every thread exits or waits, and whether one of them ends the process. */
  private isSettled = true;
  private endsProcess = false;
  private hasFreezes = false;
  private checksHeap = false;
  private sources: Source[] | undefined = undefined;
  private state!: State;
  private undefinedness: Undefinedness | undefined = undefined;

  constructor(
    private readonly executable: Executable,
    private readonly paths: readonly Path[],
    private readonly machine: Machine,
  ) {
    for (let thread = 0; thread < paths.length; thread++) {
      const path = paths[thread];
      const { ending } = path;
      if (ending.kind === "exit") this.endsProcess ||= ending.endsProcess === true;
      else if (ending.kind === "wait") this.waiting.push(thread);
      else this.isSettled = false;
      if (ending.kind === "cut") this.cut = ending.reason;
      else if ("cause" in ending) this.trapped.push(thread);
      this.hasFreezes ||= path.freezes.length > 0;
      this.checksHeap ||= !executable.racesCount && usesHeap(path);
    }
  }

  resultOf(state: State, steps?: () => readonly Step[]): RunResult {
    const { paths, machine, waiting } = this;
    const judgement = machine.judge?.(state);
    this.state = state;
    this.undefinedness = judgement?.undefinedness;
    const frozenWidth = this.hasFreezes ? this.frozenWidth() : 0;
    if (frozenWidth === undefined) return noResult;
    const problems: Problem[] = [];
    if (judgement) for (const fault of judgement.faults) problems.push(problemOf(fault, paths));
    if (this.checksHeap) {
      for (const fault of heapFaults(paths, steps && (() => machine.communication(steps()))))
        problems.push(problemOf(fault, paths));
    }
    for (let i = 0; i < this.trapped.length; i++) problems.push(this.trapOf(this.trapped[i]));
    const flags = judgement?.flags;
    const cut = this.cut ?? judgement?.doubt;
    if (!this.isSettled || (waiting.length > 0 && !waiting.every((thread) => this.waitsForEver(thread))))
      return { values: undefined, problems, cut, frozenWidth, flags: undefined };
    // The end of the process ends a thread that still waits.
    const ends = waiting.length === 0 || this.endsProcess;
    if (!ends) problems.push(this.hang());
    return { values: ends ? this.values() : undefined, problems, cut, frozenWidth, flags };
  }

  /** Nothing where a path has frozen a value as a number that it cannot be. */
  private frozenWidth(): number | undefined {
    let widest = 0;
    for (const [thread, { freezes }] of this.paths.entries()) {
      for (const { value, as } of freezes) {
        const mask = this.openIn(thread, value);
        const bits = valueIn(this.machine, this.state, thread, value);
        if (as !== undefined && (mask === 0n || ((bits ^ as) & ~mask) !== 0n)) return undefined;
        if (mask !== 0n) widest = Math.max(widest, value.width);
      }
    }
    return widest;
  }

  private observationOf(thread: number, from: number): Observation {
    const reads = this.paths[thread].events
      .slice(from)
      .filter(({ kind, index }) => kind === "read" && !this.undefinedness?.read(thread, index))
      .map(({ address, size, index }) => ({ address, size, bits: this.machine.resultOf(this.state, thread, index) }));
    return { thread, reads };
  }

  private trapOf(thread: number): Problem {
    const { ending } = this.paths[thread];
    if (!("cause" in ending)) throw new Error("a thread that traps has no cause");
    return { ...ending, thread, events: [], observations: [this.observationOf(thread, 0)] };
  }

  private waitOf(thread: number): { readonly from: number; readonly instruction: Instruction } {
    const { ending } = this.paths[thread];
    if (ending.kind !== "wait") throw new Error("a thread that waits has no last iteration");
    return ending;
  }

  /** Whether its last iteration reads the last write of each location, or one that may stay stale. */
  private waitsForEver(thread: number): boolean {
    const { machine, state } = this;
    return this.paths[thread].events
      .slice(this.waitOf(thread).from)
      .every(
        ({ kind, index, address, size, isLocking, pair }) =>
          kind !== "read" ||
          (isLocking && pair >= 0) ||
          machine.resultOf(state, thread, index) === machine.memoryAt(state, address, size) ||
          machine.staysStale?.(state, thread, index),
      );
  }

  private hang(): Problem {
    const { waiting } = this;
    // A thread waits in a join for one that it started, so the last waiting thread is nearest to the cause.
    const thread = waiting[waiting.length - 1];
    const { instruction } = this.waitOf(thread);
    const observations = waiting.map((each) => this.observationOf(each, this.waitOf(each).from));
    return { kind: "hang", thread, cause: "it waits for ever", instruction, events: [], observations };
  }

  private values(): Values {
    const { executable, paths } = this;
    this.sources ??= sourcesOf(executable, paths);
    const { sources } = this;
    const values: (bigint | undefined)[] & { meanings?: (Meaning | undefined)[] } = new Array(sources.length);
    let blocks: number[] | undefined;
    for (let i = 0; i < sources.length; i++) {
      const source = sources[i];
      const bits = this.bitsOf(source);
      const mask = this.maskOf(source);
      values[i] = mask === 0n ? bits : undefined;
      let meaning: Meaning | undefined;
      if (mask !== 0n) meaning = { kind: "open", bits, mask };
      else if (
        bits >= leastPointer &&
        !executable.litmus &&
        8 * (source.place?.size ?? 0) >= executable.platform.pointerBits
      ) {
        blocks ??= [];
        meaning = pointerIn(bits, paths, executable.racesCount ?? false, blocks);
      }
      if (!meaning) continue;
      values.meanings ??= new Array(sources.length).fill(undefined);
      values.meanings[i] = meaning;
    }
    return values;
  }

  private bitsOf({ place, whole, cells }: Source): bigint {
    const { machine, state } = this;
    if (whole) return valueIn(machine, state, whole.thread, whole.value);
    let bits = machine.memoryAt(state, place.address, place.size);
    for (const cell of cells)
      bits = overlaid(
        bits,
        place,
        valueIn(machine, state, cell.thread, cell.value),
        cell,
        this.executable.image.bigEndian,
      );
    return bits;
  }

  private maskOf({ place, whole, cells }: Source): bigint {
    if (whole) return this.openIn(whole.thread, whole.value);
    let mask = this.undefinedness?.memory(place.address, place.size)?.mask ?? 0n;
    for (const cell of cells)
      mask = overlaid(mask, place, this.openIn(cell.thread, cell.value), cell, this.executable.image.bigEndian);
    return mask;
  }

  private openIn(thread: number, value: Value): bigint {
    return value.mayBeUndefined || this.undefinedness ? this.spreadTo(thread, value) : 0n;
  }

  private spreadTo(thread: number, value: Value): bigint {
    const open = openBitsOf(
      value,
      (event) => this.machine.resultOf(this.state, thread, event),
      (event) => this.undefinedness?.read(thread, event),
    );
    return open?.mask ?? 0n;
  }
}

function problemOf({ kind, cause, events, thread, instruction }: Fault, paths: readonly Path[]): Problem {
  const first: EventId | undefined = events[0];
  const at = instruction ?? (first && paths[first.thread].events[first.index].instruction);
  return { kind, cause, events, thread: thread ?? first?.thread ?? 0, instruction: at, isUndefined: true };
}

/** What a thread leaves in a register or a result cell. */
interface Held extends Extent {
  readonly thread: number;
  readonly value: Value;
}

/** Where one value of an outcome comes from: one thread has it whole, or it is memory under some result cells. */
type Source =
  | { readonly place: Extent | undefined; readonly whole: Held; readonly cells: undefined }
  | { readonly place: Extent; readonly whole: undefined; readonly cells: readonly Held[] };

function sourcesOf({ observed }: Executable, paths: readonly Path[]): Source[] {
  const sources: Source[] = [];
  const results: Held[] = [];
  paths.forEach((path, thread) => {
    for (const value of path.reported)
      sources.push({ place: undefined, whole: { address: 0, size: 0, thread, value }, cells: undefined });
    for (const { address, size, value } of path.results) results.push({ address, size, thread, value });
  });
  for (const place of observed) {
    const cells = results.length === 0 ? results : results.filter((cell) => intersects(cell, place));
    const isWhole = cells.length === 1 && cells[0].address === place.address && cells[0].size === place.size;
    sources.push(isWhole ? { place, whole: cells[0], cells: undefined } : { place, whole: undefined, cells });
  }
  return sources;
}
