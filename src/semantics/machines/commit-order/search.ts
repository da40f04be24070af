/**
 * The search over a commit-order machine, in which each history arises once. It always takes the first enabled
 * access. A read either picks a committed write or defers, and may then pick only a write committed since.
 */
import { Annotation, has } from "../../program/event.js";
import type { Budget, State, Step, Visitor } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { evaluate } from "../../values/value.js";
import { StateSet } from "../state-set.js";
import { copyToDepth, stateAtDepth } from "../state-stack.js";
import type { SubAccess } from "./plan.js";
import { type CommitSteps, guessed, stepOf, undone } from "./steps.js";

export interface Checks {
  readonly isConsistent: (state: State) => boolean;
  /** Whether a history can matter beyond its values, through a race or `undef`. */
  readonly mayRace: () => boolean;
  /** Whether this consistent one does. */
  readonly isRemarkable: (state: State) => boolean;
}

/** With more parts than this, testing the axioms at each choice costs less than the dead ends that it saves. */
const mostPartsCheckedAtTheEnd = 20;

function mayGive({ event: write }: SubAccess, { event: read, guards }: SubAccess): boolean {
  const { bits } = write.value;
  if (bits === undefined || write.address !== read.address || write.size !== read.size) return true;
  return guards.every(({ condition, reads }) => reads.length > 1 || evaluate(condition, () => bits) !== 0n);
}

export function searchCommitOrder(
  machine: CommitSteps,
  paths: readonly Path[],
  checks: Checks,
  budget: Budget,
  visit: Visitor,
): void {
  const { parts, locations, partsOf, width } = machine.plan;
  // Writes go first, so that few reads need to defer.
  const order = parts.filter((part) => part.writes).concat(parts.filter((part) => !part.writes));
  const observed: number[] = [];
  for (let thread = 0; thread < paths.length; thread++) {
    for (const read of paths[thread].observedReads)
      for (const { id } of partsOf[thread][read]) observed.push(2 * id + 1);
  }
  const result = new Int32Array(observed.length + locations.length);
  const results = new StateSet(result.length);
  const checksEarly = parts.length > mostPartsCheckedAtTheEnd;
  const costOfCheck = 1 + (parts.length >> 1);
  /** The depth at which a write committed, or a read last deferred; -1 for neither. */
  const times: number[] = parts.map(() => -1);
  const lastCommit: number[] = locations.map(() => -1);
  const candidates: SubAccess[][] = [];
  const trail: Step[] = [];
  const taken = (): Step[] => trail.slice(0, parts.length);

  const isConsistent = (state: State): boolean => {
    budget.states -= costOfCheck;
    return checks.isConsistent(state);
  };

  const finish = (state: State): boolean => {
    for (let i = 0; i < observed.length; i++) result[i] = state[observed[i]];
    for (let i = 0; i < locations.length; i++) result[observed.length + i] = machine.lastValue(state, i);
    // The costly axioms need not run for a result that has been found.
    if ((results.has(result) && !checks.mayRace()) || !isConsistent(state)) return false;
    return (checks.isRemarkable(state) || results.add(result)) && visit(state, taken);
  };

  /** Whether a write remains that the read could take: one that is not its thread's own later, nor against its guards. */
  const canDefer = (state: State, read: SubAccess): boolean => {
    candidates[read.id] ??= locations[read.fragment].writes.filter(
      (write) => (write.thread !== read.thread || write.id < read.id) && mayGive(write, read),
    );
    const writes = candidates[read.id];
    for (let i = 0; i < writes.length; i++) if (state[2 * writes[i].id] === undone) return true;
    return false;
  };

  /** The first enabled access that need not defer, or else the first that is enabled. */
  const nextPart = (state: State, first: number): SubAccess | undefined => {
    let fallback: SubAccess | undefined;
    for (let at = first; at < order.length; at++) {
      const part = order[at];
      if (times[part.id] > lastCommit[part.fragment] || !machine.isEnabled(state, part)) continue;
      if (part.writes || !canDefer(state, part)) return part;
      fallback ??= part;
    }
    return fallback;
  };

  /** Every enabled read waits for a write that waits for one of them: a cycle, which only a guess can break. */
  const guessOnce = (state: State, count: number, depth: number): boolean => {
    // A cycle made only of releases and acquires is one of happens-before, so some other read must be on it.
    const mustSynchronise = ({ event, fragment }: SubAccess): boolean =>
      has(event, Annotation.acquire) &&
      locations[fragment].writes.every(
        (write) => state[2 * write.id] !== undone || has(write.event, Annotation.release),
      );
    const read = order.find(
      (part) => machine.isEnabled(state, part) && state[2 * part.id] !== guessed && !mustSynchronise(part),
    );
    const { address, size } = locations[read?.fragment ?? 0];
    for (const bits of (read && machine.model.guesses?.(address, size)) ?? []) {
      const next = copyToDepth(state, depth + 1, width);
      if (read && machine.guess(next, read, bits) && enter(next, count, depth + 1, 0)) return true;
    }
    return false;
  };

  const enter = (state: State, count: number, depth: number, firstUndone: number): boolean => {
    if (--budget.states < 0) return true;
    if (count === parts.length) return finish(state);
    let first = firstUndone;
    while (state[2 * order[first].id] > undone) first++;
    const part = nextPart(state, first);
    if (!part) return machine.model.guesses !== undefined && guessOnce(state, count, depth);
    const { id, fragment, writes } = part;
    const { list } = locations[fragment];
    const since = times[id];
    const previousCommit = lastCommit[fragment];
    machine.narrow(state, part);
    const { lowest, highest } = machine;
    if (writes) times[id] = lastCommit[fragment] = depth;
    for (let position = highest; position >= lowest; position--) {
      if (since >= 0 && (position === 0 || times[state[list + position - 1]] < since)) continue;
      if (!machine.isOpen(state, part, position)) continue;
      const next = copyToDepth(state, depth + 1, width);
      if (!machine.take(next, part, position) || (checksEarly && position < highest && !isConsistent(next))) continue;
      trail[count] = stepOf(part, position);
      if (enter(next, count + 1, depth + 1, first)) return true;
    }
    lastCommit[fragment] = previousCommit;
    if (!writes && canDefer(state, part)) {
      times[id] = depth;
      if (enter(state, count, depth, first)) return true;
    }
    times[id] = since;
    return false;
  };

  enter(stateAtDepth(0, width).fill(0, 0, width), 0, 0, 0);
}
