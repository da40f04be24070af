/** Why a run of the lowered program is one that the IR forbids, and which instruction is to blame. */
import { has, isAccess, isRead, isWrite, Mark } from "../../semantics/event.js";
import { intersects } from "../../semantics/fragments.js";
import type { Values } from "../../semantics/run.js";
import { indicesIn } from "../../semantics/value.js";
import { listWithOr } from "../../syntax/diagnostic.js";
import { textsOf } from "../behaviour.js";
import type { Comparison, Violation } from "../compare.js";
import { type Cycle, forbiddenCycle, shortestCycle } from "./cycle.js";
import { type Edge, type Execution, executionOf, keptBetween, type RunEvent } from "./execution.js";
import { cycleInWords, type Explanation, explainProblem, listWithAnd, quoted, unkeptEdges } from "./explanation.js";
import type { Matching, Origins } from "./origins.js";

type Blame = Pick<Explanation, "blame" | "unkept">;

/** Of the two ends of an edge and the barriers between them, the one that should have given the order. */
function culpritOf(earlier: RunEvent, later: RunEvent, barriers: readonly RunEvent[], { within }: Matching): RunEvent {
  const asks = ({ id }: RunEvent, mark: number): boolean => ((within[id]?.event.marks ?? 0) & mark) !== 0;
  if (has(earlier.event, Mark.noReturn)) return earlier;
  if (barriers.length > 0) return barriers[0];
  if (isWrite(later.event) && asks(later, Mark.release) && !has(later.event, Mark.release)) return later;
  const needs = isRead(earlier.event) ? Mark.acquire : Mark.sequential;
  return asks(earlier, needs) && !has(earlier.event, Mark.acquire) && !has(earlier.event, Mark.sequential)
    ? earlier
    : later;
}

function blameFor(execution: Execution, cycle: Cycle, matching: Matching): Blame {
  const { events, kept } = execution;
  const closing = cycle[cycle.length - 1];
  if (closing.kind === "rmw") {
    const halves = [events[closing.to], events[closing.from]];
    const says = `Nothing keeps other threads' writes out from between ${listWithAnd(halves.map(quoted))}.`;
    return { unkept: [closing], blame: { events: halves.map(({ id }) => id), says } };
  }
  const unkept = unkeptEdges(execution, cycle);
  const isWeakened = (id: number): boolean =>
    execution.witness.executable.racesCount === true && events[id].event.marks !== matching.of[id]?.event.marks;
  const suspicion = (edge: Edge): number =>
    (unkept.includes(edge) ? 16 : 0) +
    (isWeakened(edge.from) || isWeakened(edge.to) ? 8 : 0) +
    (keptBetween(execution, edge.from, edge.to)?.rule === "full-barrier" ? 0 : 4) +
    (events[edge.to].time < events[edge.from].time ? 2 : 0) +
    (cycle.some(({ kind, from }) => kind === "fr" && from === edge.to) ? 1 : 0);
  const [edge] = cycle.filter(({ kind }) => kind === "po").sort((a, b) => suspicion(b) - suspicion(a));
  if (!edge) return {};
  const [earlier, later] = [events[edge.from], events[edge.to]];
  const barriers = events.slice(edge.from, edge.to).filter(({ event }) => event.kind === "fence");
  const pair = `${quoted(earlier)} before ${quoted(later)}`;
  const idle =
    barriers.length > 0 ? `: ${listWithAnd([...new Set(barriers.map(quoted))])} between them is not enough` : "";
  const weak = unkept.includes(edge) ? undefined : keptBetween(execution, edge.from, edge.to);
  return {
    unkept: kept?.length && unkept.length > 0 ? unkept : [edge],
    blame: {
      events: [culpritOf(earlier, later, barriers, matching).id],
      says: weak
        ? `P${earlier.thread} keeps ${pair} too weakly for other threads to agree (${weak.says}).`
        : `Nothing keeps P${earlier.thread}'s ${pair}${idle}.`,
    },
  };
}

/** One atomic access of the IR is several in the target, and another thread's access falls between them. */
function tearOf(execution: Execution, { within }: Matching): Explanation | undefined {
  const { events, communication } = execution;
  for (const whole of new Set(within)) {
    if (!whole || !isAccess(whole.event) || !has(whole.event, Mark.atomic) || whole.event.pair >= 0) continue;
    const parts = events.filter(({ id, event }) => within[id] === whole && event.kind === whole.event.kind);
    if (parts.length < 2 || parts.some(({ event }) => event.size >= whole.event.size)) continue;
    const isPart = (id: number): boolean => parts.includes(events[id]);
    const operationOf = (id: number): unknown => within[id] ?? id;
    for (const out of communication.filter(({ from, to }) => isPart(from) && events[to].thread !== whole.thread)) {
      const back = communication.find(({ from, to }) => isPart(to) && operationOf(from) === operationOf(out.to));
      if (!back) continue;
      const other = events[out.to];
      const access = `${8 * whole.event.size}-bit atomic ${isRead(whole.event) ? "load" : "store"}`;
      const instructions = [...new Set(parts.map(quoted))];
      return {
        execution,
        sentence: `P${whole.thread}'s ${access} is torn: it is done in ${parts.length} parts, and P${other.thread} ${isRead(other.event) ? "reads" : "writes"} ${other.place} between them.`,
        blame: {
          events: parts.map(({ id }) => id),
          says: `${listWithAnd(instructions)} ${instructions.length > 1 ? "are" : "is"} not one single-copy atomic access.`,
        },
      };
    }
  }
  return undefined;
}

