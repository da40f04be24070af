/** The three views as plain data. It is what the JSON export holds, and all that the drawings see. */
import type { Outcome } from "../src/explorer/check/behaviour.js";
import { placeOf } from "../src/explorer/check/interleaving.js";
import { distinct, type Edge, keptBetween, keyOfEdge, readsInitialValue } from "../src/explorer/explain/execution.js";
import { type Explanation, writtenText } from "../src/explorer/explain/explanation.js";
import type { ExploredProgram } from "../src/explorer/explain/explored-program.js";
import { type StateSpace, stateSpaceOf } from "../src/explorer/explain/state-space.js";
import { inTurns } from "../src/explorer/explain/turns.js";
import { Walk } from "../src/explorer/explain/walk.js";
import { type Event, type Instruction, isAccess } from "../src/semantics/program/event.js";
import { placeName } from "../src/semantics/program/fragments.js";
import { threadCellAt } from "../src/semantics/program/image.js";
import type { Rule, StepDescription, Store } from "../src/semantics/program/machine.js";
import type { Witness } from "../src/semantics/search/run.js";
import type { SourceText } from "../src/syntax/diagnostic.js";
import type { Instruction as IrInstruction } from "../src/syntax/ir.js";
import type { Row, ViewModel } from "./view-model.js";

export const graphVersion = 1;

export interface Located {
  readonly instruction: string;
  /** `file:line`, from debug information where there is some. */
  readonly at?: string;
  /** Its line in the listing of its own side. */
  readonly line?: number;
}

export interface GraphEvent extends Located {
  readonly thread: number;
  readonly kind: Event["kind"];
  readonly place?: string;
  readonly value?: string;
  readonly readsInitialValue?: boolean;
  /** For an access by which the library starts or joins a thread, what it does in words: `joins P1`. */
  readonly meaning?: string;
  /** The IR operation that it is or comes from, in short: `store release`. */
  readonly operation?: string;
  readonly isIr?: boolean;
  /** `ring.c:27`, where there is debug information. */
  readonly sourceLine?: string;
  /** The step that completes it, counted from 1. */
  readonly step?: number;
  readonly isBlamed?: boolean;
}

export interface GraphEdge extends Edge {
  readonly isOnCycle?: boolean;
  /** The machine does not keep this edge of the cycle in order or, if it has a `rule`, keeps it too weakly. */
  readonly isUnkept?: boolean;
}

export interface ExecutionGraph {
  readonly threads: readonly string[];
  readonly events: readonly GraphEvent[];
  readonly edges: readonly GraphEdge[];
  /** Whether the cycle is one that a model forbids. */
  readonly isForbidden: boolean;
}

interface GraphLine extends Omit<StepDescription, "event">, Located {
  /** An earlier access of its thread that has not begun, such as `read of y`. */
  readonly passes?: string;
}

export interface GraphStep {
  readonly lines: readonly GraphLine[];
  /** Memory, buffers and caches after it. */
  readonly stores: readonly Store[];
}

export interface InterleavingGraph {
  readonly threads: readonly string[];
  readonly start: readonly Store[];
  readonly steps: readonly GraphStep[];
}

/** One run, or the history that a forbidden outcome would need, which has no interleaving. */
export interface Scene {
  readonly sentence: string;
  readonly blame?: string;
  readonly rule?: Rule;
  readonly execution?: ExecutionGraph;
  readonly interleaving?: InterleavingGraph;
}

export interface Graph extends Scene, Pick<ViewModel, "title" | "verdict" | "tone" | "summary" | "mark"> {
  readonly version: typeof graphVersion;
  /** The row that the scene shows. */
  readonly ending?: string;
  readonly outcomes: readonly {
    readonly label: string;
    readonly outcome?: Outcome;
    readonly source: boolean;
    readonly target?: boolean;
    readonly isMarked: boolean;
  }[];
  readonly source?: SourceText;
  readonly lowered?: SourceText;
  /** Pairs of a line of `lowered` and the line of `source` that it comes from. */
  readonly origins: readonly (readonly [number, number])[];
  readonly states: StateSpace;
}

