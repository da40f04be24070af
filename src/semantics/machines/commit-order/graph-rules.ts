/** Holds a graph to a model's own axioms. They only forbid patterns in relations that grow, so a prefix may be judged. */
import { Relations } from "../../axiomatic/relations.js";
import { type Event, isAccess } from "../../program/event.js";
import type { Action, Graph, GraphEvent, GraphRules } from "../../program/graph.js";
import { closesCycle } from "../global-order/graph-rules.js";
import type { CommitOrderModel, Node } from "./model.js";

function isConsistent({ threads, executable }: Graph, axioms: CommitOrderModel["axioms"]): boolean {
  const nodes: Node[] = [];
  const bases: number[] = [];
  const paths = threads.map((own, thread) => {
    const last = own.at(-1)?.action;
    const events = last ? last.events.slice(0, last.event.index + 1) : [];
    bases.push(nodes.length);
    for (const event of events) nodes.push({ id: nodes.length, thread, event });
    return { events, blocks: [], locals: [] };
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

/** Orders within a thread that a model keeps whatever the history. */
export interface StaticOrders {
  /** Whether a barrier lies between two accesses that makes the earlier, and what it has read, reach others first. */
  readonly isFenced: (earlier: Event, later: Event, events: readonly Event[]) => boolean;
  readonly isPreserved: (earlier: Event, later: Event, events: readonly Event[]) => boolean;
}

/** Whether a write after `latest` in coherence order is fenced before something that leads to it, as in message passing. */
function missesFencedWrite(graph: Graph, latest: GraphEvent, { isFenced, isPreserved }: StaticOrders): boolean {
  const waitsOf = (action: Action): readonly number[] => {
    const { event, events } = action;
    action.waits ??= events
      .slice(0, event.index)
      .flatMap((earlier) =>
        isAccess(earlier) && (isFenced(earlier, event, events) || isPreserved(earlier, event, events))
          ? earlier.index
          : [],
      );
    return action.waits;
  };
  const isMissed = (access: GraphEvent): boolean =>
    access.location === latest.location &&
    access.rank > latest.rank &&
    (access.writes || access.source?.thread !== access.thread);
  const walk = graph.newWalk();
  const agenda = [latest];
  for (let later = agenda.pop(); later; later = agenda.pop()) {
    const { thread, index, source, writes, action } = later;
    const met = !writes && source && source.thread !== thread && source.index >= 0 ? [source] : [];
    const waits = waitsOf(action);
    for (let i = 0; i < index; i++) {
      const earlier = graph.threads[thread][i];
      if (!waits.includes(earlier.action.event.index)) continue;
      if (isMissed(earlier) && isFenced(earlier.action.event, action.event, action.events)) return true;
      met.push(earlier);
    }
    for (const event of met) {
      if (event.metIn !== walk) agenda.push(event);
      event.metIn = walk;
    }
  }
  return false;
}

/** The axioms are costly, so they are asked only where two quick tests leave the answer open. */
export function axiomaticRules(axioms: CommitOrderModel["axioms"], orders: StaticOrders): GraphRules {
  return {
    admits: (graph, latest) =>
      !missesFencedWrite(graph, latest, orders) && (!closesCycle(graph, latest) || isConsistent(graph, axioms)),
    keepsOrder: ({ event: read }, { event: write, events }) =>
      orders.isFenced(read, write, events) || orders.isPreserved(read, write, events),
  };
}
