import { defaultLimits } from "../syntax/limits.js";
import type { Budget, Machine, State, Step, Visitor } from "./machine.js";
import { costOfStoring, StateSet } from "./state-set.js";

/**
 * A depth-first search that enters each state once. All of a machine's states must have one length.
 * To reduce it, pass an `enabled` that leaves out steps whose order cannot matter.
 */
export function memoisedSearch(
  machine: Pick<Machine, "initial" | "enabled" | "next" | "finished">,
  budget: Budget,
  visit: Visitor,
): void {
  const first = machine.initial();
  const seen = new StateSet(first.length);
  const cost = costOfStoring(first.length, defaultLimits.states);
  const trail: Step[] = [];
  const steps = (): Step[] => [...trail];
  const enter = (state: State): boolean => {
    if (!seen.add(state)) return false;
    budget.states -= cost;
    if (budget.states < 0) return true;
    if (machine.finished(state)) return visit(state, steps);
    for (const step of machine.enabled(state)) {
      const next = machine.next(state, step);
      trail.push(step);
      if (next && enter(next)) return true;
      trail.pop();
    }
    return false;
  };
  enter(first);
}