function operationOf(origin: IrInstruction | undefined): string | undefined {
  switch (origin?.op) {
    case "load":
    case "store":
    case "atomicrmw":
    case "cmpxchg":
    case "fence": {
      const operator = origin.op === "atomicrmw" && origin.operator;
      const failure = origin.op === "cmpxchg" && origin.failureOrder;
      const scope = origin.scope && `(${origin.scope})`;
      return [origin.op, operator, origin.order ?? "non-atomic", failure, scope].filter(Boolean).join(" ");
    }
    default:
      return undefined;
  }
}

function meaningOf(event: Event): string | undefined {
  const cell = isAccess(event) ? threadCellAt(event.address) : undefined;
  if (!cell) return undefined;
  const name = `P${cell.thread}`;
  const meanings: Record<string, readonly [read: string, write: string]> = {
    started: ["is started", `starts ${name}`],
    exited: [`waits for ${name} to end`, "ends"],
    result: [`gets the result of ${name}`, "returns its result"],
    claimed: [`asks if ${name} is joinable`, `takes charge of ${name}`],
  };
  return meanings[cell.name][event.kind === "read" ? 0 : 1];
}

export function located({ sides, listings }: ViewModel, side: ExploredProgram, instruction: Instruction): Located {
  const { span } = instruction;
  const line = span?.source.file === listings[sides.indexOf(side)]?.file ? span?.line : undefined;
  return { instruction: writtenText(instruction), at: placeOf(instruction), line };
}

const threadsOf = ({ executable, paths }: Witness, { exploration }: ExploredProgram): string[] =>
  paths.map((_, thread) => {
    const name = executable.threads[thread]?.name ?? exploration.threads[thread];
    return !name || name === `P${thread}` ? `P${thread}` : `P${thread} (${name})`;
  });

function executionGraph(viewModel: ViewModel, side: ExploredProgram, explanation: Explanation): ExecutionGraph {
  const { execution, cycle = [], unkept = [], blame, rule } = explanation;
  const { witness } = execution;
  const within = side === viewModel.sides[1] ? viewModel.origins?.match(witness.paths).within : undefined;
  const events = execution.events.map((own): GraphEvent => {
    const { id, thread, event, place, value, time } = own;
    return {
      thread,
      kind: event.kind,
      place: place || undefined,
      value: value || undefined,
      readsInitialValue: readsInitialValue(execution, own) || undefined,
      meaning: meaningOf(event),
      ...located(viewModel, side, event.instruction),
      operation: operationOf(event.instruction.origin ?? within?.[id]?.event.instruction.origin),
      isIr: event.instruction.origin !== undefined || undefined,
      sourceLine: event.instruction.debug && placeOf(event.instruction)?.replace(/.*[/\\]/, ""),
      step: time < 0 ? undefined : time + 1,
      isBlamed: blame?.events.includes(id) || undefined,
    };
  });
  // The cycle takes a pair against program order, and an update that is one step of it is still an update.
  const asDrawn = (edge: Edge): Edge => {
    const [from, to] = edge.kind === "rmw" ? [edge.to, edge.from] : [edge.from, edge.to];
    const isPair = edge.kind === "po" && execution.events[from].event.pair === execution.events[to].event.index;
    return { kind: isPair ? "rmw" : edge.kind, from, to };
  };
  const [onCycle, failing] = [cycle, unkept].map((edges) => new Set(edges.map(asDrawn).map(keyOfEdge)));
  const edges = distinct([...execution.edges, ...cycle.map(asDrawn)]).map((edge): GraphEdge => {
    const isUnkept = failing.has(keyOfEdge(edge));
    const kept = edge.kind === "po" ? keptBetween(execution, edge.from, edge.to) : undefined;
    return {
      ...edge,
      rule: kept?.rule,
      says: kept?.says,
      isOnCycle: onCycle.has(keyOfEdge(edge)) || undefined,
      isUnkept: isUnkept || undefined,
    };
  });
  return {
    threads: threadsOf(witness, side),
    events,
    edges: [...edges, ...(execution.kept ?? [])],
    isForbidden: rule !== undefined || blame !== undefined,
  };
}

