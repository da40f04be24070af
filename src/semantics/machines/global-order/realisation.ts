/**
 * Finds the steps of a given execution. A write waits for the one before it in coherence order and for that one's
 * readers, so taking a step never disables another of the same execution, and any order does.
 */
import type { Coherence, Realisation, Step } from "../../program/machine.js";
import type { Access } from "./plan.js";
import { type GlobalSteps, undone } from "./steps.js";

export function realiseInGlobalOrder(machine: GlobalSteps, execution: Coherence): Realisation | undefined {
  const { accesses, fragments, steps: all } = machine.plan;
  const places = accesses.map((access) =>
    access ? access.fragments.map((at) => execution(access.thread, access.event.index, fragments[at])) : [],
  );
  if (places.some((own) => own.includes(-1))) return undefined;
  /** For each fragment, the number of its writes that are done, and for each write the reads of it that are not. */
  const written = fragments.map(() => 0);
  const readers = fragments.map((): number[] => []);
  const countReader = ({ slot, fragments: own }: Access, by: number): void =>
    own.forEach((at, i) => {
      readers[at][places[slot][i]] = (readers[at][places[slot][i]] ?? 0) + by;
    });
  for (const access of all) if (!access.writes) countReader(access, 1);
  const state = machine.start(new Int32Array(machine.width));

  const mayWrite = ({ slot, fragments: own }: Access, ownReads: number): boolean =>
    own.every((at, i) => places[slot][i] === written[at] + 1 && (readers[at][written[at]] ?? 0) === ownReads);
  const mayRead = ({ slot, fragments: own, stores }: Access): boolean =>
    own.every((at, i) => {
      const store = stores[i] >= 0 && state[stores[i]] === undone ? accesses[stores[i]] : undefined;
      return places[slot][i] === (store ? places[store.slot][store.fragments.indexOf(at)] : written[at]);
    });
  const isDue = (access: Access): boolean =>
    access.writes ? mayWrite(access, 0) : mayRead(access) && (!access.writeHalf || mayWrite(access.writeHalf, 1));

  const steps: Step[] = [];
  for (let taken = -1; taken < steps.length; ) {
    taken = steps.length;
    for (const access of all) {
      if (!machine.isEnabled(state, access) || !isDue(access)) continue;
      if (!machine.take(state, access)) return undefined;
      if (!access.writes) countReader(access, -1);
      if (access.writes || access.writeHalf) for (const at of access.fragments) written[at]++;
      steps.push(access.slot);
    }
  }
  return steps.length === all.length ? { state, steps } : undefined;
}
