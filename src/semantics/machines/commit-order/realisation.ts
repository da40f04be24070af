/** Finds the steps of a given execution. Taking a step never disables another of the same execution, so any order does. */
import type { Coherence, Realisation, Step } from "../../program/machine.js";
import type { SubAccess } from "./plan.js";
import { type CommitSteps, stepOf, undone } from "./steps.js";

/** The caller checks the axioms. */
export function realiseInCommitOrder(machine: CommitSteps, execution: Coherence): Realisation | undefined {
  const { parts, locations, width } = machine.plan;
  const places = parts.map(({ thread, event, fragment }) => execution(thread, event.index, locations[fragment]));
  if (places.includes(-1)) return undefined;
  const state = new Int32Array(width);
  const steps: Step[] = [];

  /** The position that the part takes among the writes committed so far, or -1 for a read whose source is not one. */
  const positionOf = ({ id, fragment, writes }: SubAccess): number => {
    const { list } = locations[fragment];
    let position = state[list - 1];
    while (position > 0 && places[state[list + position - 1]] > places[id]) position--;
    return writes || (position === 0 ? 0 : places[state[list + position - 1]]) === places[id] ? position : -1;
  };

  for (let taken = -1; taken < steps.length; ) {
    taken = steps.length;
    for (const part of parts) {
      const position = state[2 * part.id] === undone && machine.isEnabled(state, part) ? positionOf(part) : -1;
      if (position < 0) continue;
      machine.narrow(state, part);
      const isOpen = position >= machine.lowest && position <= machine.highest && machine.isOpen(state, part, position);
      if (!isOpen || !machine.take(state, part, position)) return undefined;
      steps.push(stepOf(part, position));
    }
  }
  return steps.length === parts.length ? { state, steps } : undefined;
}
