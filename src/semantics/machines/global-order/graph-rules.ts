/**
 * A run of the global-order machine takes each access after those that it waits for, a read after its source in another
 * thread, and a write after the one before it and that one's readers. So a graph with a cycle of these has no run.
 */
import type { Action, Graph, GraphEvent, GraphRules } from "../../program/graph.js";
import type { GlobalOrderModel } from "./rules.js";
import { directWaitsOf } from "./waits.js";

/**
 * Whether a write that is later in coherence order than `latest` has to come before it. With no `waitsOf`, each access
 * waits for the one before it, as under sequential consistency.
 */
export function closesCycle(
  graph: Graph,
  latest: GraphEvent,
  waitsOf?: (action: Action) => readonly number[],
): boolean {
  const walk = graph.newWalk();
  const agenda = [latest];
  const meet = (event: GraphEvent): void => {
    if (event.metIn === walk || event.thread < 0) return;
    event.metIn = walk;
    agenda.push(event);
  };
  latest.metIn = walk;
  for (let event = agenda.pop(); event; event = agenda.pop()) {
    const { location, source, thread, index } = event;
    if (event.writes && location === latest.location && event.position > latest.rank) return true;
    if (event.writes && location) {
      const before = location.writes[event.position - 1];
      meet(before);
      for (const access of location.accesses) if (!access.writes && access.source === before) meet(access);
    } else if (source && source.thread !== thread) meet(source);
    if (index < 0) continue;
    const own = graph.threads[thread];
    if (!waitsOf) {
      if (index > 0) meet(own[index - 1]);
      continue;
    }
    // Both lists go backwards, and the events of one access are neighbours.
    const waits = waitsOf(event.action);
    for (let i = index - 1, wait = 0; i >= 0 && wait < waits.length; ) {
      const at = own[i].action.event.index;
      if (at === waits[wait]) meet(own[i]);
      if (at < waits[wait]) wait++;
      else i--;
    }
  }
  return false;
}

export function globalOrderRules(model: GlobalOrderModel): GraphRules {
  const waitsOf = (action: Action): readonly number[] => {
    action.waits ??= directWaitsOf(action.events, action.event, model);
    return action.waits;
  };
  return {
    admits: (graph, latest) => !closesCycle(graph, latest, waitsOf),
    keepsOrder: (read, write) => waitsOf(write).includes(read.event.index),
  };
}
