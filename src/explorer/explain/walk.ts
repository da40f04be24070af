/**
 * Walking through a program one step at a time. A machine runs one fixed path for each thread, so a walk follows
 * every choice of paths at once, and drops each as the steps that are taken rule it out.
 */

import type { Machine, State, Step, StepDescription } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { unstartedPath } from "../../semantics/program/path.js";
import { resultOfRun, type Witness } from "../../semantics/search/run.js";
import { type ExploredProgram, endingsOf } from "./explored-program.js";

interface Choice {
  readonly id: number;
  readonly paths: readonly Path[];
  readonly machine: Machine;
  /** States from which no run ends. */
  readonly dead: Set<string>;
}

interface Candidate {
  readonly choice: Choice;
  readonly state: State;
  readonly steps: readonly Step[];
}

/** All that the steps so far can have led to. */
export type Position = readonly Candidate[];

export interface Move {
  /** Equal for the same step on different choices of paths. */
  readonly key: string;
  readonly lines: readonly StepDescription[];
  readonly to: Position;
}

/** A run that goes on from a position. One that is not `finished` stops at the position. */
export interface Continuation {
  readonly fate: "finished" | "dead end" | "unknown";
  readonly run: Witness;
}

const mostChoices = 256;
const mostStatesAhead = 20_000;

/** Every choice of one path for each thread, if they are few enough. */
function everyChoice({ exploration, executable }: ExploredProgram): Path[][] | undefined {
  let choices: Path[][] = [[]];
  for (const [thread, paths] of exploration.paths().entries()) {
    choices = choices.flatMap((chosen) => {
      const isStarted = thread < executable.threads.length || chosen.some(({ spawns }) => spawns.includes(thread));
      return (isStarted ? paths : [unstartedPath]).map((path) => [...chosen, path]);
    });
    if (choices.length > mostChoices) return undefined;
  }
  return choices;
}

const keyOfLines = (lines: readonly StepDescription[]): string =>
  lines.map(({ thread, event, effect }) => `${thread} ${event} ${effect}`).join("\n");

export const keyOfPosition = (position: Position): string =>
  position.map(({ choice, state }) => `${choice.id}:${state.join()}`).join(" ");

export class Walk {
  readonly start: Position;
  /** Whether there are so many choices of paths that only those of the witnesses are followed. */
  readonly isPartial: boolean;

  /** The choice of paths that `first` makes is always among those followed. */
  constructor(
    readonly side: ExploredProgram,
    first: Witness | undefined,
  ) {
    const { executable, exploration } = side;
    const every = everyChoice(side);
    const witnessed = [...exploration.outcomes.values(), ...exploration.problems].map(({ witness }) => witness.paths);
    const choices: (readonly Path[])[] = [];
    for (const paths of [...(first ? [first.paths] : []), ...(every ?? witnessed)]) {
      const isKnown = choices.some((known) => paths.every((path, i) => path === (known[i] ?? unstartedPath)));
      if (!isKnown && choices.length <= mostChoices) choices.push(paths);
    }
    this.isPartial = !every;
    this.start = choices.map((paths, id) => {
      const machine = executable.memorySystem.machine(paths, executable);
      return { choice: { id, paths, machine, dead: new Set() }, state: machine.initial(), steps: [] };
    });
  }

  moves(position: Position): Move[] {
    const moves = new Map<string, Move & { to: Candidate[] }>();
    for (const { choice, state, steps } of position) {
      const { machine } = choice;
      for (const step of machine.enabled(state)) {
        const next = machine.next(state, step);
        if (!next) continue;
        const lines = machine.describe(state, step);
        const key = keyOfLines(lines);
        const move = moves.get(key) ?? { key, lines, to: [] };
        const isKnown = move.to.some((other) => other.choice === choice && other.state.join() === next.join());
        if (!isKnown) move.to.push({ choice, state: next, steps: [...steps, step] });
        moves.set(key, move);
      }
    }
    return [...moves.values()];
  }

  /** The moves that a run makes. */
  follow({ paths, steps, executable }: Witness): Move[] {
    const machine = executable.memorySystem.machine(paths, executable);
    const made: Move[] = [];
    let state: State | undefined = machine.initial();
    for (const step of steps) {
      const key = state && keyOfLines(machine.describe(state, step));
      const move = this.moves(made.at(-1)?.to ?? this.start).find((found) => found.key === key);
      if (!state || !move) throw new Error(`step ${made.length + 1} of a run is not enabled`);
      made.push(move);
      state = machine.next(state, step);
    }
    return made;
  }

  /** How the runs that are finished at this position end. */
  endings(position: Position): string[] {
    return [...new Set(position.flatMap(({ choice, state }) => this.endingsAt(choice, state)))];
  }

  private endingsAt({ machine, paths }: Choice, state: State): string[] {
    const { side } = this;
    return machine.finished(state) ? endingsOf(side, resultOfRun(side.executable, paths, machine, state)) : [];
  }

  continuation(position: Position): Continuation {
    let budget = mostStatesAhead;
    const finish = (choice: Choice, state: State): Step[] | undefined => {
      const key = state.join();
      if (choice.dead.has(key) || --budget < 0) return undefined;
      if (this.endingsAt(choice, state).length > 0) return [];
      for (const step of choice.machine.enabled(state)) {
        const next = choice.machine.next(state, step);
        const rest = next && finish(choice, next);
        if (rest) return [step, ...rest];
      }
      if (budget >= 0) choice.dead.add(key);
      return undefined;
    };
    const { executable } = this.side;
    for (const { choice, state, steps } of position) {
      const rest = finish(choice, state);
      if (rest) return { fate: "finished", run: { executable, paths: choice.paths, steps: [...steps, ...rest] } };
    }
    const [{ choice, steps }] = position;
    return {
      fate: budget < 0 || this.isPartial ? "unknown" : "dead end",
      run: { executable, paths: choice.paths, steps },
    };
  }
}
