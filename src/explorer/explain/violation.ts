/** Why a run of the lowered program is one that the IR forbids, and which instruction is to blame. */
import { Annotation, has, isAccess, isRead, isWrite } from "../../semantics/program/event.js";
import { intersects } from "../../semantics/program/fragments.js";
import type { Values } from "../../semantics/search/outcome.js";
import { indicesIn } from "../../semantics/values/value.js";
import { listWithOr } from "../../syntax/diagnostic.js";
import { textsOf } from "../check/behaviour.js";
import type { Comparison, Violation } from "../check/compare.js";
import { harnessFile } from "../check/lowered.js";
import { type Cycle, forbiddenCycle, shortestCycle } from "./cycle.js";
import { type Edge, type Execution, executionOf, keptBetween, type RunEvent } from "./execution.js";
import {
  cycleInWords,
  type Explanation,
  explainProblem,
  keepsOrders,
  listWithAnd,
  quoted,
  unkeptEdges,
} from "./explanation.js";
import type { Matching, Origins } from "./origins.js";

type Blame = Pick<Explanation, "blame" | "unkept">;

const named = (own: RunEvent): string => `${own.event.kind} of ${own.place} (${quoted(own)})`;

/** Of the two ends of an edge and the barriers between them, the one that should have given the order. */
function culpritOf(earlier: RunEvent, later: RunEvent, barriers: readonly RunEvent[], { within }: Matching): RunEvent {
  const asks = ({ id }: RunEvent, annotation: number): boolean =>
    ((within[id]?.event.annotations ?? 0) & annotation) !== 0;
  if (has(earlier.event, Annotation.noReturn)) return earlier;
  if (barriers.length > 0) return barriers.find(({ event }) => event.barrier?.orders) ?? barriers[0];
  if (isWrite(later.event) && asks(later, Annotation.release) && !has(later.event, Annotation.release)) return later;
  const needs = isRead(earlier.event) ? Annotation.acquire : Annotation.sequential;
  return asks(earlier, needs) && !has(earlier.event, Annotation.acquire) && !has(earlier.event, Annotation.sequential)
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
    execution.witness.executable.racesCount === true &&
    events[id].event.annotations !== matching.of[id]?.event.annotations;
  const isStale = ({ to }: Edge): boolean => cycle.some(({ kind, from }) => kind === "fr" && from === to);
  const isUnderTest = ({ from, to }: Edge): boolean =>
    events.slice(from, to + 1).some(({ event }) => event.instruction.span?.source.file !== harnessFile);
  const suspicion = (edge: Edge): number =>
    (unkept.includes(edge) ? 32 : 0) +
    (isWeakened(edge.from) || isWeakened(edge.to) ? 16 : 0) +
    (isUnderTest(edge) ? 8 : 0) +
    (keptBetween(execution, edge.from, edge.to)?.rule === "full-barrier" ? 0 : 4) +
    (events[edge.to].time < events[edge.from].time ? 2 : 0) +
    (isStale(edge) ? 1 : 0);
  const ordered = cycle.filter(({ kind }) => kind === "po");
  const [edge] = ordered.toSorted((a, b) => suspicion(b) - suspicion(a));
  if (!edge) return {};
  const [earlier, later] = [events[edge.from], events[edge.to]];
  const barriers = events.slice(edge.from, edge.to).filter(({ event }) => event.kind === "fence");
  const [first, second] = [earlier, later].map(named);
  const between = listWithAnd([...new Set(barriers.map(quoted))]);
  const blame = (says: string, culprit = culpritOf(earlier, later, barriers, matching)): Blame["blame"] => ({
    events: [culprit.id],
    says,
  });
  const weak = unkept.includes(edge) ? undefined : keptBetween(execution, edge.from, edge.to);
  if (weak) {
    const says = `P${earlier.thread} orders its ${first} before its ${second} too weakly for other threads to agree: ${weak.says}.`;
    return {
      unkept: ordered.filter(({ from, to }) => keptBetween(execution, from, to)?.rule === weak.rule),
      blame: blame(says),
    };
  }
  // On a machine with caches, a read that waits its turn can still get an old value.
  if (!kept && barriers.length > 0 && isStale(edge) && earlier.time < later.time) {
    const says = `P${later.thread}'s ${second} comes after its ${first}, but still gets a stale value: ${between} between them is not enough.`;
    return { unkept: [edge], blame: blame(says, later) };
  }
  const says = `Nothing keeps P${earlier.thread}'s ${first} before its ${second}${between && `: ${between} between them is not enough`}.`;
  return { unkept: keepsOrders(execution) && unkept.length > 0 ? unkept : [edge], blame: blame(says) };
}

