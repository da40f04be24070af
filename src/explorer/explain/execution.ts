/** A run as a graph: its events, and the relations between them that the manuals name. */
import type { Node } from "../../semantics/machines/commit-order/model.js";
import { isAccess, isRead, overlap } from "../../semantics/program/event.js";
import { contains, placeName, valueName } from "../../semantics/program/fragments.js";
import type { Communication, EventId, MemorySystem } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { replay } from "../../semantics/search/replay.js";
import { type RunResult, resultOfRun, valueIn, type Witness } from "../../semantics/search/run.js";
import { indicesIn } from "../../semantics/values/value.js";

export type EdgeKind = "po" | "rmw" | "rf" | "co" | "fr" | "addr" | "data" | "ctrl" | "kept";

/** Its ends are the numbers of events. */
export interface Edge {
  readonly kind: EdgeKind;
  readonly from: number;
  readonly to: number;
  /** For an order that the machine keeps, the rule that says so. */
  readonly rule?: string;
  readonly says?: string;
}

export interface RunEvent extends Node {
  /** Both are empty for a fence. */
  readonly place: string;
  readonly value: string;
  /** The last step that concerns it, or -1. */
  readonly time: number;
}

export interface Execution {
  readonly witness: Witness;
  readonly events: readonly RunEvent[];
  readonly idOf: (event: EventId) => number;
  /** All of `rf`, `co` and `fr`. */
  readonly communication: readonly Edge[];
  /** `po` and the communication, less what follows by transitivity, and the dependencies. */
  readonly edges: readonly Edge[];
  /** Absent where the machine is not defined by the orders that it keeps. */
  readonly kept: readonly Edge[] | undefined;
}

export function nodesOf(paths: readonly Path[]): Node[] {
  return paths
    .flatMap(({ events }, thread) => events.map((event) => ({ thread, event })))
    .map((node, id) => ({ id, ...node }));
}

export const keyOfEdge = ({ kind, from, to }: Edge): string => `${kind} ${from} ${to}`;
export const distinct = (edges: readonly Edge[]): Edge[] => [
  ...new Map(edges.map((edge) => [keyOfEdge(edge), edge])).values(),
];

/** Each `co` and `fr` edge goes to at most `reach` of the later writes. */
function communicationOf(
  { readsFrom, coherence }: Communication,
  nodes: readonly Node[],
  idOf: Execution["idOf"],
  reach: number,
): Edge[] {
  const edges: Edge[] = readsFrom.flatMap(({ read, write }) =>
    write ? [{ kind: "rf", from: idOf(write), to: idOf(read) }] : [],
  );
  const sources = new Map<number, (number | undefined)[]>();
  for (const { read, write } of readsFrom)
    sources.set(idOf(read), [...(sources.get(idOf(read)) ?? []), write && idOf(write)]);
  for (const writes of coherence.map((list) => list.map(idOf))) {
    const link = (kind: "co" | "fr", from: number, position: number): void => {
      const { event, thread } = nodes[from];
      for (const to of writes.slice(position + 1, position + 1 + reach))
        if (nodes[to].thread !== thread || nodes[to].event.index !== event.pair) edges.push({ kind, from, to });
    };
    for (const [position, write] of writes.entries()) link("co", write, position);
    for (const [read, seen] of sources) {
      if (!writes.every((write) => overlap(nodes[write].event, nodes[read].event))) continue;
      const positions = seen.map((source) => writes.indexOf(source ?? -1));
      // Where each write covers the read, several sources mean a torn read, which is as old as its oldest byte.
      const isCovered = writes.every((write) => contains(nodes[write].event, nodes[read].event));
      const position =
        isCovered && seen.includes(undefined)
          ? -1
          : isCovered && !positions.includes(-1)
            ? Math.min(...positions)
            : Math.max(...positions);
      if (position >= 0 || seen.includes(undefined)) link("fr", read, position);
    }
  }
  return distinct(edges);
}

/** A branch orders all that follows it, so only the first access after it gets the edge. */
function threadEdgesOf(nodes: readonly Node[]): Edge[] {
  let decided = 0n;
  return nodes.flatMap(({ id, event }) => {
    const base = id - event.index;
    if (event.index === 0) decided = 0n;
    const edges: Edge[] =
      event.index > 0 ? [{ kind: event.pair === event.index - 1 ? "rmw" : "po", from: id - 1, to: id }] : [];
    if (!isAccess(event)) return edges;
    const masks = {
      addr: event.addressDependencies,
      data: event.dataDependencies,
      ctrl: event.controlDependencies & ~decided,
    };
    decided |= event.controlDependencies;
    for (const kind of ["addr", "data", "ctrl"] as const)
      for (const index of indicesIn(masks[kind])) edges.push({ kind, from: base + index, to: id });
    return edges;
  });
}

/** `judge` is the memory system whose kept orders count, where the run was made on a laxer one. */
export function executionOf(witness: Witness, judge?: MemorySystem): Execution {
  const { paths, steps, executable } = witness;
  const { machine, states } = replay(witness);
  const last = states[states.length - 1];
  const nodes = nodesOf(paths);
  const bases = paths.map((_, thread) => nodes.findIndex((node) => node.thread === thread));
  const idOf = ({ thread, index }: EventId): number => bases[thread] + index;
  const times = nodes.map(() => -1);
  for (const [time, step] of steps.entries())
    for (const { thread, event } of machine.describe(states[time], step)) times[idOf({ thread, index: event })] = time;
  const events = nodes.map((node): RunEvent => {
    const { id, thread, event } = node;
    const { image } = executable;
    return {
      ...node,
      place: event.kind === "fence" ? "" : placeName(image, event.address),
      value: isAccess(event) ? valueName(image, valueIn(machine, last, thread, event.value), event.size) : "",
      time: times[id] < 0 && event.pair >= 0 ? times[idOf({ thread, index: event.pair })] : times[id],
    };
  });
  const communication = machine.communication(steps);
  return {
    witness,
    events,
    idOf,
    communication: communicationOf(communication, nodes, idOf, nodes.length),
    edges: [...threadEdgesOf(nodes), ...communicationOf(communication, nodes, idOf, 1)],
    kept: (judge?.machine(paths, executable) ?? machine)
      .keptOrders?.(last)
      .map(({ thread, earlier, later, rule, says }) => ({
        kind: "kept",
        from: idOf({ thread, index: earlier }),
        to: idOf({ thread, index: later }),
        rule,
        says,
      })),
  };
}

export function resultOf(run: Witness): RunResult {
  const { machine, states } = replay(run);
  return resultOfRun(run.executable, run.paths, machine, states[states.length - 1], run.steps);
}

export const readsInitialValue = ({ communication }: Execution, { id, event }: Node): boolean =>
  isRead(event) && !communication.some(({ kind, to }) => kind === "rf" && to === id);

/** The first link of a chain of kept orders from one event to a later one of its thread. */
export function keptBetween({ kept = [] }: Execution, from: number, to: number): Edge | undefined {
  const within = kept.filter((edge) => edge.from >= from && edge.to <= to).sort((a, b) => b.from - a.from);
  const leads = new Map<number, Edge>();
  for (const edge of within)
    if (edge.to === to || (leads.has(edge.to) && !leads.has(edge.from))) leads.set(edge.from, edge);
  return leads.get(from);
}
