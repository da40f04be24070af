/** A search takes steps in whatever order is quickest. Where a run needs no reordering, it is best shown with none. */

import type { Step } from "../../semantics/program/machine.js";
import { keyOf } from "../../semantics/search/outcome.js";
import type { Witness } from "../../semantics/search/run.js";
import { type Execution, executionOf, keyOfEdge, type RunEvent, resultOf } from "./execution.js";

/** An order of the events that every edge follows, in which a thread goes on for as long as it can. */
function sorted({ events, edges }: Execution): RunEvent[] | undefined {
  const waits = events.map(({ id }) => edges.filter(({ to }) => to === id).map(({ from }) => from));
  const order = new Set<RunEvent>();
  const isReady = (event: RunEvent): boolean =>
    !order.has(event) && waits[event.id].every((id) => order.has(events[id]));
  for (let next = events.find(isReady); next; ) {
    order.add(next);
    const following = events[next.id + 1];
    next = following && isReady(following) ? following : events.find(isReady);
  }
  return order.size === events.length ? [...order] : undefined;
}

/** The edges alone do not say which bytes a read takes from each source, nor what a racy location ends with. */
const historyOf = ({ communication, events, witness }: Execution): string =>
  [
    ...communication.map(keyOfEdge).sort(),
    ...events.map(({ value }) => value),
    keyOf(resultOf(witness).values ?? []),
  ].join();

/** The same history with the threads simply taking turns, if there is such a run, and otherwise the run itself. */
export function inTurns(witness: Witness): Witness {
  const execution = executionOf(witness);
  const { executable, paths } = witness;
  const machine = executable.memorySystem.machine(paths, executable);
  const steps: Step[] = [];
  let state = machine.initial();
  for (const { thread, event } of sorted(execution) ?? []) {
    const isOwn = (step: Step): boolean => {
      const line = machine.next(state, step) && machine.describe(state, step).at(-1);
      return line?.thread === thread && line.event === event.index;
    };
    // Of an event's choices, the last is the one that sees or follows the latest write.
    for (
      let step = machine.enabled(state).findLast(isOwn);
      step !== undefined;
      step = machine.enabled(state).findLast(isOwn)
    ) {
      state = machine.next(state, step) ?? state;
      steps.push(step);
    }
  }
  const turns = { executable, paths, steps };
  return machine.finished(state) && historyOf(executionOf(turns)) === historyOf(execution) ? turns : witness;
}
