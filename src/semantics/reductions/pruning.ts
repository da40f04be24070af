/**
 * The search over execution graphs drops a graph as soon as its model's `GraphRules` forbid it.
 *
 * Argument. Every axiom forbids a cycle or a pattern in relations that only grow, so no forbidden graph becomes allowed
 * by growing. An access that is last in coherence order has no edge that leaves it, so it closes no cycle, and needs no
 * test. With the switch off, only coherence and atomicity prune, and the machine rejects the rest at the end.
 */
import type { Graph, GraphEvent, GraphRules } from "../program/graph.js";

export const isAdmitted = (graph: Graph, access: GraphEvent, rules: GraphRules): boolean =>
  access.rank + 1 === access.location?.writes.length || rules.admits(graph, access);
