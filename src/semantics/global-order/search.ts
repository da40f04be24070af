/** The search over a global-order machine: each state once, and only the steps of a stubborn set from it. */
import type { Budget, State, Step, Visitor } from "../machine.js";
import { StateSet } from "../state-set.js";
import { copyToDepth, stateAtDepth } from "../state-stack.js";
import type { Access } from "./plan.js";
import { type GlobalSteps, undone } from "./steps.js";

export function searchGlobalOrder(machine: GlobalSteps, budget: Budget, visit: Visitor): void {
  const { width } = machine;
  const { accesses, steps } = machine.plan;
  const seen = new StateSet(width);
  const cost = 1 + (width >> 4);
  const trail: Step[] = [];
  const taken = (): Step[] => trail.slice(0, steps.length);
  /** The steps still to try, of every state on the trail. */
  const agenda: Access[] = [];
  let top = 0;
  const closure: Access[] = [];
  const markedIn: number[] = accesses.map(() => 0);
  const stepOf: Access[] = [];
  for (const step of steps) stepOf[step.slot] = step;
  for (const step of steps) if (step.writeHalf) stepOf[step.writeHalf.slot] = step;
  let round = 0;

  /**
   * Puts the enabled steps of a stubborn set (Valmari, 1990) on the agenda from `at`, and gives their number, or
   * `most` as soon as there are that many. With an enabled step the set has all that conflict with it; with a
   * waiting step, one that it waits for. No other step can then interfere, so these reach every finished state.
   */
  const stubbornSet = (state: State, first: Access, at: number, most: number): number => {
    let count = 0;
    let size = 1;
    closure[0] = first;
    markedIn[first.slot] = ++round;
    for (let i = 0; i < size; i++) {
      const access = closure[i];
      const awaited = machine.awaited(state, access);
      if (awaited >= 0) {
        const step = stepOf[awaited];
        if (markedIn[step.slot] !== round) closure[size++] = step;
        markedIn[step.slot] = round;
        continue;
      }
      if (!machine.isPinned(state, access)) {
        agenda[at + count++] = access;
        if (count === most) return most;
      }
      for (const other of access.conflicts) {
        if (state[other] !== undone || markedIn[other] === round) continue;
        markedIn[other] = round;
        closure[size++] = stepOf[other];
      }
    }
    return count;
  };

  const enter = (state: State, depth: number): boolean => {
    budget.states = seen.isFull ? -1 : budget.states - cost;
    if (budget.states < 0) return true;
    if (depth === steps.length) return seen.add(state) && visit(state, taken);
    const start = top;
    let best = 0;
    for (let i = 0; i < steps.length && best !== 1; i++) {
      if (!machine.isEnabled(state, steps[i])) continue;
      const most = best === 0 ? steps.length + 1 : best;
      const count = stubbornSet(state, steps[i], start + best, most);
      if (count === most) continue;
      for (let j = 0; j < count && best > 0; j++) agenda[start + j] = agenda[start + best + j];
      best = count;
    }
    // A state with one way on need not be stored: the next one with a choice is.
    if (best > 1 && !seen.add(state)) return false;
    for (let i = 0; i < best; i++) {
      const access = agenda[start + i];
      const next = copyToDepth(state, depth + 1, width);
      if (!machine.take(next, access)) continue;
      machine.forgetDeadResults(next, access.thread);
      trail[depth] = access.slot;
      top = start + best;
      if (enter(next, depth + 1)) return true;
    }
    top = start;
    return false;
  };

  enter(machine.start(stateAtDepth(0, width)), 0);
}
