/**
 * Each machine's own search visits one finished state for each result, and not every interleaving.
 *
 * Argument. On the global-order machine, a stubborn set (Valmari, 1990) reaches every finished state, and states that
 * differ only in results that nothing needs have the same futures. On the commit-order machine a finished state is a
 * history, whatever the order of its steps, and each is built once. The heads of their `search.ts` have the details,
 * and so do the machines of WebAssembly and the GPUs. With the switch off, this takes their place.
 */
import type { Budget, Machine, State, Step, Visitor } from "../program/machine.js";

/** Tries every step in every state. */
export function searchEveryStep(machine: Machine, budget: Budget, visit: Visitor): void {
  const seen = new Set<string>();
  const steps: Step[] = [];
  const enter = (state: State): boolean => {
    if (seen.size === seen.add(state.join()).size) return false;
    budget.states -= state.length;
    if (budget.states < 0) return true;
    if (machine.finished(state)) return visit(state, () => [...steps]);
    return machine.enabled(state).some((step) => {
      const next = machine.next(state, step);
      steps.push(step);
      const isStopped = next !== undefined && enter(next);
      steps.pop();
      return isStopped;
    });
  };
  enter(machine.initial());
}
