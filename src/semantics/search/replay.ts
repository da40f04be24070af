import type { Machine, State } from "../program/machine.js";
import type { Witness } from "./run.js";

export interface Replay {
  readonly machine: Machine;
  /** The first state, and the state after each step. */
  readonly states: readonly State[];
}

/** Takes a witness's steps through the plain step function, with no reductions. One that does not replay is a fault. */
export function replay({ executable, paths, steps }: Witness): Replay {
  const machine = executable.memorySystem.machine(paths, executable);
  let state = machine.initial();
  const states = [state];
  for (const step of steps) {
    const next = machine.enabled(state).includes(step) ? machine.next(state, step) : undefined;
    if (!next) throw new Error(`step ${states.length} of a witness does not replay on ${executable.memorySystem.name}`);
    state = next;
    states.push(state);
  }
  if (!machine.finished(state)) throw new Error(`a witness does not finish on ${executable.memorySystem.name}`);
  return { machine, states };
}
