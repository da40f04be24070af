/** Why an outcome can or cannot happen. To find the rule against it, the rules are lifted until a history gives it. */
import { commitOrder } from "../../semantics/machines/commit-order/machine.js";
import type { CommitOrderModel } from "../../semantics/machines/commit-order/model.js";
import { Annotation, type Event, isWrite, overlap } from "../../semantics/program/event.js";
import type { MemorySystem, Relaxation, Rule } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { exploreExecutable } from "../../semantics/search/exploration.js";
import type { Values } from "../../semantics/search/outcome.js";
import { replay } from "../../semantics/search/replay.js";
import type { Witness } from "../../semantics/search/run.js";
import { holds, namesIn, type Proposition } from "../../syntax/condition.js";
import { defaultLimits, type Limits } from "../../syntax/limits.js";
import { readProposition } from "../../syntax/litmus/proposition.js";
import { Scanner } from "../../syntax/litmus/scanner.js";
import type { LitmusTest } from "../../syntax/litmus/test.js";
import type { Outcome } from "../check/behaviour.js";
import { brokenPair, type Cycle, forbiddenCycle, shortestCycle } from "./cycle.js";
import { type Execution, executionOf, keptBetween } from "./execution.js";
import { cycleInWords, type Explanation, explainAllowed, isKept } from "./explanation.js";
import { checkNames, type ExploredProgram } from "./explored-program.js";
import { inTurns } from "./turns.js";

export type Answer =
  | {
      readonly kind: "allowed";
      readonly sentence: string;
      readonly outcome: Outcome;
      readonly explanation: Explanation;
    }
  /** The explanation is the history that the outcome would need, where one can be drawn. */
  | { readonly kind: "forbidden"; readonly sentence: string; readonly rule?: Rule; readonly explanation?: Explanation }
  /** No history gives those values, whatever the rules; or the search was cut short. */
  | { readonly kind: "impossible" | "inconclusive"; readonly sentence: string; readonly explanation?: undefined };

/** A proposition, or an outcome as `run` prints it: `x=1 y=2`, `0:X1=1; [x]=2;`. */
export function readQuestion(text: string, limits: Limits = defaultLimits): Proposition {
  const scanner = new Scanner({ file: "--why", text }, limits);
  const operands: Proposition[] = [];
  do {
    operands.push(readProposition(scanner));
    if (!scanner.accept(";")) scanner.accept(",");
  } while (!scanner.atEnd());
  return { kind: "and", operands };
}

/** The test, made to observe all that the question names. */
export const observing = (test: LitmusTest, question: string, limits: Limits): LitmusTest => ({
  ...test,
  locations: [...test.locations, ...namesIn(readQuestion(question, limits))],
});

const everyModel = "every model";
const rules = {
  thinAir: {
    name: "no-thin-air",
    source: "C++20 [atomics.order]",
    says: "no write depends on a read that in turn depends on that write",
  },
  loadBuffering: {
    name: "no-load-buffering",
    source: "Lahav, Vafeiadis, Kang, Hur and Dreyer (PLDI 2017)",
    says: "program order and reads-from have no cycle",
  },
  coherence: {
    name: "per-location-coherence",
    source: everyModel,
    says: "all threads agree on one order of the accesses to a location, and it follows program order",
  },
  atomicity: { name: "atomicity", source: everyModel, says: "an update reads the write just before its own" },
  singleCopy: { name: "single-copy-atomicity", source: everyModel, says: "an atomic access is never torn" },
} satisfies Record<string, Rule>;

type Loosening = (event: Event) => Partial<Event>;

const withoutDependencies: Loosening = () => ({
  addressDependencies: 0n,
  addressPick: 0n,
  dataDependencies: 0n,
  dataPick: 0n,
  controlDependencies: 0n,
  controlPick: 0n,
});
const withoutPairs: Loosening = ({ annotations }) => ({
  pair: -1,
  annotations: annotations & ~(Annotation.update | Annotation.exclusive),
});

/** A machine with no axioms, which runs loosened paths. It still keeps coherence, unless that is lifted too. */
function laxSystem(
  loosen: Loosening,
  lifted: Pick<CommitOrderModel, "isUnconstrained" | "guesses"> = {},
): MemorySystem {
  const system = commitOrder({
    name: "a machine with no axioms",
    axioms: () => ({ broken: () => undefined }),
    ...lifted,
  });
  const loosened = (path: Path): Path => ({
    ...path,
    events: path.events.map((event) => ({ ...event, ...loosen(event) })),
    derived: [],
  });
  return { ...system, machine: (paths, executable) => system.machine(paths.map(loosened), executable) };
}

/** The constants of the question and of the program's writes, which are what a value out of thin air could be. */
function guessesFor({ exploration }: ExploredProgram, question: Proposition): NonNullable<CommitOrderModel["guesses"]> {
  const constants = new Set<bigint>();
  for (const verdict of [true, false]) {
    holds(question, (_, term) => {
      if (term.kind === "number") constants.add(term.value);
      return verdict;
    });
  }
  for (const { events } of exploration.paths().flat())
    for (const { value } of events.filter(isWrite)) if (value.bits !== undefined) constants.add(value.bits);
  return (_, size) => [...new Set([...constants].map((bits) => BigInt.asUintN(8 * size, bits)))];
}

interface Reason {
  readonly rule: Rule;
  readonly cycle: Cycle | undefined;
}

