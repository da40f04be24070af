/** Finds the cycle in an execution that matters. An execution with no cycle is a plain interleaving. */

import { Relations } from "../../semantics/axiomatic/relations.js";
import { irAxioms } from "../../semantics/ir/axioms.js";
import { irModels, variantOf } from "../../semantics/ir/models.js";
import type { Node } from "../../semantics/machines/commit-order/model.js";
import { isAccess, isWrite } from "../../semantics/program/event.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { Rule } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { type Edge, type Execution, nodesOf, type RunEvent } from "./execution.js";

/** Each edge starts where the last one ends. An `rmw` edge runs from an update's write back to its read. */
export type Cycle = readonly Edge[];

/** The shortest cycle made of these links and of the pairs in program order that `mayUse` accepts. */
export function shortestCycle(
  { events, communication }: Execution,
  links: readonly Edge[] = communication,
  mayUse: (earlier: RunEvent, later: RunEvent) => boolean = () => true,
): Cycle | undefined {
  const outgoing: Edge[][] = events.map(() => []);
  const crossing = links.filter(({ from, to }) => events[from].thread !== events[to].thread || to < from);
  const ends = [...new Set(crossing.flatMap(({ from, to }) => [from, to]))]
    .filter((id) => isAccess(events[id].event))
    .sort((a, b) => a - b);
  for (const from of ends) {
    for (const to of ends)
      if (from < to && events[from].thread === events[to].thread && mayUse(events[from], events[to]))
        outgoing[from].push({ kind: "po", from, to });
  }
  for (const link of crossing) outgoing[link.from].push(link);
  let best: Cycle | undefined;
  for (const start of ends) {
    const routes = new Map<number, Edge[]>([[start, []]]);
    for (const [id, loweringSource] of routes) {
      if (best && loweringSource.length + 1 >= best.length) break;
      for (const edge of outgoing[id]) {
        if (edge.to === start) best = [...loweringSource, edge];
        else if (!routes.has(edge.to)) routes.set(edge.to, [...loweringSource, edge]);
      }
    }
  }
  return best;
}

/** A write that comes between the halves of a pair. By default the pairs are the machine's own. */
export function brokenPair(execution: Execution, pairs = pairsOf(execution)): Cycle | undefined {
  const { communication } = execution;
  for (const [read, write] of pairs) {
    for (const first of communication.filter(({ kind, from }) => kind === "fr" && from === read)) {
      const second = communication.find(({ kind, from, to }) => kind === "co" && from === first.to && to === write);
      if (second) return [first, second, { kind: "rmw", from: write, to: read }];
    }
  }
  return undefined;
}

const pairsOf = ({ events }: Execution): (readonly [number, number])[] =>
  events.flatMap(({ id, event }) => (event.pair > event.index ? [[id, id - event.index + event.pair] as const] : []));

/** Paths through the IR, and for each event of an execution the one on them that it stands for. */
export interface Counterparts {
  readonly executable: Executable;
  readonly paths: readonly Path[];
  readonly of: readonly (Node | undefined)[];
}

/**
 * The cycle that the IR's axioms forbid. The execution's communication is carried over to the IR's events, and then
 * every edge is dropped that the axioms can do without.
 */
export function forbiddenCycle(
  execution: Execution,
  { executable, paths, of }: Counterparts,
): { readonly cycle: Cycle; readonly rule: Rule } | undefined {
  const model = irModels.find((name) => name === executable.memorySystem.name);
  if (!model) return undefined;
  const nodes = nodesOf(paths);
  const relations = new Relations(nodes.length);
  const axioms = irAxioms(
    { relations, nodes, paths, executable },
    { ...variantOf(model, "ir"), checksAtomicity: true },
  );
  // In the axioms an update is one event, in the place of its read.
  const ids = of.map((node) => node && node.id - (isWrite(node.event) && node.event.pair >= 0 ? 1 : 0));
  const brokenBy = (edges: readonly Edge[]): Rule | undefined => {
    const mark = relations.mark();
    const history = { rf: relations.empty(), co: relations.empty(), fr: relations.empty() };
    for (const { kind, from, to } of edges)
      relations.add(history[kind as keyof typeof history], ids[from] ?? 0, ids[to] ?? 0);
    const rule = axioms.broken(history);
    relations.release(mark);
    return rule;
  };
  let needed = execution.communication.filter(({ from, to }) => of[from] && of[to] && ids[from] !== ids[to]);
  if (!brokenBy(needed)) return undefined;
  for (let size = 2 ** Math.floor(Math.log2(needed.length)); size >= 1; size /= 2) {
    for (let end = needed.length; end > 0; end -= size) {
      const fewer = [...needed.slice(0, Math.max(0, end - size)), ...needed.slice(end)];
      if (brokenBy(fewer)) needed = fewer;
    }
  }
  const halves = ids.flatMap((id, write) =>
    id !== undefined && ids.indexOf(id) < write ? [[ids.indexOf(id), write] as const] : [],
  );
  const rule = brokenBy(needed);
  const cycle = shortestCycle(execution, needed) ?? brokenPair(execution, halves) ?? shortestCycle(execution);
  return rule && cycle && { cycle, rule };
}