/** The run need not be finished. */
export function interleavingGraph(viewModel: ViewModel, side: ExploredProgram, run: Witness): InterleavingGraph {
  const { paths, executable } = run;
  const machine = executable.memorySystem.machine(paths, executable);
  let state = machine.initial();
  const start = machine.stores(state);
  const begun = new Set<Event>();
  const steps = run.steps.map((step): GraphStep => {
    const lines = machine.describe(state, step).map(({ event: index, ...line }): GraphLine => {
      const { events } = paths[line.thread];
      begun.add(events[index]).add(events[events[index].pair]);
      const passed = events.slice(0, index).find((earlier) => isAccess(earlier) && !begun.has(earlier));
      return {
        ...line,
        ...located(viewModel, side, events[index].instruction),
        passes: passed && `${passed.kind} of ${placeName(executable.image, passed.address)}`,
      };
    });
    state = machine.next(state, step) ?? state;
    return { lines, stores: machine.stores(state) };
  });
  return { threads: threadsOf(run, side), start, steps };
}

export function sceneOfRun(viewModel: ViewModel, side: ExploredProgram, run: Witness, ending: string): Scene {
  const explanation = viewModel.explain(side, run, ending);
  return {
    sentence: explanation.sentence,
    blame: explanation.blame?.says,
    rule: explanation.rule,
    execution: executionGraph(viewModel, side, explanation),
    interleaving: interleavingGraph(viewModel, side, run),
  };
}

/** For a row that has no run. */
export function sceneOfAnswer(viewModel: ViewModel, row: Row | undefined): Scene {
  const answer = row?.answer?.();
  return {
    sentence: answer?.sentence ?? "There is no run to show.",
    rule: answer?.kind === "forbidden" ? answer.rule : undefined,
    execution: answer?.explanation && executionGraph(viewModel, viewModel.sides[0], answer.explanation),
  };
}

/** The side on which a row is best seen: the last that has a run. */
export const sideFor = (row: Row | undefined): number => Math.max(0, row?.witnesses.findLastIndex(Boolean) ?? 0);

export function runOf(row: Row | undefined, side: number): Witness | undefined {
  const witness = row?.witnesses[side];
  return witness && inTurns(witness);
}

export const spaceOf = ({ rows }: ViewModel, walk: Walk, run: Witness | undefined): StateSpace => {
  const marked = new Set(rows.filter(({ isMarked }) => isMarked).map(({ label }) => label));
  return stateSpaceOf(walk, run, (ending) => marked.has(ending));
};

export function linesOf({ origins, listings }: ViewModel): [number, number][] {
  return [...(origins?.lines() ?? [])].flatMap(([line, { span }]): [number, number][] =>
    span && span.source === listings[0] ? [[line, span.line]] : [],
  );
}

/** The view model's first row. The state space and the origins cost most, and are worked out only when they are read. */
export function graphOf(viewModel: ViewModel): Graph {
  const { title, verdict, tone, summary, mark, rows, sides, listings } = viewModel;
  const row: Row | undefined = rows[0];
  const side = sides[sideFor(row)];
  const run = runOf(row, sideFor(row));
  return {
    version: graphVersion,
    ...{ title, verdict, tone, summary, mark },
    ending: row?.label,
    ...(run ? sceneOfRun(viewModel, side, run, row.label) : sceneOfAnswer(viewModel, row)),
    outcomes: rows.map(({ label, outcome, witnesses, isMarked }) => {
      const [source, target] = witnesses.map(Boolean);
      return { label, outcome, source, target, isMarked };
    }),
    source: listings[0],
    lowered: listings[1],
    get origins() {
      return linesOf(viewModel);
    },
    get states() {
      return spaceOf(viewModel, new Walk(side, run), run);
    },
  };
}