/** One atomic access of the IR is several in the target, and another thread's access falls between them. */
function tearOf(execution: Execution, { within }: Matching): Explanation | undefined {
  const { events, communication } = execution;
  for (const whole of new Set(within)) {
    if (!whole || !isAccess(whole.event) || !has(whole.event, Annotation.atomic) || whole.event.pair >= 0) continue;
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

/** On a machine whose plain accesses can tear by themselves, one read takes only some bytes of a write that covers it. */
function mixtureOf(execution: Execution, { of }: Matching): Explanation | undefined {
  const { events, communication } = execution;
  const seen = communication.find(
    ({ kind, from, to }) =>
      kind === "rf" &&
      [from, to].every((id) => ((of[id]?.event.annotations ?? 0) & Annotation.atomic) !== 0) &&
      communication.some((missed) => missed.kind === "fr" && missed.from === to && missed.to === from),
  );
  if (!seen) return undefined;
  const [write, read] = [events[seen.from], events[seen.to]];
  const plain = [write, read].filter(({ event }) => !has(event, Annotation.atomic));
  return {
    execution,
    sentence: `P${read.thread}'s atomic load is torn: it reads ${read.place} = ${read.value}, which has only some bytes of P${write.thread}'s ${write.value}.`,
    blame: {
      events: (plain.length > 0 ? plain : [write, read]).map(({ id }) => id),
      says: `${quoted(write)} and ${quoted(read)} are not both single-copy atomic.`,
    },
  };
}

/** An update of the IR has become a plain load or a plain store, which orders less. */
function lostHalfOf({ events }: Execution, { of }: Matching, cycle?: Cycle): Blame | undefined {
  const half = events.find(({ id, thread, event }) => {
    const whole = of[id];
    if (!whole || whole.event.pair < 0 || event.pair >= 0) return false;
    const isInvolved = cycle?.some(({ from }) => events[from].thread === thread) ?? true;
    return isInvolved && !of.some((other) => other?.thread === thread && other.event.index === whole.event.pair);
  });
  if (!half) return undefined;
  const [does, lacks] = isRead(half.event) ? ["reads", "write"] : ["writes", "read"];
  const says = `${quoted(half)} only ${does} ${half.place}: the ${lacks} of the IR's update is gone${cycle ? ", and with it the order that it gave" : ""}.`;
  return { blame: { events: [half.id], says } };
}

/** An update that lay on the cycle in the IR has left no access at all. */
function lostUpdateOf(execution: Execution, { of, paths }: Matching, cycle: Cycle): Blame | undefined {
  for (const edge of unkeptEdges(execution, cycle)) {
    const [earlier, later] = [execution.events[edge.from], execution.events[edge.to]];
    const [first, last] = [of[edge.from]?.event.index ?? 0, of[edge.to]?.event.index ?? 0];
    const event = paths[earlier.thread].events
      .slice(first, last)
      .find((own) => own.pair >= 0 && !of.some((other) => other?.event === own));
    if (!event) continue;
    const says = `The IR's ${quoted({ event })} has no instruction, so nothing keeps P${earlier.thread}'s ${named(earlier)} before its ${named(later)}.`;
    return { unkept: [edge], blame: { events: [later.id], says } };
  }
  return undefined;
}

const mostValuesListed = 6;

/** The write that left a cell's last value, or else the read that decided it. */
function lastToDecide({ events, communication, witness }: Execution, cell: number): RunEvent | undefined {
  const place = witness.executable.observed[cell];
  for (const [thread, { results }] of witness.paths.entries()) {
    const result = results.findLast((found) => intersects(found, place));
    const index = result && Math.max(...indicesIn(result.value.needs));
    if (result) return events.find((own) => own.thread === thread && own.event.index === index);
  }
  const isOverwritten = (id: number): boolean => communication.some(({ kind, from }) => kind === "co" && from === id);
  const accesses = events.filter(({ event }) => isAccess(event) && intersects(event, place));
  return accesses.findLast(({ id, event }) => isWrite(event) && !isOverwritten(id)) ?? accesses.at(-1);
}

function wrongValueOf(execution: Execution, { source, target }: Comparison, values: Values): Explanation {
  const texts = textsOf(target, values);
  const allowed = [...source.outcomes.values()].map((reached) => textsOf(source, reached.values));
  const differences = (other: readonly string[]): number[] =>
    texts.flatMap((text, i) => (other[i] === text || other[i] === "undef" ? [] : [i]));
  const [nearest] = allowed.toSorted((a, b) => differences(a).length - differences(b).length);
  if (!nearest) return { execution, sentence: "The lowered program ends, although no run of the IR does." };
  const wrong = differences(nearest);
  if (wrong.length === 0)
    return { execution, sentence: "The lowering gives a wrong value: only some of its bits are undefined in the IR." };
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
      ? `P${culprit.thread}'s ${quoted(culprit)} reads ${culprit.value}, and the fault is there or in the code that uses that value.`
      : `P${culprit.thread}'s ${quoted(culprit)} leaves it, so the fault is there or in the code that leads to it.`);
  return { execution, sentence, blame: culprit && says ? { events: [culprit.id], says } : undefined };
}

export function explainViolation(comparison: Comparison, violation: Violation, origins: Origins): Explanation {
  const execution = executionOf(violation.witness);
  const matching = origins.match(violation.witness.paths);
  const tear = tearOf(execution, matching) ?? mixtureOf(execution, matching);
  if (tear) return tear;
  const forbidden = forbiddenCycle(execution, matching);
  const { problem } = violation;
  const sequel = problem ? `, and that leads to the ${problem.kind} in P${problem.thread}` : "";
  const cycle = forbidden?.cycle ?? shortestCycle(execution);
  // With part of an update gone the history is none of the IR's, so the axioms may find nothing wrong with it.
  const lost = cycle && (lostHalfOf(execution, matching, cycle) ?? lostUpdateOf(execution, matching, cycle));
  if (cycle && (forbidden || lost)) {
    const sentence = `${cycleInWords(execution, cycle)}: a cycle that the IR forbids${sequel}.`;
    return { execution, cycle, rule: forbidden?.rule, sentence, ...(lost ?? blameFor(execution, cycle, matching)) };
  }
  if (problem) return explainProblem(execution, problem, ", unlike in the IR");
  return { ...wrongValueOf(execution, comparison, violation.values), ...lostHalfOf(execution, matching) };
}
