/** What there is to say about one run, and the words for its cycle. */

import { type Instruction, isRead, isWrite, overlap } from "../../semantics/program/event.js";
import type { Rule } from "../../semantics/program/machine.js";
import { replay } from "../../semantics/search/replay.js";
import type { Problem, Witness } from "../../semantics/search/run.js";
import { lineOf } from "../../syntax/diagnostic.js";
import { placeOf, spinningRead, textOf } from "../check/interleaving.js";
import { type Cycle, shortestCycle } from "./cycle.js";
import { type Edge, type Execution, executionOf, keptBetween, type RunEvent } from "./execution.js";

export interface Explanation {
  readonly execution: Execution;
  /** What happens, in one plain sentence. Here and in `blame`, instructions stand in backquotes. */
  readonly sentence: string;
  readonly cycle?: Cycle;
  /** The rule that the cycle breaks. */
  readonly rule?: Rule;
  /** The edges of the cycle that the machine does not keep in order. */
  readonly unkept?: readonly Edge[];
  readonly blame?: { readonly events: readonly number[]; readonly says: string };
}

export const isAuthorsFile = (file: string): boolean => /\.(?:[ch]|cc|hh|[ch]pp|[ch]xx|c\+\+|rs)$/i.test(file);

/** The author of C, C++ or Rust never sees its IR, so the line of the source stands for an instruction. */
export function writtenText(instruction: Instruction): string {
  const { span } = instruction;
  return span && isAuthorsFile(span.source.file) ? lineOf(span).trim().replaceAll("`", "'") : textOf(instruction);
}

export const quoted = ({ event }: Pick<RunEvent, "event">): string => `\`${writtenText(event.instruction)}\``;
const contentOf = ({ place, value }: RunEvent): string => `${place} = ${value}`;

export const listWithAnd = (words: readonly string[]): string =>
  words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} and ${words.at(-1)}`;

/** What each thread does on the cycle: `P0 writes x = 1 and then still reads the old y = 0, while P1 ...` */
export function cycleInWords({ events }: Execution, cycle: Cycle): string {
  if (cycle.at(-1)?.kind === "rmw") {
    const [read, intruder, write] = cycle.map(({ from }) => events[from]);
    return `P${intruder.thread} writes ${contentOf(intruder)} in the middle of P${read.thread}'s atomic update, which reads ${contentOf(read)} and then writes ${contentOf(write)}`;
  }
  const into = (position: number): Edge => cycle[(position + cycle.length - 1) % cycle.length];
  // A story reads best from a write, and from one that nothing on the cycle is seen to precede.
  const ranks = cycle.map((_, i) => ["fr", "co", "rf", "po"].indexOf(into(i).kind) * events.length + cycle[i].from);
  const start = ranks.indexOf(Math.min(...ranks));
  const clauses: string[] = [];
  for (let i = start; i < start + cycle.length; i++) {
    const [before, after] = [into(i), into(i + 1)];
    const own = events[after.from];
    const earlier = events[before.from];
    const reading = before.kind === "rf" ? "sees" : after.kind === "fr" ? "still reads the old" : "reads";
    const over = before.kind === "co" ? ` (over P${earlier.thread}'s ${earlier.value})` : "";
    const deed = isRead(own.event) ? `${reading} ${contentOf(own)}` : `writes ${contentOf(own)}${over}`;
    if (before.kind === "po") clauses.push(`${clauses.pop()} and then ${deed}`);
    else clauses.push(`P${own.thread} ${deed}`);
  }
  const last = clauses.pop() ?? "";
  return clauses.length > 0 ? `${clauses.join(", ")}, while ${last}` : last;
}

/** Coherence keeps two accesses to one place in order on every machine. */
export const isKept = (execution: Execution, from: number, to: number): boolean =>
  overlap(execution.events[from].event, execution.events[to].event) || keptBetween(execution, from, to) !== undefined;

export const unkeptEdges = (execution: Execution, cycle: Cycle): Edge[] =>
  cycle.filter(({ kind, from, to }) => kind === "po" && !isKept(execution, from, to));

/** Whether the machine says which orders it keeps. The IR's is made of axioms, and names none. */
export const keepsOrders = ({ kept, witness }: Execution): boolean =>
  kept !== undefined && !witness.executable.racesCount;

/** In IR a race is no problem by itself, but the plain read in it gives `undef`. */
function explainRacyRead(execution: Execution): Explanation | undefined {
  const { events, witness } = execution;
  const { machine, states } = replay(witness);
  const { undefinedness } = machine.judge?.(states[states.length - 1]) ?? {};
  const read = events.find(({ thread, event }) => isRead(event) && undefinedness?.read(thread, event.index));
  const write =
    read &&
    events.findLast(({ thread, event }) => thread !== read.thread && isWrite(event) && overlap(event, read.event));
  return (
    write && {
      execution,
      sentence: `P${read.thread}'s read of ${read.place} races with P${write.thread}'s write of it, so the read gives undef, which stands for any value.`,
      blame: {
        events: [write.id, read.id],
        says: `Nothing orders ${quoted(write)} and ${quoted(read)}, and they are not both atomic.`,
      },
    }
  );
}

/** A run that nothing forbids. `machine` names what it runs on. */
export function explainAllowed(witness: Witness, machine: string): Explanation {
  const execution = executionOf(witness);
  const racy = explainRacyRead(execution);
  if (racy) return racy;
  const cycle = shortestCycle(execution);
  if (!cycle)
    return {
      execution,
      sentence: "It needs no reordering: the threads can simply take turns, with each read seeing the latest write.",
    };
  return {
    execution,
    cycle,
    sentence: `${cycleInWords(execution, cycle)}: no taking of turns gives this cycle, but ${machine} allows it.`,
    unkept: keepsOrders(execution) ? unkeptEdges(execution, cycle) : [],
  };
}

const deeds: Readonly<Record<Problem["kind"], string>> = {
  assertion: "stops",
  hang: "never ends",
  race: "are not ordered",
  trap: "goes wrong",
  undefined: "does something undefined",
};

/** A hang, a trap, a race or a failed assertion. `aside` comes before the cause. */
export function explainProblem(execution: Execution, problem: Problem, aside = ""): Explanation {
  const { kind, cause, thread } = problem;
  const path = execution.witness.paths[thread];
  const instruction = (kind === "hang" && path && spinningRead(path)?.instruction) || problem.instruction;
  const who =
    kind === "race" ? `The accesses of ${listWithAnd(problem.events.map((id) => `P${id.thread}`))}` : `P${thread}`;
  const sentence = `${who} ${deeds[kind]}${aside}: ${cause}.`;
  const last = execution.events.findLast((own) => own.thread === thread && own.event.instruction === instruction);
  const events = problem.events.length > 0 ? problem.events.map(execution.idOf) : last ? [last.id] : [];
  const culprits =
    problem.events.length > 0 ? events.map((id) => execution.events[id].event.instruction) : [instruction];
  const places = culprits.flatMap((culprit) =>
    culprit ? [`\`${writtenText(culprit)}\`${placeOf(culprit) ? ` (${placeOf(culprit)})` : ""}`] : [],
  );
  return {
    execution,
    sentence,
    blame: places.length > 0 ? { events, says: `It happens at ${listWithAnd(places)}.` } : undefined,
  };
}
