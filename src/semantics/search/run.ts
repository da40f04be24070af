/** What a finished run amounts to: the values that it leaves, or the problem that it meets. */
import type { Instruction } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import { intersects, overlaid } from "../program/fragments.js";
import type { Extent } from "../program/image.js";
import type { EventId, Fault, Machine, State, Step, Undefinedness } from "../program/machine.js";
import type { Path } from "../program/path.js";
import { isUndefined } from "../values/undefined.js";
import { evaluate, type Value } from "../values/value.js";

/** An outcome's replayable evidence: a path for each thread, and the machine's steps. */
export interface Witness {
  readonly executable: Executable;
  readonly paths: readonly Path[];
  readonly steps: readonly Step[];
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
}

/** The reported registers of each thread, then the observed memory. `undefined` stands for LLVM's `undef`. */
export type Values = readonly (bigint | undefined)[];

export interface RunResult {
  /** Absent where a thread does not exit. */
  readonly values?: Values;
  readonly problems: readonly Problem[];
  /** The limit that ended a thread. */
  readonly cut?: string;
}

export const valueIn = (machine: Machine, state: State, thread: number, value: Value): bigint =>
  value.bits ??
  (value.read >= 0 ? machine.resultOf(state, thread, value.read) : computedIn(machine, state, thread, value));

const computedIn = (machine: Machine, state: State, thread: number, value: Value): bigint =>
  evaluate(value, (event) => machine.resultOf(state, thread, event));

/** For a finished state whose paths do not end at a frontier. */
export const resultOfRun = (
  executable: Executable,
  paths: readonly Path[],
  machine: Machine,
  state: State,
): RunResult => new RunReader(executable, paths, machine).resultOf(state);

/** Reads the finished states of one machine. What its paths alone decide is worked out once. */
export class RunReader {
  private readonly endings: Problem[] = [];
  private cut: string | undefined = undefined;
  /** Absent where a thread does not exit. */
  private readonly sources: Source[] | undefined;

  constructor(
    private readonly executable: Executable,
    private readonly paths: readonly Path[],
    private readonly machine: Machine,
  ) {
    let exits = 0;
    for (let thread = 0; thread < paths.length; thread++) {
      const { ending } = paths[thread];
      if (ending.kind === "exit") exits++;
      else if (ending.kind === "cut") this.cut = ending.reason;
      else if (ending.kind === "trap" || ending.kind === "assertion")
        this.endings.push({ ...ending, thread, events: [] });
    }
    this.sources = exits === paths.length ? sourcesOf(executable, paths) : undefined;
  }

  resultOf(state: State): RunResult {
    const { paths, machine, endings, sources, cut } = this;
    const judgement = machine.judge?.(state);
    const problems = judgement?.faults.length
      ? [...judgement.faults.map((fault) => problemOf(fault, paths)), ...endings]
      : endings;
    if (sources) {
      const values = new Array<bigint | undefined>(sources.length);
      for (let i = 0; i < sources.length; i++) values[i] = this.valueOf(sources[i], state, judgement?.undefinedness);
      return { values, problems, cut };
    }
    const mayHang = cut === undefined && endings.length === 0;
    return { values: undefined, problems: mayHang ? [...problems, ...hangOf(paths, machine, state)] : problems, cut };
  }

  private valueOf({ place, whole, cells }: Source, state: State, undefinedness?: Undefinedness): bigint | undefined {
    if (place && undefinedness?.memory(place.address, place.size)) return undefined;
    if (whole) return this.defined(whole, state, undefinedness);
    let bits = this.machine.memoryAt(state, place.address, place.size);
    for (let i = 0; i < cells.length; i++) {
      const stored = this.defined(cells[i], state, undefinedness);
      if (stored === undefined) return undefined;
      bits = overlaid(bits, place, stored, cells[i], this.executable.image.bigEndian);
    }
    return bits;
  }

  private defined(held: Held, state: State, undefinedness?: Undefinedness): bigint | undefined {
    const isUndef =
      (held.value.mayBeUndefined || undefinedness) && holdsUndef(held, this.machine, state, undefinedness);
    return isUndef ? undefined : valueIn(this.machine, state, held.thread, held.value);
  }
}

function problemOf({ kind, cause, events, thread, instruction }: Fault, paths: readonly Path[]): Problem {
  const first: EventId | undefined = events[0];
  const at = instruction ?? (first && paths[first.thread].events[first.index].instruction);
  return { kind, cause, events, thread: thread ?? first?.thread ?? 0, instruction: at, isUndefined: true };
}

/** A run hangs if every unfinished thread waits on the last write of each location that it reads, or on a stale one. */
function hangOf(paths: readonly Path[], machine: Machine, state: State): Problem[] {
  let last: Problem[] = [];
  for (const [thread, { ending, events }] of paths.entries()) {
    if (ending.kind !== "wait") continue;
    for (const { kind, index, address, size } of events.slice(ending.from)) {
      if (kind !== "read" || machine.resultOf(state, thread, index) === machine.memoryAt(state, address, size))
        continue;
      if (!machine.staysStale?.(state, thread, index)) return [];
    }
    // A thread waits in a join for one that it started, so the last waiting thread is nearest to the cause.
    last = [{ kind: "hang", thread, cause: "it waits for ever", instruction: ending.instruction, events: [] }];
  }
  return last;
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

const holdsUndef = ({ thread, value }: Held, machine: Machine, state: State, undefinedness?: Undefinedness): boolean =>
  isUndefined(
    value,
    (event) => machine.resultOf(state, thread, event),
    (event) => undefinedness?.read(thread, event) ?? false,
  );