/** An update of the IR has become a plain load or a plain store, which orders less. */
function lostHalfOf(execution: Execution, { of }: Matching): Explanation | undefined {
  const cycle = shortestCycle(execution);
  const half = execution.events.find(({ id, event }) => {
    const whole = of[id];
    if (!whole || whole.event.pair < 0 || event.pair >= 0) return false;
    return !of.some((other) => other?.thread === whole.thread && other.event.index === whole.event.pair);
  });
  if (!half || !cycle) return undefined;
  const [does, lacks] = isRead(half.event) ? ["reads", "write"] : ["writes", "read"];
  return {
    execution,
    cycle,
    sentence: `${cycleInWords(execution, cycle)}: a cycle that the IR forbids.`,
    blame: {
      events: [half.id],
      says: `${quoted(half)} only ${does} ${half.place}: the ${lacks} of the IR's update is gone, and with it the order that it gave.`,
    },
  };
}

const mostValuesListed = 6;

/** The access that left a cell's last value, or the read that a private result is computed from. */
function lastToDecide({ events, communication, witness }: Execution, cell: number): RunEvent | undefined {
  const place = witness.executable.observed[cell];
  for (const [thread, { results }] of witness.paths.entries()) {
    const result = results.findLast((found) => intersects(found, place));
    const index = result && Math.max(...indicesIn(result.value.needs));
    if (result) return events.find((own) => own.thread === thread && own.event.index === index);
  }
  const isOverwritten = (id: number): boolean => communication.some(({ kind, from }) => kind === "co" && from === id);
  return events.findLast(({ id, event }) => isWrite(event) && intersects(event, place) && !isOverwritten(id));
}

function wrongValueOf(execution: Execution, { source, target }: Comparison, values: Values): Explanation {
  const texts = textsOf(target, values);
  const allowed = [...source.outcomes.values()].map((reached) => textsOf(source, reached.values));
  const differences = (other: readonly string[]): number[] =>
    texts.flatMap((text, i) => (other[i] === text || other[i] === "undef" ? [] : [i]));
  const [nearest] = allowed.toSorted((a, b) => differences(a).length - differences(b).length);
  if (!nearest) return { execution, sentence: "The lowered program ends, although no run of the IR does." };
  const wrong = differences(nearest);
  const shown = (of: readonly string[]): string => listWithAnd(wrong.map((i) => `${source.cells[i].name} = ${of[i]}`));
  const impossible = wrong.find((i) => allowed.every((other) => differences(other).includes(i)));
  const choices = [...new Set(allowed.map((other) => other[impossible ?? 0]))];
  const sentence =
    impossible === undefined || choices.length > mostValuesListed
      ? `The lowering gives a wrong value: it ends with ${shown(texts)}, where the nearest outcome of the IR has ${shown(nearest)}.`
      : `The lowering gives a wrong value: it ends with ${source.cells[impossible].name} = ${texts[impossible]}, where the IR gives only ${listWithOr(choices)}.`;
  const culprit = lastToDecide(execution, impossible ?? wrong[0]);
  const says =
    culprit &&
    (isRead(culprit.event)
      ? `The value comes from P${culprit.thread}'s ${quoted(culprit)}, which reads ${culprit.value}, and from the code round it.`
      : `P${culprit.thread}'s ${quoted(culprit)} leaves it, so the fault is there or in the code that leads to it.`);
  return { execution, sentence, blame: culprit && says ? { events: [culprit.id], says } : undefined };
}

export function explainViolation(comparison: Comparison, violation: Violation, origins: Origins): Explanation {
  const execution = executionOf(violation.witness);
  const matching = origins.match(violation.witness.paths);
  const tear = tearOf(execution, matching);
  if (tear) return tear;
  const forbidden = forbiddenCycle(execution, matching);
  const { problem } = violation;
  if (forbidden) {
    const sequel = problem ? `, and that leads to the ${problem.kind} in P${problem.thread}` : "";
    const sentence = `${cycleInWords(execution, forbidden.cycle)}: a cycle that the IR forbids${sequel}.`;
    const blame = lostHalfOf(execution, matching)?.blame;
    const found = blameFor(execution, forbidden.cycle, matching);
    const isOnCycle = forbidden.cycle.some(({ from }) => blame?.events.includes(from));
    return { execution, ...forbidden, sentence, ...found, ...(isOnCycle && { blame }) };
  }
  if (problem) return explainProblem(execution, problem, ", which cannot happen in the IR");
  return lostHalfOf(execution, matching) ?? wrongValueOf(execution, comparison, violation.values);
}
