/** Holds a graph to a model's own axioms. They only forbid patterns in relations that grow, so a prefix may be judged. */
import { Relations } from "../../axiomatic/relations.js";
import type { Event } from "../../program/event.js";
import type { Graph, GraphEvent, GraphRules } from "../../program/graph.js";
import type { CommitOrderModel, Node } from "./model.js";

function isConsistent({ threads, executable }: Graph, axioms: CommitOrderModel["axioms"]): boolean {
  const nodes: Node[] = [];
  const bases: number[] = [];
  const paths = threads.map((own, thread) => {
    const last = own.at(-1)?.action;
    const events = last ? last.events.slice(0, last.event.index + 1) : [];
    bases.push(nodes.length);
    for (const event of events) nodes.push({ id: nodes.length, thread, event });
    return { events, blocks: [] };
  });
  const relations = new Relations(nodes.length);
  const [rf, co, fr] = [relations.empty(), relations.empty(), relations.empty()];
  const idOf = ({ thread, action }: GraphEvent): number => bases[thread] + action.event.index;
  for (const own of threads) {
    for (const event of own) {
      const { location, source, writes } = event;
      if (!location) continue;
      if (!writes && source && source.index >= 0) relations.add(rf, idOf(source), idOf(event));
      for (let position = event.rank + 1; position < location.writes.length; position++) {
        const later = location.writes[position];
        if (later.index >= 0) relations.add(writes ? co : fr, idOf(event), idOf(later));
      }
    }
  }
  return axioms({ relations, nodes, paths, executable }).broken({ rf, co, fr }) === undefined;
}

export function axiomaticRules(
  axioms: CommitOrderModel["axioms"],
  keepsOrder: (read: Event, write: Event, events: readonly Event[]) => boolean,
): GraphRules {
  return {
    admits: (graph) => isConsistent(graph, axioms),
    keepsOrder: (read, write) => keepsOrder(read.event, write.event, write.events),
  };
}