/** For a machine that is defined by what it keeps in order, the rules along the cycle. */
function keptRules(execution: Execution, cycle: Cycle, side: ExploredProgram): Rule | undefined {
  const kept = cycle.flatMap(({ kind, from, to }) => (kind === "po" && keptBetween(execution, from, to)) || []);
  if (kept.length === 0) return undefined;
  return {
    name: [...new Set(kept.map(({ rule }) => rule))].join(", "),
    source: `the ${side.executable.memorySystem.name} model`,
    says: [...new Set(kept.map(({ says }) => says))].join("; "),
  };
}

/** For a history that keeps coherence and atomicity. */
function orderingReason(side: ExploredProgram, execution: Execution, otherwise: Rule): Reason {
  const { executable } = side;
  const { paths } = execution.witness;
  const inIr = forbiddenCycle(execution, { executable, paths, of: execution.events });
  if (inIr) return inIr;
  const kept = shortestCycle(execution, undefined, (a, b) => keptBetween(execution, a.id, b.id) !== undefined);
  const reads = execution.communication.filter(({ kind }) => kind === "rf");
  const cycle =
    kept ??
    shortestCycle(execution, reads) ??
    shortestCycle(execution, undefined, (a, b) => isKept(execution, a.id, b.id)) ??
    shortestCycle(execution);
  const { states } = replay(execution.witness);
  const axiom = executable.memorySystem.machine(paths, executable).brokenAxiom?.(states[states.length - 1]);
  return { rule: axiom ?? (cycle && keptRules(execution, cycle, side)) ?? otherwise, cycle };
}

function locationReason(execution: Execution): Reason {
  const cycle = shortestCycle(execution, undefined, (a, b) => overlap(a.event, b.event));
  return { rule: cycle?.some(({ kind }) => kind === "po") ? rules.coherence : rules.singleCopy, cycle };
}

/** For a run that a `.cat` model allows once some axioms are lifted. */
function offenceReason({ offenceIn }: Relaxation, execution: Execution): Reason {
  const { paths, executable, steps } = execution.witness;
  const offence = offenceIn(paths, executable, steps);
  if (!offence) throw new Error("a run that a model forbids breaks none of its checks");
  const blamed = new Set(offence.events.map(execution.idOf));
  const links = execution.communication.filter(({ from, to }) => blamed.has(from) && blamed.has(to));
  return {
    rule: offence.rule,
    cycle: shortestCycle(execution, links) ?? brokenPair(execution) ?? shortestCycle(execution),
  };
}

/** A laxer system, with the way to tell what is wrong with a run that only it has. */
type Stage = readonly [MemorySystem, (execution: Execution) => Reason];

function stagesFor(side: ExploredProgram): Stage[] {
  const relaxations = side.executable.memorySystem.relaxations?.();
  const incoherent: Stage = [laxSystem(withoutDependencies, { isUnconstrained: true }), locationReason];
  // A model's choice of a coherence order is no axiom, yet it can rule out a run.
  if (relaxations)
    return [...relaxations.map((lax): Stage => [lax.system, (execution) => offenceReason(lax, execution)]), incoherent];
  return [
    [laxSystem(() => ({})), (execution) => orderingReason(side, execution, rules.loadBuffering)],
    [laxSystem(withoutDependencies), (execution) => orderingReason(side, execution, rules.thinAir)],
    [laxSystem(withoutPairs), (execution) => ({ rule: rules.atomicity, cycle: brokenPair(execution) })],
    incoherent,
  ];
}

/** A lax machine has far more runs than the real one, and a question should not take longer than the verdict. */
const mostLaxStates = 3_000_000;

export function why(side: ExploredProgram, question: Proposition, limits: Limits = defaultLimits): Answer {
  checkNames(side, question);
  const { executable, exploration, name } = side;
  const matches = (values: Values): boolean => side.satisfies(question, values);
  const found = [...exploration.outcomes.values()].find(({ values }) => matches(values));
  if (found) {
    const explanation = explainAllowed(inTurns(found.witness), name);
    return {
      kind: "allowed",
      sentence: explanation.sentence,
      outcome: side.outcomeOf(found.values) ?? {},
      explanation,
    };
  }
  if (exploration.cut && !(executable.litmus && exploration.isBounded))
    return { kind: "inconclusive", sentence: `No run so far ends like that, but ${exploration.cut}.` };
  let isComplete = true;
  const witnessOn = (memorySystem: MemorySystem): Witness | undefined => {
    const lax = exploreExecutable(
      { ...executable, memorySystem },
      { limits: { ...limits, states: Math.min(limits.states, mostLaxStates) }, stopsAt: matches },
    );
    isComplete &&= lax.isBounded;
    return [...lax.outcomes.values()].find(({ values }) => matches(values))?.witness;
  };
  for (const [system, reasonFor] of stagesFor(side)) {
    const witness = witnessOn(system);
    if (!witness) continue;
    // A `.cat` model cannot read the state of a built-in machine.
    const isSameKind = Boolean(system.relaxations) === Boolean(executable.memorySystem.relaxations);
    const execution = executionOf(witness, isSameKind ? executable.memorySystem : undefined);
    const { rule, cycle } = reasonFor(execution);
    const sentence = cycle
      ? `It would need a run in which ${cycleInWords(execution, cycle)}: a cycle that ${name} forbids.`
      : `It would need a run that ${name} forbids.`;
    return { kind: "forbidden", sentence, rule, explanation: { execution, sentence, cycle, rule } };
  }
  if (witnessOn(laxSystem(withoutDependencies, { guesses: guessesFor(side, question) })))
    return { kind: "forbidden", sentence: "It would need a value that comes out of thin air.", rule: rules.thinAir };
  return isComplete
    ? { kind: "impossible", sentence: "No history gives those values, whichever write each read sees." }
    : { kind: "forbidden", sentence: "No run ends like that, but the search for the rule against it was cut short." };
}
