/** The search over a global-order machine: each state once, and only the steps of a stubborn set from it. */
import type { Budget, State, Step, Visitor } from "../../program/machine.js";
import { StateSet } from "../state-set.js";
import { copyToDepth, stateAtDepth } from "../state-stack.js";
import type { Access } from "./plan.js";
import { type GlobalSteps, undone } from "./steps.js";

export function searchGlobalOrder(machine: GlobalSteps, budget: Budget, visit: Visitor): void {
  new Search(machine, budget, visit).enter(machine.start(stateAtDepth(0, machine.width)), 0);
}

class Search {
  private readonly steps: readonly Access[];
  private readonly seen: StateSet;
  private readonly trail: Step[] = [];
  private readonly taken = this.stepsTaken.bind(this);
  /** The steps still to try, of every state on the trail. */
  private readonly agenda: Access[] = [];
  private top = 0;
  private readonly closure: Access[] = [];
  /** By slot: the step that it belongs to, and the last round whose closure held that. */
  private readonly stepOf: Access[];
  private readonly markedIn: number[];
  private round = 0;

  constructor(
    private readonly machine: GlobalSteps,
    private readonly budget: Budget,
    private readonly visit: Visitor,
  ) {
    const { accesses, steps } = machine.plan;
    this.steps = steps;
    this.seen = new StateSet(machine.width);
    this.stepOf = new Array(accesses.length);
    this.markedIn = new Array(accesses.length).fill(0);
    for (let i = 0; i < steps.length; i++) {
      const step = steps[i];
      this.stepOf[step.slot] = this.stepOf[(step.writeHalf ?? step).slot] = step;
    }
  }

  private stepsTaken(): Step[] {
    return this.trail.slice(0, this.steps.length);
  }

  /**
   * Puts the enabled steps of a stubborn set (Valmari, 1990) on the agenda from `at`, and gives their number, or
   * `most` as soon as there are that many. With an enabled step the set has all that conflict with it; with a
   * waiting step, one that it waits for. No other step can then interfere, so these reach every finished state.
   */
  private stubbornSet(state: State, first: Access, at: number, most: number): number {
    const { machine, closure, markedIn, stepOf } = this;
    const round = ++this.round;
    let count = 0;
    let size = 1;
    closure[0] = first;
    markedIn[first.slot] = round;
    for (let i = 0; i < size; i++) {
      const access = closure[i];
      const awaited = i === 0 ? -1 : machine.awaited(state, access);
      if (awaited >= 0) {
        const step = stepOf[awaited];
        if (markedIn[step.slot] !== round) closure[size++] = step;
        markedIn[step.slot] = round;
        continue;
      }
      if (i === 0 || !machine.isLocked(state, access)) {
        this.agenda[at + count++] = access;
        if (count === most) return most;
      }
      const { conflicts } = access;
      for (let j = 0; j < conflicts.length; j++) {
        const other = conflicts[j];
        if (state[other] !== undone || markedIn[other] === round) continue;
        markedIn[other] = round;
        closure[size++] = stepOf[other];
      }
    }
    return count;
  }

  /** Puts the smallest stubborn set on the agenda, and gives its size. */
  private plan(state: State, start: number): number {
    const { machine, steps, agenda } = this;
    let best = 0;
    for (let i = 0; i < steps.length && best !== 1; i++) {
      if (state[steps[i].slot] !== undone || !machine.isEnabled(state, steps[i])) continue;
      const most = best === 0 ? steps.length + 1 : best;
      const count = this.stubbornSet(state, steps[i], start + best, most);
      if (count === most) continue;
      for (let j = 0; j < count && best > 0; j++) agenda[start + j] = agenda[start + best + j];
      best = count;
    }
    return best;
  }

  /** It may change the state. True stops the search. */
  enter(state: State, depth: number): boolean {
    const { machine, budget, seen } = this;
    const { width } = machine;
    budget.states = seen.isFull ? -1 : budget.states - 1 - (width >> 4);
    if (budget.states < 0) return true;
    if (depth === this.steps.length) return seen.add(state) && this.visit(state, this.taken);
    const start = this.top;
    const count = this.plan(state, start);
    // A state with one way on need not be stored: the next one with a choice is.
    if (count > 1 && !seen.add(state)) return false;
    for (let i = 0; i < count; i++) {
      const access = this.agenda[start + i];
      const next = i === count - 1 ? state : copyToDepth(state, depth + 1, width);
      if (!machine.take(next, access)) continue;
      machine.forgetDeadResults(next, access.thread);
      this.trail[depth] = access.slot;
      this.top = start + count;
      if (this.enter(next, depth + 1)) return true;
    }
    this.top = start;
    return false;
  }
}
