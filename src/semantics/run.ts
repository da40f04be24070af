/** What a finished run amounts to: the values that it leaves, or the problem that it meets. */
import type { Instruction } from "./event.js";
import type { Executable } from "./executable.js";
import { intersects, overlaid } from "./fragments.js";
import type { EventId, Machine, State, Step, Undefinedness } from "./machine.js";
import type { Path } from "./path.js";
import { isUndefined } from "./undefined.js";
import { evaluate, type Value } from "./value.js";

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
  value.bits ?? evaluate(value, (event) => machine.resultOf(state, thread, event));

/** For a finished state whose paths do not end at a frontier. */
export function resultOfRun(executable: Executable, paths: readonly Path[], machine: Machine, state: State): RunResult {
  const judgement = machine.judge?.(state);
  const problems: Problem[] = [];
  for (const { kind, cause, events, thread, instruction } of judgement?.faults ?? []) {
    const first: EventId | undefined = events[0];
    const at = instruction ?? (first && paths[first.thread].events[first.index].instruction);
    problems.push({ kind, cause, events, thread: thread ?? first?.thread ?? 0, instruction: at, isUndefined: true });
  }
  let cut: string | undefined;
  let exits = 0;
  let stops = 0;
  for (let thread = 0; thread < paths.length; thread++) {
    const { ending } = paths[thread];
    if (ending.kind === "exit") exits++;
    else if (ending.kind === "cut") cut = ending.reason;
    else if (ending.kind === "trap" || ending.kind === "assertion") {
      problems.push({ ...ending, thread, events: [] });
      stops++;
    }
  }
  if (exits === paths.length) {
    return { values: valuesOf(executable, paths, machine, state, judgement?.undefinedness), problems };
  }
  if (cut === undefined && stops === 0) problems.push(...hangOf(paths, machine, state));
  return { problems, cut };
}

/** A run hangs if every unfinished thread waits on the last write of each location that it reads. */
function hangOf(paths: readonly Path[], machine: Machine, state: State): Problem[] {
  let last: Problem[] = [];
  for (const [thread, { ending, events }] of paths.entries()) {
    if (ending.kind !== "wait") continue;
    for (const { kind, index, address, size } of events.slice(ending.from)) {
      if (kind === "read" && machine.resultOf(state, thread, index) !== machine.memoryAt(state, address, size))
        return [];
    }
    // A thread waits in a join for one that it started, so the last waiting thread is nearest to the cause.
    last = [{ kind: "hang", thread, cause: "it waits for ever", instruction: ending.instruction, events: [] }];
  }
  return last;
}

function valuesOf(
  executable: Executable,
  paths: readonly Path[],
  machine: Machine,
  state: State,
  undefinedness?: Undefinedness,
): Values {
  const defined = (thread: number, value: Value): bigint | undefined => {
    const isUndef =
      (value.mayBeUndefined || undefinedness) &&
      isUndefined(
        value,
        (event) => machine.resultOf(state, thread, event),
        (event) => undefinedness?.read(thread, event) ?? false,
      );
    return isUndef ? undefined : valueIn(machine, state, thread, value);
  };
  const values: (bigint | undefined)[] = [];
  for (let thread = 0; thread < paths.length; thread++) {
    for (const value of paths[thread].reported) values.push(defined(thread, value));
  }
  for (const place of executable.observed) {
    let bits = undefinedness?.memory(place.address, place.size)
      ? undefined
      : machine.memoryAt(state, place.address, place.size);
    for (let thread = 0; thread < paths.length; thread++) {
      for (const cell of paths[thread].results) {
        if (bits === undefined || !intersects(cell, place)) continue;
        const stored = defined(thread, cell.value);
        bits = stored === undefined ? undefined : overlaid(bits, place, stored, cell, executable.image.bigEndian);
      }
    }
    values.push(bits);
  }
  return values;
}
